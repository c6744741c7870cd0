from datetime import timedelta

import numpy as np
import onnx
import pgtrigger
import pytest
import time_machine
from django.utils import timezone
from onnx import TensorProto, helper, numpy_helper

from memory.notes import doctor
from memory.notes.actions import change_status, edit_note
from memory.notes.models import IndexChange, IndexEntry, NoteVersion
from memory.notes.recall import index_versions, nearest, recall, reindex
from memory.notes.recall.indexing import backlog, catch_up
from memory.notes.tidy_ups import index_notes
from memory.search.embedding import _locate
from tests.factories import make_note, make_team
from tests.memory.notes.recall.test_recall import DISK, POOL, POOL_ALERT, active, found


@pytest.fixture
def small_model(tmp_path, settings):
    """A real ONNX model of 64 dimensions, which gives each token a random vector."""
    folder, _ = _locate(settings.EMBEDDING_MODEL)
    (tmp_path / "tokenizer.json").symlink_to(folder / "tokenizer.json")
    table = np.random.default_rng(0).normal(size=(31_000, 64)).astype(np.float32)
    graph = helper.make_graph(
        [helper.make_node("Gather", ["table", "input_ids"], ["tokens"])],
        "small",
        [helper.make_tensor_value_info("input_ids", TensorProto.INT64, [1, None])],
        [helper.make_tensor_value_info("tokens", TensorProto.FLOAT, [1, None, 64])],
        [numpy_helper.from_array(table, "table")],
    )
    model = helper.make_model(graph, ir_version=8, opset_imports=[helper.make_opsetid("", 13)])
    onnx.save(model, tmp_path / "model.onnx")
    return str(tmp_path)


def test_recall_answers_throughout_a_change_of_model_and_dimension(
    team, member, settings, small_model, monkeypatch
):
    proposed, _, wanted = make_note(team), active(team, DISK), active(team, POOL)
    assert found(member)[0] == wanted
    settings.EMBEDDING_MODEL = small_model
    monkeypatch.setattr("memory.notes.recall.indexing._BATCH", 1)
    for embedded in range(3):
        answer = recall(member, POOL_ALERT)
        assert answer.results[0].version == wanted
        assert sum(result.closeness is not None for result in answer.results) == embedded
        assert ("wording alone" in answer.notice) == (embedded < 2)
        assert proposed in backlog()
        assert catch_up(team, seconds=0) == 1
    assert {(entry.model, len(entry.vector)) for entry in IndexEntry.objects.all()} == {(small_model, 64)}


def test_with_the_model_down_notes_are_written_governed_and_found_by_wording(team, admin, settings):
    working = settings.EMBEDDING_MODEL
    old = active(team, DISK)
    settings.EMBEDDING_MODEL = "/no/such/folder"
    new, doomed = active(team, POOL), active(team, POOL)
    change_status(admin, doomed.note_id, "quarantine", doomed.seen)

    answer = recall(admin, POOL_ALERT)
    assert [(result.version, result.closeness) for result in answer.results] == [(new, None), (old, None)]
    assert "hypotheses" in answer.notice
    assert "wording alone" in answer.notice
    assert nearest(team, DISK[0])[0].version == old
    assert [ok for _, ok, _ in doctor.checks()] == [False, True]
    assert index_notes(team) == "Embedded 0 notes; 3 still wait."

    settings.EMBEDDING_MODEL = working
    assert index_notes(team) == "Embedded 2 notes; 0 still wait."
    assert not recall(admin, POOL_ALERT).caveat
    assert all(ok for _, ok, _ in doctor.checks())


def test_a_version_that_was_never_indexed_is_found_by_wording(team, member):
    active(team, DISK)
    wanted = active(team, POOL)
    IndexEntry.objects.filter(version=wanted).delete()
    assert found(member)[0] == wanted


def test_a_slow_indexer_does_not_bring_back_old_words(team, admin, django_capture_on_commit_callbacks):
    edited, redacted = (
        active(team, POOL),
        active(team, ("Zanzibar tenant overloads", "Zanzibar sends bursts.")),
    )
    assert recall(admin, "zanzibar").results[0].fit.wording > 0
    edit_note(admin, edited.note_id, edited.seen, title=DISK[0], knowledge=DISK[1])
    with django_capture_on_commit_callbacks(execute=True), pgtrigger.ignore("notes.NoteVersion:keep_words"):
        NoteVersion.objects.filter(pk=redacted.pk).update(
            title="A tenant overloads", knowledge="It sends bursts."
        )
        reindex(team, [redacted.pk])
        assert not IndexEntry.objects.filter(version=redacted).exists()
    entries = list(IndexEntry.objects.order_by("pk").values_list("version", "wording"))
    assert len(entries) == 2

    index_versions([edited, redacted])
    assert list(IndexEntry.objects.order_by("pk").values_list("version", "wording")) == entries
    assert [result.fit.wording for result in recall(admin, "zanzibar").results] == [0, 0]


def test_a_process_that_slept_past_the_log_starts_again(team, member):
    assert found(member) == []
    wanted = active(team, POOL)
    with time_machine.travel(timezone.now() + timedelta(days=3)):
        index_notes(team)
        assert not IndexChange.objects.exists()
        assert found(member) == [wanted]


def test_a_team_dropped_from_memory_is_loaded_again(team, member, settings):
    settings.RECALL_NOTES_HELD = 0
    wanted, other = active(team, POOL), make_team()
    assert found(member) == [wanted]
    assert nearest(other, POOL_ALERT) == []
    assert found(member) == [wanted]

import json
import shutil

import pytest

from accounts.errors import Conflict
from memory.folders import layout
from memory.personal import actions
from tests.factories import make_member
from tests.memory.personal.people import bodies, save
from tests.secret_samples import SAMPLES


def file(name, body, type="infrastructure", more=""):
    times = "created: 2026-07-09T10:00:00+00:00\nupdated: 2026-07-10T11:00:00+00:00"
    return f"---\nname: {name}\ntype: {type}\ndescription: About: {name}\n{times}\n{more}---\n{body}\n"


OPENSRE = {
    "prod.md": file(
        "prod", "eks-1\n\n- 東京", more="source: tool\nevidence: get nodes: 3\nverified: false\nteam: a\n"
    ),
    "same-as-prod.md": file("same-as-prod", "eks-1\n\n- 東京"),
    "me.md": file("me", "Sam", "user", "source: assistant\n"),
    "sample.md": file("sample", "From the demo run.", "investigation_learning"),
    ".archive/old.md": file("old", "eks-0"),
    "memory_summary.md": "Sam runs eks-1.\n",
    "sessions/s-1.md": "# Session s-1\n\n## 2026-07-09T10:00:00+00:00 · outcome: success\nFixed it.\n",
    ".usage.json": layout.as_json({"prod": {"use_count": 4, "last_used_at": "2026-07-11T09:00:00+00:00"}}),
}


@pytest.fixture
def folder(person, tmp_path):
    save(person, "cluster", "It is eks-1.", description="The cluster")
    save(person, "region", "It is eu-west-1.", description="The region")
    actions.sync(person, tmp_path / "memory")
    return tmp_path / "memory"


def change(path, old, new):
    path.write_text(path.read_text().replace(old, new))


@pytest.mark.parametrize("saved", [str, lambda text: "\ufeff" + text.replace("\n", "\r\n")])
@pytest.mark.parametrize("as_mirror", [False, True])
def test_an_opensre_folder_imports_and_exports_with_nothing_lost(person, tmp_path, saved, as_mirror):
    for path, text in (OPENSRE | {"MEMORY.md": "generated"}).items():
        layout.write_file(tmp_path, path, saved(text))
    for added in (5, 0):
        report = (
            actions.sync(person, tmp_path)
            if as_mirror
            else actions.import_folder(person, layout.read_folder(tmp_path))
        )
        assert (len(report.added), report.changed, report.problems) == (added, [], {})
    exported = actions.export_files(person)
    assert "(prod.md)" in exported.pop("MEMORY.md")
    assert exported == OPENSRE
    if as_mirror:
        assert {path: (tmp_path / path).read_bytes().decode() for path in OPENSRE} == OPENSRE


def test_importing_again_does_not_undo_a_later_change(person, tmp_path):
    layout.write_file(tmp_path, "prod.md", file("prod", "eks-1"))
    actions.import_folder(person, layout.read_folder(tmp_path))
    actions.edit(person, "prod", body="eks-2")
    actions.import_folder(person, layout.read_folder(tmp_path))
    assert bodies(person) == {"prod": "eks-2"}


def test_editing_adding_and_deleting_files_take_effect(person, folder):
    change(folder / "cluster.md", "eks-1", "eks-2")
    (folder / "My Pager.md").write_text("---\ntype: infrastructure\n---\nOpsgenie\n")
    (folder / "region.md").unlink()
    report = actions.sync(person, folder)
    assert (report.added, report.changed, report.forgotten) == (["my-pager"], ["cluster"], ["region"])
    assert bodies(person) == {"cluster": "It is eks-2.", "my-pager": "Opsgenie"}
    assert sorted(path.name for path in folder.glob("*.md")) == ["MEMORY.md", "cluster.md", "my-pager.md"]
    assert actions.sync(person, folder) == actions.SyncReport()


def test_moving_a_file_into_and_out_of_the_archive(person, folder):
    (folder / ".archive").mkdir()
    for source, target, live in [
        ("region.md", ".archive/region.md", 1),
        (".archive/region.md", "region.md", 2),
    ]:
        (folder / source).rename(folder / target)
        actions.sync(person, folder)
        assert (len(bodies(person)), person.memories.count(), (folder / target).exists()) == (live, 2, True)


def test_changes_in_the_database_reach_the_folder(person, folder):
    actions.learn(person, "checkout uses Redis")
    actions.sync(person, folder)
    actions.learn(person, "checkout uses Valkey instead of Redis")
    actions.recall(person, "Valkey", 1)
    actions.sync(person, folder)
    assert [path.name for path in folder.glob("checkout*")] == ["checkout-uses-valkey.md"]
    assert json.loads((folder / ".usage.json").read_text())["checkout-uses-valkey"]["use_count"] == 1


@pytest.mark.parametrize("padding", ["", " and more" * 1000])
def test_a_change_on_both_sides_keeps_both_texts(person, folder, padding):
    actions.edit(person, "cluster", body=f"From the page{padding}")
    change(folder / "cluster.md", "It is eks-1.", f"From the editor{padding}")
    for _ in range(2):
        actions.sync(person, folder)
    for kept in (
        "".join(bodies(person).values()),
        "".join(p.read_text() for p in folder.glob("cluster*.md")),
    ):
        assert (kept.count("From the page"), kept.count("From the editor")) == (1, 1)


def test_a_deleted_file_does_not_take_a_later_edit_with_it(person, folder):
    actions.edit(person, "cluster", body="Newer")
    (folder / "cluster.md").unlink()
    actions.sync(person, folder)
    assert "Newer" in (folder / "cluster.md").read_text()


@pytest.mark.parametrize(
    "lose", [shutil.rmtree, lambda folder: [path.unlink() for path in folder.glob("*.md")]]
)
def test_an_empty_or_missing_folder_deletes_nothing(person, folder, lose):
    lose(folder)
    actions.sync(person, folder)
    assert len(bodies(person)) == 2
    assert (folder / "cluster.md").exists()


@pytest.mark.parametrize(
    "new", ["type: recipe", f"type: user\nnote: {SAMPLES[0].text}", "type: integration", "oops"]
)
def test_a_bad_edit_is_reported_and_loses_neither_side(person, folder, new):
    change(folder / "cluster.md", "type: infrastructure", new)
    for _ in range(2):
        assert list(actions.sync(person, folder).problems) == ["cluster.md"]
    assert bodies(person)["cluster"] == "It is eks-1."
    change(folder / "cluster.md", new, "type: user")
    assert actions.sync(person, folder).changed == ["cluster"]
    assert bodies(person)["cluster"] == "It is eks-1."


def test_a_name_can_be_used_again_after_it_was_forgotten(person, folder):
    actions.forget(person, "cluster")
    (folder / "cluster.md").write_text("---\ntype: infrastructure\nupdated: 2099-01-01\n---\nIt is eks-3.\n")
    assert actions.sync(person, folder).added == ["cluster"]


def test_another_person_cannot_sync_the_same_folder(team, folder):
    other = actions.person_for(make_member(team))
    with pytest.raises(Conflict):
        actions.sync(other, folder)
    assert not other.memories.exists()


def test_each_team_and_person_has_a_folder_unless_one_is_named(team, settings, tmp_path):
    people = [actions.person_for(make_member(team, username=name)) for name in ("sam.b", "sam-b", "..")]
    folders = {actions.default_folder(person).resolve() for person in people}
    assert len(folders) == 3
    assert {folder.parent for folder in folders} == {(settings.HOME_DIR / "memory" / team.slug).resolve()}
    settings.MEMORY_DIR = str(tmp_path)
    assert actions.default_folder(people[0]) == tmp_path

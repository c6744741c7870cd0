import shutil

import numpy as np
import pytest

from memory.search import embedding
from memory.search.embedding import Embedder, EmbeddingUnavailable, available_embedder, get_embedder
from tests.processes import wait_for


def test_a_vector_has_unit_length_and_does_not_depend_on_its_neighbours():
    embedder = get_embedder()
    vectors = embedder.embed(["disk full", "", "word " * 50_000, "\ud800\x00"])
    assert np.allclose(np.linalg.norm(vectors, axis=1), 1, atol=1e-5)
    assert np.array_equal(vectors[0], embedder.embed_one("disk full"))
    assert embedder.embed([]).shape == (0, embedder.dimensions)


def test_a_downloaded_model_loads_without_the_network(monkeypatch, settings):
    expected = get_embedder().embed_one("disk full")
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", True)
    assert np.array_equal(Embedder(settings.EMBEDDING_MODEL).embed_one("disk full"), expected)


def test_a_model_that_was_missing_is_picked_up_later(tmp_path, monkeypatch, settings):
    monkeypatch.setattr(embedding, "RETRY_SECONDS", 0)
    folder, weights = embedding._locate(settings.EMBEDDING_MODEL)
    settings.EMBEDDING_MODEL = str(tmp_path / "model")
    with pytest.raises(EmbeddingUnavailable, match="no such folder"):
        get_embedder()
    (tmp_path / "draft").mkdir()
    shutil.copy(folder / "tokenizer.json", tmp_path / "draft")
    shutil.copy(weights, tmp_path / "draft" / "model.onnx")
    (tmp_path / "draft").rename(tmp_path / "model")
    assert wait_for(available_embedder).dimensions == 384


def test_a_broken_model_is_reported_in_one_line(tmp_path):
    (tmp_path / "model.onnx").write_text("version https://git-lfs.github.com/spec/v1\n")
    with pytest.raises(EmbeddingUnavailable, match=r"\AThe embedding model .* is unavailable: .*\Z"):
        get_embedder(str(tmp_path))

from collections.abc import Iterator

from memory.notes.recall.indexing import backlog
from memory.search.embedding import EmbeddingUnavailable, get_embedder


def checks() -> Iterator[tuple[str, bool, str]]:
    try:
        embedder = get_embedder()
    except EmbeddingUnavailable as error:
        mend = "Set OPSLORE_EMBEDDING_MODEL to a hub model that this machine can reach, or to a folder."
        yield "embedding model", False, f"{str(error).rstrip('.')}. Recall matches by wording alone. {mend}"
    else:
        yield "embedding model", True, f"{embedder.name}, {embedder.dimensions} dimensions"
    # A backlog is normal after a change of model, and the checks of model and worker say if it is stuck.
    waiting = backlog().count()
    yield (
        "recall index",
        True,
        f"{waiting} notes wait for a worker to embed them" if waiting else "up to date",
    )

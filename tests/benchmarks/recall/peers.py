# /// script
# requires-python = ">=3.11"
# dependencies = ["bm25s", "fastembed", "langgraph", "mem0ai[nlp]==2.2.1", "pystemmer"]
# ///
"""The peers, in an environment of their own: fastembed needs an older tokenizers than Opslore does.

Reads {model, notes, queries} from standard input, and prints each peer's rankings and timings.
"""

import json
import os
import sys
import tempfile
import time
from importlib.metadata import version
from importlib.util import find_spec

os.environ |= {"MEM0_TELEMETRY": "False", "LANGSMITH_TRACING": "false", "HF_HUB_DISABLE_TELEMETRY": "1"}


def register(model):
    from fastembed import TextEmbedding
    from fastembed.common.model_description import ModelSource, PoolingType

    TextEmbedding.add_custom_model(
        model, PoolingType.MEAN, True, ModelSource(hf=model), 384, "onnx/model.onnx"
    )


def bm25(notes, model, folder):
    import bm25s
    import Stemmer

    stemmer = Stemmer.Stemmer("english")

    def split(texts):
        return bm25s.tokenize(texts, stopwords="en", stemmer=stemmer, show_progress=False)

    ids, index = list(notes), bm25s.BM25()
    index.index(split(list(notes.values())), show_progress=False)

    def search(text):
        return [ids[at] for at in index.retrieve(split([text]), k=10, show_progress=False).documents[0]]

    return f"BM25 with stemming (bm25s {version('bm25s')})", search


def langgraph(notes, model, folder):
    from fastembed import TextEmbedding
    from langgraph.store.memory import InMemoryStore

    embedder = TextEmbedding(model)
    index = {"dims": 384, "embed": lambda texts: [vector.tolist() for vector in embedder.embed(texts)]}
    store = InMemoryStore(index=index | {"fields": ["text"]})
    for key, text in notes.items():
        store.put(("team",), key, {"text": text})

    def search(text):
        return [item.key for item in store.search(("team",), query=text, limit=10)]

    return f"LangGraph {version('langgraph')} store", search


def mem0(notes, model, folder):
    os.environ["MEM0_DIR"] = folder
    from bm25s.stopwords import STOPWORDS_EN_PLUS
    from fastembed import SparseTextEmbedding
    from mem0 import Memory

    has_spacy = find_spec("en_core_web_sm") is not None
    if not has_spacy:
        sys.modules["spacy"] = None  # Or mem0 would install the model into this environment unasked.
    store = {"path": f"{folder}/qdrant", "embedding_model_dims": 384}
    memory = Memory.from_config(
        {
            "embedder": {"provider": "fastembed", "config": {"model": model}},
            "vector_store": {"provider": "qdrant", "config": store},
            "llm": {"provider": "openai", "config": {"api_key": "unused"}},
            "history_db_path": f"{folder}/history.db",
        }
    )
    # All that this model's download holds is a list of stop words.
    memory.vector_store._bm25_encoder = SparseTextEmbedding(
        "Qdrant/bm25", specific_model_path=folder, stopwords=set(STOPWORDS_EN_PLUS)
    )
    for key, text in notes.items():
        memory.add(text, user_id="team", metadata={"key": key}, infer=False)

    def search(text):
        found = memory.search(text, filters={"user_id": "team"}, top_k=10, threshold=0)
        return [item["metadata"]["key"] for item in found["results"]]

    return f"mem0 {version('mem0ai')} hybrid, {'with' if has_spacy else 'without'} spaCy", search


def main():
    job = json.load(sys.stdin)
    register(job["model"])
    results = {}
    for peer in (bm25, langgraph, mem0):
        with tempfile.TemporaryDirectory() as folder:
            name, search = peer(job["notes"], job["model"], folder)
            search("warm up")
            rankings, seconds = [], []
            for query in job["queries"]:
                start = time.perf_counter()
                rankings.append(search(query))
                seconds.append(time.perf_counter() - start)
            results[name] = {"rankings": rankings, "seconds": seconds}
    print(json.dumps(results))


if __name__ == "__main__":
    main()

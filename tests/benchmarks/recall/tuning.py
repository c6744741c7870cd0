"""Whether the ranking's weights carry over to a source that they were not chosen on."""

from itertools import product
from unittest.mock import patch

import numpy as np

from memory.notes.recall.rules import passage
from memory.search import ranking, wording
from memory.search.embedding import get_embedder
from tests.benchmarks.recall.quality import METRICS, metrics
from tests.benchmarks.tables import table

WORDING = (0.2, 0.3, 0.4, 0.5)
CENTRING = (0, 0.5, 1)
RARITY_POWER = (1, 1.4, 1.8)
SATURATION = (1.2, 2)


def held_out(bench):
    texts = [passage(note["title"], note["knowledge"]) for note in bench.notes]
    index, asked = ranking.Index(get_embedder().dimensions), get_embedder().embed(bench.texts)
    index.add([*map(wording.pack, texts)], get_embedder().embed(texts), [True] * len(texts))
    ids = np.array([note["id"] for note in bench.notes])

    settings = []
    for share, centring, power, saturation in product(WORDING, CENTRING, RARITY_POWER, SATURATION):
        with (
            patch.multiple(ranking, WORDING=share, MEANING=1 - share, CENTRING=centring),
            patch.multiple(wording, RARITY_POWER=power, SATURATION=saturation),
        ):
            scored = map(index.score, bench.texts, asked)
            settings.append(np.array([ids[np.argsort(-each.meaning - each.wording)[:10]] for each in scored]))

    queries = np.array(bench.queries)
    sources, chosen = np.array([query["source"] for query in queries]), settings[0].copy()
    for source in set(sources):
        others = sources != source
        best = max(settings, key=lambda rankings: float(metrics(queries[others], rankings[others])[-1]))
        chosen[~others] = best[~others]
    table(["", *METRICS], [["Weights chosen without each query's own source", *metrics(queries, chosen)]])

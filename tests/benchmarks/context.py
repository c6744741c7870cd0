"""What one turn's context costs with 1,000 personal memories: python -m tests.benchmarks.context"""

import random
import time
from statistics import median

from tests.benchmarks.home import in_a_home
from tests.benchmarks.tables import table

MEMORIES = 1000
PARTS = ["queue", "cache", "database", "gateway", "indexer", "scheduler", "bucket", "worker pool"]
FACTS = ["runs in eu-west-{n}", "is owned by squad {n}", "listens on port 9{n}", "keeps {n} days of history"]
ASKS = ["Which port does the {} listen on?", "The {} is slow again since this morning's deploy. Who owns it?"]


def main():
    from django.conf import settings

    from memory.personal import actions
    from memory.personal.actions.store import embed
    from memory.personal.rules.context import MAX_CONTEXT
    from memory.search.embedding import Embedder, get_embedder
    from tests.factories import make_member, make_team
    from tests.memory.personal.people import save

    chance, person = random.Random(1), actions.person_for(make_member(make_team()))
    names = [f"{chance.choice(PARTS)} of svc{number}" for number in range(MEMORIES)]
    for number, name in enumerate(names):
        save(person, f"svc{number}", " ".join(f"The {name} {fact.format(n=number)}." for fact in FACTS))
    embed(person, limit=None)
    assert person.memories.count() == MEMORIES

    full, sizes = Embedder(f"{settings.EMBEDDING_MODEL}#onnx/model.onnx"), []
    subjects = {
        "Embedding the message at full precision": full.embed_one,
        "Embedding it in 8 bits, as Opslore does": get_embedder().embed_one,
        "The whole context": lambda message: sizes.append(len(actions.context_for(person, message).text)),
    }
    times = {name: [] for name in subjects}
    for name in chance.sample(names, 300):
        message = chance.choice(ASKS).format(name)
        for subject, function in subjects.items():
            started = time.perf_counter()
            function(message)
            times[subject].append(1000 * (time.perf_counter() - started))
    table(("", "Median ms"), [(name, f"{median(taken):.1f}") for name, taken in times.items()])
    print(f"\nThe largest context had {max(sizes):,} characters, of {MAX_CONTEXT:,} allowed.")


if __name__ == "__main__":
    with in_a_home():
        main()

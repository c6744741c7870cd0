"""Sample notes in each status, about a shop that does not exist."""

from accounts.actors import Actor
from memory.incidents.actions import DocumentContent, ensure_incident, save_document, save_incident
from memory.notes.actions import Draft, Quote, Source, change_status, edit_note, propose_note
from memory.notes.models import NoteVersion
from memory.notes.rules import Action, Category

_RETROSPECTIVE = """\
# Sample: stale prices after the catalogue migration

This is sample content. The shop and its services are made up.

## What happened

For two hours the storefront showed the previous day's prices, and the search index fell behind.

## What we learned

- The price cache only drops an entry when it receives an invalidation message, and those messages are lost \
while the broker changes leader.
- The search indexer reads from the catalogue's read replica, so replica lag delays search results although \
the catalogue API stays current.
- The disk alert on the search nodes fired during the segment merge, and cleared when the merge ended.
- Storefront sessions live in the same Redis as the price cache, so a flush signs every shopper out.
- We first suspected the CDN of holding old pages, but its hit ratio never moved.
"""


def load(actor: Actor) -> None:
    incident, _ = ensure_incident(
        actor, "SAMPLE-7", title="Sample: stale prices after the catalogue migration", private=False
    )
    document, _ = save_document(
        actor, incident.key, DocumentContent(_RETROSPECTIVE), incident=incident, seed=False
    )
    lessons = [line.strip("-• ") for line in document.text.splitlines() if line.strip()][-5:]

    def note(lesson: int, category: Category, services: list[str], title: str, knowledge: str) -> NoteVersion:
        quotes = [Quote(lessons[lesson], document=document)]
        draft = Draft(title, knowledge, Source(document=document), category, services, quotes=quotes)
        return propose_note(Actor.system(actor.team), draft)

    def then(version: NoteVersion, action: Action, reason: str = "") -> NoteVersion:
        return change_status(actor, version.note_id, action, version.seen, reason=reason)

    suspect = note(
        4,
        Category.DIAGNOSTIC_HINT,
        ["cdn"],
        "The CDN serves old product pages after a catalogue change",
        "Stale prices on the storefront mean that the CDN still holds pages from before the change.",
    )
    then(suspect, Action.QUARANTINE, "The CDN's hit ratio never moved. This was a guess, and it was wrong.")
    shared = note(
        3,
        Category.TOPOLOGY_FACT,
        ["storefront", "price-cache"],
        "Storefront sessions share a Redis with the price cache",
        "Sessions and cached prices live in one Redis, so flushing the cache signs every shopper out.",
    )
    then(then(shared, Action.ACTIVATE), Action.DEPRECATE, "Sessions have moved to a Redis of their own.")
    merge = note(
        2,
        Category.FALSE_POSITIVE_PATTERN,
        ["search"],
        "The search nodes' disk alert fires during segment merges",
        "A merge writes the new segment before it deletes the old ones, so disk use jumps and then falls. "
        "Verify by checking that a merge is running, and that use drops below the threshold when it ends.",
    )
    then(merge, Action.ACTIVATE)
    replica = note(
        1,
        Category.TOPOLOGY_FACT,
        ["search-indexer", "catalogue-db"],
        "The search indexer reads from the catalogue's read replica",
        "Replica lag on catalogue-db delays search results, while the catalogue API, which reads the "
        "primary, stays current.",
    )
    then(replica, Action.ACTIVATE)
    cache = note(
        0,
        Category.KNOWN_FAILURE_MODE,
        ["price-cache"],
        "The price cache misses invalidations when the broker changes leader",
        "The price cache drops an entry only on an invalidation message, and these can be lost.",
    )
    edit_note(
        actor,
        cache.note_id,
        then(cache, Action.ACTIVATE).seen,
        knowledge="The price cache drops an entry only on an invalidation message, and messages sent "
        "while the broker changes leader are lost. It shows as old prices with a normal hit ratio.",
    )
    save_incident(actor, "SAMPLE-8", title="Sample: a private incident, which teaches nothing", private=True)

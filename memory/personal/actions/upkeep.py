"""Upkeep: archiving, merging and the summary. It deletes nothing."""

from dataclasses import replace
from datetime import datetime
from pathlib import Path

from django.conf import settings
from django.db.models import Q, QuerySet
from django.utils import timezone

from accounts.exclusion import exclusively
from memory import llm
from memory.folders.records import PERSONAL_TYPES, clip
from memory.personal.actions import store
from memory.personal.models import Archived, Memory, Person
from memory.personal.rules import upkeep as rules
from memory.personal.rules.context import MAX_SUMMARY
from memory.personal.rules.sameness import merged
from memory.personal.shelves import held_for
from memory.screening import redact_secrets

PROMPT = Path(__file__).parents[1] / "prompts" / "summary.md"
MAX_DATA = 40_000
MAX_BODY_READ = 500
MAX_SESSION_READ = 1_200


def due_for_upkeep() -> QuerySet[Person]:
    return Person.objects.filter(Q(upkept_at=None) | Q(upkept_at__lte=timezone.now() - rules.INTERVAL))


def keep_up(person: Person) -> bool:
    """Run upkeep if it is due, and say whether it ran. Raises ModelFailed if only the summary failed."""
    if settings.MEMORY_AUTOEXTRACT_DISABLED or settings.MEMORY_DISABLED:
        return False
    # Memories are changed here, before any model is asked, so there is nothing stale to write back.
    with store.locked(person):
        now = timezone.now()
        if not due_for_upkeep().filter(pk=person.pk).update(upkept_at=now):
            return False
        archived = _archive(person, now)
        _merge(person)
        since = person.summarised_at or datetime.min.replace(tzinfo=now.tzinfo)
        news = any(
            rows.filter(updated_at__gte=since).exists()
            for rows in (person.memories, person.session_summaries)
        )
        if archived:
            person.summary = ""
        person.summary_is_owed |= archived or news
        person.save(update_fields=["summary", "summary_is_owed"])
    store.embed(person)
    summarise(person)
    return True


def _archive(person: Person, now: datetime) -> bool:
    made_up, any_archived = held_for(person).made_up, False
    for memory in person.memories.filter(archived=""):
        if memory.name in made_up or rules.is_idle(memory.record, memory.last_used_at, now):
            _shelve(person, memory, Archived.DEMO if memory.name in made_up else Archived.IDLE)
            any_archived = True
    return any_archived


def _merge(person: Person) -> None:
    restored = set(person.memories.filter(restored=True).values_list("name", flat=True))
    for newer, older in rules.duplicates(held_for(person).readings):
        stays = person.memories.get(name=newer.name)
        if older.name not in restored and (record := merged(stays.record, older)):
            store.put(person, record, stays)
            _shelve(person, person.memories.get(name=older.name), Archived.MERGED)


def _shelve(person: Person, memory: Memory, why: str) -> None:
    store.put(person, replace(memory.record, archived=True), memory, why)


def summarise(person: Person) -> None:
    """Write the summary, if one is owed, with one request. After ModelFailed, it is still owed."""
    if not llm.configured() or settings.MEMORY_AUTOEXTRACT_DISABLED or settings.MEMORY_DISABLED:
        return
    with exclusively(f"summary:{person.pk}", wait=True):
        with store.locked(person):
            if not person.summary_is_owed:
                return
            read_at, read = timezone.now(), _material(person)
            forgot_at = person.forgot_at
        text = llm.ask(str, PROMPT, read, limit=MAX_DATA, turns=1) if any(read.values()) else ""
        with store.locked(person):
            # After an edit or a forgetting meanwhile, it would state what is no longer so. It stays owed.
            if person.forgot_at == forgot_at and _material(person)["memories"] == read["memories"]:
                person.summary = clip(redact_secrets(text), MAX_SUMMARY)
                person.summary_is_owed, person.summarised_at = False, read_at
                person.save(update_fields=["summary", "summary_is_owed", "summarised_at"])


def _material(person: Person) -> dict[str, str]:
    records = [entry.record for entry in held_for(person).shelf.entries]
    records.sort(key=lambda record: (PERSONAL_TYPES.index(record.type), record.name))
    sessions = person.session_summaries.order_by("-updated_at")[: rules.SESSIONS_READ]
    return {
        "memories": "\n".join(
            f"- ({r.type}) {r.description}: {clip(r.body, MAX_BODY_READ)}" for r in records
        ),
        "recent sessions": "\n\n".join(session.text[-MAX_SESSION_READ:] for session in sessions),
    }

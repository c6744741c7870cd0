"""What forgetting removes from the database. The person is locked."""

import re
import uuid
from dataclasses import replace

from django.utils import timezone

from memory.personal.actions import store
from memory.personal.models import Memory, Person, Turn
from memory.personal.rules.sameness import Reading, are_one, merged_names, without_merged
from memory.personal.rules.wording import redact_words, words


def erase(person: Person, names: list[str]) -> None:
    """Delete these memories, their copies, and everything that was said or summarised before now."""
    memories = {memory.name: memory for memory in person.memories.defer("vector")}
    gone = {name: memories[name] for name in _with_copies(names, memories)}
    forgotten = {word for memory in gone.values() for word in words(memory.record.text)}
    for memory in memories.values():
        if memory.name in gone:
            store.mark_forgotten(person, memory.name)
            continue
        body = without_merged(memory.body, gone) if merged_names(memory.body) else memory.body
        # One sentence can give two memories, and then each one's evidence quotes the other's fact.
        theirs = forgotten.intersection(words(memory.evidence))
        theirs -= set(words(f"{memory.description} {body}")) if theirs else set()
        if body != memory.body or theirs:
            store.put(
                person,
                replace(memory.record, body=body, evidence=redact_words(memory.evidence, theirs)),
                memory,
            )
    person.memories.filter(name__in=gone).delete()
    Turn.objects.filter(conversation__person=person).delete()
    person.conversations.filter(sealed=False).update(sealed=True, repositories={}, review_at=None)
    person.session_summaries.all().delete()
    person.revision, person.forgot_at = uuid.uuid4(), timezone.now()
    person.save(update_fields=["revision", "forgot_at"])
    store.drop_summary(person)


def _with_copies(names: list[str], memories: dict[str, Memory]) -> set[str]:
    """The names, and the archived memories that were merged into them, are earlier files, or repeat them."""
    archive = [Reading(memory.record) for memory in memories.values() if memory.archived]
    found, waiting = set(), [name for name in names if name in memories]
    while waiting:
        found.add(name := waiting.pop())
        reading = Reading(memories[name].record)
        merged, earlier = merged_names(reading.record.body), re.compile(rf"{name}-\d{{8}}t\d{{6}}")
        waiting += [
            copy.record.name
            for copy in archive
            if copy.record.name not in found
            and (copy.record.name in merged or earlier.fullmatch(copy.record.name) or are_one(copy, reading))
        ]
    return found

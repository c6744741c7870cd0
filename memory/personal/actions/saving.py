"""Saving, editing and restoring."""

from dataclasses import dataclass, field, replace
from datetime import datetime

from django.utils import timezone

from accounts.errors import Conflict, Invalid
from memory.folders.names import free_name, name_from, spelling_of
from memory.folders.records import Record, clip, one_line, plain_lines
from memory.personal.actions import store
from memory.personal.actions.recalling import get_memory, memory_called
from memory.personal.models import Archived, Conversation, Memory, Person
from memory.personal.rules.changes import described, effect_of, with_lines
from memory.personal.rules.repositories import Repository
from memory.personal.rules.sameness import Reading, are_one, same_subject, say_the_same
from memory.personal.rules.statements import Statement, recognise
from memory.personal.rules.statements.dates import resolved
from memory.personal.rules.upkeep import is_made_up
from memory.personal.rules.wording import redact_words, words
from memory.personal.shelves import held_for
from memory.screening import REDACTED, SecretFound, refuse_secrets, storable


@dataclass(frozen=True)
class Draft:
    name: str
    type: str
    description: str
    body: str
    source: str = "user"
    evidence: str = ""
    verified: bool | None = None

    def record(self) -> Record:
        try:
            # A name is screened as it was written: made into a slug, a key would no longer look like one.
            refuse_secrets(name=self.name)
        except SecretFound as error:
            raise Invalid.field("name", str(error)) from None
        description, evidence = (one_line(storable(text)) for text in (self.description, self.evidence))
        body, now = plain_lines(storable(self.body)), timezone.now()
        name = name_from(self.name or description)
        return store.screened(
            Record(name, self.type, description, body, now, now, self.source, evidence, self.verified)
        )


@dataclass(frozen=True)
class Saved:
    memory: Memory
    created: bool
    # The body that this replaced, if it changed one.
    was: str | None = None


@dataclass
class Learned:
    saved: list[Saved] = field(default_factory=list)
    # Changes that could not be placed: each with the memories that it might be about, if any.
    unplaced: list[tuple[Statement, list[str]]] = field(default_factory=list)
    # Changes that wait for a yes or a no: each with the bodies that it would change, and into what.
    unsure: list[tuple[Statement, list[tuple[str, Record]]]] = field(default_factory=list)


def remember(person: Person, draft: Draft, conversation: Conversation | None = None) -> Saved:
    """Save a memory, or update the one that already has this name, repository or fact."""
    with store.locked(person, conversation):
        saved = place_draft(person, draft, conversation)
    store.embed(person)
    assert saved is not None
    return saved


def place_draft(
    person: Person, draft: Draft, conversation: Conversation | None, said_at: datetime | None = None
) -> Saved | None:
    record, title = draft.record(), storable(draft.name or draft.description)
    named = memory_called(person, title)
    record = replace(record, name=named.name) if named else _named_apart(person, record)
    saved = place(person, record, conversation, said_at)
    if saved and saved.created:
        saved.memory.spelling = spelling_of(title)
        saved.memory.save(update_fields=["spelling"])
    return saved


def place(
    person: Person, record: Record, conversation: Conversation | None, said_at: datetime | None = None
) -> Saved | None:
    """With the person locked. What was said at `said_at` is not saved over a later change."""
    if conversation and conversation.kind == Conversation.Kind.DEMO:
        return _archived_as_demo(person, record)
    new, memory = Reading(record), person.memories.filter(name=record.name).first()
    named = Reading(memory.record).repository if memory else None
    if named and new.repository and named.path != new.repository.path:
        memory, record = None, _named_apart(person, record)
    # Only a caller that names a memory now has seen what it replaces.
    replacing = memory is not None and said_at is None
    if (memory is None or memory.archived) and (twin := _twin_of(new, person)):
        memory, replacing = person.memories.get(name=twin), False
    if memory is None:
        return Saved(store.put(person, record), True)
    if said_at and memory.updated_at > said_at:
        return None
    old = Reading(memory.record)
    if not replacing and record.type == memory.type == "repository":
        record = replace(record, description=memory.description, body=with_lines(memory.body, record.body))
    elif not replacing and new.vocabulary < old.vocabulary and say_the_same(new, old):
        record = replace(record, description=memory.description, body=memory.body)
    record = replace(record, name=memory.name, created=memory.created_at, extra=memory.extra)
    return _changed(person, memory, store.screened(record))


def _changed(person: Person, memory: Memory, record: Record, why: str = Archived.FILED) -> Saved:
    was = memory.body if store.changes(memory, record, why) else None
    return Saved(store.put(person, record, memory, why), False, was)


def _twin_of(new: Reading, person: Person) -> str | None:
    for known in held_for(person).readings:
        if (are_one(new, known) or same_subject(new, known)) and is_made_up(known) == is_made_up(new):
            return known.record.name
    return None


def _archived_as_demo(person: Person, record: Record) -> Saved:
    """Under a name of its own, so that nothing said in a demo changes a real memory."""
    record = replace(record, name=name_from(f"demo-{record.name}"), archived=True)
    earlier = person.memories.filter(name=record.name, archived=Archived.DEMO).first()
    record = record if earlier else _named_apart(person, record)
    return Saved(store.put(person, record, earlier, Archived.DEMO), earlier is None)


def _named_apart(person: Person, record: Record) -> Record:
    return replace(record, name=free_name(record.name, set(person.memories.values_list("name", flat=True))))


def learn(
    person: Person, message: str, conversation: Conversation | None = None, *, agreed: bool | None = None
) -> Learned:
    """Save what a message plainly states, with no model. `agreed` answers what it was unsure of before."""
    statements, learned = recognise(storable(message)), Learned()
    if statements:
        with store.locked(person, conversation):
            for statement in statements:
                apply(person, statement, conversation, learned, agreed=agreed)
        store.embed(person)
    return learned


def apply(
    person: Person,
    statement: Statement,
    conversation: Conversation | None,
    learned: Learned,
    said_at: datetime | None = None,
    agreed: bool | None = None,
) -> None:
    """With the person locked, make one statement's effect and add it to `learned`."""
    if REDACTED in statement.quote:
        return
    now, held = timezone.now(), held_for(person)
    statement = replace(statement, text=resolved(statement.text, timezone.localdate(said_at or now)))
    in_demo = conversation is not None and conversation.kind == Conversation.Kind.DEMO
    hosts = sorted(conversation.repositories.items()) if conversation else []
    active = next((Repository(path, host) for host, path in hosts), None)
    effect = effect_of(statement, [] if in_demo else held.readings, now, active)
    memories = person.memories.filter(name__in=effect.changed).order_by("name")
    if effect.unsure and agreed is None:
        learned.unsure.append(
            (statement, [(memory.body, effect.changed[memory.name]) for memory in memories])
        )
        return

    def sourced(record: Record) -> Record:
        # A quote that names the old value would keep it in view.
        outdated = set(words(statement.old)) - set(words(record.body)) if statement.value else set()
        evidence = clip(redact_words(statement.quote, outdated))
        return store.screened(replace(record, updated=now, source="user", evidence=evidence, verified=False))

    if effect.changed and (agreed or not effect.unsure):
        ours = [saved.memory for saved in learned.saved]
        for memory in memories:
            if not said_at or memory.updated_at <= said_at or memory in ours:
                record = effect.changed[memory.name]
                record = record if record.name == memory.name else _named_apart(person, record)
                learned.saved.append(_changed(person, memory, sourced(record), Archived.WITHDRAWN))
    elif effect.added:
        learned.saved.append(_added(person, sourced(effect.added), in_demo))
    elif not effect.unsure:
        learned.unplaced.append((statement, effect.ambiguous))


def _added(person: Person, record: Record, in_demo: bool) -> Saved:
    if in_demo:
        return _archived_as_demo(person, record)
    new = Reading(record)
    for known in held_for(person).readings:
        if known.body == new.body and say_the_same(new, known):
            return Saved(person.memories.get(name=known.record.name), False)
    return Saved(store.put(person, _named_apart(person, record)), True)


def edit(
    person: Person,
    name: str,
    *,
    type: str | None = None,
    description: str | None = None,
    body: str | None = None,
    seen: datetime | None = None,
) -> Memory:
    """Change one memory's words. With `seen`, only if it has not been updated since."""
    with store.locked(person):
        memory = get_memory(person, name)
        if seen and seen != memory.updated_at:
            raise Conflict("This memory changed while you were editing it.")
        body = memory.body if body is None else body
        new = Draft(memory.name, type or memory.type, description or memory.description, body).record()
        new = described(memory.record, new)
        if (new.type, new.description, new.body) != (memory.type, memory.description, memory.body):
            kept = {"created": memory.created_at, "extra": memory.extra, "archived": bool(memory.archived)}
            store.put(person, replace(new, **kept), memory)
    store.embed(person)
    return memory


def restore(person: Person, name: str) -> Memory:
    """Take a memory out of the archive. It also vouches for one that was taken for a demo."""
    with store.locked(person):
        memory = get_memory(person, name)
        memory.restored, memory.last_used_at = True, timezone.now()
        store.put(person, replace(memory.record, archived=False), memory)
    store.embed(person)
    return memory

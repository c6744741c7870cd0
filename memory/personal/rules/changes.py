"""What a statement does to the memories that a person already has."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime

from memory.folders.names import name_from
from memory.folders.records import Record, clip, one_line
from memory.personal.rules.repositories import Repository
from memory.personal.rules.sameness import Reading, new_lines
from memory.personal.rules.statements import Statement
from memory.personal.rules.statements.grammar import FACETS
from memory.personal.rules.wording import value_pattern, words

_NOT_IN_NAMES = re.compile(r"(?i)\b(i|i'd|my|our|we|the|an?|is|are|to|that|please)\b")
_FACETS = set(words(" ".join(FACETS.values())))


@dataclass
class Effect:
    """At most one of these is filled. None is, when the statement changes something that was never known."""

    added: Record | None = None
    # Each memory's name as it was, with what it becomes.
    changed: dict[str, Record] = field(default_factory=dict)
    # The memories that it could be about, when it does not say which.
    ambiguous: list[str] = field(default_factory=list)


def effect_of(
    statement: Statement, known: Sequence[Reading], now: datetime, active: Repository | None
) -> Effect:
    if statement.type == "repository":
        repository = statement.repository or active
        return _on_repository(statement, repository, known, now) if repository else Effect()
    known = [
        reading for reading in known if reading.record.type not in ("repository", "investigation_learning")
    ]
    holders = _holders_of_old(statement, known)
    if not statement.value and statement.old:
        return Effect(changed={held.name: _withdrawn(held, statement.old) for held in holders})
    facts = _facts_about(statement, known)
    if len(facts) > 1:
        facts = [(record, fact) for record, fact in facts if record in holders] or facts
    if len(facts) > 1:
        return Effect(ambiguous=[record.name for record, _ in facts])
    if facts:
        return Effect(changed={facts[0][0].name: _updated(*facts[0], statement)})
    if holders and statement.type == "preference":
        return Effect(changed={holders[0].name: _restated(holders[0], statement)})
    if holders:
        return Effect(
            changed={held.name: _substituted(held, statement.old, statement.value) for held in holders}
        )
    return Effect(added=_new(statement, now) if statement.text else None)


def _new(statement: Statement, now: datetime) -> Record:
    title = statement.subject or " ".join(_NOT_IN_NAMES.sub("", statement.text).split()[:6])
    if statement.type == "user" and statement.subject:
        title = f"my {title}"
    return Record(name_from(title), statement.type, clip(statement.text), statement.text, now, now)


def _facts_about(statement: Statement, known: Sequence[Reading]) -> list[tuple[Record, Statement | None]]:
    """The memories that give a value for the statement's subject, with their own statement of it."""
    subject = set(words(statement.subject)) or {statement.subject}
    if not statement.subject:
        return []
    exact: list[tuple[Record, Statement | None]] = []
    partial: list[tuple[Record, Statement | None]] = []
    for reading in known:
        record = reading.record
        if record.type == "infrastructure" and not subject & reading.vocabulary and not subject & _FACETS:
            continue
        held = [
            (set(words(fact.subject)) or {fact.subject}, fact) for fact in reading.statements if fact.subject
        ]
        named = set(words(record.name.replace("-", " ")))
        if fact := next((fact for about, fact in held if about == subject), None):
            exact.append((record, fact))
        elif not held and named == subject:
            exact.append((record, None))
        elif fact := next((fact for about, fact in held if _narrows(about, subject, fact, statement)), None):
            partial.append((record, fact))
        elif not held and statement.changed and subject < named:
            partial.append((record, None))
    return exact[:1] or partial


def _narrows(about: set[str], subject: set[str], held: Statement, said: Statement) -> bool:
    """A change to "the cluster" is about the prod cluster, but a staging cluster is not a change to it."""
    if words(held.value) == words(said.value):
        return subject < about or about < subject
    return said.changed and (subject < about or (about < subject and subject - about <= {"prod", *_FACETS}))


def _holders_of_old(statement: Statement, known: Sequence[Reading]) -> list[Record]:
    if not statement.old:
        return []
    old, about = value_pattern(statement.old), set(words(statement.about or statement.subject))
    if statement.type == "preference":
        return [
            reading.record
            for reading in known
            if any(old.search(fact.value) for fact in reading.statements if fact.type == "preference")
        ]
    return [
        reading.record
        for reading in known
        if old.search(f"{reading.record.description}\n{reading.record.body}")
        and reading.record.type != "preference"
        and (not about or about & reading.vocabulary)
    ]


def _updated(record: Record, held: Statement | None, statement: Statement) -> Record:
    one_fact = "\n" not in record.body and (not held or len(held.quote) + 1 >= len(record.body))
    if held and words(held.value) == words(statement.value):
        return record
    if one_fact and statement.text and (not held or statement.type == "preference"):
        return _restated(record, statement)
    if old := (held.value if held else statement.old):
        return _substituted(record, old, statement.value)
    text = statement.text or f"{statement.subject}: {statement.value}"
    return replace(record, description=clip(text), body=f"{text} This replaces what follows.\n{record.body}")


def _restated(record: Record, statement: Statement) -> Record:
    name = record.name if statement.subject else _new(statement, record.updated).name
    return replace(record, name=name, description=clip(statement.text), body=statement.text)


def _substituted(record: Record, old: str, new: str) -> Record:
    def swap(text: str) -> str:
        return value_pattern(old).sub(lambda _: new, text)

    name = f"-{record.name}-".replace(f"-{name_from(old)}-", f"-{name_from(new)}-")
    description = clip(one_line(swap(record.description)))
    return replace(record, name=name_from(name), description=description, body=swap(record.body))


def _withdrawn(record: Record, old: str) -> Record:
    """Without the sentences that give `old`. A memory that has no other goes to the archive."""
    sentences = re.split(r"(?<=[.!?] )|(?<=\n)", record.body)
    body = "".join(sentence for sentence in sentences if not value_pattern(old).search(sentence)).strip()
    if not body:
        return replace(record, archived=True)
    outdated = value_pattern(old).search(record.description)
    return replace(record, body=body, description=clip(one_line(body)) if outdated else record.description)


def _on_repository(
    statement: Statement, repository: Repository, known: Sequence[Reading], now: datetime
) -> Effect:
    for reading in known:
        if reading.repository and reading.repository.path == repository.path:
            record = reading.record
            return Effect(
                changed={record.name: replace(record, body=with_lines(record.body, statement.text))}
            )
    description = f"The {'GitLab ' * (repository.host == 'gitlab')}repository {repository.path}"
    return Effect(
        added=Record(
            name_from(f"repo {repository.path}"), "repository", description, statement.text, now, now
        )
    )


def with_lines(body: str, more: str) -> str:
    """A repository's body with more lines. One with a label, such as "Default branch:", replaces its like."""
    lines = body.splitlines()
    for line in new_lines(more, body):
        if label := re.match(r"(?i)[-*\s]*(default branch|purpose)(:| is)", line):
            lines = [held for held in lines if not re.match(rf"(?i)[-*\s]*{label[1]}(:| is)", held)]
        lines.append(line)
    return "\n".join(lines)

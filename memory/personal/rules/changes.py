"""What a statement does to the memories that a person already has. It changes only those that it names."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime

from memory.folders.names import name_from
from memory.folders.records import Record, clip, one_line
from memory.personal.rules.repositories import Repository
from memory.personal.rules.sameness import Reading, new_lines
from memory.personal.rules.statements import Statement, preferences
from memory.personal.rules.statements.grammar import IS, MOVE, PLACE, TOOL, sentence_case
from memory.personal.rules.statements.values import VERSION, Kind, head, kin_of, shape_of
from memory.personal.rules.wording import value_pattern, words
from memory.screening.sentences import sentences

_NOT_IN_NAMES = re.compile(r"(?i)\b(i|i'd|my|our|we|the|an?|is|are|to|that|please)\b")
# The facets of a known fact that a statement with another facet may be about.
_ALSO_ABOUT = {IS: (TOOL, MOVE), TOOL: (IS, MOVE), PLACE: (MOVE,), MOVE: (IS, TOOL, PLACE)}


@dataclass
class Effect:
    """None of these is filled when the statement changes something that was never known."""

    added: Record | None = None
    # Each memory's name as it was, with what it becomes.
    changed: dict[str, Record] = field(default_factory=dict)
    # The person is asked first: yes makes the changes, and no makes the addition.
    unsure: bool = False
    # The memories that it could be about, when it can be about only one and does not say which.
    ambiguous: list[str] = field(default_factory=list)


def effect_of(
    statement: Statement, known: Sequence[Reading], now: datetime, active: Repository | None
) -> Effect:
    if statement.type == "repository":
        repository = statement.repository or active
        return _on_repository(statement, repository, known, now) if repository else Effect()
    known = [one for one in known if one.record.type not in ("repository", "investigation_learning")]
    if statement.facet in (preferences.FOR, preferences.AGAINST):
        effect = _on_preferences(statement, known)
    else:
        effect = _on_holders(statement, known) or _on_subject(statement, known)
    if statement.stands_alone and not effect.ambiguous and (effect.unsure or not effect.changed):
        effect.added = Record(
            _name(statement), statement.type, clip(statement.text), statement.text, now, now
        )
    return effect


def _name(statement: Statement) -> str:
    if statement.subject and statement.facet in (IS, preferences.FOR, preferences.AGAINST):
        return name_from(f"{'my ' * (statement.type == 'user')}{statement.subject}")
    if statement.subject and statement.facet:
        return name_from(f"{statement.subject} {statement.facet}")
    if statement.type == "preference" and statement.value:
        return name_from(" ".join(statement.value.split()[:6]))
    return name_from(" ".join(_NOT_IN_NAMES.sub("", statement.text).split()[:6]))


def _on_preferences(statement: Statement, known: Sequence[Reading]) -> Effect:
    for reading in known:
        for held in reading.statements if reading.record.type == "preference" else ():
            if held.type == "preference" and held.value and preferences.replaces(statement, held):
                record = _restated(reading.record, held, statement)
                renamed = replace(record, name=_name(statement)) if record.name == _name(held) else record
                return Effect(changed={record.name: renamed})
    return Effect()


def _on_holders(statement: Statement, known: Sequence[Reading]) -> Effect | None:
    """A statement that names the old value is about the memories that have both it and the subject."""
    if not statement.old:
        return None
    old, subject = value_pattern(statement.old), set(words(statement.subject))
    holders = [one for one in known if old.search(one.record.body) and subject <= one.vocabulary]
    if statement.value:
        holders = [one for one in holders if one.record.type != "preference"]
    # "Redis listens on 6379" is about Redis, and would not be true of what replaced it.
    giving = [one for one in holders if any(old.search(held.value) for held in one.statements)]
    holders = giving or [one for one in holders if not one.statements]
    if not holders:
        return None
    changed = {
        one.record.name: _replaced(one.record, one.statements, statement.old, statement)
        if statement.value
        else _withdrawn(one, statement)
        for one in holders
    }
    # What one person has stopped using, their team may still use.
    is_wider = statement.type == "user" and any(one.record.type == "infrastructure" for one in holders)
    return Effect(changed=changed, unsure=len(changed) > 1 or is_wider or not (giving or subject))


def _on_subject(statement: Statement, known: Sequence[Reading]) -> Effect:
    facts = _facts_about(statement, known)
    if len(facts) > 1:
        facts = [(record, held) for record, held in facts if held and _fits(statement, held)] or facts
    if len(facts) != 1:
        return Effect(ambiguous=[record.name for record, _ in facts])
    record, held = facts[0]
    if held is None:
        return Effect(changed={record.name: _with_body(record, statement.text)}, unsure=True)
    if value_pattern(statement.value).search(held.value):
        return Effect(changed={record.name: record})
    kin = kin_of(statement.value, held.value)
    in_full = statement.text and _same_subject(statement, held) and statement.facet == held.facet
    fits = _fits(statement, held)
    is_whole = in_full and not statement.old and (held.value == head(held.value) or not kin)
    # A value of another sort would make nonsense of the old sentence: "Our database is Frankfurt".
    if is_whole or (statement.text and not fits):
        new = _restated(record, held, statement)
    else:
        new = _replaced(record, [held], kin or head(held.value), statement)
    return Effect(changed={record.name: new}, unsure=not fits or bool(statement.old))


def _fits(statement: Statement, held: Statement) -> bool:
    """Whether the new value is surely the same sort of thing as the old one, and takes its place."""
    if kin_of(statement.value, held.value) or value_pattern(statement.value).search(held.value):
        return True
    if not statement.changed and shape_of(statement.value) != shape_of(held.value):
        return False
    if statement.type != "infrastructure":
        return statement.kind is not Kind.WORD or held.kind is Kind.WORD
    # A database that moved to Frankfurt is still Postgres, and a team can have two tools for one job.
    if statement.facet == MOVE:
        return held.facet == PLACE and statement.kind is held.kind is Kind.NAME
    if statement.kind is Kind.WORD or statement.facet == TOOL:
        return statement.kind is held.kind and statement.changed
    # One that runs on eks-1 can also run in eu-west-1.
    return statement.kind is held.kind and (statement.facet != PLACE or statement.changed)


def _facts_about(statement: Statement, known: Sequence[Reading]) -> list[tuple[Record, Statement | None]]:
    """The memories that give a value for the statement's subject, with their own statement of it."""
    subject = set(words(statement.subject))
    if not (statement.subject and statement.facet):
        return []
    facets = (statement.facet, *_ALSO_ABOUT.get(statement.facet, ()))
    exact: list[tuple[Record, Statement | None]] = []
    partial: list[tuple[Record, Statement | None]] = []
    for reading in known:
        record = reading.record
        if record.type == "infrastructure" and not subject & reading.vocabulary:
            continue
        held = [fact for fact in reading.statements if fact.facet in facets or _says_where(fact, statement)]
        if fact := next((fact for fact in held if _same_subject(fact, statement)), None):
            exact.append((record, fact))
        elif fact := next((fact for fact in held if _narrows(fact, statement)), None):
            partial.append((record, fact))
        elif statement.text and not reading.statements and record.name == _name(statement):
            exact.append((record, None))
    return exact or partial


def _says_where(held: Statement, said: Statement) -> bool:
    """Whether `said` gives a new place for a value such as "pg-1 in us-east-1"."""
    return said.facet == PLACE and bool(kin_of(said.value, held.value.removeprefix(head(held.value))))


def _same_subject(one: Statement, other: Statement) -> bool:
    this, that = (set(words(said.subject)) or said.subject.lower() for said in (one, other))
    return this == that


def _narrows(held: Statement, said: Statement) -> bool:
    """A change to "the cluster" is about the prod cluster, but a staging cluster is not a change to it."""
    about, subject = set(words(held.subject)), set(words(said.subject))
    if not about or not subject:
        return False
    if words(held.value) == words(said.value):
        return subject < about
    # "Checkout" is not the checkout database, but "prod" is the prod cluster if the names are alike.
    names_it = words(held.subject)[-1] in subject or kin_of(said.value, held.value)
    return said.changed and bool((subject < about and names_it) or subject == about | {"prod"})


def _with_body(record: Record, body: str) -> Record:
    return replace(record, body=body, description=clip(one_line(body)))


def _restated(record: Record, held: Statement, statement: Statement) -> Record:
    """The new clause in the place of the old one. The rest of a longer memory stays."""
    if held.text == record.body or held.quote == record.body or held.quote not in record.body:
        return _with_body(record, statement.text)
    return described(record, replace(record, body=record.body.replace(held.quote, statement.quote, 1)))


def _replaced(record: Record, held: Sequence[Statement], old: str, statement: Statement) -> Record:
    """With the new value for `old`, unless that would join it to words that were said of the old one."""
    pattern = value_pattern(old)
    for value in (one.value for one in held if pattern.search(one.value)):
        if value != head(value) and not pattern.fullmatch(kin_of(statement.value, value)):
            return _with_body(record, f"{record.body} {statement.text or sentence_case(statement.quote)}")
        if pattern.fullmatch(VERSION.sub("", value)):
            old = value
    return _substituted(record, old, statement.value)


def _substituted(record: Record, old: str, new: str) -> Record:
    def swap(text: str) -> str:
        return value_pattern(old).sub(lambda _: new, text)

    name = f"-{record.name}-".replace(f"-{name_from(old)}-", f"-{name_from(new)}-")
    description = clip(one_line(swap(record.description)))
    return replace(record, name=name_from(name), description=description, body=swap(record.body))


def _withdrawn(reading: Reading, statement: Statement) -> Record:
    """Without the sentences that give the old value. A memory that has no other goes to the archive."""
    record, old = reading.record, value_pattern(statement.old)
    if any(old.search(held.value) and not old.fullmatch(head(held.value)) for held in reading.statements):
        # "We use Redis and Kafka" is still half true.
        return _with_body(record, f"{record.body} {statement.text}")
    body = record.body
    for sentence in filter(old.search, sentences(body)):
        body = body.replace(sentence, "")
    return (
        described(record, replace(record, body=body.strip()))
        if body.strip()
        else replace(record, archived=True)
    )


def described(old: Record, new: Record) -> Record:
    """`new`, described by its body if its description was left stating what the body no longer says."""
    outdated = set(words(old.body)) - set(words(new.body))
    if fact := Reading(old).sole_fact:
        outdated &= set(words(fact.value))
    if new.type == "repository" or new.description != old.description or not new.body:
        return new
    stale = old.description == clip(one_line(old.body)) or outdated.intersection(words(new.description))
    return _with_body(new, new.body) if stale and new.body != old.body else new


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

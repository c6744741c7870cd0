"""Notes from a postmortem: one for its main mechanism, and one for each other that stands by itself."""

import re
from collections.abc import Collection, Sequence
from dataclasses import replace

from memory.incidents.rendering import Rendered
from memory.search.terms import terms

from ..candidates import MAX_PER_INCIDENT, Candidate
from . import scope, signs
from . import vocabulary as words
from .outline import DIAGNOSIS, Role, outline
from .passages import ANOTHER_MATTER, Passage, episode_of, passages
from .statements import Statement
from .titles import Title, best_title
from .topics import Topic

WORTH_A_NOTE = 2.9
WORTH_ADDING = 3.5
WORTH_ANOTHER_NOTE = 5.0
SOUND_ALONE = 3.5
MAX_OPENING = 260
MAX_MECHANISM = 850
EXPLAINING = (Role.CAUSE, Role.SUMMARY, Role.STORY, Role.TIMELINE, Role.LESSONS)
ALERT_NAME = re.compile(r"\b((?:[A-Z]++[a-z0-9]++){3,})`? (?:alert|fire)|\balert `?((?:[A-Z][a-z0-9]+){3,})")


def from_postmortem(document: Rendered, known_services: Collection[str] = ()) -> list[Candidate]:
    statements = [Statement(sentence) for sentence in outline(document.blocks, document.title)]
    topic = Topic.of(document.title)
    found = passages(statements)
    account, title = _main_account(found, topic)
    if not title:
        return []
    seen = _symptom(statements, account)
    message = signs.log_message(document.blocks, _terms(account))
    main = note(title, sorted(account, key=lambda each: each.start), seen, message, topic, known_services)
    alerts = dict.fromkeys(match[1] or match[2] for match in ALERT_NAME.finditer(document.text))
    notes = [replace(main, alerts=tuple(alerts)[:3])]
    for passage in found:
        if _stands_apart(passage, account):
            other = best_title(passage.statements, topic, main=False)
            if other and other.score >= SOUND_ALONE:
                notes.append(
                    note(other, [passage], _symptom(statements, [passage]), "", topic, known_services)
                )
                account.append(passage)
    return notes[:MAX_PER_INCIDENT]


def _main_account(found: Sequence[Passage], topic: Topic) -> tuple[list[Passage], Title | None]:
    """The best passage that can be given a title, with others that tell more of the same failure."""
    named = frozenset(terms(topic.label))

    def promise(passage: Passage) -> float:
        # A named factor is one of several, so an account of the whole comes first if it is nearly as good.
        is_one_of_several = passage.label or passage.is_one_item
        return passage.value + 0.6 * min(len(passage.terms & named), 2) - 1.5 * bool(is_one_of_several)

    worthy = [passage for passage in found if _is_worthy(passage, topic)]
    for lead in sorted(worthy, key=promise, reverse=True)[:10]:
        account = [lead]
        # What the authors put under "Root cause" belongs in the note, even where a summary reads better.
        for passage in sorted(found, key=lambda passage: passage.role is not Role.CAUSE):
            if len(account) < 3 and _adds_to(account, passage):
                account.append(passage)
        more = [statement for passage in account[1:] for statement in passage.statements]
        if title := best_title(lead.statements, topic, main=True, more=more):
            return account, title
    return [], None


def _is_worthy(passage: Passage, topic: Topic) -> bool:
    """Outside the sections where authors conclude, a passage must say in so many words what leads to what."""
    if passage.role in (Role.CAUSE, Role.SUMMARY):
        return passage.value >= WORTH_A_NOTE
    if topic.names_a_failure and any(DIAGNOSIS.search(each.sentence.text) for each in passage.statements):
        return passage.value >= WORTH_A_NOTE - 0.5
    links = words.CAUSE.search(passage.text) or words.CONDITION.search(passage.text)
    return bool(links) and passage.value >= WORTH_A_NOTE + 0.5


def _adds_to(account: Sequence[Passage], other: Passage) -> bool:
    lead, first = account[0], other.statements[0]
    # The less the best passage explains, the more willing to look further.
    is_strong = other.value >= min(0.6 * lead.value, WORTH_ADDING) and other.role in EXPLAINING
    is_apart = (
        (first.points_back and not first.leans_back)
        or ANOTHER_MATTER.match(first.sentence.text)
        or other.episode != lead.episode
    )
    if not is_strong or is_apart or (first.leans_back and other.role is not Role.CAUSE):
        return False
    if any(map(other.overlaps, account)) or sum(len(each.text) for each in (*account, other)) > MAX_MECHANISM:
        return False
    if max(each.weight for each in other.statements) < min(2.5, lead.value - 2):
        return False
    if any(len(_terms(account) & each.terms) > 0.7 * len(each.terms) for each in other.statements):
        return False
    shared = len(lead.terms & other.terms)
    if other.role is Role.CAUSE:
        return max(1, 0.3 * len(other.terms) * bool(other.label)) <= shared <= 0.6 * len(other.terms)
    if lead.role is Role.CAUSE and other.start < lead.start and other.role in (Role.SUMMARY, Role.STORY):
        # The opening says what broke, which a section on the cause takes as read.
        return (
            len(other.text) <= MAX_OPENING
            and 1 <= shared <= 0.6 * len(other.terms)
            and all(each.role is Role.CAUSE for each in account)
        )
    # After a full account, a conclusion or a timeline mostly says the same again in other words.
    is_thin = lead.value < 6 or len(lead.text) < 200
    is_a_link = other.role is not Role.TIMELINE or words.CAUSE.search(other.text) or " since " in other.text
    return (
        is_thin
        and bool(is_a_link)
        and 2 <= shared <= (0.3 if other.role is lead.role else 0.5) * len(other.terms)
    )


def _stands_apart(passage: Passage, told: Sequence[Passage]) -> bool:
    """Its authors set it out as a cause in its own right, and no note says the same."""
    section = passage.statements[0].sentence.section
    is_a_factor = passage.role is Role.CAUSE and bool(passage.label)
    return (
        (is_a_factor or (bool(passage.episode) and passage.role in (Role.CAUSE, Role.SUMMARY)))
        and passage.value >= WORTH_ANOTHER_NOTE
        and all(section != each.statements[0].sentence.section for each in told)
        and not (passage.episode and any(passage.episode == each.episode for each in told))
        and len(passage.terms & _terms(told)) <= 0.45 * len(passage.terms)
    )


def _symptom(statements: Sequence[Statement], account: Sequence[Passage]) -> Statement | None:
    """From the same episode, where the document has several."""
    episode = account[0].episode
    near = [each for each in statements if episode_of(each.sentence) == episode]
    return signs.symptom(near, [statement for passage in account for statement in passage.statements])


def _terms(account: Sequence[Passage]) -> frozenset[str]:
    return frozenset().union(*(passage.terms for passage in account))


def note(
    title: Title,
    account: Sequence[Passage],
    seen: Statement | None,
    message: str,
    topic: Topic,
    known_services: Collection[str],
) -> Candidate:
    mechanism = " ".join(passage.text for passage in account)
    told = [statement for passage in account for statement in passage.statements]
    shows = " ".join(filter(None, [seen.text if seen else "", message and f'Logs may say "{message}".']))
    quotes = [statement.sentence.text for statement in (*told, seen) if statement]
    return Candidate(
        title=title.text,
        knowledge=f"{mechanism}\n\nHow it shows: {shows}" if shows else mechanism,
        category="known_failure_mode",
        quotes=tuple(filter(None, [*quotes, message])),
        services=scope.services(f"{title.text}. {topic.text}. {mechanism}", known_services),
        environments=scope.environments(mechanism),
    )

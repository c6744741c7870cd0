"""Notes from a runbook: what each alert or symptom means, its usual causes, and where to look.

The steps that change something are left out. A note informs an investigation and never orders an act.
"""

# ruff: noqa: E501
import re
from collections.abc import Collection, Sequence
from dataclasses import replace
from itertools import groupby

from memory.incidents.rendering import Rendered
from memory.screening.wording import gives_an_order

from ..candidates import MAX_PER_INCIDENT, Candidate
from . import scope
from . import vocabulary as words
from .outline import Role, outline
from .rewording import as_an_opening
from .statements import Statement
from .titles import MAX_LENGTH, best_title, clause_titles
from .topics import Topic

MAX_SECTIONS = 20
MAX_CONSIDERED = 60
ALERT_NAME = re.compile(r"\b[A-Za-z][a-z0-9]*+(?:[A-Z]++[a-z0-9]*+){2,}\b|^(?:[A-Z]++[a-z0-9]++){2}$")
FIRES = re.compile(
    r"(?i)^(?:(?:[\w`-]+ ){1,8}?(?:fires?|fired|trigger(?:s|ed)?|raised)(?: [\w ]{1,40}?)? (?:when(?:ever)?|if|because)"
    r"|(?:th(?:is|e) (?:[\w`-]+ ){0,2}?(?:alert|alarm)|this|it) (?:means|indicates)(?: that)?) "
)
LISTS_CAUSES = re.compile(r"(?i)\b(?:caus\w+|reasons?|due to|happens? (?:when|if|because))\b")
LOOKS = re.compile(
    r"(?:Check|Compare|Confirm|Examine|Inspect|Look (?:at|for)|Review|Verify|See (?:if|whether))\b"
)
DEPENDS = re.compile(
    r"(?i)\b(?:depends? on|rel(?:y|ies) on|shares?|single point of failure|sits? (?:behind|in front of))\b"
)


def from_runbook(document: Rendered, known_services: Collection[str] = ()) -> list[Candidate]:
    statements = [Statement(each, retold=False) for each in outline(document.blocks, document.title)]
    sections: dict[str, list[Statement]] = {}
    for heading, group in groupby(statements, key=lambda statement: statement.sentence.matter):
        sections.setdefault(heading if _names_a_problem(heading) else "", []).extend(group)
    notes = [
        _problem(heading or document.title, section[:MAX_CONSIDERED], document.title, known_services)
        for heading, section in list(sections.items())[:MAX_SECTIONS]
    ]
    notes.append(_topology(statements, known_services))
    return list(filter(None, notes))[:MAX_PER_INCIDENT]


def _names_a_problem(heading: str) -> bool:
    return bool(ALERT_NAME.search(heading) or words.SYMPTOM.search(heading) or words.FAULT.search(heading))


def _problem(
    name: str, section: Sequence[Statement], document_title: str, known_services: Collection[str]
) -> Candidate | None:
    alert = ALERT_NAME.search(name)
    explaining = [each for each in section if each.sentence.role in (Role.SUMMARY, Role.STORY, Role.CAUSE)]
    meaning = _meaning(explaining, bool(alert))
    causes = [each for each in explaining if each not in meaning and each.can_open and each.weight >= 3][:2]
    listed = _listed_causes(section)
    effects = [each for each in section if each.sentence.role is Role.SYMPTOMS and _is_plain(each)][:2]
    checks = [each for each in section if LOOKS.match(each.plain) and _is_plain(each)][:3]
    told = [*meaning, *(each for each in causes if each not in listed)]
    title = _title(name, meaning, causes, document_title)
    if not title or not (told or listed) or len([*told, *listed, *effects, *checks]) < 2:
        return None
    opening = as_an_opening(" ".join(each.text for each in told))
    parts = {
        "": re.sub(r"^Th(?:is|e) alert\b", alert[0], opening) if alert else opening,
        "Usual causes: ": "; ".join(each.text.rstrip(".") for each in listed) + "." * bool(listed),
        "How it shows: ": " ".join(each.text for each in effects),
        "Where to look: ": " ".join(each.text for each in checks),
    }
    return Candidate(
        title=title,
        knowledge="\n\n".join(label + text for label, text in parts.items() if text),
        category="known_failure_mode" if causes and not listed else "diagnostic_hint",
        quotes=tuple(dict.fromkeys(each.sentence.text for each in (*told, *listed, *effects, *checks))),
        services=scope.services(f"{title}. {document_title}. {opening}", known_services),
        alerts=(alert[0],) if alert else (),
    )


def _is_plain(statement: Statement) -> bool:
    """It reads well in a list, sentence or not."""
    text = statement.sentence.text
    is_a_lead_in = text.endswith((":", "?")) or re.search(
        r"(?i)\b(?:below|above|following|here|^see)\b", text
    )
    return (
        2 <= len(statement.plain.split()) <= 40 and not is_a_lead_in and not gives_an_order(statement.plain)
    )


def _meaning(statements: Sequence[Statement], is_an_alert: bool) -> list[Statement]:
    """The first sentence that says what is wrong, with those that carry on from it."""
    for index, first in enumerate(statements):
        says_what = (
            FIRES.match(first.plain) or words.SYMPTOM.search(first.plain) or words.FAULT.search(first.plain)
        )
        defines = is_an_alert and index == 0
        if (says_what or defines) and (first.can_open or FIRES.match(first.plain)):
            told = [first]
            for each in statements[index + 1 : index + 3]:
                if each.sentence.block is not first.sentence.block or not each.is_usable:
                    break
                told.append(each)
            return told
    return []


def _listed_causes(section: Sequence[Statement]) -> list[Statement]:
    """The first sentence of each item under a line or heading that announces causes."""
    items: dict[int, Statement] = {}
    announced = False
    for statement in section:
        block = statement.sentence.block
        if not block.level:
            announced = block.text.endswith(":") and bool(LISTS_CAUSES.search(statement.sentence.text))
        elif (announced or LISTS_CAUSES.search(statement.sentence.heading)) and block.level == 1:
            items.setdefault(block.start, statement)
    return [each for each in items.values() if _is_plain(each) and not LOOKS.match(each.plain)][:5]


def _title(name: str, meaning: Sequence[Statement], causes: Sequence[Statement], document_title: str) -> str:
    system = re.sub(r"(?i)\s*\b(?:runbook|playbook|troubleshooting|guide)s?\b:?", "", document_title).strip(
        " :-"
    )
    alert = ALERT_NAME.search(name)
    if meaning and (FIRES.match(meaning[0].plain) or alert):
        condition = Statement(
            replace(meaning[0].sentence, text=FIRES.sub("", meaning[0].plain)), retold=False
        )
        whole = [title for title in clause_titles(condition) if len(title.text) <= MAX_LENGTH]
        if whole:
            # The start of the sentence is what the alert is about.
            return max(
                whole, key=lambda title: title.score + 2 * condition.text.startswith(title.text[:12])
            ).text
        if alert and len(named := f"{alert[0]}: {condition.text.rstrip('.')}") <= MAX_LENGTH:
            return named
    topic = Topic() if alert else Topic.of(name)
    if title := best_title([*meaning, *causes], topic, main=True):
        return title.text
    if not topic.names_a_failure:
        return ""
    if name == document_title or not system:
        return topic.label
    return f"{system}: {topic.label[0].lower() + topic.label[1:] if topic.label.split()[0].istitle() else topic.label}"


def _topology(statements: Sequence[Statement], known_services: Collection[str]) -> Candidate | None:
    """The first paragraph that says what depends on what."""
    design = [each for each in statements if each.sentence.role in (Role.DESIGN, Role.SUMMARY)][
        :MAX_CONSIDERED
    ]
    first = next((each for each in design if DEPENDS.search(each.plain) and each.can_open), None)
    titles = [title.text for title in clause_titles(first) if DEPENDS.search(title.text)] if first else []
    if not first or not titles or len(titles[-1]) > MAX_LENGTH:
        return None
    told = [each for each in design if each.sentence.block is first.sentence.block and each.is_usable][:4]
    knowledge = " ".join(each.text for each in told)
    return (
        Candidate(
            title=titles[-1],
            knowledge=knowledge,
            category="topology_fact",
            quotes=tuple(each.sentence.text for each in told),
            services=scope.services(knowledge, known_services),
        )
        if len(told) > 1
        else None
    )

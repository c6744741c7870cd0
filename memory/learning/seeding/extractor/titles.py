"""A title that names the component and the behaviour: a whole clause, never a cut-off sentence."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from memory.search.terms import terms

from . import vocabulary as words
from .clauses import BREAKS, OPENERS, RELATIVES, SUBORDINATORS, Clause, Parse, parse, points_back
from .rewording import capitalised
from .statements import UNSPECIFIED, Statement
from .tense import in_the_present
from .topics import Topic
from .vocabulary import count, names_a_part, word_set
from .words import ASIDE, Word, join

MAX_LENGTH = 150
COMFORTABLE_LENGTH = 90
SOUND = 2.0
"""The least score of a title worth proposing."""
SOFT_ENDS = dict.fromkeys(word_set("during within for across under instead rather"), 1.6) | dict.fromkeys(
    word_set("in on from at with"), 2.6
)
LEADS_IN = word_set("when whenever if once because since after due")
CONDITIONS = word_set("when whenever if because")
NEEDS_CONTEXT = re.compile(r"(?i)\b(?:we|us|you|them|their|the same (?:reason|thing)|^its?)\b")
SAYS_LITTLE = re.compile(
    r"(?i)\b(?:something|things?|strange\w*|assorted|various|issues|problems|an outage)\b"
)
EXPLAINS = re.compile(r"(?i)\b(?:when(?:ever)?|if|once|until|each time|since|as soon as)\b")


@dataclass(frozen=True)
class Title:
    text: str
    score: float
    source: Statement | None = None


def best_title(
    statements: Sequence[Statement], topic: Topic, *, main: bool, more: Sequence[Statement] = ()
) -> Title | None:
    """`main` marks the failure that the document is named for. A title from `more` must be clearly better."""
    every = [*statements, *more]
    clauses = [title for statement in every for title in clause_titles(statement)]
    titles = [variant for title in clauses for variant in _with_the_topic(title, topic, main)]
    if main and topic.names_a_failure:
        titles += _from_the_topic(topic, every)
    fitting = [
        replace(title, score=title.score - 0.5 * (title.source in more) - _length_cost(title.text))
        for title in titles
        if len(title.text) <= MAX_LENGTH
    ]
    best = max(fitting, key=lambda title: title.score, default=None)
    return best if best and best.score >= SOUND else None


def clause_titles(statement: Statement) -> Iterator[Title]:
    """Every stretch of the sentence that could stand alone."""
    parsed = parse(statement.text)
    for index, clause in enumerate(parsed.clauses):
        subject = _phrase(parsed.words[clause.start : clause.verb])
        if (
            not clause.head
            or clause.head in words.VAGUE
            or NEEDS_CONTEXT.search(subject)
            or re.match(r"(?i)th(?:is|at|ese|ose)\b", subject)
        ):
            continue
        if parsed.words[clause.start].tag == "PRF":
            continue
        following = parsed.clauses[index + 1 : index + 2]
        if (
            not clause.is_main
            and following
            and following[0].head
            and parsed.words[following[0].start - 1].lower not in OPENERS
        ):
            # "Because the offset is lost the consumer loops": nothing marks where this clause ends.
            continue
        is_inside_another = (
            index > 0 and parsed.clauses[index - 1].start < clause.start and clause.opener == "that"
        )
        starts = [(clause.start, clause, 0.0 if clause.is_main else 1.5 if is_inside_another else 0.8)]
        main = next((later for later in parsed.clauses[index:] if later.is_main and later.head), None)
        if index == 0 and main and parsed.words[0].lower in LEADS_IN:
            starts.append((0, main, 0.8 * (parsed.words[0].lower == "due")))
        for start, last, cost in starts:
            for end, cut in _ends(parsed, last):
                text = _phrase(parsed.words[start:end])
                if len(text.split()) >= 4:
                    score = _score(text, subject) + 0.25 * min(statement.weight, 6) - cost - cut
                    score -= 1.4 * points_back(parsed.words[start:end])
                    yield Title(capitalised(text), score, statement)


def _ends(parsed: Parse, clause: Clause) -> Iterator[tuple[int, float]]:
    """Places after the verb where the sense is complete, and how much is lost by stopping there."""
    tokens = parsed.words
    later = [each for each in parsed.clauses if each.verb > clause.verb]
    begins = {each.start for each in later}
    for at in range(clause.verb + 1, len(tokens)):
        word, before = tokens[at], tokens[at - 1]
        following = tokens[at + 1] if at + 1 < len(tokens) else None
        wants_more = before.tag[:2] in ("AT", "CJ", "PR", "TO", "VB", "VH", "VM", "XX", "PU", "DT", "DP")
        is_open = any(each.start <= at <= each.verb and (each.head or at > each.start) for each in later)
        if wants_more or is_open or before.lower in ("even", "only", "just", "so", "such", "time"):
            continue
        if following is None or word.text in BREAKS - {","}:
            yield at, 0.0
            return
        opens_a_clause = at + 1 in begins or at + 2 in begins
        introduces = (
            opens_a_clause or following.tag == "CJS" or (following.tag == "VVG" and word.lower != "as")
        )
        if word.lower == "even" or (
            word.text == "," and (introduces or following.lower in {"so", "but", "due", "by", *RELATIVES})
        ):
            yield at, 0.0
        elif word.lower in ("and", "but", "so") and opens_a_clause:
            yield at, 0.2
        elif word.lower in ("due", "because"):
            yield at, 0.9
        elif introduces and word.lower in SUBORDINATORS - word_set("where how what why whether"):
            yield at, 0.4
        elif word.lower == "which":
            yield at, 0.6
        elif word.lower in SOFT_ENDS and before.is_noun and at > clause.verb + 2:
            yield at, SOFT_ENDS[word.lower]


def _score(text: str, subject: str) -> float:
    faults = count(words.FAULT, text) + bool(words.ABSENCE.search(text))
    symptoms = bool(words.SYMPTOM.search(text))
    explains = bool(words.CAUSE.search(text) or EXPLAINS.search(text))
    return (
        min(faults, 2) * 0.8
        + symptoms * 0.6
        + explains * (1.2 if faults or symptoms else 0.3)
        + names_a_part(subject) * 0.7
        + names_a_part(text) * 0.5
        - (not faults and not symptoms) * 1.0
        - bool(NEEDS_CONTEXT.search(text)) * 1.4
        - bool(UNSPECIFIED.search(text) or SAYS_LITTLE.search(text)) * 1.5
        - bool(words.RESPONSE.search(text) or words.PLAN.search(text)) * 2.0
    )


def _with_the_topic(title: Title, topic: Topic, main: bool) -> Iterator[Title]:
    """The clause alone, and after the document's topic where it does not say which system it speaks of."""
    wanted = set(terms(topic.label))
    shared = len(wanted & set(terms(title.text))) / len(wanted) if wanted else 0.0
    is_named = bool(words.PRODUCTS.search(title.text) or words.SERVICE_KINDS.search(title.text))
    yield replace(title, score=title.score + main * shared + is_named * 0.4)
    fits = topic.names_a_system or (main and topic.text)
    if fits and shared < 0.5 and not is_named and not topic.is_a_sentence:
        says_what_fails = topic.names_a_failure and not words.SYMPTOM.search(title.text)
        yield Title(
            f"{topic.label}: {_lowered(title)}", title.score + 1.3 + 0.5 * says_what_fails, title.source
        )


def _from_the_topic(topic: Topic, statements: Sequence[Statement]) -> Iterator[Title]:
    """The author's own title, by itself or with the condition or cause that the passage gives."""
    if topic.is_a_sentence:
        if names_a_part(topic.label) and len(topic.label.split()) >= 4:
            yield Title(in_the_present(topic.label), 4.6)
        return
    if names_a_part(topic.label) and len(topic.label.split()) >= 3:
        yield Title(topic.label, SOUND + 0.1)
    for statement in statements:
        if statement.terms & set(terms(topic.label)) or statement.leans_back:
            for reason in _reasons(statement):
                text = f"{topic.label} {reason}"
                cost = 1.0 * reason.startswith("caused by")
                yield Title(
                    text, _score(text, topic.label) + 0.25 * min(statement.weight, 6) - cost, statement
                )


def _reasons(statement: Statement) -> Iterator[str]:
    parsed = parse(statement.text)
    for clause in parsed.clauses:
        if clause.opener in CONDITIONS and clause.head and clause.head not in words.VAGUE:
            end = next((end for end, cut in _ends(parsed, clause) if cut < 1), 0)
            opens_the_sentence = clause.start == 1 or parsed.words[clause.start - 2].lower in (
                "and",
                "but",
                ",",
            )
            is_set_off = end and (not opens_the_sentence or parsed.words[end].text == ",")
            if is_set_off and sum(clause.start < each.verb < end for each in parsed.clauses) == 1:
                link = "because" if clause.opener == "because" else "when"
                yield f"{link} {_phrase(parsed.words[clause.start : end])}"
    if cause := re.search(
        r"(?:cause is|caused by|due to) ((?:(?!, | that | which |[.;:](?: |$)).)+)", statement.text
    ):
        yield f"caused by {cause[1].replace('`', '')}"


def _phrase(tokens: Sequence[Word]) -> str:
    text = join([word for word in tokens if word.tag != ASIDE])
    text = re.sub(r"`([^`]*)`", lambda code: code[0] if " " in code[1] else code[1], text)
    return re.sub(
        r"^(?:Probably|Then) |\b(?:also|then|thus|therefore|still|instead(?! of)) ", "", text
    ).strip(" ,")


def _lowered(title: Title) -> str:
    """The clause as it reads after a colon. A name keeps its capital."""
    first = title.text.split()[0]
    context = title.source.sentence.block.text if title.source else ""
    is_name = (
        not first.istitle() or words.PRODUCTS.match(first) or f" {first}" in re.sub(r"[.:!?] \w", "", context)
    )
    text = title.text if is_name and first not in ("A", "The") else title.text[0].lower() + title.text[1:]
    return text.removeprefix("the ")


def _length_cost(text: str) -> float:
    return max(0, len(text) - COMFORTABLE_LENGTH) * 0.025

"""A runbook's notes: one for each cause that it names, with how to tell and what the alert means."""

import re
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import replace
from itertools import groupby, takewhile

from memory.incidents.rendering import Block, Kind, Rendered
from memory.notes.rules import TITLE_LIMIT, Category

from ..candidates import MAX_PER_RUNBOOK, Candidate
from . import cues, meaning
from .notes import note
from .outline import Sentence, outline
from .passages import MAX_RUN, announced, joined, whole
from .titles import subject, title_of

# How much a sentence must be like a mechanism, with and without a word such as "because" or "usually".
WITH_A_CUE, WITHOUT_ONE = 0.1, 0.4
# Above this, it is surely a step to take.
A_STEP = 0.45
ALERT_NAME = re.compile(r"\b(?:[A-Z]++[a-z0-9]++){2,}[A-Z]*\b")
ALERTS = re.compile(r"(?i)\b(?:alert|alarm|fir(?:es|ing)|pages)\b")
ANNOUNCES_CAUSES = re.compile(r"(?i)\b(?:caus\w+|reasons?|due to|happens? (?:when|if|because))\b.*:$")
Run = Sequence[Sentence]


def from_runbook(document: Rendered, known_services: Collection[str] = ()) -> list[Candidate]:
    notes = []
    for problem, group in groupby(outline(document), key=_problem):
        sentences, heading = list(group), subject(problem.text if problem else document.title)
        named = dict(_causes(sentences))
        causes, titles = list(named.values()), [_title(each, heading) for each in named]
        shown = _meaning(sentences, [each for cause in causes for each in cause])
        alerts = (heading,) if ALERT_NAME.fullmatch(heading) else ()
        category = Category.KNOWN_FAILURE_MODE if causes else Category.DIAGNOSTIC_HINT
        if shown and not causes:
            causes = [run for index in range(len(sentences)) if (run := _check(sentences, index))][:1]
            titles = [title_of(shown, heading) for _ in causes]
        opening = shown or ([_heading(problem)] if problem else [])
        for title, cause, fixes in zip(titles, causes, _fixes(sentences, causes), strict=True):
            found = note([*opening, *cause], title, document.text, known_services, fixes)
            notes.append(replace(found, alerts=alerts, category=category.value))
    return notes[:MAX_PER_RUNBOOK]


def _problem(sentence: Sentence) -> Block | None:
    """A runbook may cover several problems, each under a heading. Under "Causes" a heading is a cause."""
    above = takewhile(lambda heading: heading[0] in ("", "factor"), sentence.headings)
    subjects = [block for role, block in above if not role]
    names = [block for block in subjects if ALERT_NAME.fullmatch(block.text)]
    return next(iter(names or subjects[::-1]), None)


def _heading(block: Block) -> Sentence:
    return Sentence(block.text, block.start, block)


def _title(named: Sentence, problem: str) -> str:
    """The cause, after its problem where it is only a phrase in a list."""
    title = title_of([named])
    return title if named.text[-1] == "." or not problem else f"{problem}: {title}"[:TITLE_LIMIT]


def _is_cause(sentence: Sentence) -> bool:
    if sentence.role not in ("", "cause", "factor", "summary") or sentence.text.endswith(":"):
        return False
    if not sentence.is_statement or max(sentence.kinds["check"], sentence.kinds["fix"]) >= A_STEP:
        return False
    is_a_condition = sentence.role == "summary" or ALERTS.search(sentence.text)
    is_offered = cues.PERHAPS.search(sentence.text) and not is_a_condition
    if is_offered or cues.LINK.search(sentence.text) or sentence.role == "cause":
        return sentence.kinds["mechanism"] >= WITH_A_CUE
    return sentence.role != "summary" and sentence.kinds["mechanism"] >= WITHOUT_ONE


def _causes(sentences: Run) -> Iterator[tuple[Sentence, Run]]:
    """The sentence that names each cause, and the run that tells of it."""
    lead_in: list[Sentence] = []
    last: list[Sentence] = []
    for index, each in enumerate(sentences):
        if not each.block.level:
            lead_in = [each] * bool(each.is_sound and ANNOUNCES_CAUSES.search(each.text))
        before = sentences[index - 1] if index else None
        is_item = each.block.kind is Kind.ITEM and each.block.level == 1
        is_another = (
            bool(last) and each.text.lower().startswith(("otherwise", "alternatively")) and _is_cause(each)
        )
        is_listed = each.column == "cause" or (is_item and (lead_in or each.role == "cause" or is_another))
        is_headed = each.role == "cause" and len(each.headings) > 1 and not each.headings[-1][0]
        following = sentences[index : index + MAX_RUN]
        if each in last or not each.is_sound:
            continue
        if is_headed:
            if before and before.section == each.section:
                continue
            named = _heading(each.headings[-1][1])
            last = [named, *_telling(following, lambda one: one.section)]
        elif is_listed:
            if (before and before.block is each.block and before.column == each.column) or each.text[
                -1
            ] == "?":
                continue
            others = _telling(following, lambda one: one.block)
            signs = [
                one
                for one in sentences[:index][-MAX_RUN:]
                if one.block is each.block and one.column == "symptom"
            ]
            last = [*lead_in, *signs, each, *(one for one in others if one is not each)]
            named = each
        elif _is_cause(each) and (run := whole(sentences, index, index)):
            named, last = each, [*run, *_elaboration(sentences, index)]
        else:
            continue
        yield named, last


def _telling(run: Run, part: Callable[[Sentence], object]) -> list[Sentence]:
    """The statements in the same part as the first, up to one that says what to do."""
    same = takewhile(lambda each: part(each) == part(run[0]) and each.column != "fix", run)
    told = takewhile(lambda each: each.is_statement and each.kind != "fix" and each.text[-1] != ":", same)
    return list(told)


def _elaboration(sentences: Run, index: int) -> Run:
    """What follows a cause and belongs to it: its consequences, its signs, and one way to check it."""
    more: list[Sentence] = []
    for position, each in enumerate(sentences[index + 1 : index + 4], index + 1):
        if each.section != sentences[index].section:
            break
        if check := _check(sentences, position):
            return [*more, *(one for one in check if one.start >= each.start)]
        is_its_own = cues.PERHAPS.search(each.text) or (cues.LINK.search(each.text) and not each.leans_back)
        is_another = is_its_own and _is_cause(each)
        if (
            is_another
            or each.block is not sentences[index].block
            or not each.is_statement
            or each.kind == "fix"
        ):
            break
        more += [each] * (not each.text.endswith(":"))
    return more


def _check(sentences: Run, index: int) -> Run:
    each = sentences[index]
    return whole(sentences, index, index) if each.is_statement and each.kind == "check" else ()


def _meaning(sentences: Run, causes: Run) -> Run:
    """The first sentence on what the alert means, and the first on what that does."""
    fit = [each for each in sentences if each.is_statement and each not in causes and each.text[-1] != ":"]
    fit = [each for each in fit if not each.leans_back and each.kind not in ("check", "fix")]
    means = [each for each in fit if each.role == "summary" or (not each.role and each.kind == "symptom")]
    return [*means[:1], *[each for each in fit if each.role == "symptom"][:1]]


def _fixes(sentences: Run, causes: Sequence[Run]) -> list[list[Run]]:
    """Each step goes to the cause that it stands by or is most like. What must not be done goes to all."""
    fixes: list[list[Run]] = [[] for _ in causes]
    named = [joined([each for each in cause if _is_cause(each)] or cause) for cause in causes]
    for index, each in enumerate(sentences):
        forbids = cues.PROHIBITION.match(each.text)
        if not each.is_sound or each.block.kind is Kind.CODE or any(each in cause for cause in causes):
            continue
        # A label or a column vouches for each step. A heading stands over checks and chatter too.
        is_labelled = each.column == "fix" or (each.role == "fix" and "fix" not in dict(each.headings))
        is_a_step = is_labelled or (each.role == "fix" and each.kind not in ("response", "check", "other"))
        if causes and (forbids or is_a_step or (each.kind == "fix" and each.role not in ("plan", "about"))):
            step = [each, *announced(sentences, index)]
            beside = [at for at, (*_, end) in enumerate(causes) if _follows(each, end)][-1:]
            likeness = [meaning.likeness(joined(step), text) for text in named]
            is_for_all = forbids and not (beside and _is_its_own(each, causes, beside[0]))
            for at in range(len(causes)) if is_for_all else beside or [likeness.index(max(likeness))]:
                fixes[at].append(step)
    return fixes


def _follows(step: Sentence, cause: Sentence) -> bool:
    return cause.start < step.start and cause.headings == step.headings


def _is_its_own(step: Sentence, causes: Sequence[Run], at: int) -> bool:
    """It is in that cause's paragraph or item, or under a heading that has no other cause."""
    end = causes[at][-1]
    is_alone = sum(cause[-1].headings == end.headings for cause in causes) == 1
    return is_alone or step.block is end.block or step.block.level > end.block.level

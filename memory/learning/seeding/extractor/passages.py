"""Runs of sentences that can be read by themselves, and how well each explains a failure."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import groupby, pairwise

from memory.incidents.rendering import Kind
from memory.incidents.rendering.markdown import SEPARATOR

from . import cues
from .outline import Sentence

MAX_RUN = 4
MAX_CHARACTERS = 700
# How much a sentence's place vouches for it, on the scale of `meaning.kinds`. Other roles explain nothing.
PLACE = {"cause": 0.3, "summary": 0.2, "": 0.1, "factor": 0.1, "timeline": -0.05, "background": -0.1}
PLACE |= {"symptom": -0.1, "fix": -0.15, "review": -0.25}
LINK = 0.15
BESIDE = 0.3
# Above this, a sentence surely speaks of the document or of nothing in particular.
IDLE = 0.3
# What a sentence must be worth, apart from its place, to stand beside the best of its paragraph.
WORTH_KEEPING, WORTH_JOINING = 0.2, 0.45
# The share of their worth that the next best two add to a passage. An explanation takes several sentences.
SUPPORT = 0.15


@dataclass(frozen=True)
class Passage:
    sentences: tuple[Sentence, ...]
    value: float = 0.0

    @property
    def role(self) -> str:
        return self.sentences[-1].role

    @property
    def text(self) -> str:
        return joined(self.sentences)


def joined(sentences: Sequence[Sentence]) -> str:
    """Sentences that follow each other in one paragraph do so here. Any other starts a line."""
    text, end = "", 0
    for sentence in sentences:
        text += (" " if sentence.start == end + 1 else "\n") + sentence.marked
        end = sentence.start + len(sentence.text)
    return text.strip()


def explains(sentence: Sentence) -> float:
    """From about 0 to 1: how surely the sentence says why something fails."""
    if not sentence.is_statement or sentence.role not in PLACE or _is_idle(sentence):
        return 0.0
    kinds = sentence.kinds
    rival = max(0, *(share for kind, share in kinds.items() if kind not in ("mechanism", "background")))
    link = LINK * bool(cues.LINK.search(sentence.text))
    is_remedy = cues.REMEDY.search(sentence.text) or cues.ADVICE.search(sentence.text)
    is_beside = is_remedy or "[person]" in sentence.marked
    return kinds["mechanism"] - rival / 2 + PLACE[sentence.role] + link - BESIDE * bool(is_beside)


def _is_idle(sentence: Sentence) -> bool:
    return sentence.kind == "other" and sentence.kinds["other"] >= IDLE and sentence.text[-1] not in ":?"


def whole(sentences: Sequence[Sentence], first: int, last: int) -> tuple[Sentence, ...]:
    """The run with what it refers to and what it announces, or nothing if those cannot be had."""
    start, section = first, sentences[first].section
    while (each := sentences[start]).leans_back or each.block.kind is Kind.CODE or is_caption(each):
        has_one_before = start > 0 and sentences[start - 1].section == section
        if cues.OF_THE_FAILURE.match(each.text) and not (
            has_one_before and sentences[start - 1].is_statement
        ):
            break
        start -= 1
        if not has_one_before or first - start >= MAX_RUN:
            return ()
    if sentences[last].text.endswith(":"):
        if not (following := announced(sentences, last)):
            return ()
        last += len(following)
    # "If there are none" refers to the check, and not to the "If there are any" that stands between.
    rivals = [
        each for each in sentences[start:first] if _is_a_branch(each) and _is_a_branch(sentences[first])
    ]
    run = tuple(each for each in sentences[start : last + 1] if not (is_caption(each) or each in rivals))
    # A question may open a run whose answer leans on it. Anywhere else it interrupts.
    is_fit = all(
        each.is_statement or (each.is_sound and (_is_context(each) or (each is run[0] and start < first)))
        for each in run
    )
    return run if is_fit and len(joined(run)) <= MAX_CHARACTERS else ()


def announced(sentences: Sequence[Sentence], index: int) -> Sequence[Sentence]:
    """The short list or the block of code that a colon promises. Part of a long list would mislead."""
    lead, found = sentences[index], list[Sentence]()
    for each in sentences[index + 1 : index + 2 + 2 * MAX_RUN] if lead.text.endswith(":") else ():
        follows = each.block.kind is Kind.CODE and each.start == lead.block.end + len(SEPARATOR)
        if each.section != lead.section or not (follows or each.block.level > lead.block.level):
            break
        found.append(each)
    return found if len(found) <= 2 * MAX_RUN and all(each.is_sound for each in found) else ()


def is_caption(sentence: Sentence) -> bool:
    return sentence.text.endswith(":") and bool(cues.POINTS_AWAY.search(sentence.text))


def _is_a_branch(sentence: Sentence) -> bool:
    return sentence.leans_back and sentence.text.lower().startswith("if ")


def _is_context(sentence: Sentence) -> bool:
    return sentence.block.kind is Kind.CODE or sentence.text.endswith(":")


def passages(sentences: Sequence[Sentence], worth: Callable[[Sentence], float]) -> list[Passage]:
    """What each paragraph tells of a failure, best first."""
    values, found = [worth(each) for each in sentences], []
    for _, indexes in groupby(range(len(sentences)), key=lambda index: sentences[index].paragraph):
        group = list(indexes)
        told: set[Sentence] = set()
        kept = []
        for index in sorted(group, key=lambda index: -values[index]):
            each = sentences[index]
            if values[index] > 0 and (not told or _tells_more(each, values[index], told)):
                run = whole(sentences, index, index)
                longer = told.union(run)
                context = (one for one in run if one.start < each.start)
                is_off = any(_is_a_cure(one) or _is_idle(one) for one in context)
                if run and not is_off and _fits(longer):
                    told = longer
                    kept.append(values[index])
        if told:
            for before, each in pairwise(sentences[index] for index in group):
                if before in told and _elaborates(each, before) and _fits({*told, each}):
                    told.add(each)
            run = tuple(sorted(told, key=lambda each: each.start))
            found.append(Passage(run, kept[0] + SUPPORT * sum(kept[1:3])))
    return sorted(found, key=lambda passage: -passage.value)


def _fits(told: set[Sentence]) -> bool:
    return len(joined(list(told))) <= MAX_CHARACTERS


def _is_a_cure(sentence: Sentence) -> bool:
    return bool(cues.REMEDY.search(sentence.text)) or (sentence.kind == "fix" and sentence.role != "cause")


def _elaborates(sentence: Sentence, before: Sentence) -> bool:
    """It carries on the author's explanation, as "More specifically, the sidecar was restarting" does."""
    goes_on = sentence.block is before.block and sentence.leans_back and sentence.text[-1] != ":"
    is_of_the_system = sentence.is_statement and sentence.kind in ("mechanism", "symptom", "other")
    return goes_on and is_of_the_system and sentence.role in ("cause", "summary") and not _is_a_cure(sentence)


def _tells_more(sentence: Sentence, value: float, told: set[Sentence]) -> bool:
    # An explanation is told in order, so a change that comes before the failure is no cure for it.
    leads_up = sentence.role in ("cause", "summary") and any(sentence.start < each.start for each in told)
    is_telling = (
        sentence.is_telling or cues.LINK.search(sentence.text) or (leads_up and sentence.kind != "other")
    )
    # The items of a list need not belong together, unless it is a list of causes.
    is_beside = leads_up or sentence.role == "cause" or any(each.block is sentence.block for each in told)
    is_worth_it = value - PLACE.get(sentence.role, 0) >= (WORTH_KEEPING if is_beside else WORTH_JOINING)
    is_worth_it = is_worth_it or (leads_up and cues.LINK.search(sentence.text) is not None)
    return bool(is_telling and is_worth_it and not cues.REMEDY.search(sentence.text))

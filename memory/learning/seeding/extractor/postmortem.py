"""A postmortem's note: the passage that best explains the failure, how it showed, and what fixed it."""

from collections.abc import Collection, Sequence

from memory.incidents.rendering import Rendered

from ..candidates import MAX_PER_INCIDENT, Candidate
from . import cues, meaning
from .notes import MAX_FIXES, note
from .outline import Sentence, outline
from .passages import BESIDE, PLACE, Passage, announced, explains, joined, passages, whole
from .titles import title_of

WORTH_A_NOTE = 0.45
WORTH_ADDING = 0.75
AS_GOOD = 0.15
# A note that is shorter than this has room for a further passage.
SHORT = 200
MAX_NOTE = 1100
# Cosines: above the first, two texts are about one failure, and above the second they say the same.
RELATED, SAME = 0.35, 0.75
# How much it counts that a sentence is about what the title and the opening are about.
ON_TOPIC = 0.5
OPENING_SENTENCES = 4
# A page waits for `likeliest_passages`, and each sentence costs an embedding.
MAX_OFFERED_FROM = 300
SHOWS = {"symptom": 0.15, "summary": 0.15, "": 0.1, "cause": 0.05, "factor": 0.0, "timeline": -0.2}
SURE, LIKELY = 0.5, 0.38


def from_postmortem(document: Rendered, known_services: Collection[str] = ()) -> list[Candidate]:
    sentences = outline(document)
    found = passages(sentences, _worth(sentences, document.title).__getitem__)
    reasons = [each for each in found if _gives_a_reason(each)]
    if not reasons:
        return []
    # The author has already chosen: the summary and the section on the cause come before any other passage.
    stated = [_best(reasons, "cause"), _best(reasons, "summary") or _best(reasons, "")]
    main, *others = [each for each in stated if each] or reasons[:1]
    # Where the section on the cause has a heading for each component, each may give a note.
    parts = {each.sentences[0].matter: each for each in reversed(reasons) if _is_apart(each, main)}
    told = list(main.sentences)
    for passage in [*(each for each in reasons if _leads_up_to(each, main)), *others] * (not parts):
        told += _news(passage, told)
    for passage in sorted(reasons, key=lambda each: each.role != "cause"):
        is_apart = (
            passage.sentences[0].matter in parts or meaning.likeness(passage.text, joined(told)) < RELATED
        )
        if len(joined(told)) < SHORT and passage.value >= WORTH_ADDING and not is_apart:
            told += _news(passage, told)
    told = sorted({*told, *_how_it_showed(sentences, told)}, key=lambda sentence: sentence.start)
    title = title_of(told, document.title)
    ours = [each for each in sentences if not parts or each.matter in ("", main.sentences[0].matter)]
    notes = [note(told, title, document.text, known_services, _fixes(ours, told))]
    for matter, part in sorted(parts.items(), key=lambda each: -each[1].value)[: MAX_PER_INCIDENT - 1]:
        fixes = _fixes([each for each in sentences if each.matter == matter], part.sentences)
        notes.append(note(part.sentences, title_of(part.sentences), document.text, known_services, fixes))
    return notes


def likeliest_passages(document: Rendered, most: int = 3) -> list[str]:
    """For a reviewer to choose from where no note came, each as it stands in the document."""
    sentences = outline(document)[:MAX_OFFERED_FROM]
    runs = [each.sentences for each in passages(sentences, _worth(sentences, document.title).__getitem__)][
        :most
    ]
    others = [each for each in sentences if each.is_statement and not any(each in run for run in runs)]
    runs += [(each,) for each in sorted(others, key=lambda each: -each.kinds["mechanism"])]
    return [_stretch(document, run) for run in runs[:most]]


def _stretch(document: Rendered, run: Sequence[Sentence]) -> str:
    """The run's last sentence, with as many before it as follow on without a gap."""
    start = run[-1].start
    for each in reversed(run[:-1]):
        if document.text[each.start + len(each.text) : start].strip():
            break
        start = each.start
    return document.text[start : run[-1].start + len(run[-1].text)]


def _worth(sentences: Sequence[Sentence], title: str) -> dict[Sentence, float]:
    opening = [each.text for each in sentences if each.role in ("summary", "", "symptom") and each.is_telling]
    topic = ". ".join([title, *opening[:OPENING_SENTENCES]])
    values = {each: explains(each) for each in sentences}
    # Past a point it is no more on the topic, but only one of the sentences that the topic was made from.
    return {
        each: value + ON_TOPIC * min(SURE, meaning.likeness(each.text, topic)) if value > 0 else 0.0
        for each, value in values.items()
    }


def _best(found: Sequence[Passage], role: str) -> Passage | None:
    """Of those that are about as good as the best, the first: an author begins with the main cause."""
    ours = [each for each in found if each.role == role]
    best = (each for each in ours if each.value >= ours[0].value - AS_GOOD)
    return min(best, key=lambda each: each.sentences[0].start, default=None)


def _gives_a_reason(passage: Passage) -> bool:
    """A good place is not enough: one of its sentences has to read like a reason."""
    is_headed = any(role == "cause" for role, _ in passage.sentences[-1].headings)
    needed = WORTH_ADDING if passage.role == "timeline" else PLACE["cause"] if is_headed else WORTH_A_NOTE
    sure = 0.0 if is_headed else LIKELY if passage.role in ("cause", "summary") else SURE
    return passage.value >= needed and any(
        cues.LINK.search(each.text) or (each.kind == "mechanism" and each.kinds["mechanism"] >= sure)
        for each in passage.sentences
    )


def _leads_up_to(one: Passage, main: Passage) -> bool:
    last, first = one.sentences[-1], main.sentences[0]
    is_just_before = last.section == first.section and last.paragraph + 1 == first.paragraph
    return is_just_before and main.role == "cause" and one.value >= WORTH_ADDING


def _is_apart(one: Passage, main: Passage) -> bool:
    matter, other = one.sentences[0].matter, main.sentences[0].matter
    is_a_sibling = one.role == main.role == "cause" and "" not in (matter, other) and matter != other
    return is_a_sibling and one.value >= WORTH_ADDING and meaning.likeness(one.text, main.text) < SURE


def _news(passage: Passage, told: Sequence[Sentence]) -> list[Sentence]:
    """The passage less what has been said, as far as there is room. A sentence keeps what it leans on."""
    thoughts: list[list[Sentence]] = []
    for each in passage.sentences:
        if thoughts and (each.leans_back or any(one.text.endswith(":") for one in thoughts[-1])):
            thoughts[-1].append(each)
        else:
            thoughts.append([each])
    new: list[Sentence] = []
    for thought in thoughts:
        if any(_adds([each], told) for each in thought) and not set(thought) & set(told):
            if len(joined([*told, *new, *thought])) > MAX_NOTE:
                break
            new += thought
    return new


def _adds(new: Sequence[Sentence], told: Sequence[Sentence]) -> bool:
    return all(meaning.likeness(one.text, other.text) < SAME for one in new for other in told)


def _how_it_showed(sentences: Sequence[Sentence], told: Sequence[Sentence]) -> Sequence[Sentence]:
    if any(each.kind == "symptom" for each in told):
        return ()
    best: tuple[float, Sequence[Sentence]] = (WORTH_A_NOTE, ())
    mechanism = joined(told)
    for index, each in enumerate(sentences):
        is_placed = each.role in ("symptom", "summary", "")
        if is_placed and each.is_statement and each.kind == "symptom" and not each.leans_back:
            run = whole(sentences, index, index)
            likeness = meaning.likeness(each.text, mechanism)
            value = each.kinds["symptom"] + SHOWS[each.role] + ON_TOPIC * likeness
            # An item of a list of effects may be the effect of something else.
            is_stray = each.block.level and likeness < RELATED
            if run and value > best[0] and not is_stray and _adds(run, told):
                best = value, run
    return best[1]


def _fixes(sentences: Sequence[Sentence], told: Sequence[Sentence]) -> list[Sequence[Sentence]]:
    """What a section on the resolution says was done. Without one, the surest such sentence elsewhere."""
    values = {
        each: each.kinds["fix"] + BESIDE * bool(cues.REMEDY.search(each.text)) + SHOWS.get(each.role, BESIDE)
        for each in sentences
        if each.role in (*SHOWS, "fix") and each.is_sound and each not in told and each.block.kind != "code"
        if len(each.text.split()) > (2 if each.role == "fix" or each.text[-1] == ":" else 5)
        and each.text[-1] != "?"
        and not cues.IN_VAIN.search(each.text)
        if not cues.ADVICE.search(each.text) and "://" not in each.text
    }
    forbidding = [each for each in values if each.role in ("fix", "") and cues.PROHIBITION.match(each.text)]
    steps = [each for each in values if each not in forbidding]
    done = [each for each in steps if values[each] >= SURE and _is_a_fix(each)]
    if not any(each.role == "fix" for each in done):
        opening = [each for each in steps if each.role == "fix"][:3]
        headed = [each for each in opening if each.kind in ("fix", "response")]
        done += sorted(headed, key=lambda each: -values[each])[:1]
    best = sorted(done, key=lambda each: -values[each])
    stated = [each for each in best if each.role == "fix" or each.text[-1] == ":"][:MAX_FIXES]
    chosen = [each for each in values if each in (stated or best[:1]) or each in forbidding]
    runs = [[each, *announced(sentences, sentences.index(each))] for each in chosen]
    return [run for run in runs if run[-1].text[-1] != ":" and not any(run[0] in other[1:] for other in runs)]


def _is_a_fix(sentence: Sentence) -> bool:
    """Any two of its place, its meaning and its wording have to say so."""
    is_sure = sentence.kind == "fix" and sentence.kinds["fix"] >= SURE
    signs = [
        sentence.role == "fix",
        sentence.kind == "fix",
        is_sure,
        cues.REMEDY.search(sentence.text),
    ]
    return sum(map(bool, signs)) >= 2 and sentence.kind not in ("other", "symptom")

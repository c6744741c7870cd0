"""A title in the author's words: the document's own, or one clause of the note."""

import re
from collections.abc import Iterator, Sequence

from memory.incidents.rendering import Kind
from memory.screening.particulars import MARK, mark
from memory.screening.words import is_commonplace, is_filler, tokens

from . import cues, meaning
from .outline import Sentence
from .passages import explains

MIN_WORDS = 4
# The cosine above which a document's title is about what its note is about.
ABOUT, SURELY_ABOUT = 0.4, 0.6
# How much it must be like a mechanism or a symptom, to say more than that something went wrong.
TELLING = 0.33
GOOD_LENGTH, MAX_LENGTH = 90, 190
# A main clause can end before these and still say what it said.
CLAUSE_END = re.compile(
    r"[;:] | [-–—] | ?\((?=[^)]*\)(?:,|$))|,? which | because | until | and (?=the )"
    r"|, (?:so|and|but|because|\w+ing|where|with|including)\b"
)
CONDITION = re.compile(
    r"(?i)(?:if|when|once|since|because|after|while|as|although|though|being|due to|in order|to)\b[^,]*$"
)
# A title is read alone, so these have nothing to point at.
NEEDS_CONTEXT = re.compile(
    r"(?i)://|^(?:there|we|i|it)\b|\bthat$|\b(?:this|these|those|above|same|thus|though|instead"
    r"|(?:two|three|several) reasons?)\b"
)
PAPERWORK = re.compile(
    r"(?i)\[time\]|\[incident\]|\(.*?\)|\[\w+\]|#?\b[A-Z]{2,}-\d+|\b(?:post-?mortem|incident report"
    r"|retrospective|rca|runbook)\b"
)


def title_of(sentences: Sequence[Sentence], heading: str = "") -> str:
    """The words that best say which thing fails and how, judged against the whole note."""
    note = " ".join(each.text for each in sentences)
    explanation = " ".join(each.text for each in sentences if each.kind != "symptom")
    if _says_what_failed(own := subject(heading), explanation or note):
        return own
    prose = [each for each in sentences if each.block.kind is not Kind.CODE]
    clauses = {clause: explains(each) for each in prose for clause in _clauses(each.marked)}
    fit = [text for text in clauses if _is_fit(text)]
    # The best give both cause and effect. One that tells of no failure is no better than the heading.
    telling = [text for text in fit if cues.LINK.search(text)] or [text for text in fit if _tells(text)]
    if best := telling or (fit if len(own.split()) < MIN_WORDS - 1 else []):
        title = max(best, key=lambda text: _worth(text, note, heading) + clauses[text])
    else:
        title = own or _shortened(sentences[0].marked)
    first = title.split()[0]
    return title[0].upper() + title[1:] if first.isalpha() and first.islower() else title


def _tells(text: str) -> bool:
    kinds = meaning.kinds(text)
    return max(kinds, key=kinds.__getitem__) in ("mechanism", "symptom")


def subject(heading: str) -> str:
    """The longest part of a document's title that is neither a date nor a word for the document."""
    parts = (part.strip(" -–—:,|/") for part in PAPERWORK.split(mark(heading[:MAX_LENGTH])))
    return re.sub(r"(?i)^(?:of|for|on) | (?:of|on|for)$", "", max(parts, key=len))


def _says_what_failed(title: str, note: str) -> bool:
    if len(title.split()) < MIN_WORDS or MARK.search(title):
        return False
    kinds = meaning.kinds(title)
    is_particular = sum(not (is_commonplace(word) or is_filler(word)) for word in tokens(title)) >= MIN_WORDS
    if is_particular and meaning.likeness(title, note) >= SURELY_ABOUT:
        return True
    is_telling = kinds["mechanism"] + kinds["symptom"] > max(
        TELLING, 2 * kinds["other"], 2 * kinds["background"]
    )
    return is_telling and meaning.likeness(title, note) >= ABOUT


def _clauses(sentence: str) -> Iterator[str]:
    label = re.match(r"[\w -]{1,40}: (?=[A-Z])", sentence)
    text = sentence[label.end() :] if label else sentence
    while lead_in := cues.LEAD_IN.match(text):
        text = text[lead_in.end() :]
    text = text.rstrip(".!")
    yield text
    yield from (text[: end.start()].rstrip(",") for end in CLAUSE_END.finditer(text))


def _is_fit(text: str) -> bool:
    is_open = text.count("(") != text.count(")") or text.count('"') % 2
    is_cut = is_open or CONDITION.match(text) or re.search(r", \w+$", text)
    is_sized = len(text.split()) >= MIN_WORDS and len(text) <= MAX_LENGTH and text[-1] not in ":?"
    return is_sized and not (is_cut or cues.LEANS_BACK.match(text) or NEEDS_CONTEXT.search(text))


def _worth(text: str, note: str, heading: str) -> float:
    kinds = meaning.kinds(text)
    aboutness = meaning.likeness(text, note) + meaning.likeness(text, f"{heading}. {note}")
    is_personal = MARK.search(text) or cues.REMEDY.search(text)
    overlong = max(0, len(text) - GOOD_LENGTH) / (2 * GOOD_LENGTH)
    return (
        kinds["mechanism"]
        + kinds["symptom"] / 2
        - max(0, kinds["fix"], kinds["response"])
        + aboutness / 2
        - overlong
        - bool(is_personal) / 3
    )


def _shortened(text: str) -> str:
    return text.rstrip(".") if len(text) <= MAX_LENGTH else text[:MAX_LENGTH].rsplit(" ", 1)[0] + "…"

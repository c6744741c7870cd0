"""A sentence as tagged words.

The tags are the British National Corpus's (NN1 a noun, VVD a past verb, and so on). The tagger learned
from general English, so its reading of operations jargon is corrected here.
"""

import re
from dataclasses import dataclass
from functools import cache
from itertools import pairwise
from typing import Any

from .vocabulary import BEHAVIOUR_VERBS, NOUN_OR_VERB, PRODUCTS

TOKEN = re.compile(
    r"""`[^`]+`|"[^"]{1,200}"|“[^”]{1,200}”|(?<!\w)['‘][^'‘’]{1,200}['’](?!\w)|\([^()]*\)"""
    r"|[~$/.]?\w+(?:(?:[-./:@+='’*]|(?<=\d),(?=\d))\w+)*(?:%|\+|(?<=s)['’])?|--|\S"
)
ASIDE = "ASIDE"
PAST = "PAST"
"""A past form that may yet prove to be the clause's verb or a participle."""
NOT_PAST = re.compile(r"(?:.*eed|embed|red|bed|shed|hundred|.*-.*|un\w+)")
IRREGULAR = {"overwrote": "overwrite", "overran": "overrun", "reran": "rerun", "rewrote": "rewrite"}
SAME_IN_THE_PAST = {"cut", "hit", "put", "reset", "set", "shut", "split", "read", "re-read", "cost", "let"}
STEMS = {"cach": "cache", "cordone": "cordon", "synce": "sync", "rout": "route", "singe": "sing"}
PUNCTUATION = {"&": "CJC", "+": "CJC", "<": "PRP", ">": "PRP", "=": "PRP"}
MODIFIERS = ("AT0", "DPS", "AJ", "ORD", "PRP", "PRF")
FINITE_TAGS = {"VM0", *(f"V{verb}{form}" for verb in "BDHV" for form in "BDZ")}


@dataclass
class Word:
    text: str
    tag: str
    spaced: bool = True
    """A space comes before it."""
    guess: str = ""
    """The tagger's own reading."""

    @property
    def lower(self) -> str:
        return self.text.lower()

    @property
    def is_noun(self) -> bool:
        return self.tag.startswith(("NN", "NP", "ZZ"))

    @property
    def is_adverb(self) -> bool:
        return self.tag in ("AV0", "XX0", ASIDE) and self.lower != "so"


@cache
def _tagger() -> Any:
    from HanTa.HanoverTagger import HanoverTagger

    return HanoverTagger("morphmodel_en.pgz")


def tag(sentence: str) -> list[Word]:
    words = [
        Word(
            match[0],
            ASIDE if len(match[0]) > 1 and match[0][0] == "(" else "",
            sentence[match.start() - 1] == " ",
        )
        for match in TOKEN.finditer(sentence)
    ]
    read = [word for word in words if word.tag != ASIDE]
    guesses = _tagger().tag_sent([_stand_in(word.text) for word in read], taglevel=0) if read else []
    for word, guess in zip(read, guesses, strict=True):
        word.guess = guess
        word.tag = PUNCTUATION.get(word.text) or _by_spelling(word, guess)
    for before, word, after in zip(
        [Word("", "PUN"), *read], read, [*read[1:], Word("", "PUN")], strict=False
    ):
        word.tag = _by_neighbours(before, word, after)
    for before, word in pairwise(word for word in read if not word.is_adverb):
        if before.lower in ("we", "they") and word.tag in ("VVI", "NN1", "AJ0"):
            word.tag = "VVB"
    return words


def join(words: list[Word]) -> str:
    return "".join(" " * word.spaced + word.text for word in words if word.text).strip()


def stem(verb: str) -> str:
    """The infinitive of a past form or a present participle."""
    prefix, _, verb = verb.lower().rpartition("-")
    if verb not in SAME_IN_THE_PAST:
        verb = IRREGULAR.get(verb) or _tagger().analyze(verb, pos="VVG" if verb.endswith("ing") else "VVD")[0]
    return f"{prefix}-{STEMS.get(verb, verb)}".lstrip("-")


def _stand_in(text: str) -> str:
    """A plain word that behaves as this one does. The tagger is slow and erratic on identifiers."""
    if text.lower() == "cannot":
        return "can"
    if re.search(r"\w['’]s$|s['’]$", text) and text[0].isalnum():
        return "its"
    if re.fullmatch(r"[~$]?[\d.,]+[%+kKM]?", text) and text not in ".,":
        return "20"
    if text.lower() in ("alert", "standby") or PRODUCTS.fullmatch(text) or re.search(r"\w[./]\w", text):
        return "machine"
    if len(text) == 1 or re.fullmatch(r"[A-Za-z][a-z]{1,19}", text):
        return text if text.isascii() else ","
    return (
        ","
        if text == "--"
        else "machines"
        if re.search(r"[^su]s$", text) and text[0].isalpha()
        else "machine"
    )


def _by_spelling(word: Word, guess: str) -> str:
    if not word.text[0].isalnum() and len(word.text.strip("-")) <= 1:
        return "PUN"
    if guess == "VVN" and re.search(r"(?:en|wn|ne)$", word.lower):
        return guess
    if guess == "UNC":
        return "NN2" if word.lower.endswith("s") else "NN1"
    regular = re.fullmatch(r"[a-z]{2,}ed|[A-Z]{3}ed", word.text) and not NOT_PAST.fullmatch(word.text)
    prefixed = re.fullmatch(r"(?:re|auto|crash|OOM|rate)-(?:\w+ed|read)", word.text)
    if regular or prefixed or word.text in IRREGULAR or guess in ("VVD", "VVN"):
        return PAST
    return guess


def _by_neighbours(before: Word, word: Word, after: Word) -> str:
    as_noun = "NN2" if word.lower.endswith("s") else "NN1"
    base = {word.lower, re.sub(r"e?s$", "", word.lower), word.lower[:-1], re.sub(r"ies$", "y", word.lower)}
    takes_object = after.tag in ("AT0", "DPS", "AVP", "CRD", "DT0") or after.lower in ("up", "out", "to")
    if word.tag in ("VVB", "VVZ"):
        before_a_verb = after.tag == PAST or after.tag in FINITE_TAGS
        if before.tag.startswith(MODIFIERS) or (base & NOUN_OR_VERB and before_a_verb):
            return as_noun
        if word.tag == "VVB" and before.tag in ("NN1", "NP0") and word.lower not in SAME_IN_THE_PAST:
            return as_noun if word.lower in NOUN_OR_VERB else word.tag
    if word.lower in NOUN_OR_VERB and word.tag == PAST and after.is_noun:
        return as_noun
    if (
        word.lower == "lead"
        and after.lower == "to"
        and before.tag in ("NN1", "NP0", "DT0", "DTQ", "VHZ", "VHD")
    ):
        word.text = "led"  # The commonest misspelling in postmortems.
        return PAST
    if word.lower in SAME_IN_THE_PAST and before.is_noun and takes_object and after.lower != "to":
        return PAST
    if word.is_noun and base & BEHAVIOUR_VERBS and (takes_object or not base & NOUN_OR_VERB):
        if word.tag == "NN2" and (
            before.tag in ("NN1", "NP0", "VVG") or before.lower in ("it", "which", "this")
        ):
            return "VVZ"
        if word.tag == "NN1" and before.tag == "NN2":
            return "VVB"
    return word.tag

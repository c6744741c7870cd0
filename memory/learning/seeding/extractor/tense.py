"""Retelling what happened once as what happens: "the pool filled" becomes "the pool fills"."""

import re
from dataclasses import replace
from itertools import pairwise

from .clauses import RELATIVES, parse
from .words import Word, join, stem

# Past auxiliaries, with their singular and plural in the present.
AUXILIARIES = {
    "was": ("is", "are"),
    "were": ("is", "are"),
    "had": ("has", "have"),
    "did": ("does", "do"),
    "could": ("can", "can"),
    "would": ("will", "will"),
}
# "which was added in version 2" stays true only in the past.
HISTORY = {"added", "built", "designed", "introduced", "released", "written"}


def in_the_present(sentence: str) -> str:
    parsed = parse(sentence)
    words = [replace(word) for word in parsed.words]
    for clause in parsed.clauses:
        verb = words[clause.verb]
        rest = [word for word in words[clause.verb + 1 : clause.verb + 5] if not word.is_adverb]
        following = rest[0] if rest else Word("", "PUN")
        negated = any(word.tag == "XX0" for word in words[clause.verb + 1 : clause.verb + 2])
        if verb.lower in ("was", "were"):
            if following.lower in HISTORY and clause.opener in RELATIVES:
                continue
            plural = verb.lower == "were"
            # With a second participle, as in "was filling and failing", only "was" can change.
            alone = sum(word.tag == "VVG" and before.tag == "CJC" for before, word in pairwise(words)) == 0
            if (
                following.tag == "VVG"
                and following.lower not in ("going", "missing", "pending")
                and alone
                and not negated
            ):
                verb.text, following.text = "", _present(following.text, plural)
            else:
                verb.text = AUXILIARIES[verb.lower][plural]
        elif verb.lower == "had" and following.tag == "VVN" and not negated and clause.is_main:
            verb.text, following.text = "", _present(following.text, clause.plural)
        elif verb.lower in ("could", "would") and following.lower == "have":
            continue
        elif verb.lower == "would" and not negated and following.tag == "VVI":
            verb.text, following.text = "", _conjugated(following.text, clause.plural)
        elif verb.lower in AUXILIARIES:
            verb.text = AUXILIARIES[verb.lower][clause.plural]
        elif verb.tag == "VVD":
            verb.text = _present(verb.text, clause.plural)
    return join(words).replace("can not ", "cannot ")


def _present(past: str, plural: bool) -> str:
    return _conjugated(stem(past), plural)


def _conjugated(infinitive: str, plural: bool) -> str:
    if plural:
        return infinitive
    if re.search(r"[^aeiou]y$", infinitive):
        return infinitive[:-1] + "ies"
    return infinitive + ("es" if re.search(r"(?:[sxzo]|[cs]h)$", infinitive) else "s")

"""Finding each clause's verb and subject, which is as much syntax as titles and tense need."""

from dataclasses import dataclass
from functools import lru_cache
from itertools import pairwise

from .words import FINITE_TAGS, PAST, Word, tag

RELATIVES = {"which", "who", "that"}
SUBORDINATORS = {
    *("after", "although", "as", "because", "before", "if", "once", "since", "though", "unless", "until"),
    *("when", "whenever", "where", "whereas", "whether", "while", "how", "why", "what"),
}
COORDINATORS = {"and", "but", "or", "&", "so", "yet"}
BREAKS = {",", ";", ":", "-", "--", "–", "—"}
OPENERS = RELATIVES | SUBORDINATORS | COORDINATORS | BREAKS
# A past form after one of these is a participle.
LINKING = {"get", "gets", "got", "getting", "became", "become", "becomes", "remained", "remains", "stayed"}
# A clause may follow one of these with no "that".
REPORTING = ("mean", "show", "assum", "thought", "think", "found", "believ", "suggest", "ensur", "report")
DEMONSTRATIVES = {"this", "that", "these", "those", "both", "all", "some", "many", "most", "each", "others"}
PLURAL_PRONOUNS = {
    "we",
    "they",
    "you",
    "i",
    "these",
    "those",
    "both",
    "many",
    "some",
    "most",
    "all",
    "several",
}
QUANTITIES = {"lot", "lots", "number", "couple", "majority", "half", "rest", "percent", "handful", "none"}
ONLY_PAST = {
    "took",
    "went",
    "came",
    "began",
    "fell",
    "grew",
    "rose",
    "saw",
    "ran",
    "broke",
    "became",
    "threw",
}


@dataclass(frozen=True)
class Clause:
    start: int
    """Where the subject begins; the verb's own place if it shares an earlier subject."""
    verb: int
    plural: bool
    opener: str
    head: str
    """The subject's main word, or nothing if the clause has no subject of its own."""

    @property
    def is_main(self) -> bool:
        return self.opener not in RELATIVES | SUBORDINATORS


@dataclass(frozen=True)
class Parse:
    words: list[Word]
    clauses: list[Clause]


@lru_cache(maxsize=2048)
def parse(sentence: str) -> Parse:
    words = tag(sentence)
    clauses: list[Clause] = []
    for index, word in enumerate(words):
        if word.tag == PAST:
            word.tag = "VVD" if _is_finite(words, index, clauses) else "VVN"
        before = _previous(words, index)
        follows_a_verb = before >= 0 and words[before].tag in ("VM0", "VDD", "VDZ", "VDB", "TO0")
        if word.tag in FINITE_TAGS and not follows_a_verb:
            clauses.append(_clause(words, index, clauses))
    return Parse(words, clauses)


def points_back(words: list[Word]) -> bool:
    """Whether something is called "this", "these" or "that", and so was named earlier."""
    return any(
        word.lower in ("this", "these", "those")
        or (word.lower == "that" and word.tag == "DT0" and after.tag[:2] in ("NN", "DP"))
        for word, after in pairwise([*words, Word("", "PUN")])
    )


def _previous(words: list[Word], index: int) -> int:
    return next((at for at in range(index - 1, -1, -1) if not words[at].is_adverb), -1)


def _opens(words: list[Word], index: int) -> bool:
    word = words[index]
    if word.lower == "that":
        following = words[index + 1 : index + 2]
        is_determiner = index == 0 or words[index - 1].tag in ("PRP", "PRF", "PUN", "CJC", "CJS")
        return not is_determiner and bool(following)
    return word.lower in OPENERS


def _verb_follows(words: list[Word], index: int) -> bool:
    """Whether something later in the same stretch of the sentence looks like its verb."""
    for at in range(index + 1, len(words)):
        joins_nouns = (
            words[at].lower == "and" and words[index + 1].tag == "PRP" and words[at - 1].text[0] in '"`'
        )
        if _opens(words, at) and not joins_nouns:
            break
        before = words[_previous(words, at)]
        after_a_subject = before.is_noun or before.tag in ("CRD", "AVP")
        by_agent = at + 1 < len(words) and words[at + 1].lower == "by"
        if words[at].tag in FINITE_TAGS or (words[at].tag == PAST and after_a_subject and not by_agent):
            return True
    return False


def _is_finite(words: list[Word], index: int, clauses: list[Clause]) -> bool:
    at = _previous(words, index)
    if at < 0:
        return False
    before = words[at]
    after = words[index + 1] if index + 1 < len(words) else Word("", "PUN")
    has_object = after.tag in ("AT0", "DPS", "DT0", "PNP", "CRD")
    if before.tag[:2] in ("VB", "VH") or before.lower in LINKING:
        return False
    if words[index].lower in ONLY_PAST:
        return True
    if after.lower == "by" and not any(word.tag == "CRD" for word in words[index + 2 : index + 4]):
        return False
    if before.lower in RELATIVES or before.tag == "PNP":
        return before.lower not in ("them", "us")
    if before.lower in DEMONSTRATIVES:
        return not (after.is_noun and (_verb_follows(words, index) or (at and not _opens(words, at - 1))))
    if before.lower in COORDINATORS | BREAKS:
        earlier = next((word for word in reversed(words[:at]) if word.tag[0] == "V"), None)
        if _verb_follows(words, index) or (before.text == "," and after.tag == "PRP" and clauses):
            return False
        after_a_passive = earlier is not None and earlier.tag == "VVN" and not _is_perfect(words, clauses)
        return has_object or not after_a_passive or (words[index].guess == "VVD" and after.tag != "PUN")
    if before.tag == "CRD" and after.is_noun:
        return False
    if before.lower in ("in", "on", "out", "up") and at and words[at - 1].tag[:2] == "VV":
        return has_object
    if not (before.is_noun or before.tag in ("CRD", "PNI", "AVP")):
        return before.tag in ("VVI", "VVG") and has_object
    if clauses and not any(_opens(words, at) for at in range(clauses[-1].verb, index)):
        reported = any(word.lower.startswith(REPORTING) for word in words[clauses[-1].verb : index])
        return reported or has_object
    return has_object or after.is_noun or not _verb_follows(words, index)


def _is_perfect(words: list[Word], clauses: list[Clause]) -> bool:
    """After "had filled", "and crashed" changes tense along with it."""
    verb = clauses[-1].verb if clauses else 0
    return words[verb].lower == "had" and "been" not in [word.lower for word in words[verb : verb + 3]]


def _clause(words: list[Word], verb: int, earlier: list[Clause]) -> Clause:
    floor = earlier[-1].verb + 1 if earlier else 0
    openers = [at for at in range(floor, verb) if _opens(words, at)]
    start = openers[-1] + 1 if openers else floor
    opener = words[start - 1].lower if openers else "that" if earlier else ""
    if all(word.is_adverb for word in words[start:verb]):
        return _without_a_subject(words, verb, opener, earlier)
    if opener in ("and", "&", "or") and _joins_subjects(words, openers, earlier):
        first = openers[-2] + 1 if len(openers) > 1 else 0
        head, _ = _head(words[first : start - 1])
        return Clause(first, verb, opener != "or", words[first - 1].lower if first else "", head)
    if words[verb - 1].tag == "PNP" and verb - start > 2 and words[verb - 2].is_noun and not earlier:
        # "A connector we had removed": a relative clause with no "that".
        return Clause(verb - 1, verb, words[verb - 1].lower in PLURAL_PRONOUNS, "that", "")
    if earlier and not openers:
        waiting = _waiting_subject(words, verb, earlier)
        if waiting and not earlier[-1].is_main:
            return waiting
    while start < verb - 1 and words[start].is_adverb:
        start += 1
    head, plural = _head(words[start:verb])
    return Clause(start, verb, plural, opener, head)


def _joins_subjects(words: list[Word], openers: list[int], earlier: list[Clause]) -> bool:
    """Whether "and" stands inside the subject, and not between two clauses."""
    if len(openers) == 1:
        return not earlier
    between = words[openers[-2] + 1 : openers[-1]]
    is_list = words[openers[-2]].lower in (",", "and", "or") and any(clause.is_main for clause in earlier)
    return bool(between) and between[-1].is_noun and not is_list and between[0].tag[0] != "V"


def _without_a_subject(words: list[Word], verb: int, opener: str, earlier: list[Clause]) -> Clause:
    if opener in RELATIVES:
        at = _previous(words, verb)
        # ", which causes" speaks of the whole clause before it.
        whole = words[at - 1].text == "," and words[verb].lower.startswith(
            (
                "caus",
                "led",
                "mean",
                "made",
                "result",
                "trigger",
                "left",
                "exhaust",
                "prevent",
                "forc",
                "broke",
            )
        )
        noun = next((word for word in reversed(words[:at]) if word.is_noun or word.lower == "one"), None)
        return Clause(verb, verb, not whole and noun is not None and noun.tag == "NN2", opener, "")
    if opener in BREAKS and (waiting := _waiting_subject(words, verb, earlier)):
        return waiting
    shared = next((clause for clause in reversed(earlier) if clause.opener not in RELATIVES), None)
    return Clause(verb, verb, bool(shared and shared.plural), opener, "")


def _waiting_subject(words: list[Word], verb: int, earlier: list[Clause]) -> Clause | None:
    """The sentence's subject, if only asides have come since: "The job, which runs daily, failed"."""
    end = next((at for at in range(verb) if _opens(words, at) or words[at].tag == "PNP"), 0)
    if (
        not end
        or words[0].lower in SUBORDINATORS
        or any(clause.is_main for clause in earlier)
        or words[0].tag in ("PRP", "CJS", "AV0")
    ):
        return None
    head, plural = _head(words[:end])
    return Clause(0, verb, plural, "", head)


def _head(subject: list[Word]) -> tuple[str, bool]:
    """The main word of a subject, and whether it is plural."""
    subject = [word for word in subject if not word.is_adverb]
    if not subject:
        return "", False
    if subject[-1].tag in ("PNP", "EX0"):
        return subject[-1].lower, subject[-1].lower in PLURAL_PRONOUNS
    if subject[0].tag == "VVG" and len(subject) > 1 and subject[1].tag in ("AT0", "DPS", "DT0"):
        return subject[0].lower, False
    if subject[0].tag == "PRP":
        # "After the deploy pods failed": the subject is whatever comes last.
        return subject[-1].lower, subject[-1].tag == "NN2"
    if subject[0].lower in ("time", "point") and len(subject) > 1:
        # "By which time the launches had failed".
        return _head(subject[1:])
    head = subject[0]
    for index, word in enumerate(subject):
        is_share = head.lower in QUANTITIES | PLURAL_PRONOUNS or (head.tag == "CRD" and head.lower != "one")
        if word.lower == "of" and is_share and subject[0].lower != "the":
            return _head(subject[index + 1 :])
        ends_the_phrase = word.tag[:2] in ("PR", "TO", "VV") or word.tag in ("AT0", "PNP")
        if index and ends_the_phrase and (head.is_noun or word.lower == "of"):
            break
        if word.is_noun or not head.is_noun:
            head = word
    return head.lower, head.tag == "NN2" or (
        head.tag == "CRD" and head.lower not in ("1", "one")
    ) or head.lower in PLURAL_PRONOUNS | {"people", "staff"}

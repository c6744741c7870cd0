"""Splitting a message into clauses, and passing over questions, guesses and passing states."""

import re
from collections.abc import Iterator
from dataclasses import replace

from memory.folders.records import one_line
from memory.personal.rules.statements import preferences, readers
from memory.personal.rules.statements.grammar import CHANGED, NOUNS, Statement, sentence_case
from memory.personal.rules.statements.values import ENVIRONMENT, pattern
from memory.screening.sentences import sentences

MAX_SENTENCE = 600

_CLAUSES = pattern(
    r"; |(?:,? (?:and|but|while)|,| [-–—]+) (?:also )?(?=(?:i|i'm|i'd|we|we're|call me)\b|"
    rf"please \w|(?:(?:our|my|the) {NOUNS}|(?:{ENVIRONMENT})(?: \w+)?|it) (?:is|are|runs|lives|uses)\b|"
    r"it's\b)"
)
_OPENERS = pattern(
    r"(?:(?:hi|hello|hey|ok|okay|oh|so|well|also|and|but|btw|by the way|fyi|for the record|for reference|"
    r"for context|just so you know|heads[- ]up|note(?! that)|thanks|yes|no(?=,)|sorry|"
    r"(?P<change>actually|correction|update|as of (?:today|now)|from now on|going forward|these days|now))"
    r"\b[\s,:!–—-]+)+"
)
_REMEMBER = pattern(
    r"(?:(?:please|can you|could you) )?(?:remember|keep in mind|bear in mind|don'?t forget|make a note|"
    r"note(?= that))(?: that| this)?[:,]? (?!when|what|how|if|why|who|where)(?P<fact>.+)"
)
_QUESTION = pattern(
    r"(?:what|which|who|whose|when|where|why|how|(?:is|are|was|were|does|did)(?:n'?t)?|do (?!not)|can|could|"
    r"should|would|will|show|list|tell|check|confirm|explain|find|investigate)\b|.*\?\W*$|"
    r".*[ ,](?:right|correct|yeah|yes|no|eh|huh|true|innit|or (?:not|what)|\w+n'?t (?:it|they|we))\W*$"
)
_UNSURE = pattern(
    r"\b(if|unless|maybe|perhaps|probably|possibly|presumably|apparently|supposedly|might|suppose|imagine|"
    r"pretend|assume|wonder|think|thought|guess|believe|reckon|heard|iirc|afaik|sure|whether|for example|"
    r"said|says|told|claims|wish|hope|plan to|planning|going to|will|would be)\b"
)
_NOT_THEIR_WORD = pattern(
    r"(?:let's |let us |just )?(?:suppose|imagine|pretend|assume|say|hypothetically|what if|for example)\b"
    r"|.*\b(?:says|said|claims|reads|wrote)(?: this| the following)?\W*$"
)
_TAKES_BACK = pattern(
    r"(?:right|correct|yes|no|yeah|true|or (?:not|is it|am i wrong)|\w+n'?t (?:it|they|we)"
    r"|is(?:n'?t)? (?:that|this) (?:still )?(?:right|correct|true|so))\?"
    r"|(?:(?:or|well|hmm|no|wait|actually|oh|but)\W+)*(?:maybe(?: not)?\W*$|not really"
    r"|i (?:think|guess)\W*$|jk\b|(?:i'?m )?(?:not sure\W*$|(?:just |only )?(?:kidding|joking))"
    r"|(?:scratch|ignore|forget) that|never ?mind"
    r"|(?:that|this|which)(?:'s| is| was) (?:wrong|false|not (?:true|right)|outdated|out of date|a lie))"
)
_PASSING = pattern(
    r"\b(right now|at the moment|atm|today|tonight|tomorrow|this (?:morning|afternoon|evening|week)|again|"
    r"still|for now|this time|temporarily|until)\b"
)
# "The cluster changed. It's eks-2 now" is one statement.
_CHANGED_IT_IS = pattern(
    rf"\b({CHANGED})(?: and|[.,;:!]| ?[-–—]{{1,2}}) ?(?:now )?(?:it's|it is|the new (?:one|name) is|"
    r"we're on|we now use) "
)
_NO_LONGER_IT_IS = pattern(
    r"\b(?:is no longer|isn't|is not|used to be|was) ([\w./-]{1,100}\d)(?: any ?more)?[.,;] "
    r"(?:but )?(?:now )?it(?:'s| is) "
)
_NO_APOSTROPHE = pattern(r"\b(don|doesn|isn|aren|can)(t)\b|\b(we|i)(ve)\b|\b(i)(m)\b")


def recognise(message: str) -> list[Statement]:
    """What the message states, each in the words that it was said in."""
    message = message.replace("’", "'")
    joined = _CHANGED_IT_IS.sub(r"\1 to ", _NO_LONGER_IT_IS.sub(r"changed from \1 to ", message))
    said = one_line(message)
    return [
        found if found.quote in said else replace(found, stands_alone=False, text="", quote=said)
        for sentence in _meant([one_line(sentence).lstrip("-*• ") for sentence in sentences(joined)])
        for found in _in_sentence(sentence)
    ]


def _meant(said: list[str]) -> Iterator[str]:
    """Without what follows "Suppose…", or what the next sentence doubts or takes back."""
    for sentence, following in zip(said, [*said[1:], ""], strict=False):
        if _NOT_THEIR_WORD.match(sentence):
            return
        if not _TAKES_BACK.match(following):
            yield sentence


def is_question(message: str) -> bool:
    return bool(_QUESTION.match(message[-MAX_SENTENCE:]))


def _in_sentence(sentence: str) -> Iterator[Statement]:
    opening = _OPENERS.match(sentence)
    said = sentence[opening.end() :] if opening else sentence
    if asked := _REMEMBER.fullmatch(sentence) or _REMEMBER.fullmatch(said):
        said = asked["fact"].rstrip("?")
    elif is_question(said) or _UNSURE.search(said):
        return
    # "For the cache, we use Valkey" is one clause.
    clauses = [said] if re.match(r"(?i)(for|in) [^,]+, we", said) else _CLAUSES.split(said)
    found = [_in_clause(clause.rstrip(".!; ")) for clause in clauses if len(said) <= MAX_SENTENCE]
    if asked and not (found and all(found)):
        yield Statement(_type_of(said), text=sentence_case(said), quote=sentence)
        return
    for statement in filter(None, found):
        yield replace(
            statement,
            changed=statement.changed or bool(opening and opening["change"]),
            stands_alone=statement.stands_alone or bool(asked),
        )


def _in_clause(clause: str) -> Statement | None:
    if is_question(clause) or _PASSING.search(clause):
        return None
    plain = _NO_APOSTROPHE.sub(lambda match: "'".join(filter(None, match.groups())), clause)
    plain = re.sub(r"[`\"“”]", "", plain)
    statement = preferences.read(plain) or readers.read(plain)
    return statement and replace(statement, text=statement.text or sentence_case(clause), quote=clause)


def _type_of(text: str) -> str:
    if re.search(
        r"(?i)\b(caused by|root cause|fixed by|the fix|turned out|usually means|workaround)\b", text
    ):
        return "investigation_learning"
    if re.search(r"(?i)\b(prefer|i (like|want|hate)|^always|^never)\b", text):
        return "preference"
    return "user" if re.match(r"(?i)(i|my)\b", text) else "infrastructure"

"""Splitting a message into clauses, and passing over questions, guesses and passing states."""

import re
from collections.abc import Iterator
from dataclasses import replace

from memory.folders.records import one_line
from memory.personal.rules.statements.grammar import (
    ENVIRONMENT,
    MOVED,
    NOUNS,
    Statement,
    pattern,
    sentence_case,
)
from memory.personal.rules.statements.readers import read

MAX_SENTENCE = 600

_SENTENCES = re.compile(r"(?<=[.!?;])\s+|\n+")
_CLAUSES = pattern(
    rf"(?:,? (?:and|but|while)|,| [-–—]+) (?:also )?(?=(?:i|i'm|i'd|we|we're|please|call me)\b|"
    rf"(?:(?:our|my|the) {NOUNS}|(?:{ENVIRONMENT})(?: \w+)?|it) (?:is|are|runs|lives|uses)\b|it's\b)"
)
_OPENERS = pattern(
    r"(?:(?:hi|hello|hey|ok|okay|oh|so|well|also|and|but|btw|by the way|fyi|for the record|for reference|"
    r"for context|just so you know|heads[- ]up|note|thanks|yes|no(?=,)|sorry|"
    r"(?P<change>actually|correction|update|as of (?:today|now)|from now on|going forward|these days|now))"
    r"\b[\s,:!–—-]+)+"
)
_REMEMBER = pattern(
    r"(?:(?:please|can you|could you) )?(?:remember|keep in mind|bear in mind|don't forget|make a note|"
    r"note(?= that))(?: that| this)?[:,]? (?!when|what|how|if|why|who|where)(?P<fact>.+)"
)
_QUESTION = pattern(
    r"(?:what|which|who|whose|when|where|why|how|is|are|was|were|does|did|do (?!not)|can|could|should|would|"
    r"will|show|list|tell|check|explain|find|investigate)\b"
)
_UNSURE = pattern(
    r"\b(if|unless|maybe|perhaps|probably|might|suppose|imagine|pretend|assume|wonder|i think|i guess|"
    r"i believe|"
    r"not sure|whether|for example|said|says|claims|wish|hope|plan to|planning|going to|will|would be)\b"
)
_PASSING = pattern(
    r"\b(right now|at the moment|today|tonight|this (?:morning|afternoon|evening|week)|yesterday|again|still|"
    r"for now|this time)\b"
)
# "The cluster changed. It's eks-2 now" is one statement.
_CHANGED_IT_IS = pattern(
    rf"\b({MOVED})(?: and|[.,;:!]| ?[-–—]{{1,2}}) ?(?:now )?(?:it's|it is|the new (?:one|name) is|"
    rf"we're on|we now use) "
)
_NO_LONGER_IT_IS = pattern(
    r"\b(?:is no longer|isn't|is not|used to be|was) ([\w./-]{1,100}\d)(?: any ?more)?[.,;] "
    r"(?:but )?(?:now )?it(?:'s| is) "
)


def recognise(message: str) -> list[Statement]:
    message = _NO_LONGER_IT_IS.sub(r"changed from \1 to ", message.replace("’", "'"))
    sentences = _SENTENCES.split(_CHANGED_IT_IS.sub(r"\1 to ", message))
    return [statement for sentence in sentences for statement in _in_sentence(sentence)]


def _in_sentence(sentence: str) -> Iterator[Statement]:
    sentence = one_line(sentence).lstrip("-*• ")
    opening = _OPENERS.match(sentence)
    said = sentence[opening.end() :] if opening else sentence
    asked = _REMEMBER.fullmatch(sentence) or _REMEMBER.fullmatch(said)
    if asked:
        said = asked["fact"].rstrip("?")
    elif _QUESTION.match(said) or _UNSURE.search(said):
        return
    clauses = _CLAUSES.split(said.rstrip(".!; ")) if len(said) <= MAX_SENTENCE else []
    found = [_in_clause(clause) for clause in clauses]
    if asked and not (found and all(found)):
        yield Statement(_type_of(said), sentence_case(said), quote=sentence)
        return
    for statement in filter(None, found):
        yield replace(statement, changed=statement.changed or bool(opening and opening["change"]))


def _in_clause(clause: str) -> Statement | None:
    if clause.endswith("?") or _QUESTION.match(clause) or _PASSING.search(clause):
        return None
    statement = read(re.sub(r"[`\"“”]", "", clause))
    return statement and replace(statement, quote=clause)


def _type_of(text: str) -> str:
    if re.search(
        r"(?i)\b(caused by|root cause|fixed by|the fix|turned out|usually means|workaround)\b", text
    ):
        return "investigation_learning"
    if re.search(r"(?i)\b(prefer|i (like|want|hate)|^always|^never)\b", text):
        return "preference"
    return "user" if re.match(r"(?i)(i|my)\b", text) else "infrastructure"

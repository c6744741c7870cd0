"""A statement, and the pieces of English that its readers share."""

import re
from dataclasses import dataclass

from memory.personal.rules.repositories import Repository
from memory.personal.rules.wording import is_identifier, words


@dataclass(frozen=True)
class Statement:
    """One thing said.

    With a `subject`, it gives that subject's one `value`, and a later value replaces it. Without one it
    stands beside other facts. `old` is a value that it replaces or, when `value` is empty, withdraws. With
    no `text` it can only change what is known.
    """

    type: str
    text: str = ""
    subject: str = ""
    value: str = ""
    old: str = ""
    # Said as a change ("is now", "moved to"), so a part of the subject is enough to find the earlier fact.
    changed: bool = False
    # What an `old` value was said of, so that it is replaced there and nowhere else.
    about: str = ""
    repository: Repository | None = None
    quote: str = ""


def pattern(text: str) -> re.Pattern[str]:
    return re.compile(text, re.I)


_THINGS = (
    "cluster|database|db|region|zone|namespace|account|project|bucket|queue|topic|broker|cache|registry|host|"
    "hostname|server|domain|url|endpoint|dashboard|channel|rotation|provider|cloud|vpc|environment|"
    "env|service|"
    "gateway|proxy|balancer|cdn|pipeline|ci|stack|tool|tooling|system|platform|version|port|replica|primary|"
    "bastion|repo|repository|branch|runbook|wiki|slo|sla|window|team|manager|lead|editor|shell|context|index|"
    "warehouse|datacenter|pager|monitoring|mesh|ingress|instance|store|backend|tracker|subscription|"
    "tenant|org"
)
THING = pattern(rf"\b(?:{_THINGS})(?:e?s)?\b")
PERSONAL = pattern(
    r"\b(name|role|title|job|team|manager|lead|time ?zone|shift|pronouns|handle|username|hours)$"
)
# What a verb tells of its subject, where the subject has only one.
FACETS = {"on": "host", "in": "location", "at": "address", "owned by": "owner", "listens on": "port"}
NOUNS = r"[\w'./-]+(?: [\w'./-]+){0,5}?"
OWNER = r"(?P<owner>our|my|the)"
ENVIRONMENT = r"prod|production|staging|dev|development|qa|sandbox"

# A value that opens like this reports a state or an opinion; it names nothing.
STATE = pattern(
    r"(?:not|no|never|down|up|out|off|back|over|under|so|too|very|really|quite|pretty|being|getting|"
    r"that|this|"
    r"what|how|why|about|almost|fine|ok|okay|good|great|bad|slow|fast|full|empty|broken|dead|busy|"
    r"flaky|healthy|"
    r"unhealthy|stable|unstable|unreachable|unavailable|unresponsive|offline|online|stuck|red|green|high|low|"
    r"old|new|big|small|huge|noisy|ready|gone|wrong|weird|sick|late|awful|terrible|expensive|different|idle|"
    r"on (?:fire|holiday|vacation|leave)|in (?:trouble|a)|a "
    r"(?:mess|pain|bit|little|disaster|nightmare|problem)|"
    r"at \d+ ?%|\d+ ?%|(?-i:[a-z]{2,}(?:ing|ed|ly)))(?![\w-])"
)
NOW = pattern(r"^now |,? (?:now|these days|from now on|going forward|instead)$")
_REPLACES = pattern(
    r"(?:,? (?:instead of|rather than|and not|and no longer)|, (?:not|no longer)| not| \((?:was|not)) "
    r"(?P<old>[^()]+?)\)?(?: any ?more)?$"
)
MOVED = r"(?:changed|moved|switched|migrated|renamed|upgraded|updated)(?: over)?"
HAS = r"(?:(?:has|have|had|was|were|is|got|been|just|now|recently) )*"
WE = r"(?:we|i)(?:'ve)? " + HAS


def sentence_case(text: str) -> str:
    """Capitalised and closed. An identifier keeps its case."""
    text = text.rstrip(".!; ")
    opens_plainly = re.match(
        r"(?i)(our|my|the|i|we|always|never|keep|don't|do|please|call|be|use)\b(?![-./])", text
    )
    return (text[0].upper() + text[1:] if opens_plainly else text) + "."


def split_value(text: str) -> tuple[str, str, bool]:
    """The value, the one that it replaces, and whether it was said as a change."""
    old = _REPLACES.search(text)
    value, marks = NOW.subn("", text[: old.start()] if old else text)
    value = re.split(r"(?i),? (?:because|since|as of|last (?:week|month|night))\b|, (?:so|which)\b", value)[0]
    return value.strip("' "), NOW.sub("", old["old"]) if old else "", bool(marks or old)


def names_something(value: str) -> bool:
    return bool(words(value)) and len(value.split()) <= 10 and not STATE.match(value)


def looks_like_a_name(value: str) -> bool:
    return any(is_identifier(word) for word in words(value)) or value != value.lower()

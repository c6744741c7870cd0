"""Whether the words after "is" name something that lasts, or report how it is doing."""

import re
from enum import StrEnum


class Kind(StrEnum):
    """A value replaces another unasked only if both are of one kind."""

    CODE = "code"  # eks-1
    NAME = "name"  # Redis, #sre-oncall
    FIGURE = "figure"  # 5432, 30 days
    WORD = "word"  # zephyr, which could as well be slang for broken


def pattern(text: str) -> re.Pattern[str]:
    return re.compile(text, re.I)


ENVIRONMENT = "prod|production|staging|dev|development|qa|sandbox"
THING = pattern(
    r"\b(?:cluster|database|db|region|zone|namespace|account|project|bucket|queue|topic|broker|cache|"
    r"registry|host|hostname|server|domain|url|endpoint|dashboard|channel|rotation|provider|cloud|vpc|"
    r"environment|env|service|gateway|proxy|balancer|cdn|pipeline|ci|stack|tool|tooling|system|platform|"
    r"version|port|replica|primary|bastion|repo|repository|branch|runbook|wiki|slo|sla|window|team|manager|"
    r"lead|editor|shell|context|index|warehouse|datacenter|pager|monitoring|mesh|ingress|instance|store|"
    rf"backend|tracker|subscription|tenant|org|{ENVIRONMENT})(?:e?s)?\b"
)
_STATES = pattern(
    r"not?|never|down|up|out|off|back|over|fine|ok|okay|good|great|bad|slow(er)?|fast(er)?|full|empty|"
    r"broken|dead|alive|busy|flaky|(un)?healthy|(un)?stable|(un)?available|(un)?responsive|o(n|ff)line|stuck|"
    r"red|green|yellow|high|low|hot|cold|old|new|big|small|huge|noisy|(not)?ready|gone|wrong|weird|sick|late|"
    r"awful|terrible|idle|quiet|normal|better|worse|stale|behind|hung|frozen|toast|oom\w*|\w*backoff|"
    r"read-?only|degraded|failing|pending|maintenance|[1-5]xx\w*|\d+%|used|it|this|that|t?here|"
    r"sorry|later|tbd|sev-?\d"
)
# How English makes adjectives and participles. A capital and small letters make a name: Fastly, Memcached.
_DESCRIBES = re.compile(r"[a-z-]{3,}(ing|ed|ly|[ai]ble|ive|ous|ful|less|ish|ggy|ky)|[A-Z]{3,}(ING|ED)")
VERSION = pattern(r" v?\d+(?:\.\w+)*$")
# Ways of writing that set a value apart: OOO or Swedish is no other Tom, and v1.29 or arm64 no other eks-1.
_SHAPES = [
    re.compile(shape) for shape in (r"[A-Z]{3,}", r"[A-Z][a-z]+(?:ish|ian|ese|can)", r"[a-z]+\d[\d.]*")
]
_JOINS = pattern(r",? (?:and|in|on|at|with) |, ")
_REGION = pattern(r"[a-z]+-(north|south|east|west|central)[a-z]*-?\d[a-z]?")


def kind_of(value: str) -> Kind | None:
    """None for a state, an opinion, or a name with other words after it, as in "eks-9 right"."""
    parts = [part.removeprefix("the ").split() for part in _JOINS.split(value)]
    tokens = [token for part in parts for token in part]
    if re.fullmatch(r"(?i)\d[\d,]*(\.\d+)?(%| ?[a-z]*)", value):
        return Kind.FIGURE
    if not tokens or any(_STATES.fullmatch(token) for token in tokens) or _DESCRIBES.fullmatch(tokens[0]):
        return None
    if len(tokens) == 1 and not is_name(value):
        return Kind.WORD
    if not is_name(tokens[0]) or not all(is_name(token) or THING.fullmatch(token) for token in tokens):
        return None
    return Kind.CODE if re.search(r"\d", tokens[0]) else Kind.NAME


def is_name(token: str) -> bool:
    return token != "I" and not re.fullmatch(r"[a-z']+(-[a-z']+)*", token)


def shape_of(value: str) -> list[bool]:
    return [bool(shape.fullmatch(head(value))) for shape in _SHAPES]


def head(value: str) -> str:
    """The thing itself, without where it is: "pg-1" of "pg-1 in us-east-1"."""
    return re.split(r" (?:in|on|at) ", value)[0]


def kin_of(new: str, value: str) -> str:
    """The one name in `value` that is like `new`, if there is one: eks-1 for eks-2, a region for a region."""
    kin = [token for token in re.split(r",? ", value) if _family(token) and _family(token) == _family(new)]
    return kin[0] if len(kin) == 1 else ""


def _family(token: str) -> str:
    if _REGION.fullmatch(token):
        return "region"
    numbered = re.fullmatch(r"([^\W\d]+)\S*\d\S*", token)
    return numbered[1].lower() if numbered else ""

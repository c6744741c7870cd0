"""The services and environments that a note's words name."""

# ruff: noqa: E501
import re
from collections.abc import Iterable

from . import vocabulary as words

MAX_SERVICES = 3
KINDS = r"(?:service|api|sdk|pods?|workers?|backends?|daemon|connector|consumer|server|database|job|operator)"
# "the checkout service", "Feature Flags service", "invoice-mailer workers".
NAMED_PART = re.compile(
    rf"(?:\b(?i:the|an?) ([a-z][\w-]+)|\b((?:[A-Z][\w-]+ )?[A-Z][\w-]+|[a-z]+(?:-[a-z]+)+)) ((?i:{KINDS}))\b"
)
SERVICE_NAME = re.compile(
    r"\b[a-z]+(?:-[a-z]+)*-(?:api|svc|service|db|worker|server|proxy|gateway|[a-z]{3,}[eo]r)\b|\b(?:[A-Z][a-z]+){2}\b(?! [A-Z])|(?<=[Tt]he )(?!\w*(?:ster|tainer|omer|sumer|rver|mber|ror|ptor|vider|ther|mainder|rker|neer|ameter|avior|gger|ffer|nsfer|ader|nter)\b)[a-z]{5,}[eo]r(?= [a-z]+s\b)"
)
NOT_A_NAME = re.compile(
    r"(?i)(?:the|an?|all|some|each|every|new|old|main|same|other|first|last|affected|core|user|client|web|http"
    r"|entire|whole|single|primary|remaining|shared|internal|external|public|default|build|writer|reader|read"
    r"|production|staging|background|failing|cron|batch|nightly|daily|javascript|typescript|github|one|no|when|if|this|that|these|those|most|many|other|another"
    r"|kubernetes|[\w-]+(?:ed|ly|able|ive|ful|ous|ing|error|exception|backoff))$"
)
ENVIRONMENTS = {
    "production": r"prod(?:uction)?",
    "staging": r"stag(?:e|ing) (?:cluster|environment)|(?:in|on|to) staging",
}


def services(text: str, known: Iterable[str] = ()) -> tuple[str, ...]:
    """The team's own names for its services come first, spelled as the team spells them."""
    text = re.sub(r"`([a-z-]+)`|`[^`]*`", lambda match: match[1] or "", text)
    ours = [name for name in known if re.search(rf"(?i)(?<![\w-]){_any_spelling(name)}(?![\w-])", text)]
    named = [
        re.sub(r"^(?:The|An?) ", "", match[1] or match[2])
        + (f"-{match[3]}" if match[3].lower() in ("api", "sdk") else "")
        for match in NAMED_PART.finditer(text)
        if not NOT_A_NAME.match(match[1] or match[2].split()[-1])
    ]
    patterns = (words.PRODUCTS, SERVICE_NAME, words.SERVICE_KINDS)
    guessed = [*named, *(match[0] for pattern in patterns for match in pattern.finditer(text))]
    found = list(ours)
    for name in (re.sub(r"\s+", "-", name.lower()) for name in guessed if not NOT_A_NAME.match(name)):
        if not any(name in other.lower() or other.lower() in name for other in found):
            found.append(name)
    return tuple(found[: max(MAX_SERVICES, len(ours))])


def environments(text: str) -> tuple[str, ...]:
    return tuple(name for name, pattern in ENVIRONMENTS.items() if re.search(rf"(?i)\b(?:{pattern})\b", text))


def _any_spelling(name: str) -> str:
    return "[-_ ]?".join(map(re.escape, re.split(r"[-_ ]", name)))

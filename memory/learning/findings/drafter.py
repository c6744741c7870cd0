"""The built-in drafter: what a run established, as something that the next run can check."""

import re
import textwrap

from memory.learning.findings.finished import READ_LIMIT, Finished
from memory.learning.findings.values import Check, Proposal
from memory.learning.proposals.relations import HOW_TO_CHECK
from memory.notes.rules import TITLE_LIMIT, Category
from memory.screening import REDACTED, generalise, screen_learned
from memory.screening.claims import mentions, overlap
from memory.screening.particulars import SENTENCE_END
from memory.screening.wording import gives_an_order, tells_a_story

CITES = 4
_FINDING_LIMIT = 1200
_MOVES = {"up": "rises", "down": "falls"}
_PREAMBLE = re.compile(
    r"(?i)^(?:root cause:|we (?:found|confirmed|determined|saw) that|it turned out that"
    r"|the (?:root )?cause (?:was|is) that) "
)
_FIGURE = re.compile(
    r"(?:[:=]|\b(?:at|of|to|from|is|was|by)\b)? ?(?<![\w.-])\d[\d.,:]*(?:%|[a-z]{1,3}\b)?(?![\w-])"
)


def draft(finished: Finished) -> list[Proposal]:
    findings = finished.findings
    claim = _claim(finished.finding)
    if not claim and not findings.check:
        return []
    cited = finished.cited(findings.cites)
    if findings.check:
        wordings = _about_a_signal(finished, findings.check, claim)
    else:
        cited.sort(key=lambda observation: -overlap(claim, observation.text[:READ_LIMIT]))
        wordings = _about_a_claim(finished, claim, [(item.source, item.text) for item in cited[:1]])
    # The fullest wording that passes the screen. If none does, the first is discarded and counted.
    title, knowledge = next((words for words in wordings if not screen_learned(*words).discard), wordings[0])
    category = Category.KNOWN_FAILURE_MODE if findings.outcome == "root_cause" else Category.DIAGNOSTIC_HINT
    cites = [observation.key for observation in cited[:CITES]] or findings.cites[:CITES]
    return [Proposal(title=title, knowledge=knowledge, category=category, cites=cites, check=findings.check)]


def _claim(finding: str) -> str:
    """The finding's sentences about the system, without those about what people did or should do."""
    sentences = [_PREAMBLE.sub("", sentence.strip()) for sentence in SENTENCE_END.split(finding)]
    sentences = [_as_sentence(sentence) for sentence in sentences if sentence]
    lasting = [
        sentence for sentence in sentences if not (tells_a_story(sentence) or gives_an_order(sentence))
    ]
    return _shorten(" ".join(lasting or sentences), _FINDING_LIMIT)


def _about_a_signal(finished: Finished, check: Check, claim: str) -> list[tuple[str, str]]:
    findings = finished.findings
    movement = f"{_shorten(check.signal, 300)} {_MOVES.get(check.direction, check.direction[:40])}"
    service, alerting = check.service[:100], findings.alerting_service[:100]
    effect = f"alerts on {alerting}" if alerting and alerting != service else "its alerts"
    title = _shorten(f"{service} can be behind {effect} when its {movement}", TITLE_LIMIT)
    symptom = _shorten(generalise(findings.symptom[:READ_LIMIT]).rstrip("."), 200)
    lead = f"An alert such as “{symptom}” can come from {service}." if symptom else ""
    test = f"{HOW_TO_CHECK}see whether {service}'s {movement} at or before the alert's onset."
    fullest_first = [(lead, claim, test), (lead, test), (claim, test), (f"Suspect {service}.", test)]
    return [(title, " ".join(filter(None, parts))) for parts in fullest_first]


def _about_a_claim(finished: Finished, claim: str, readings: list[tuple[str, str]]) -> list[tuple[str, str]]:
    services = finished.findings.services
    if services and not any(mentions(claim, service) for service in services):
        claim = f"{services[0]}: {claim}"
    title = _shorten(SENTENCE_END.split(claim)[0].rstrip("."), TITLE_LIMIT)
    tests = [
        f" {HOW_TO_CHECK}look{f' in {source}' if source else ''} for “{sign}”."
        for source, text in readings
        if (sign := _sign(text)) and REDACTED not in sign
    ]
    return [(title, claim + test) for test in (*tests, "")]


def _sign(reading: str) -> str:
    """What an observation measured, without that day's figures."""
    first_line = generalise(reading[:READ_LIMIT]).partition("\n")[0]
    return _shorten(" ".join(_FIGURE.sub("", first_line).split()).strip(" .,:;"), 160)


def _as_sentence(words: str) -> str:
    # Only an article is given a capital: the first word may be a service's name.
    words = re.sub(r"^(?:the|an?)\b", lambda article: article[0].capitalize(), words)
    return words if words[-1] in ".!?。！？" else f"{words}."


def _shorten(text: str, limit: int) -> str:
    shorter = textwrap.shorten(text, limit, placeholder="…")
    return shorter if shorter != "…" else text[: limit - 1] + "…"

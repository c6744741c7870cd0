"""What a document's own title says about the failure."""

# ruff: noqa: E501
import re
from dataclasses import dataclass

from . import vocabulary as words
from .clauses import parse
from .phrases import DATE, TIME
from .rewording import capitalised

MAX_LENGTH = 70
FILING = re.compile(
    rf"(?i)(?:\bincident )?#\d+|(?:\b(?:on|of) )?{DATE}|{TIME}|\b(?-i:[A-Z]{{2,5}})-\d+\b|\bsev ?-?\d\b|\([^)]*\)"
    r"|\b(?:post[- ]?(?:mortem|incident (?:review|report))|retro(?:spective)?|rca|root cause analysis"
    r"|incident (?:report|review|\d+)|runbook|playbook|sample)\b(?: (?:for|of|on)\b)?"
    r"|\b(?:partial|recurring|major|minor|brief)\b"
)
EVENT = re.compile(r"(?i)(?:\s+(?:and|&))?\s+(?:outage|incident|downtime|bug|issue|problem|disruption)s?$")


@dataclass(frozen=True)
class Topic:
    text: str = ""
    """Such as "Checkout outage" or "Disk full on build nodes"; empty if the title names nothing."""

    @classmethod
    def of(cls, title: str) -> "Topic":
        text = " ".join(FILING.sub(" ", title.replace("_", " ")).split()).strip(" ,:;|-–—[]")
        text = re.sub(r"(?i)^(?:incident|outage)\b[ :–—-]*", "", re.split(r" [/|] ", text)[0])
        topic = cls(capitalised(re.sub(r" ?: | [-–—] ", " ", text)))
        is_prose = re.search(r"(?i)\b(?:we|our|how|why|what)\b|[?!]", text)
        names_something = words.names_a_part(text) or topic.names_a_failure or EVENT.search(text)
        return topic if names_something and not is_prose and len(text) <= MAX_LENGTH else cls()

    @property
    def label(self) -> str:
        """Without a closing "outage" or "incident"."""
        return EVENT.sub("", self.text)

    @property
    def names_a_system(self) -> bool:
        return self.label != self.text

    @property
    def names_a_failure(self) -> bool:
        return bool(words.FAULT.search(self.label) or words.SYMPTOM.search(self.label))

    @property
    def is_a_sentence(self) -> bool:
        """In a heading, "Surveys" and "Reports" are nouns unless the verb is one of failure."""
        parsed = parse(self.label)
        verbs = [parsed.words[clause.verb] for clause in parsed.clauses if clause.head]
        return any(
            verb.text.islower() or words.FAULT.match(verb.text)
            for verb in verbs
            if verb is not parsed.words[-1]
        )

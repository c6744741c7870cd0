"""The conditions of an investigation rule, written as Alertmanager writes matchers."""

import hashlib
import json
import re
from collections.abc import Mapping
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import re2

# One matcher, up to a comma or the end of the line. A value with a comma needs quotes.
_MATCHER = re.compile(
    r"""\s*(?P<label>[^\s=!~,"']+)\s*(?P<operator>=~|!~|!=|==?)\s*
        (?:"(?P<double>(?:[^"\\]|\\.)*)"|'(?P<single>[^']*)'|(?P<bare>[^"',=~]*))\s*(?:,|$)""",
    re.VERBOSE,
)
_STRAIGHT_QUOTES = str.maketrans("“”‘’", "\"\"''")


class BadCondition(ValueError):
    pass


@dataclass(frozen=True)
class Condition:
    label: str
    operator: str
    value: str

    def holds(self, labels: Mapping[str, str]) -> bool:
        """Letter case is ignored, and a missing label counts as empty. `labels` has folded names."""
        actual = labels.get(self.label.casefold(), "")
        if "~" in self.operator:
            same = _pattern(self.value).fullmatch(actual) is not None
        else:
            same = actual.casefold() == self.value.casefold()
        return same != self.operator.startswith("!")

    def __str__(self) -> str:
        return f'{self.label}{self.operator}"{self.value}"'


@lru_cache(maxsize=512)
def _pattern(expression: str) -> Any:
    # RE2 is Prometheus's dialect, and runs in linear time on whatever a sender puts in a label.
    options = re2.Options()
    options.case_sensitive = False
    options.log_errors = False
    return re2.compile(expression, options)


def parse_conditions(text: str) -> list[Condition]:
    conditions = []
    for number, typed in enumerate(text.translate(_STRAIGHT_QUOTES).splitlines(), start=1):
        line = typed.strip().removeprefix("- ")
        if line.startswith("{") and line.endswith("}"):
            line = line[1:-1].strip()
        position = 0
        while position < len(line):
            match = _MATCHER.match(line, position)
            if match is None:
                raise BadCondition(
                    f'Line {number}: cannot read “{line[position:].strip()}”. Write it as label="value", '
                    "with =, !=, =~ or !~."
                )
            conditions.append(_condition(match, number))
            position = match.end()
    return conditions


def _condition(match: re.Match[str], line: int) -> Condition:
    if match["double"] is not None:
        value = re.sub(r'\\(["\\])', r"\1", match["double"])
    else:
        value = match["single"] or (match["bare"] or "").strip()
    if match["bare"] and re.search(r"[;\t]", value):
        raise BadCondition(f"Line {line}: put each condition on its own line, or quote “{value}”.")
    if "~" in match["operator"]:
        try:
            _pattern(value)
        except re2.error:
            raise BadCondition(f"Line {line}: “{value}” is not a regular expression (RE2).") from None
    return Condition(match["label"], match["operator"].replace("==", "="), value)


def first_unmet(conditions: list[Condition], labels: Mapping[str, str]) -> Condition | None:
    folded = {name.casefold(): value for name, value in labels.items()}
    return next((condition for condition in conditions if not condition.holds(folded)), None)


def matchable(labels: Mapping[str, Any], name: str, sender: str) -> dict[str, str]:
    """An alert's labels, and two more that every alert has whoever sent it."""
    return {"alertname": name, "sender": sender} | {label: str(value) for label, value in labels.items()}


def cooldown_group(by: str, labels: Mapping[str, str], fingerprint: str) -> str:
    """Equal for the alerts that share a cooldown: those alike in the labels `by`, or else the same alert."""
    folded = {name.casefold(): value for name, value in labels.items()}
    values = [folded.get(name, "") for name in re.findall(r"[^\s,;]+", by.casefold())]
    return hashlib.sha256(json.dumps(values or fingerprint).encode()).hexdigest()[:32]

"""The specific thing at fault, as an observation spells it."""

import re
from typing import Literal

from investigations.connectors.tools.readings import Symptom as S
from investigations.reasoners.analyst import axes, hints, misfire
from investigations.reasoners.analyst.ranking import Clue, Ranking
from investigations.verdict.answers import Attribution, Axis, Hypothesis

Named = tuple[Literal["query", "endpoint", "lock", "setting", "resource"], str]

SQL = re.compile(r"\s*(select|insert|update|delete|merge|upsert|sql)\b", re.IGNORECASE)
# A URL's path, or a place in the code such as `Cart.add` or `cart.py:42`.
PLACE = re.compile(r"(?<!\S)/[\w{}./-]{2,}|\b[A-Za-z_]\w*(\.[A-Za-z_]\w*)+([#:]\d+)?")


def attribute(hypothesis: Hypothesis, ranking: Ranking) -> Attribution | None:
    if hypothesis.monitor_fault:
        return misfire.attribution(ranking.picture)
    suspect = ranking.of(hypothesis.service)
    fitting = [d for d in axes.diagnoses(suspect, ranking.picture) if d.axis == hypothesis.axis]
    if not fitting:
        return None
    check = hints.check_for(suspect)
    if suspect.change and hypothesis.axis in (Axis.CHANGE, Axis.CONFIGURATION):
        change, seen = suspect.change
        kind: Literal["commit", "setting"] = "commit" if hypothesis.axis == Axis.CHANGE else "setting"
        names = [change.ref, change.summary] if kind == "commit" else [change.summary, change.ref]
        return Attribution(kind=kind, value=names[0] or names[1], cites=[seen.id], check=check)
    particular = fitting[0].clue
    in_spans = [clue for clue in suspect.telling if clue.anomaly.symptom in axes.IN_SPANS]
    ordered = [*in_spans, particular] if hypothesis.axis == Axis.DEPENDENCY else [particular, *in_spans]
    for clue in [*ordered, *suspect.telling]:
        if named := _name(clue, hypothesis.axis if clue is particular else None):
            return Attribution(kind=named[0], value=named[1], cites=[clue.cite], check=check)
    return None


def _name(clue: Clue, axis: Axis | None) -> Named | None:
    anomaly = clue.anomaly
    if axis == Axis.CONTENTION:
        return "lock", anomaly.subject
    if axis == Axis.CONFIGURATION:
        return "setting", anomaly.subject
    if anomaly.spread == "one":
        return "resource", anomaly.instances[0]
    if anomaly.symptom in axes.IN_SPANS:
        return "query" if SQL.match(anomaly.subject) else "endpoint", anomaly.subject
    if anomaly.symptom in axes.IN_LOGS:
        place = PLACE.search(anomaly.subject)
        return ("endpoint", place.group()) if place else None
    # That a service is slow or failing says where, not what.
    return None if anomaly.symptom in (S.LATENCY, S.CALL_LATENCY, S.ERRORS) else ("resource", anomaly.subject)

"""All that one signal of one connector shows, measured once. Each tool answers with a part of it."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import ArrayLike

from investigations.connectors.tools.readings import Anomaly, Plot

MOST_ANOMALIES = 40
MOST_OF_A_SYMPTOM = 12
WEAKEST = 0.08
PLOT_POINTS = 90


@dataclass(frozen=True)
class Finding:
    anomaly: Anomaly
    plot: Plot


@dataclass(frozen=True)
class Survey:
    findings: list[Finding]
    examined: list[str]
    extent: str
    """How much was read, such as "412 traces"."""
    calls: Sequence[tuple[str, str]] = field(default_factory=list)

    @property
    def overview(self) -> list[Finding]:
        """The strongest findings, with no one symptom crowding the others out."""
        places: Counter[str] = Counter()
        kept = []
        for finding in self.findings:
            places[finding.anomaly.symptom] += 1
            if places[finding.anomaly.symptom] <= MOST_OF_A_SYMPTOM:
                kept.append(finding)
        return kept[:MOST_ANOMALIES]


def strongest(findings: Iterable[Finding]) -> list[Finding]:
    """One finding for each symptom of each service, strongest first."""
    best: dict[tuple[str, str], Finding] = {}
    for finding in sorted(findings, key=lambda f: (-f.anomaly.strength, -f.anomaly.impact, f.anomaly.text)):
        if finding.anomaly.strength >= WEAKEST:
            best.setdefault((finding.anomaly.service, finding.anomaly.symptom), finding)
    return list(best.values())


def points(times: ArrayLike, values: ArrayLike, most: int = PLOT_POINTS) -> list[tuple[float, float]]:
    """A series cut down to a plot's size, by averaging neighbours."""
    pairs = np.column_stack([times, values])
    if len(pairs) > most:
        pairs = np.array([part.mean(axis=0) for part in np.array_split(pairs, most)])
    return [(round(time), float(f"{value:.5g}")) for time, value in pairs.tolist()]

"""Stored observations as readings again, and the few series that tell a report's story."""

from collections.abc import Mapping

from pydantic import ValidationError

from investigations.connectors.tools.readings import Plot, Reading
from investigations.pipeline.report import Report
from memory.runs.models import Observation

KEY_PLOTS = 4


def reading_of(observation: Observation) -> Reading | None:
    """None if its result has been dropped, or Redact has changed it past reading."""
    try:
        return Reading.model_validate(observation.result)
    except ValidationError:
        return None


def key_plots(report: Report, observations: Mapping[str, Observation]) -> list[tuple[str, Plot]]:
    """The alerting signal, then what moved in the leading suspect; each with its observation's key."""
    readings = {key: reading for key, seen in observations.items() if (reading := reading_of(seen))}
    chosen = [(key, plot) for key, reading in readings.items() if reading.alerting for plot in reading.plots][
        :1
    ]
    if lead := report.lead:
        cites = [cite for item in lead.evidence if item.supports for cite in item.cites if cite in readings]
        moved = [
            (rank, key, plot)
            for key in dict.fromkeys(cites)
            for rank, plot in enumerate(readings[key].plots)
            if plot.service == lead.hypothesis.service and plot.onset
        ]
        # The first of each observation comes before the second of any, so that every source is seen.
        chosen += [(key, plot) for _, key, plot in sorted(moved, key=lambda found: found[0])]
    distinct: dict[tuple[str, str], tuple[str, Plot]] = {}
    for key, plot in chosen:
        distinct.setdefault((plot.service, plot.label), (key, plot))
    return list(distinct.values())[:KEY_PLOTS]

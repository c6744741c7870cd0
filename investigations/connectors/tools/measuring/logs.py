"""What has changed in logs: new and surging templates, and requests that stop short."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence

import numpy as np

from investigations.connectors.tools import wording
from investigations.connectors.tools.measuring import sequences, templates
from investigations.connectors.tools.measuring.scales import between, log_between
from investigations.connectors.tools.measuring.sequences import END, Step
from investigations.connectors.tools.measuring.shifts import NEAR_ALERT, Floats
from investigations.connectors.tools.measuring.survey import Finding, Survey, points, strongest
from investigations.connectors.tools.readings import Anomaly, Plot, Symptom
from investigations.connectors.tools.sources import Focus, LogLine, Window

SEVERE = re.compile(r"err|fatal|crit|panic|severe|emerg|alert", re.IGNORECASE)
WARNING = re.compile(r"warn", re.IGNORECASE)
FAILURE_WORDS = re.compile(r"\b(error|\w*exception|fatal|panic|failed|timed out|refused)\b", re.IGNORECASE)
BIN_SECONDS = 15


def survey(lines: Sequence[LogLine], covered: Sequence[Window], sampled: bool, focus: Focus) -> Survey:
    lines = sorted(lines, key=lambda line: line.time)
    steps = _steps(lines)
    by_step: defaultdict[Step, list[LogLine]] = defaultdict(list)
    by_request: defaultdict[str, list[Step]] = defaultdict(list)
    started: dict[str, float] = {}
    for line, step in zip(lines, steps, strict=True):
        by_step[step].append(line)
        if line.trace_id:
            by_request[line.trace_id].append(step)
            started.setdefault(line.trace_id, line.time)

    clock = _Clock(lines, covered, focus)
    findings = [found for step, own in by_step.items() if (found := _surge(step, own, clock, sampled))]
    requests = [(started[trace], path) for trace, path in by_request.items()]
    findings += _broken_sequences(requests, focus)
    examined = sorted({line.service for line in lines}) if clock.starts.size else []
    return Survey(strongest(findings), examined, wording.count(len(lines), "log line"))


def _severity(line: LogLine) -> float:
    if SEVERE.search(line.level):
        return 1.0
    if WARNING.search(line.level):
        return 0.7
    return 0.7 if not line.level and FAILURE_WORDS.search(line.message) else 0.0


def _steps(lines: Sequence[LogLine]) -> list[Step]:
    masked = [((line.service, _severity(line) > 0), templates.words(line.message)) for line in lines]
    distinct: defaultdict[tuple[str, bool], set[templates.Words]] = defaultdict(set)
    for group, words in masked:
        distinct[group].add(words)
    steps = {
        (group, words): Step(group[0], template, failure=group[1])
        for group, messages in distinct.items()
        for words, template in templates.merge(messages).items()
    }
    return [steps[key] for key in masked]


class _Clock:
    """The period in bins, with how much of each was recorded and how busy it was."""

    def __init__(self, lines: Sequence[LogLine], covered: Sequence[Window], focus: Focus) -> None:
        times = [line.time for line in lines]
        first = min([stretch.start for stretch in covered] + times[:1], default=focus.window.start)
        self.edges = np.arange(first, focus.window.end + BIN_SECONDS, BIN_SECONDS)
        self.lines = self.counts(times)
        self.seconds = np.zeros(len(self.lines))
        for start, end in covered:
            self.seconds += np.diff(np.clip(self.edges, start, end))
        self.seconds = np.maximum(self.seconds, self.lines > 0)
        self.near_alert = self.edges[1:] >= focus.fired_at - NEAR_ALERT
        before = np.cumsum(self.seconds) - self.seconds
        opens = (self.edges[1:] > focus.window.start) & (self.edges[:-1] <= focus.fired_at + 60)
        recorded = (before >= 30) & (self.seconds > 0) & self.seconds[self.near_alert].any()
        self.starts = np.flatnonzero(opens & recorded)

    def counts(self, times: Sequence[float]) -> Floats:
        return np.histogram(times, self.edges)[0].astype(float)


def _surge(step: Step, lines: Sequence[LogLine], clock: _Clock, sampled: bool) -> Finding | None:
    if len(lines) < 3 or not clock.starts.size:
        return None
    counts = clock.counts([line.time for line in lines])
    if not counts[clock.near_alert].any():
        return None

    def sides(values: Floats) -> tuple[Floats, Floats]:
        before = (np.cumsum(values) - values)[clock.starts]
        return before, values.sum() - before

    before, after = sides(counts)
    seconds_before, seconds_after = sides(clock.seconds)
    others_before, others_after = sides(clock.lines - counts)
    # The share of its lines due after the split if nothing had changed. More traffic, or denser sampling,
    # raises every template alike, so take the larger of the shares by time and by other lines.
    due = seconds_after / (seconds_before + seconds_after)
    if sampled or others_before[-1] >= 50:
        due = np.maximum(due, others_after / np.maximum(1, others_before + others_after))
    due = np.clip(due, 1e-6, 1 - 1e-6)
    share = np.clip(after / counts.sum(), 1e-9, 1 - 1e-9)
    gain = after * np.log(share / due) + before * np.log((1 - share) / (1 - due))
    best = int(np.where(share > due, gain, 0).argmax())
    growth = (after[best] / due[best]) / ((before[best] + 0.5) / (1 - due[best]))
    new = before[best] == 0
    if share[best] <= due[best] or not (step.failure or new):
        return None
    size = 1.0 if new else log_between(float(growth), 2, 12)
    strength = between(float(gain[best]), 3, 12) * size * (_severity(lines[-1]) or 0.3)
    if not strength:
        return None

    later = [line for line in lines if line.time >= clock.edges[clock.starts[best]]]
    onset = wording.moment(later[0].time)
    normal, now = 60 * before[best] / seconds_before[best], 60 * after[best] / seconds_after[best]
    symptom = Symptom.ERROR_LOGS if step.failure else Symptom.NEW_LOGS
    history = "never before" if new else f"{wording.number(float(growth))} times as often as before"
    anomaly = Anomaly(
        service=step.service,
        symptom=symptom,
        signal=symptom.value,
        direction="up",
        subject=step.name,
        normal=normal,
        now=now,
        strength=round(strength, 3),
        impact=len(later),
        onset=onset,
        text=(
            f"{step.service} has logged {wording.code(step.name)} {wording.count(len(later), 'time')} "
            f"since {wording.clock(onset)}, and {history}."
        ),
    )
    recorded = clock.seconds > 0
    rates = 60 * counts[recorded] / np.maximum(clock.seconds[recorded], BIN_SECONDS)
    label = "Lines a minute in the sample" if sampled else "Lines a minute"
    series = points(clock.edges[:-1][recorded], rates, most=60)
    return Finding(
        anomaly, Plot(service=step.service, label=label, points=series, onset=onset, normal=normal)
    )


def _broken_sequences(requests: list[tuple[float, list[Step]]], focus: Focus) -> Iterator[Finding]:
    for found in sequences.find_breaks(requests, focus):
        step, expected, instead = found.step, found.expected, found.instead
        service, weight = step.service, 1.0
        if expected.service not in ("", step.service) and instead != END:
            # Either the next service logs something else, or the caller carries on unaware that it has
            # fallen silent. A caller that logs a failure before the call has only itself to blame.
            if instead.service == expected.service or not instead.failure:
                service = expected.service
        elif instead.service == step.service and not instead.failure:
            weight = sequences.OTHER_BRANCH
        what = f"the log line {_named(step, '')} is followed by {_named(instead, step.service)} "
        what += f"instead of {_named(expected, step.service)}"
        yield found.finding(service, Symptom.BROKEN_SEQUENCE, what, weight)


def _named(step: Step, implied: str) -> str:
    if step == END:
        return "nothing"
    return wording.code(step.name) + ("" if step.service == implied else f" from {step.service}")

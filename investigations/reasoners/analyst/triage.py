"""The first readings: the alerting signal, what guidance suggests, and an overview of every signal."""

from investigations.connectors.tools import requests, wording
from investigations.connectors.tools.readings import Symptom as S
from investigations.reasoners.analyst import hints
from investigations.reasoners.analyst.picture import SCANS, Picture, inspection
from investigations.reasoners.analyst.ranking import CHANGE_LEAD, CLOCK_SLACK, PLAUSIBLE, Ranking
from investigations.reasoners.base import Tools
from investigations.reasoners.case import Case
from investigations.verdict.answers import Statement, Triage


def survey(case: Case, tools: Tools) -> Ranking:
    """Guidance goes first. An inspection also gives an overview, and saves a scan."""
    tools.read(requests.MeasureAlert())
    for service in hints.asked_for(Picture(case)):
        for signal in SCANS:
            tools.read(inspection(signal, service))
    checks = (note.check for note in case.guidance.notes if note.check)
    if first := next((check for check in checks if hints.signal_of(check) in tools.signals), None):
        tools.read(hints.request_for(first, Picture(case)))
    recalled = ""
    for signal in (*SCANS, ""):
        known, recalled = _known_fault(case, tools, recalled)
        if signal and signal not in Picture(case).surveyed:
            tools.read(inspection(signal, known) if known else SCANS[signal])
    return complete(case, tools)


def complete(case: Case, tools: Tools) -> Ranking:
    """Read whichever overview is still missing."""
    tools.read(requests.MeasureAlert())
    for signal in SCANS:
        if signal not in Picture(case).surveyed:
            tools.read(SCANS[signal])
    tools.read(requests.ListChanges())
    return Ranking(Picture(case))


def _known_fault(case: Case, tools: Tools, recalled: str) -> tuple[str | None, str]:
    """The leading service, if a note foretold its trouble; and the text that notes were last recalled for.

    An alert's own words fit many notes, so recall again with what has been measured.
    """
    ranking = Ranking(Picture(case))
    if not ranking.suspects or not (check := hints.check_for(lead := ranking.suspects[0])):
        return None, recalled
    text = f"{check.service} {check.signal} {check.direction}"
    if text != recalled and not hints.foretelling(lead, ranking):
        tools.recall(text)
    note = hints.foretelling(lead, ranking)
    if note is None or note.check is None:
        return None, text
    tools.read(hints.request_for(note.check, ranking.picture))
    return lead.service, text


def describe(ranking: Ranking) -> Triage:
    picture = ranking.picture
    findings = []
    if seen := picture.alert_reading:
        findings.append(Statement(text=f"{seen.result.summary} {lateness(picture)}".strip(), cites=[seen.id]))
    findings += context(ranking)
    symptom = picture.symptom
    if symptom is None:
        return Triage(findings=findings)
    return Triage(shape=symptom.shape, onset=symptom.onset, spread=symptom.spread, findings=findings)


def lateness(picture: Picture) -> str:
    delay = (picture.facts.fired_at - picture.onset).total_seconds()
    return f"The alert fired {wording.span_of_time(delay)} later." if delay >= 30 else ""


def context(ranking: Ranking) -> list[Statement]:
    """Changes, new errors, demand and dependencies around the onset."""
    picture, findings = ranking.picture, []
    for seen in picture.feeds:
        near = [
            f"{change.kind} {wording.code(change.ref)} of {change.service} at {wording.clock(change.at)}"
            for change in seen.result.changes
            if picture.onset - CHANGE_LEAD <= change.at <= picture.onset + CLOCK_SLACK
        ]
        text = (
            f"Changes near the onset: {wording.listed(near)}."
            if near
            else "No change was recorded near the onset."
        )
        findings.append(Statement(text=text, cites=[seen.id]))
    clues = [clue for suspect in ranking.suspects for clue in suspect.clues if clue.weight >= PLAUSIBLE]
    for symptom in (S.ERROR_LOGS, S.TRAFFIC):
        if clue := next((clue for clue in clues if clue.anomaly.symptom == symptom), None):
            findings.append(Statement(text=clue.anomaly.text, cites=[clue.cite]))
    alerting = picture.facts.service
    below = [
        s
        for s in ranking.suspects
        if s.score >= 2 * PLAUSIBLE and s.service != alerting and s.service in picture.paths
    ]
    if below:
        text = (
            f"Of the services that {alerting} depends on, "
            f"{wording.listed([s.service for s in below])} left normal too."
        )
        findings.append(Statement(text=text, cites=sorted({s.clues[0].cite for s in below})))
    return findings

"""Testing one hypothesis: what to read, what it shows, and what that is worth."""

from collections.abc import Iterator

from investigations.connectors.tools import requests, wording
from investigations.connectors.tools.readings import Symptom as S
from investigations.reasoners.analyst import axes, hints, misfire
from investigations.reasoners.analyst.picture import SCANS, Picture, Sighting, inspection
from investigations.reasoners.analyst.ranking import PLAUSIBLE, Ranking, Suspect
from investigations.reasoners.base import Tools
from investigations.reasoners.case import Case
from investigations.verdict.answers import Axis, Evidence, Hypothesis, Inquiry, Status, Weight

SUPPORTED_FROM = 0.25
CLEAR_LEAD = 0.15
BEST_RIVAL = 50
MOST_EVIDENCE = 5


def pursue(case: Case, hypothesis: Hypothesis, tools: Tools) -> Inquiry:
    if hypothesis.monitor_fault:
        return misfire.inquiry(case, hypothesis.service, tools)
    test = _read(case, hypothesis, tools)
    ranking = Ranking(Picture(case))
    against = list(_against(hypothesis, ranking))
    evidence = against or list(_for(ranking.of(hypothesis.service), ranking))
    if against:
        test = against[0].cites[0]
    return Inquiry(evidence=evidence, decisive_test=test if evidence else None)


def _read(case: Case, hypothesis: Hypothesis, tools: Tools) -> str | None:
    """Run the decisive test, then open each other source that has something on the service."""
    service, ranking = hypothesis.service, Ranking(picture := Picture(case))
    suspect = ranking.of(service)
    if _ruled_out_by_changes(hypothesis, suspect, picture):
        return None
    note = next((note for note in case.guidance.notes if note.id == hypothesis.note), None)
    fitting = [d for d in axes.diagnoses(suspect, picture) if d.axis == hypothesis.axis]
    if note and note.check:
        decisive = hints.request_for(note.check, picture)
    elif fitting:
        decisive = _opening(fitting[0].clue.sighting.signal, service, picture)
    else:
        readable = [signal for signal in SCANS if signal in picture.surveyed] or ["metrics"]
        decisive = _opening(readable[0], service, picture)
    answers = tools.read(decisive)
    for signal in dict.fromkeys(clue.sighting.signal for clue in suspect.telling):
        tools.read(_opening(signal, service, Picture(case)))
    for signal in SCANS:
        # With no scan to speak for the service, its silence in a signal is not yet known.
        if suspect.score < PLAUSIBLE and not any(seen.request == SCANS[signal] for seen in picture.surveys):
            tools.read(_opening(signal, service, Picture(case)))
    if (link := suspect.shows(S.NETWORK_TIME)) and len(suspect.sources) == 1 and ranking.margin(suspect) > 0:
        callers = tuple(peer for peer in link.anomaly.peers if service in picture.callees.get(peer, ()))
        if callers:
            tools.read(requests.CompareCallers(service=service, callers=callers))
    implicating = [seen for seen in answers if seen.implicates(service)]
    return next((seen.id for seen in implicating or answers), None)


def _opening(signal: str, service: str, picture: Picture) -> requests.Request:
    """An inspection that has been made already serves again, and costs nothing."""
    made = (seen.request for seen in picture.surveys if seen.result.signal == signal)
    same = (
        request
        for request in made
        if isinstance(request, requests.ServiceRequest) and request.service == service
    )
    return next(same, inspection(signal, service))


def _ruled_out_by_changes(hypothesis: Hypothesis, suspect: Suspect, picture: Picture) -> bool:
    if hypothesis.axis != Axis.CHANGE or not picture.feeds or suspect.change:
        return False
    return suspect.score >= PLAUSIBLE or all(
        change.service != suspect.service for change, _ in picture.changes
    )


def _against(hypothesis: Hypothesis, ranking: Ranking) -> Iterator[Evidence]:
    """Evidence that rules the hypothesis out, if there is any."""
    picture, suspect, name = ranking.picture, ranking.of(hypothesis.service), hypothesis.service

    def refuting(text: str, *cites: str) -> Evidence:
        return Evidence(text=text, cites=list(dict.fromkeys(cites)), weight=Weight.DECISIVE, supports=False)

    looks = picture.looks_at(name)
    if _ruled_out_by_changes(hypothesis, suspect, picture):
        text = f"No change to {name} was recorded in the 15 minutes before the trouble began."
        yield refuting(text, *(seen.id for seen in picture.feeds))
    elif suspect.score >= PLAUSIBLE:
        fitting = {diagnosis.axis for diagnosis in axes.diagnoses(suspect, picture)}
        gauged = [
            seen
            for seen in looks
            if isinstance(seen.request, requests.InspectMetrics)
            and {*axes.RESOURCES} & {*seen.result.measured}
        ]
        strained = any(clue.anomaly.symptom in axes.RESOURCES for clue in suspect.telling)
        if hypothesis.axis == Axis.CAPACITY and Axis.CAPACITY not in fitting and gauged and not strained:
            yield refuting(f"No resource metric of {name} shows strain that fits the onset.", gauged[0].id)
        elif passed_up := _passed_up(suspect):
            yield refuting(*passed_up)
    elif passed_up := _passed_up(suspect):
        yield refuting(*passed_up)
    elif looks:
        signals = wording.listed(list(dict.fromkeys(seen.result.signal for seen in looks)))
        finding = "only slight or unrelated changes" if suspect.clues else "nothing unusual"
        yield refuting(
            f"The {signals} of {name} show {finding} around the onset.", *(seen.id for seen in looks)
        )


def _passed_up(suspect: Suspect) -> tuple[str, str, str] | None:
    """Where all that a service shows comes from one that it depends on: the sentence, and two citations."""
    clear = [clue for clue in suspect.clues if clue.anomaly.strength >= 0.3 and clue.inherited_from]
    own = [clue for clue in suspect.clues if not clue.inherited_from and clue.weight >= PLAUSIBLE]
    if own or not clear or suspect.clues[0].weight >= SUPPORTED_FROM:
        return None
    clue = clear[0]
    assert clue.inherited_from
    text = (
        f"{suspect.service} only passes on the trouble of {clue.inherited_from.anomaly.service}, "
        "and shows none of its own."
    )
    return text, clue.cite, clue.inherited_from.observation.id


def _for(suspect: Suspect, ranking: Ranking) -> Iterator[Evidence]:
    if suspect.score < PLAUSIBLE:
        return
    for clue in suspect.telling[:MOST_EVIDENCE]:
        yield Evidence(
            text=clue.anomaly.text,
            cites=[clue.cite],
            weight=Weight.DECISIVE if clue.decisive else Weight.SUPPORTING,
        )
    if gap := _agreeing_gap(suspect, ranking.picture):
        yield Evidence(text=gap.anomaly.text, cites=[gap.observation.id], weight=Weight.DECISIVE)
    if suspect.change:
        change, seen = suspect.change
        about = f" ({change.summary})" if change.summary else ""
        text = (
            f"{suspect.service} had {change.kind} {wording.code(change.ref)}{about} "
            f"at {wording.clock(change.at)}."
        )
        yield Evidence(text=text, cites=[seen.id], weight=Weight.SUPPORTING)


def _agreeing_gap(suspect: Suspect, picture: Picture) -> Sighting | None:
    """Metrics that show the network time seen in traces: a like amount, from the same moment."""
    link = suspect.shows(S.NETWORK_TIME)
    if link is None or not link.decisive:
        return None
    lost = link.anomaly.now - link.anomaly.normal
    for seen in picture.observations:
        for gap in seen.result.anomalies if isinstance(seen.request, requests.CompareCallers) else ():
            together = abs((gap.onset - link.anomaly.onset).total_seconds()) <= 180
            if gap.service == suspect.service and together and lost / 4 <= gap.now <= lost * 12:
                return Sighting(gap, seen)
    return None


def corroborated(suspect: Suspect, picture: Picture) -> bool:
    return len(suspect.sources) >= 2 or _agreeing_gap(suspect, picture) is not None


def judge(hypothesis: Hypothesis, ranking: Ranking) -> tuple[Status, int, str]:
    """Status, confidence and reason. Only the service that the evidence puts first can be supported."""
    if hypothesis.monitor_fault:
        return misfire.judge(hypothesis.service, ranking)
    picture, suspect = ranking.picture, ranking.of(hypothesis.service)
    if against := next(_against(hypothesis, ranking), None):
        return Status.REFUTED, 5, against.text
    if suspect.score < PLAUSIBLE:
        return Status.INCONCLUSIVE, 0, "Too little could be read about it."
    lead = ranking.suspects[0]
    margin, two_sources = ranking.margin(lead), corroborated(lead, picture)
    ahead = min(1.0, margin / 0.6) * min(1.0, lead.score / SUPPORTED_FROM) ** 2
    confidence = round(15 + 48 * lead.score + 22 * ahead + 8 * two_sources)
    if suspect is not lead:
        lesser = int(min(confidence, BEST_RIVAL) * 0.95 * suspect.score / lead.score)
        return Status.INCONCLUSIVE, lesser, f"It has left normal, but {lead.service} explains more."
    if all(diagnosis.axis != hypothesis.axis for diagnosis in axes.diagnoses(suspect, picture)):
        return (
            Status.INCONCLUSIVE,
            min(confidence, BEST_RIVAL) - 1,
            "It is in trouble, but nothing shows this kind of fault.",
        )
    doubt = None
    if suspect.service == picture.facts.service and all(
        clue.anomaly.symptom in (S.LATENCY, S.ERRORS)
        for clue in suspect.clues
        if clue.decisive or clue in suspect.telling
    ):
        doubt = "All that it shows is the symptom itself."
    elif suspect.score < SUPPORTED_FROM:
        doubt = "The change in it is slight."
    elif margin < CLEAR_LEAD:
        doubt = f"The evidence against {ranking.suspects[1].service} is about as strong."
    elif picture.alert_reading and not picture.symptom and suspect.score < misfire.REAL_TROUBLE:
        doubt = "The change in it is modest, and the alerting signal is normal."
    if doubt:
        return Status.INCONCLUSIVE, min(confidence, BEST_RIVAL), doubt
    seen_in = "more than one source" if two_sources else "one source"
    return (
        Status.SUPPORTED,
        confidence,
        f"Its trouble is its own, shows in {seen_in}, and outweighs any other service's.",
    )

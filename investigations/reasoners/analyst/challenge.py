"""Attacks on a standing hypothesis."""

from datetime import timedelta

from investigations.connectors.tools import requests, wording
from investigations.connectors.tools.readings import Symptom as S
from investigations.reasoners.analyst import axes, misfire
from investigations.reasoners.analyst.ranking import FAILURE, SLOWNESS, Ranking, Suspect, complaint
from investigations.verdict.answers import Attack, Hypothesis

# Sources sample at different moments, and some average over minutes.
ONSET_SLACK = timedelta(minutes=5)
CLOSE_RIVAL = 0.25
AFTER_A_HIT = 65
FOR_SURVIVING = 4


def comparison(suspect: Suspect) -> requests.CompareEarlier | None:
    """The reading that would show its main metric to be like this on any day."""
    clue = next((clue for clue in suspect.telling if clue.sighting.signal == "metrics"), None)
    return requests.CompareEarlier(service=suspect.service, metric=clue.anomaly.signal) if clue else None


def attacks(hypothesis: Hypothesis, ranking: Ranking) -> list[Attack]:
    if hypothesis.monitor_fault:
        return misfire.attacks(ranking)
    suspect = ranking.of(hypothesis.service)
    if not suspect.clues:
        return [
            Attack(
                angle="mechanism", text=f"No reading shows {suspect.service} leaving normal.", survived=False
            )
        ]
    angles = (_timing, _mechanism, _coincidence, _alternative, _consequences)
    return [attack for angle in angles if (attack := angle(suspect, ranking))]


def confidence_after(confidence: int, made: list[Attack]) -> int:
    hits = sum(not attack.survived for attack in made)
    return (
        min(confidence, max(50, AFTER_A_HIT - 5 * (hits - 1)))
        if hits
        else min(97, confidence + FOR_SURVIVING)
    )


def _timing(suspect: Suspect, ranking: Ranking) -> Attack:
    picture = ranking.picture
    first = min(suspect.telling, key=lambda clue: clue.anomaly.onset)
    lead = (picture.onset - suspect.onset).total_seconds()
    mark = "the symptom began" if picture.symptom else "the alert fired"
    when = (
        f"{wording.span_of_time(lead)} {'before' if lead > 0 else 'after'}" if abs(lead) > 60 else "just as"
    )
    slack = ONSET_SLACK if picture.symptom else timedelta(0)
    return Attack(
        angle="timing",
        text=f"{suspect.service} left normal at {wording.clock(suspect.onset)}, {when} {mark}.",
        survived=suspect.onset <= picture.onset + slack,
        cites=[first.cite, *([picture.alert_reading.id] if picture.alert_reading else [])],
    )


def _mechanism(suspect: Suspect, ranking: Ranking) -> Attack:
    picture, name = ranking.picture, suspect.service
    wanted, path = complaint(picture), picture.paths.get(name)
    shown = {clue.anomaly.symptom for clue in suspect.telling}
    cites = [suspect.clues[0].cite]
    if wanted and shown <= (SLOWNESS | FAILURE) - wanted:
        has, alert = ("failing", "slowness") if wanted == SLOWNESS else ("slow", "failures")
        text = f"{name} is {has}, which does not by itself explain an alert about {alert}."
        return Attack(angle="mechanism", text=text, survived=False, cites=cites)
    if path is None and len(picture.paths) > 1:
        text = f"No known chain of calls leads from {picture.facts.service} to {name}."
        return Attack(angle="mechanism", text=text, survived=False, cites=cites)
    if path is None:
        text = f"Nothing says which service calls which, but the trouble of {name} is of the kind alerted on."
    elif len(path) == 1:
        text = f"The trouble is in {name}, the alerting service itself."
    else:
        text = f"Requests reach it by {' → '.join(path)}, so its trouble passes up to {path[0]}."
    return Attack(angle="mechanism", text=text, survived=True, cites=cites)


def _coincidence(suspect: Suspect, ranking: Ranking) -> Attack | None:
    request = comparison(suspect)
    if seen := next((seen for seen in ranking.picture.observations if seen.request == request), None):
        return Attack(
            angle="coincidence", text=seen.result.summary, survived=not seen.result.recurs, cites=[seen.id]
        )
    if clue := next((clue for clue in suspect.telling if clue.sighting.signal != "metrics"), None):
        text = (
            f"The {clue.sighting.signal} from before the onset do not "
            "look like this. No earlier day was read."
        )
        return Attack(angle="coincidence", text=text, survived=True, cites=[clue.cite])
    return None


def _alternative(suspect: Suspect, ranking: Ranking) -> Attack:
    rival = ranking.rival_of(suspect.service)
    if rival is None:
        return Attack(
            angle="alternative",
            text="No other service left normal.",
            survived=True,
            cites=[suspect.clues[0].cite],
        )
    clue, ahead = rival.clues[0], ranking.margin(suspect) >= CLOSE_RIVAL
    if not ahead:
        text = f"{rival.service} could explain it too. {clue.anomaly.text}"
    elif clue.inherited_from:
        text = (
            f"The next suspect, {rival.service}, mostly passes on the trouble "
            f"of {clue.inherited_from.anomaly.service}."
        )
    else:
        text = f"The evidence against the next suspect, {rival.service}, is much weaker."
    return Attack(angle="alternative", text=text, survived=ahead, cites=[clue.cite])


def _consequences(suspect: Suspect, ranking: Ranking) -> Attack | None:
    """A real cause is felt: by the alerting signal, or by the requests that pass through the service."""
    picture = ranking.picture
    seen = picture.alert_reading
    if seen is None:
        return None
    if picture.symptom:
        return Attack(
            angle="consequences",
            text=f"The effect is there. {picture.symptom.text}",
            survived=True,
            cites=[seen.id],
        )
    felt = suspect.shows(S.OWN_TIME, S.NETWORK_TIME, S.FAILED_SPANS, S.LATENCY, S.ERRORS)
    if felt and felt.decisive and (suspect.shows(*axes.RESOURCES) or felt.sighting.signal == "traces"):
        text = (
            "The alerting signal barely moved as a whole, but requests "
            f"through {suspect.service} are affected."
        )
        return Attack(angle="consequences", text=text, survived=True, cites=[felt.cite, seen.id])
    text = "The alerting signal barely moved, so nothing ties this trouble to the alert."
    return Attack(angle="consequences", text=text, survived=False, cites=[seen.id])

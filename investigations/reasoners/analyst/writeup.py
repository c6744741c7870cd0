"""The report's words: what broke, since when, how we know, what was ruled out, what to do next."""

from collections.abc import Iterable, Iterator

from investigations.connectors.tools import wording
from investigations.reasoners.analyst import axes, hints, misfire, triage
from investigations.reasoners.analyst.ranking import Ranking
from investigations.verdict.answers import Event, NoteReview, Statement, Status, Weight, Writeup
from investigations.verdict.evidence import Obstacle
from investigations.verdict.lines import Line, Outcome, Verdict
from investigations.verdict.outcomes import ranked
from investigations.verdict.wording import remedy

MISSED = {
    "confidence": "the evidence leaves room for doubt",
    "decisive_test": "its decisive test could not be run",
    "two_sources": "only one source shows it decisively",
    "attribution": "nothing shows what inside it is at fault",
    "runtime_evidence": "no reading shows it decisively",
    "explains": "the evidence leaves room for doubt",
}


class Writer:
    def __init__(self, ranking: Ranking, verdict: Verdict) -> None:
        self.ranking, self.verdict = ranking, verdict
        self.picture, self.case = ranking.picture, ranking.picture.case
        self.lead = self.case.line(verdict.line)
        self.confirmed = verdict.outcome == Outcome.ROOT_CAUSE
        self.refuted = [line for line in self.case.lines if line.status == Status.REFUTED]
        self.rivals = [line for line in ranked(self.case.lines) if line is not self.lead]
        blames_service = self.lead and not self.lead.hypothesis.monitor_fault
        suspect = ranking.of(self.lead.hypothesis.service) if self.lead and blames_service else None
        self.suspect = suspect if suspect and suspect.clues else None

    def write(self) -> Writeup:
        return Writeup(
            summary=" ".join(self._summary()),
            narrative=list(self._narrative()),
            cause=self.verdict.line,
            timeline=list(self._timeline()),
            open_questions=list(dict.fromkeys(self._questions())),
            next_steps=list(dict.fromkeys(self._next_steps())),
            notes=list(self._note_reviews()),
        )

    def _summary(self) -> Iterator[str]:
        lead, picture = self.lead, self.picture
        if lead is None:
            yield "No cause was found."
            if picture.alert_reading:
                yield picture.symptom.text if picture.symptom else picture.alert_reading.result.summary
            if picture.surveyed:
                yield f"Nothing in the {wording.listed(sorted(picture.surveyed))} accounts for the alert."
            return
        claim, service = lead.hypothesis.statement, lead.hypothesis.service
        if service not in claim and not lead.hypothesis.monitor_fault:  # A model's wording may leave it out.
            claim = f"In {service}: {claim}"
        if self.confirmed:
            yield claim
        elif lead.status == Status.SUPPORTED:
            yield f"Suspected, not confirmed: {claim}"
        else:
            yield f"No cause was established. The best remaining lead: {claim}"
        if self.suspect:
            delay = (picture.facts.fired_at - self.suspect.onset).total_seconds()
            relation = (
                f"{wording.span_of_time(delay)} {'before' if delay >= 0 else 'after'} "
                f"the {picture.facts.kind}"
            )
            yield f"It began at {wording.clock(self.suspect.onset)}, {relation}."
        if self.confirmed:
            signals = self._decisive_signals(lead)
            shows = "agree" if len(signals) > 1 else "show it"
            named = lead.attribution
            points = (
                f", and point to the {named.kind} {wording.code(named.value)}"
                if named and self.suspect
                else ""
            )
            yield f"{wording.listed(signals).capitalize()} {shows}{points}."
        elif lead.status == Status.SUPPORTED:
            missed = [MISSED.get(c.name, c.text.lower()) for c in self.verdict.conditions if not c.met]
            if missed:
                yield f"It is not confirmed because {wording.listed(list(dict.fromkeys(missed)))}."
        else:
            yield lead.reason

    def _decisive_signals(self, line: Line) -> list[str]:
        cites = _cites(
            item.cites for item in line.evidence if item.supports and item.weight == Weight.DECISIVE
        )
        signals = (self.case.observations[cite].result.signal for cite in cites)
        return list(dict.fromkeys("tools' answers" if signal == "tool" else signal for signal in signals))

    def _narrative(self) -> Iterator[Statement]:
        picture, lead = self.picture, self.lead
        if (seen := picture.alert_reading) and not (lead and lead.hypothesis.monitor_fault):
            text = (
                f"{picture.symptom.text} {triage.lateness(picture)}"
                if picture.symptom
                else seen.result.summary
            )
            yield Statement(text=f"What the alert saw: {text}".strip(), cites=[seen.id])
        if lead:
            supporting = [item for item in lead.evidence if item.supports]
            opening = "How we know" if self.confirmed else "What points to it"
            yield _paragraph(opening, [item.text for item in supporting], [item.cites for item in supporting])
            attacks = lead.challenge.attacks if lead.challenge else []
            held = [a for a in attacks if a.survived and a.angle in ("timing", "mechanism", "coincidence")]
            if held and self.suspect:
                yield _paragraph("Why it fits", [a.text for a in held], [a.cites for a in held])
            if hits := [attack for attack in attacks if not attack.survived]:
                yield _paragraph("What speaks against it", [a.text for a in hits], [a.cites for a in hits])
        if against := [item for line in self.refuted for item in line.evidence if not item.supports]:
            yield _paragraph(
                "What was ruled out", [item.text for item in against], [item.cites for item in against]
            )
        if others := [next(item for item in line.evidence if item.supports) for line in self.rivals[:2]]:
            yield _paragraph(
                "Also seen, on weaker evidence",
                [item.text for item in others],
                [item.cites for item in others],
            )
        if lead is None and (scans := list({seen.source: seen for seen in picture.surveys}.values())):
            yield _paragraph(
                "What was read", [seen.result.summary for seen in scans], [[seen.id] for seen in scans]
            )

    def _timeline(self) -> Iterator[Event]:
        picture, lead, suspect = self.picture, self.lead, self.suspect
        if lead and suspect:
            if suspect.change:
                change, seen = suspect.change
                text = (
                    f"{change.kind.capitalize()} {wording.code(change.ref)} "
                    f"of {change.service}. {change.summary}"
                )
                yield Event(
                    at=change.at, text=text.strip(), status="established", cites=[seen.id], line=lead.id
                )
            for clue in suspect.telling[:4]:
                if not picture.symptom or clue.anomaly.text != picture.symptom.text:
                    yield Event(
                        at=clue.anomaly.onset,
                        text=clue.anomaly.text,
                        status="established",
                        cites=[clue.cite],
                        line=lead.id,
                    )
        if seen_alert := picture.alert_reading:
            if picture.symptom:
                yield Event(
                    at=picture.symptom.onset,
                    text=picture.symptom.text,
                    status="established",
                    cites=[seen_alert.id],
                )
            text = f"The {picture.facts.kind} began: {picture.facts.summary}"
            yield Event(at=picture.facts.fired_at, text=text, status="established", cites=[seen_alert.id])
        for line in self.refuted:
            cites = _cites(item.cites for item in line.evidence)
            yield Event(
                at=None, text=line.hypothesis.statement, status="ruled_out", cites=cites, line=line.id
            )

    def _questions(self) -> Iterator[str]:
        if self.suspect and not self.suspect.change:
            yield f"What set {self.suspect.service} off at {wording.clock(self.suspect.onset)}?"
        for line in self.rivals[:2]:
            if self.lead and line.hypothesis.service != self.lead.hypothesis.service:
                yield f"Is the change in {line.hypothesis.service} part of this, or a separate event?"
        for line in self.case.lines:
            if not line.evidence:
                yield f"Is {line.hypothesis.service} healthy? Too little could be read about it to say."
        if self.lead is None and not self.picture.symptom and self.picture.alert_reading:
            yield "What made the alert fire, when the signals read here stayed normal?"

    def _next_steps(self) -> Iterator[str]:
        lead, picture = self.lead, self.picture
        if lead and lead.hypothesis.monitor_fault and (fit := misfire.poor_fit(picture)):
            metric = wording.code(fit.metric)
            if fit.crossed:
                yield f"Move the threshold on {metric} outside its normal range, or make it hold for longer."
            else:
                yield f"Check the query, labels and no-data rule of the monitor on {metric}."
        if lead and self.suspect:
            fitting = [d for d in axes.diagnoses(self.suspect, picture) if d.axis == lead.hypothesis.axis]
            yield from (diagnosis.remedy for diagnosis in fitting[:1])
            if self.confirmed and (symptom := picture.symptom):
                yield (
                    f"Afterwards, check that {wording.code(symptom.signal)} of "
                    f"{symptom.service} is back to normal."
                )
        if lead is None:
            yield "Check that the alert is still firing, and that its query reads what it is meant to."
        for spot in self.case.blind_spots:
            wanted = not self.confirmed and spot.obstacle == Obstacle.NOT_CONNECTED
            if wanted or spot.obstacle == Obstacle.REFUSED:
                yield remedy(spot)

    def _note_reviews(self) -> Iterator[NoteReview]:
        lead = self.lead if self.lead and self.lead.status == Status.SUPPORTED else None
        for note in self.case.guidance.notes:
            clue = hints.confirming(note.check, self.ranking) if note.check else None
            misled = next((line for line in self.refuted if line.hypothesis.note == note.id), None)
            if lead and (
                lead.hypothesis.note == note.id
                or (clue and clue.decisive and clue.anomaly.service == lead.hypothesis.service)
            ):
                yield NoteReview(
                    note=note.id, verdict="helped", cites=[clue.cite] if clue else lead.hypothesis.cites
                )
            elif self.confirmed and misled and clue and clue.inherited_from:
                # Its sign was there and the cause lay elsewhere. Mere absence is no contradiction.
                yield NoteReview(
                    note=note.id, verdict="contradicted", cites=_cites(item.cites for item in misled.evidence)
                )
            elif note.check:
                yield NoteReview(note=note.id, verdict="unused")


def _paragraph(opening: str, sentences: list[str], cites: list[list[str]]) -> Statement:
    return Statement(text=f"{opening}: {' '.join(dict.fromkeys(sentences))}", cites=_cites(cites))


def _cites(groups: Iterable[list[str]]) -> list[str]:
    return list(dict.fromkeys(cite for group in groups for cite in group))

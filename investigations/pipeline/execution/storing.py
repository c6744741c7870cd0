"""The one transaction that ends a run: its observations, its report, and what memory gets."""

from collections.abc import Sequence
from uuid import UUID

from django.conf import settings
from django.db import transaction

from accounts.actors import Actor
from investigations.pipeline import queue
from investigations.pipeline.flows.progress import Ending
from investigations.pipeline.models import Investigation, State
from investigations.pipeline.report import Report, Spent
from investigations.reasoners.analyst import hints
from investigations.reasoners.analyst.picture import Picture
from investigations.reasoners.budget import Meter
from investigations.reasoners.case import Case
from investigations.verdict.answers import Weight
from memory.graph.actions import record_calls
from memory.learning import findings
from memory.runs.actions import record_observation


@transaction.atomic
def store(
    investigation: Investigation,
    case: Case | None,
    ending: Ending | None,
    meter: Meter,
    note_versions: Sequence[UUID],
) -> None:
    """With no `ending` the run was stopped: cancelled, or given to another worker."""
    row = Investigation.objects.select_for_update(no_key=True).get(pk=investigation.pk)
    if row.attempt != investigation.attempt or row.state not in (State.RUNNING, State.CANCELLED):
        return
    if row.report:  # Cancelled: it keeps what it had read, and no verdict.
        ending = Ending(row.report.verdict, row.report.writeup)
    assert ending is not None
    spent = Spent(
        tool_calls=meter.tool_calls,
        model_turns=meter.model_turns,
        model_tokens=meter.model_tokens,
        seconds=round(meter.seconds, 2),
    )
    report = Report(
        verdict=ending.verdict,
        writeup=ending.writeup,
        notices=meter.notices,
        note_versions=list(dict.fromkeys(note_versions)),
        model=settings.MODEL,
        budget=meter.budget,
        spent=spent,
    )
    if case:
        kept = ("triage", "lines", "findings", "reviews", "gaps", "blind_spots")
        report = report.model_copy(
            update={"lookups": case.guidance.lookups, **{name: getattr(case, name) for name in kept}}
        )
        if not settings.MODEL:
            report.guidance_applied = list(hints.applied(Picture(case)))
        _store_observations(row, case)
    queue.finish(row, report)
    if case and row.state == State.DONE:
        _extend_graph(row, case)
        findings.hand_in(row.run, _findings(report, case))


def _store_observations(investigation: Investigation, case: Case) -> None:
    for observation in case.observations.values():
        reading = observation.result
        record_observation(
            investigation.run,
            observation.id,
            source=f"{observation.connector} {reading.signal}",
            text=reading.summary,
            is_runtime=reading.runtime,
            tool=observation.request.tool,
            query={"arguments": observation.request.model_dump(exclude_none=True), "query": reading.query},
            result=reading.model_dump(mode="json"),
        )


def _extend_graph(investigation: Investigation, case: Case) -> None:
    traces = [seen.result for seen in case.observations.values() if seen.result.signal == "traces"]
    calls = {call for reading in traces for call in reading.calls}
    if calls and not investigation.subject_is_private():
        actor = Actor.system(investigation.team, investigation.pk)
        transaction.on_commit(lambda: record_calls(actor, calls), robust=True)


def _findings(report: Report, case: Case) -> findings.Findings:
    lead = report.lead
    attribution = lead.attribution if lead else None
    evidence = [item for item in lead.evidence if item.supports] if lead else []
    evidence.sort(key=lambda item: list(Weight).index(item.weight))
    return findings.Findings(
        outcome=report.verdict.outcome.value,
        finding=lead.hypothesis.statement if lead else report.writeup.summary,
        services=[lead.hypothesis.service] if lead else [],
        cites=list(dict.fromkeys(cite for item in evidence for cite in item.cites)),
        check=findings.Check(**attribution.check.model_dump()) if attribution and attribution.check else None,
        cause=attribution.value if attribution else "",
        symptom=case.facts.summary,
        alerting_service=case.facts.service or "",
        reviews=[findings.Review(**review.model_dump()) for review in report.writeup.notes],
    )

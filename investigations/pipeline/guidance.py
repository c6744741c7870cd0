"""The standing instructions that a run is given."""

from collections.abc import Iterable

from accounts.models import Team
from investigations.pipeline.models import Instructions, Investigation
from memory.incidents.models import Alert
from memory.runs.models import Run


def team_instructions(team: Team) -> Instructions | None:
    return Instructions.objects.filter(team=team).current() if team.is_on("instructions") else None


def texts(instructions: Instructions | None, alert: Alert | None) -> list[str]:
    """The team's text, then that of the rule which matched the alert."""
    # Intake, a layer above, records its decision on the alert.
    decision = getattr(alert, "decision", None)
    return [text for text in (instructions and instructions.text, decision and decision.instruction) if text]


def given_to(run: Run) -> Iterable[str]:
    """Learning asks, so that a run which only echoes its instructions teaches nothing."""
    investigation = Investigation.objects.filter(run=run).select_related("instructions").first()
    return texts(investigation.instructions if investigation else team_instructions(run.team), run.alert)

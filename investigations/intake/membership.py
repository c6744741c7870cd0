from accounts.actors import Actor
from investigations.intake.models import Rule


def set_up_team(actor: Actor) -> None:
    Rule.objects.create(team=actor.team, name="Critical alerts", conditions='severity="critical"')

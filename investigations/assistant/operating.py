"""What the operator's two commands share."""

from pathlib import Path

from accounts.actors import Actor
from accounts.commands import find_user
from accounts.errors import Conflict, Invalid, NotFound
from accounts.models import Membership, Team
from memory.personal import actions as personal
from memory.personal.models import Person
from memory.workspace import actions as workspace


def member(team: Team, username: str | None) -> Actor:
    """The operator, acting for that member: by default `admin`, or the team's only one."""
    if username is None:
        seated = list(
            Membership.objects.filter(team=team, has_seat=True).values_list("user__username", flat=True)
        )
        if "admin" not in seated and len(seated) != 1:
            raise Invalid("Say whose memory this is, with --user USER.")
        username = "admin" if "admin" in seated else seated[0]
    actor = Actor.operator(team, acting_for=find_user(username))
    if not actor.has_seat:
        raise NotFound(f"'{username}' has no seat in team '{team.slug}'.")
    return actor


def sync_memory(person: Person, folder: Path) -> list[str]:
    """Sync the person's folder, and say what came of it."""
    try:
        report = personal.sync(person, folder)
    except OSError as error:
        return [f"Could not sync {folder}: {error.strerror}."]
    counts = {"added": report.added, "changed": report.changed, "forgotten": report.forgotten}
    taken = ", ".join(f"{len(names)} {what}" for what, names in counts.items() if names)
    problems = [f"Left {path} alone: {problem.rstrip('.')}." for path, problem in report.problems.items()]
    return [f"From your folder: {taken}."] * bool(taken) + problems


def mirror_knowledge(actor: Actor) -> list[str]:
    try:
        workspace.mirror(actor)
    except Conflict as refusal:
        return [] if refusal.code == "switched_off" else [refusal.detail]
    except OSError as error:
        return [f"Could not write the workspace knowledge to {error.filename}: {error.strerror}."]
    return []

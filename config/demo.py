"""The sample team that `opslore up --demo` adds."""

from accounts.actions.members import set_member
from accounts.actions.teams import create_team
from accounts.actors import Actor
from accounts.discovery import discover
from accounts.errors import Conflict
from accounts.models import Team, User
from accounts.rules import Role

SLUG = "demo"
# Each layer's sample content builds on that of the layers before it.
_ORDER = ("graph", "notes", "seeding", "connectors", "pipeline", "learning", "lessons")


def load() -> None:
    """Make the team `demo`, owned by every superuser, unless it is already there."""
    if existing := Team.objects.filter(slug=SLUG).first():
        if not existing.is_sample:
            raise Conflict(f"A real team is called '{SLUG}', so no sample content was added.")
        return
    operator = Actor.operator(create_team(SLUG, name="Demo", is_sample=True))
    for user in User.objects.filter(is_superuser=True, is_active=True):
        set_member(operator, user, Role.OWNER)
    for load_app in sorted(discover("demo", "load"), key=lambda function: _position(function.__module__)):
        load_app(operator)


def _position(module: str) -> int:
    app = module.split(".")[-2]
    return _ORDER.index(app) if app in _ORDER else len(_ORDER)

import os
import secrets
import sys

from django.db import transaction

from accounts.actions.members import ensure_user, set_member
from accounts.actions.teams import create_team
from accounts.actors import Actor
from accounts.errors import Conflict
from accounts.models import Team
from accounts.rules import Role

FIRST_TEAM = "default"
FIRST_OWNER = "admin"


def ensure_first_team() -> None:
    """In a database with no team, make the first one and its Owner, and show a generated password once."""
    if Team.objects.exists():
        return
    chosen = os.environ.get("OPSLORE_ADMIN_PASSWORD")
    password = chosen or secrets.token_urlsafe(12)
    try:
        with transaction.atomic():
            team = create_team(FIRST_TEAM, name="Default")
            owner, _ = ensure_user(FIRST_OWNER)
            owner.is_staff = owner.is_superuser = True
            owner.set_password(password)
            owner.save()
            set_member(Actor.operator(team), owner, Role.OWNER)
    except Conflict:
        return  # Another process got there first.
    if not chosen:
        print(
            f"Sign in as {FIRST_OWNER} with this password, which is shown only once: {password}",
            file=sys.stderr,
        )

"""Letting someone in: invitations, links to set a password, and the record of signing in."""

from typing import Any

from django.contrib.auth.tokens import PasswordResetTokenGenerator
from django.db import transaction
from django.urls import reverse
from django.utils.encoding import force_bytes
from django.utils.http import urlsafe_base64_encode

from accounts import audit
from accounts.actions.members import ensure_user, set_member
from accounts.actors import Actor
from accounts.errors import Conflict, NotFound
from accounts.links import absolute
from accounts.models import Team, User
from accounts.rules import Perm


class _LinkTokens(PasswordResetTokenGenerator):
    def _make_hash_value(self, user: Any, timestamp: int) -> str:
        # A link dies if its holder joins or leaves a team, so it never opens more than its issuer's own.
        teams = sorted(user.memberships.values_list("team", flat=True))
        return f"{super()._make_hash_value(user, timestamp)}{teams}{user.is_superuser}"


link_tokens = _LinkTokens()


@transaction.atomic
def invite(actor: Actor, username: str, role: str, *, has_seat: bool = True, email: str = "") -> str | None:
    """Add a member. For a new user, returns the link with which they set their password."""
    actor.require(Perm.MANAGE)
    user, created = ensure_user(username, email=email)
    if actor.team.memberships.filter(user=user).exists():
        raise Conflict(f"'{user}' is already a member.")
    set_member(actor, user, role, has_seat=has_seat)
    return _link(user) if created else None


@transaction.atomic
def issue_password_link(actor: Actor, user: User) -> str:
    actor.require(Perm.MANAGE)
    teams = set(user.memberships.values_list("team", flat=True))
    if actor.team.pk not in teams:
        raise NotFound
    # Otherwise an Owner of one team could sign in as someone who sees another.
    if len(teams) > 1 or user.is_superuser:
        raise Conflict(f"The account of '{user}' reaches beyond this team, so only a superuser can reset it.")
    audit.record(actor, "member.password_link_issued", user)
    return _link(user)


def record_in_each_team(action: str, user: User, *, by: User | None = None) -> None:
    """Log something about an account, which belongs to no one team. `by` is a superuser."""
    for team in Team.objects.filter(memberships__user=user).order_by("pk"):
        audit.record(Actor.superuser(team, by) if by else Actor.person(team, user), action, user)


def record_sign_in(user: User, **signal: Any) -> None:
    record_in_each_team("member.signed_in", user)


def _link(user: User) -> str:
    args = [urlsafe_base64_encode(force_bytes(user.pk)), link_tokens.make_token(user)]
    return absolute(reverse("set_password", args=args))

"""What each role, seat and token scope allows."""

from django.db.models import TextChoices


class Role(TextChoices):
    OWNER = "owner"
    ADMIN = "admin"
    MEMBER = "member"
    AUDITOR = "auditor"


class Scope(TextChoices):
    READ = "read"
    REPORT = "report"
    REVIEW = "review"
    PERSONAL = "personal"


class Perm(TextChoices):
    """The django-guardian permissions that a member can hold on a team."""

    READ = "read_memory", "read notes and history"
    PERSONAL = "keep_personal_memory", "keep personal memory"
    REPORT = "report_work", "report work, start investigations and flag notes"
    REVIEW = "review_memory", "edit notes and lessons and change their status"
    AUDIT = "read_audit_log", "read the audit log"
    PRIVACY = "govern_privacy", "read every private incident and make it public"
    REDACT = "redact_text", "redact text"
    CONNECT = "manage_connectors", "manage connectors"
    MANAGE = "manage_team", "manage members, tokens and switches"


_EVERY_SEAT = {Perm.READ, Perm.PERSONAL}
_WITH_SEAT = {
    Role.AUDITOR: {*_EVERY_SEAT, Perm.AUDIT},
    Role.MEMBER: {*_EVERY_SEAT, Perm.REPORT},
    Role.ADMIN: {*_EVERY_SEAT, Perm.REPORT, Perm.REVIEW, Perm.AUDIT, Perm.PRIVACY, Perm.CONNECT},
    Role.OWNER: set(Perm),
}

AGENT_PERMISSIONS = frozenset({Perm.READ, Perm.REPORT})

# A permission that is not listed here cannot be used with a token at all.
SCOPE_NEEDED = {
    Perm.READ: Scope.READ,
    Perm.AUDIT: Scope.READ,
    Perm.REPORT: Scope.REPORT,
    Perm.PRIVACY: Scope.REPORT,
    Perm.REVIEW: Scope.REVIEW,
    Perm.PERSONAL: Scope.PERSONAL,
}


def permissions_for(role: str, has_seat: bool) -> frozenset[Perm]:
    if has_seat:
        return frozenset(_WITH_SEAT[Role(role)])
    return frozenset({Perm.MANAGE, Perm.CONNECT} if role == Role.OWNER else ())


def scopes_for(permissions: frozenset[Perm]) -> list[Scope]:
    """The scopes that a holder of these permissions could make use of."""
    usable = {SCOPE_NEEDED.get(permission) for permission in permissions}
    return [scope for scope in Scope if scope in usable]

from accounts.models.agents import Agent, Hire, Project
from accounts.models.audit import ActorKind, Attributed, AuditEntry, AuditReason, Sealed
from accounts.models.owned import TeamOwned, TeamQuerySet
from accounts.models.teams import SWITCHES, Flow, Membership, Team, TeamPermission, User
from accounts.models.tokens import Token

__all__ = [
    "SWITCHES",
    "ActorKind",
    "Agent",
    "Attributed",
    "AuditEntry",
    "AuditReason",
    "Flow",
    "Hire",
    "Membership",
    "Project",
    "Sealed",
    "Team",
    "TeamOwned",
    "TeamPermission",
    "TeamQuerySet",
    "Token",
    "User",
]

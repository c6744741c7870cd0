from accounts.models import Membership
from memory.incidents.models import IncidentGrant


def forget_member(membership: Membership) -> None:
    """Someone who later rejoins the team starts with no access to its private incidents."""
    IncidentGrant.objects.filter(user=membership.user, content_object__team=membership.team).delete()

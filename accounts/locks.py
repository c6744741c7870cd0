from django.db import connection

from accounts.models import Team


def lock_team(team: Team, purpose: str) -> None:
    """Wait until no other transaction holds this team's lock for `purpose`, and keep it until commit."""
    if not connection.in_atomic_block:
        raise RuntimeError("A team lock lasts as long as its transaction, so take it inside one.")
    with connection.cursor() as cursor:
        cursor.execute("SELECT pg_advisory_xact_lock(hashtextextended(%s, 0))", [f"{purpose}:{team.pk}"])

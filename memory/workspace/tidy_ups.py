from datetime import timedelta

from django.conf import settings

from accounts.actors import Actor
from accounts.models import Team
from memory.workspace.actions import scan


def scan_due(team: Team) -> str:
    if settings.KNOWLEDGE_DISABLED:
        return "Switched off."
    scanned = scan(Actor.system(team))
    failed = sum(bool(integration.error) for integration in scanned)
    return f"Scanned {len(scanned) - failed}, and {failed} failed." if scanned else "No scan was due."


TIDY_UPS = {"workspace.scan": ("Workspace scans", timedelta(minutes=10), scan_due)}

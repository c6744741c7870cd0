from datetime import timedelta

from accounts.models import Team
from memory.learning.findings.processing import requeue
from memory.learning.models import Report
from memory.learning.tidying import listing


def pick_up_findings(team: Team) -> str:
    count = requeue(Report.objects.filter(team=team))
    return f"Queued the findings of {count} runs again." if count else "Nothing was waiting."


TIDY_UPS = {
    "learning.findings": ("Pick up unfinished findings", timedelta(seconds=5), pick_up_findings),
    "learning.duplicates": ("List near-duplicate notes", timedelta(days=1), listing.near_duplicates),
    "learning.stale": ("List notes that go unused", timedelta(days=1), listing.stale_notes),
    "learning.services": ("List notes whose service has gone", timedelta(hours=1), listing.departed_services),
}

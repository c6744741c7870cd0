from datetime import timedelta

from accounts.models import Team
from memory.learning.findings.processing import requeue
from memory.learning.models import Report


def pick_up_findings(team: Team) -> str:
    count = requeue(Report.objects.filter(team=team))
    return f"Queued the findings of {count} runs again." if count else "Nothing was waiting."


TIDY_UPS = {
    "learning.findings": ("Pick up unfinished findings", timedelta(seconds=5), pick_up_findings),
}

"""Recalls that helped and harmed, week by week, as the bars of an SVG drawing."""

from dataclasses import dataclass
from datetime import date, timedelta

from django.db.models import Count, DateField, Q
from django.db.models.functions import TruncWeek
from django.utils import timezone

from accounts.actors import Actor
from memory.notes.models import Recall, Verdict
from memory.notes.models.recalls import HARMED

WEEKS = 12
# In the drawing's own units.
TALLEST = 84
LEFT = 28
STEP = 23


@dataclass(frozen=True)
class Week:
    start: date
    helped: int
    harmed: int
    x: int
    helped_height: int
    harmed_height: int


def helped_and_harmed(actor: Actor) -> list[Week]:
    today = timezone.now().date()
    starts = [today - timedelta(days=today.weekday(), weeks=back) for back in reversed(range(WEEKS))]
    rows = (
        Recall.objects.visible_to(actor)
        .filter(run__is_void=False, reviewed_at__date__gte=starts[0])
        .values_list(TruncWeek("reviewed_at", output_field=DateField()))
        .annotate(
            helped=Count("pk", filter=Q(verdict=Verdict.HELPED)),
            harmed=Count("pk", filter=Q(verdict__in=HARMED)),
        )
    )
    counts = {start: (helped, harmed) for start, helped, harmed in rows}
    most = max((max(pair) for pair in counts.values()), default=0)

    def height(count: int) -> int:
        return max(2, round(TALLEST * count / most)) if count else 0

    weeks = []
    for position, start in enumerate(starts):
        helped, harmed = counts.get(start, (0, 0))
        weeks.append(Week(start, helped, harmed, LEFT + STEP * position, height(helped), height(harmed)))
    return weeks

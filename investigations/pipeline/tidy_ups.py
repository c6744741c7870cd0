from datetime import timedelta

from django.conf import settings
from django.db import transaction
from django.utils import timezone

from accounts.models import Team
from investigations.pipeline.models import Investigation
from memory.notes.models import Evidence
from memory.runs.models import Observation


def drop_uncited_results(team: Team) -> str:
    """An old observation that nothing cites keeps its query and summary."""
    cutoff = timezone.now() - timedelta(days=settings.RETENTION_DAYS)
    old = Investigation.objects.filter(team=team, is_pruned=False, finished_at__lt=cutoff)
    quoted = Evidence.objects.filter(team=team, observation__isnull=False).values("observation")
    dropped = 0
    for investigation in old.iterator(chunk_size=100):
        assert investigation.report is not None
        unused = Observation.objects.filter(run=investigation.run_id).exclude(
            key__in=investigation.report.cited
        )
        with transaction.atomic():
            dropped += unused.exclude(pk__in=quoted).update(result=None)
            Investigation.objects.filter(pk=investigation.pk).update(is_pruned=True)
    return f"Dropped the results of {dropped} uncited observations."


TIDY_UPS = {"pipeline.retention": ("Old observations", timedelta(days=1), drop_uncited_results)}

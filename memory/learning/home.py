from collections.abc import Iterator
from datetime import timedelta

from django.utils import timezone

from accounts.actors import Actor
from accounts.admin import NeedsYou, NeedsYouItem, Panel
from accounts.links import page_url
from memory.learning.chart import helped_and_harmed
from memory.learning.models import Activation, Report, Suggestion

_SHOWN = 5
_FAILURES_LISTED = timedelta(days=7)


def needs_you(actor: Actor) -> Iterator[NeedsYou]:
    team = actor.team

    undermined = Activation.objects.visible_to(actor).undermined().select_related("version")
    items = [
        NeedsYouItem(row.version.title, page_url(team, "note", row.version.note_id), "It is still Active.")
        for row in undermined.order_by("-created_at")[:_SHOWN]
    ]
    yield NeedsYou("Activated by a grade that no longer counts", undermined.count(), items, order=15)

    since = timezone.now() - _FAILURES_LISTED
    failed = (
        Report.objects.visible_to(actor).filter(state=Report.State.FAILED, created_at__gte=since).public()
    )
    items = [
        NeedsYouItem(f"Run {report.run.key}", page_url(team, "run", report.run_id), report.detail)
        for report in failed.select_related("run").order_by("-created_at")[:_SHOWN]
    ]
    yield NeedsYou("Findings not learned from", failed.count(), items, page_url(team, "findings"), 70)

    listed = Suggestion.objects.visible_to(actor).open().select_related("version")
    items = [
        NeedsYouItem(row.version.title, page_url(team, "note", row.version.note_id), row.get_kind_display())
        for row in listed.order_by("-created_at")[:3]
    ]
    yield NeedsYou("Notes to tidy", listed.count(), items, page_url(team, "suggestions"), 80)


def cards(actor: Actor) -> Iterator[Panel]:
    weeks = helped_and_harmed(actor)
    context = {
        "weeks": weeks,
        "helped": sum(week.helped for week in weeks),
        "harmed": sum(week.harmed for week in weeks),
        "most": max(max(week.helped, week.harmed) for week in weeks),
    }
    yield Panel("learning/chart.html", context, order=20, side=True)

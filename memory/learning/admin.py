from datetime import timedelta
from typing import Any

from django.db.models import Count, QuerySet
from django.http import HttpRequest, HttpResponse

from accounts.admin import ActionPage, ListPage, Nav, Page, register
from accounts.rules import Perm
from memory.learning.findings.actions import retry
from memory.learning.models import Discard, Report, Suggestion, TidyUp
from memory.learning.models.proposals import DISCARD_REASONS
from memory.learning.tidying import listing, scheduling


@register("findings/", "findings", Nav("Memory", "Learning", "school", 50))
class FindingsPage(ListPage):
    title = "Learning"
    template_name = "learning/findings.html"

    def get_queryset(self) -> QuerySet[Report]:
        reports = Report.objects.visible_to(self.actor).order_by("-created_at")
        return reports.select_related("run__agent", "run__user", "run__incident", "run__alert")


@register("findings/<uuid:pk>/retry/", "findings_retry")
class RetryPage(ActionPage):
    model = Report
    parent = "findings"
    write_permission = Perm.REVIEW

    def load(self) -> None:
        self.report = Report.objects.visible_to(self.actor).find(pk=self.kwargs["pk"])

    def post(self, request: HttpRequest, **kwargs: Any) -> HttpResponse:
        retry(self.actor, self.report.pk)
        return self.done("The findings are queued again.")


@register("discards/", "discards")
class DiscardsPage(ListPage):
    title = "Discards"
    parent = "findings"
    template_name = "learning/discards.html"

    def get_queryset(self) -> QuerySet[Discard]:
        discards = Discard.objects.visible_to(self.actor).select_related("document", "run", "incident")
        if reason := self.request.GET.get("reason"):
            discards = discards.filter(reason=reason)
        return discards.order_by("-created_at")

    def get_context_data(self, **kwargs: Any) -> dict[str, Any]:
        counts = Discard.objects.visible_to(self.actor).values_list("reason").annotate(count=Count("*"))
        reasons = [(code, DISCARD_REASONS.get(code, code), n) for code, n in counts.order_by("-count")]
        return super().get_context_data(reasons=reasons, **kwargs)


@register("tidy-ups/", "tidy_ups", Nav("Memory", "Tidy-ups", "cleaning_services", 70))
class TidyUpsPage(Page):
    title = "Tidy-ups"
    template_name = "learning/tidy_ups.html"

    def get_context_data(self, **kwargs: Any) -> dict[str, Any]:
        last = {row.name: row for row in TidyUp.objects.visible_to(self.actor)}
        rows = [
            {"name": name, "label": job.label, "every": _in_words(job.every), "last": last.get(name)}
            for name, job in sorted(
                scheduling.jobs().items(), key=lambda item: (item[1].every, item[1].label)
            )
        ]
        return super().get_context_data(rows=rows, **kwargs)


@register("tidy-ups/run/", "tidy_up_run")
class RunTidyUpPage(ActionPage):
    parent = "tidy_ups"
    write_permission = Perm.REVIEW

    def post(self, request: HttpRequest, **kwargs: Any) -> HttpResponse:
        scheduling.run_soon(self.actor, request.POST.get("name", ""))
        return self.done("It will run in a moment. Reload to see its result.")


@register("tidy-ups/for-review/", "suggestions")
class SuggestionsPage(ListPage):
    title = "Notes to tidy"
    parent = "tidy_ups"
    template_name = "learning/suggestions.html"

    def get_queryset(self) -> QuerySet[Suggestion]:
        listed = Suggestion.objects.visible_to(self.actor).open().select_related("version", "other")
        return listed.order_by("kind", "-created_at")


@register("tidy-ups/for-review/<uuid:pk>/dismiss/", "suggestion_dismiss")
class DismissPage(ActionPage):
    model = Suggestion
    parent = "tidy_ups"
    write_permission = Perm.REVIEW

    def load(self) -> None:
        self.suggestion = Suggestion.objects.visible_to(self.actor).find(pk=self.kwargs["pk"])

    def post(self, request: HttpRequest, **kwargs: Any) -> HttpResponse:
        listing.dismiss(self.actor, self.suggestion.pk)
        return self.done("Dismissed. The note is unchanged.")


def _in_words(interval: timedelta) -> str:
    seconds = int(interval.total_seconds())
    units = (("day", 86400), ("hour", 3600), ("minute", 60), ("second", 1))
    unit, length = next((unit, length) for unit, length in units if seconds % length == 0)
    return unit if seconds == length else f"{seconds // length} {unit}s"

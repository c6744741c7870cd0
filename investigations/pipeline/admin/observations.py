"""What a citation opens, and the plain page of an outside agent's run."""

import json
from typing import Any

from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect

from accounts.admin import Page, register
from accounts.admin.panels import collect_panels
from investigations.pipeline.models import Investigation
from investigations.pipeline.presenting.plots import draw
from investigations.pipeline.presenting.readings import reading_of
from memory.notes.models import Recall
from memory.runs.models import Observation, Run


@register("observations/<uuid:pk>/", "observation")
class ObservationPage(Page):
    template_name = "pipeline/observation.html"
    parent = "investigations"
    model = Observation

    def load(self) -> None:
        self.observation = Observation.objects.visible_to(self.actor).find(pk=self.kwargs["pk"])
        self.investigation = Investigation.objects.filter(run=self.observation.run_id).first()

    def get_title(self) -> str:
        return f"Observation {self.observation.key}"

    def get_crumbs(self) -> list[tuple[str, str]]:
        run = self.observation.run
        return [*super().get_crumbs(), (str(self.investigation or f"Run {run}"), self.url("run", run.pk))]

    def get_context_data(self, **kwargs: Any) -> dict[str, Any]:
        observation, investigation = self.observation, self.investigation
        reading = reading_of(observation) if investigation else None
        fired_at = investigation.anchor if investigation else None
        plots = reading.plots if reading else []
        return super().get_context_data(
            observation=observation,
            investigation=investigation,
            reading=reading,
            pictures=[picture for plot in plots if (picture := draw(plot, fired_at))],
            raw=json.dumps(observation.result, indent=1, ensure_ascii=False) if observation.result else "",
            **kwargs,
        )


@register("runs/<uuid:pk>/", "run")
class RunPage(Page):
    template_name = "pipeline/run.html"
    parent = "investigations"
    model = Run

    def load(self) -> None:
        self.run = Run.objects.visible_to(self.actor).find(pk=self.kwargs["pk"])

    def get(self, request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponse:
        if Investigation.objects.filter(run=self.run).exists():
            return redirect(self.url("investigation", self.run.pk))
        return super().get(request, *args, **kwargs)

    def get_title(self) -> str:
        return f"Run {self.run}"

    def get_context_data(self, **kwargs: Any) -> dict[str, Any]:
        return super().get_context_data(
            run=self.run,
            observations=self.run.observations.defer("result").order_by("created_at"),
            recalls=Recall.objects.visible_to(self.actor).filter(run=self.run).select_related("version"),
            panels=collect_panels("panels", "for_run", self.actor, self.run),
            **kwargs,
        )

from typing import Any

from django.urls import path
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from accounts.api.views import TeamAPIView, TeamListView
from accounts.rules import Perm
from memory.learning.findings import Submission, report_findings
from memory.learning.models import Grade, Report
from memory.notes.models import Note


class FindingsStateSerializer(serializers.Serializer[Any]):
    run = serializers.CharField()
    state = serializers.CharField(help_text="pending, then done or failed.")
    detail = serializers.CharField(
        help_text="Why it failed, or why the built-in methods stood in for the model."
    )


class GradeSerializer(serializers.ModelSerializer[Grade]):
    version = serializers.IntegerField(source="version.number")
    run = serializers.CharField(source="run.key")
    subject = serializers.SerializerMethodField()
    void = serializers.BooleanField(source="run.is_void", help_text="Its run was rated wrong.")

    class Meta:
        model = Grade
        fields = ["id", "version", "score", "reason", "method", "run", "subject", "void", "created_at"]

    def get_subject(self, grade: Grade) -> dict[str, str]:
        about = {"incident": grade.run.incident, "alert": grade.run.alert}
        return {kind: row.key for kind, row in about.items() if row}


class FindingsView(TeamAPIView):
    @extend_schema(
        operation_id="findings_report", request=Submission, responses={202: FindingsStateSerializer}
    )
    def post(self, request: Request) -> Response:
        """Report how a run ended. The same body again changes nothing; another for that run is 409."""
        report = report_findings(self.actor, Submission.parse(request.data))
        return Response(report.as_json(self.actor), status=202)


class FindingsStateView(TeamAPIView):
    read_permission = Perm.REPORT

    @extend_schema(operation_id="findings_state", responses=FindingsStateSerializer)
    def get(self, request: Request, run: str) -> Response:
        """How far learning from one of your own runs has got."""
        report = Report.objects.sent_by(self.actor).select_related("run").find(run__key=run)
        return Response(report.as_json(self.actor))


class GradesView(TeamListView):
    """The grades of every version of a note, newest first."""

    model = Grade
    serializer_class = GradeSerializer
    people_only = True

    def get_queryset(self) -> Any:
        grades = super().get_queryset().select_related("version", "run__incident", "run__alert")
        if getattr(self, "swagger_fake_view", False):
            return grades
        return grades.filter(version__note=Note.objects.visible_to(self.actor).find(pk=self.kwargs["pk"]))


urlpatterns = [
    path("findings/", FindingsView.as_view()),
    path("findings/<path:run>/", FindingsStateView.as_view()),
    path("notes/<uuid:pk>/grades/", GradesView.as_view()),
]

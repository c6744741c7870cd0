"""The Knowledge page. Every memory on it is reached through the signed-in person."""

import zipfile
from io import BytesIO
from typing import Any

from django import forms
from django.conf import settings
from django.db.models import Q, QuerySet
from django.http import HttpRequest, HttpResponse
from django_filters import CharFilter, ChoiceFilter, FilterSet

from accounts.admin import ActionPage, FormPage, ListPage, Nav, Page, register
from accounts.errors import Conflict, NotFound
from accounts.rules import Perm
from investigations.assistant import actions
from investigations.assistant.models import ChatLink
from memory.folders.layout import files_for
from memory.folders.records import MAX_BODY, MAX_LINE
from memory.personal import actions as personal
from memory.personal.actions.store import require_on
from memory.personal.models import TYPES, Memory, Person
from memory.personal.shelves import held_for
from memory.workspace import actions as workspace
from memory.workspace.models import Entry, Integration


class OwnPage(Page):
    permission = Perm.PERSONAL
    parent = "knowledge"

    def load(self) -> None:
        self.person = Person.objects.filter(team=self.actor.team, membership__user=self.actor.user).first()

    def memories(self) -> QuerySet[Memory]:
        if self.person is None or settings.MEMORY_DISABLED:
            return Memory.objects.none()
        return self.person.memories.defer("vector")


class MemoryFilter(FilterSet):
    q = CharFilter(label="Search", method="search")
    type = ChoiceFilter(label="Type", choices=TYPES, empty_label="Any")

    def search(self, memories: QuerySet[Memory], _: str, text: str) -> QuerySet[Memory]:
        return memories.filter(
            Q(name__icontains=text) | Q(description__icontains=text) | Q(body__icontains=text)
        )


@register("knowledge/", "knowledge", Nav("Memory", "Knowledge", "psychology", 60))
class Knowledge(OwnPage, ListPage):
    title = "Knowledge"
    template_name = "assistant/memories.html"
    filterset_class = MemoryFilter
    parent = ""

    def get_queryset(self) -> QuerySet[Memory]:
        return self.memories().filter(archived="").order_by("-updated_at", "name")

    def get_context_data(self, **kwargs: Any) -> dict[str, Any]:
        summary = self.person.summary if self.person and not settings.MEMORY_DISABLED else ""
        return super().get_context_data(is_off=settings.MEMORY_DISABLED, summary=summary, **kwargs)


@register("knowledge/archive/", "memory_archive")
class Archive(Knowledge):
    parent = "knowledge"

    def get_crumbs(self) -> list[tuple[str, str]]:
        return []

    def get_queryset(self) -> QuerySet[Memory]:
        return self.memories().exclude(archived="").order_by("-updated_at", "name")


@register("knowledge/download/", "memory_download")
class Download(OwnPage):
    def get(self, request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponse:
        require_on()
        buffer = BytesIO()
        with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
            for path, text in (personal.export_files(self.person) if self.person else files_for([])).items():
                archive.writestr(f"memory/{path}", text)
        headers = {"Content-Disposition": 'attachment; filename="memory.zip"'}
        return HttpResponse(buffer.getvalue(), "application/zip", headers=headers)


class MemoryPage(OwnPage):
    """Addressed by id, since a name in an address would end up in access logs and browser history."""

    model = Memory

    def load(self) -> None:
        super().load()
        if (memory := self.memories().filter(pk=self.kwargs["pk"]).first()) is None:
            raise NotFound
        self.memory = memory

    def get_title(self) -> str:
        return self.memory.name

    def get_context_data(self, **kwargs: Any) -> dict[str, Any]:
        return super().get_context_data(memory=self.memory, **kwargs)


@register("knowledge/memories/<uuid:pk>/", "memory")
class ShowMemory(MemoryPage):
    template_name = "assistant/memory.html"

    def get_context_data(self, **kwargs: Any) -> dict[str, Any]:
        made_up = self.memory.name in held_for(self.memory.person).made_up
        return super().get_context_data(made_up=made_up, **kwargs)


class MemoryForm(forms.Form):
    type = forms.ChoiceField(choices=TYPES)
    description = forms.CharField(
        max_length=MAX_LINE, help_text="The one line that the assistant sees each turn."
    )
    body = forms.CharField(
        widget=forms.Textarea(attrs={"rows": 12}), help_text=f"Up to {MAX_BODY:,} characters."
    )
    seen = forms.DateTimeField(widget=forms.HiddenInput)


@register("knowledge/memories/<uuid:pk>/edit/", "memory_edit")
class EditMemory(MemoryPage, FormPage):
    form_class = MemoryForm
    intro = "A memory has no history: saving replaces its text."

    def get_initial(self) -> dict[str, Any]:
        memory = self.memory
        return {
            "type": memory.type,
            "description": memory.description,
            "body": memory.body,
            "seen": memory.updated_at.isoformat(),
        }

    def submit(self, form: MemoryForm) -> HttpResponse:
        try:
            personal.edit(self.memory.person, self.memory.name, **form.cleaned_data)
        except Conflict as conflict:
            form.data = form.data.copy()  # type: ignore[attr-defined]
            form.data["seen"] = self.memory.updated_at.isoformat()
            raise Conflict(
                f"{conflict.detail} It now says “{self.memory.body}”. Save again to replace that."
            ) from None
        return self.done("Saved.", self.url("memory", self.memory.pk))


@register("knowledge/memories/<uuid:pk>/forget/", "memory_forget")
class ForgetMemory(MemoryPage, ActionPage):
    def post(self, request: HttpRequest, **kwargs: Any) -> HttpResponse:
        personal.forget(self.memory.person, self.memory.name)
        return self.done("Forgotten, with your earlier conversations and summaries.", self.url("knowledge"))


@register("knowledge/memories/<uuid:pk>/restore/", "memory_restore")
class RestoreMemory(MemoryPage, ActionPage):
    def post(self, request: HttpRequest, **kwargs: Any) -> HttpResponse:
        personal.restore(self.memory.person, self.memory.name)
        return self.done("Restored.", self.url("memory", self.memory.pk))


class Tab(Page):
    title = "Knowledge"
    parent = "knowledge"

    def get_crumbs(self) -> list[tuple[str, str]]:
        return []


@register("knowledge/workspace/", "workspace_knowledge")
class Workspace(Tab):
    template_name = "assistant/workspace.html"

    def get_context_data(self, **kwargs: Any) -> dict[str, Any]:
        return super().get_context_data(
            is_off=settings.KNOWLEDGE_DISABLED,
            entries=Entry.objects.visible_to(self.actor),
            integrations=Integration.objects.visible_to(self.actor),
            **kwargs,
        )


@register("knowledge/workspace/scan/", "workspace_scan")
class Scan(ActionPage):
    parent = "knowledge"
    write_permission = Perm.CONNECT

    def post(self, request: HttpRequest, **kwargs: Any) -> HttpResponse:
        workspace.request_scan(self.actor)
        return self.done("The scan has started.", self.url("workspace_knowledge"))


@register("knowledge/chat-accounts/", "chat_accounts")
class ChatAccounts(Tab):
    template_name = "assistant/chat_accounts.html"
    permission = Perm.PERSONAL

    def get_context_data(self, **kwargs: Any) -> dict[str, Any]:
        return super().get_context_data(links=ChatLink.objects.visible_to(self.actor), **kwargs)

    def post(self, request: HttpRequest, **kwargs: Any) -> HttpResponse:
        return self.render_to_response(self.get_context_data(code=actions.issue_link_code(self.actor)))


@register("knowledge/chat-accounts/<uuid:pk>/unlink/", "chat_account_unlink")
class Unlink(ActionPage):
    parent = "knowledge"
    model = ChatLink

    def post(self, request: HttpRequest, **kwargs: Any) -> HttpResponse:
        actions.unlink(self.actor, self.kwargs["pk"])
        return self.done("Unlinked. Your memories stay yours.", self.url("chat_accounts"))

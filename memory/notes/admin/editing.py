"""The pages with a note's words in a form: Edit, and the review queue."""

from typing import Any

from django.db.models import Q, QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect

from accounts.actors import Actor
from accounts.admin import FormPage, Nav, Page, register
from accounts.rules import Perm
from memory.notes import actions
from memory.notes.admin.base import NotePage, grounds, what_changed
from memory.notes.admin.forms import NoteForm
from memory.notes.models import NoteVersion
from memory.notes.rules import TRANSITIONS, Action, Status


class NoteFormPage(NotePage, FormPage):
    write_permission = Perm.REVIEW
    form_class = NoteForm

    def get_form_kwargs(self) -> dict[str, Any]:
        return super().get_form_kwargs() | {"version": self.version}

    def get_context_data(self, **kwargs: Any) -> dict[str, Any]:
        return super().get_context_data(**grounds(self, self.version), **kwargs)

    def save(self, form: NoteForm) -> HttpResponse:
        raise NotImplementedError

    def submit(self, form: NoteForm) -> HttpResponse:
        try:
            return self.save(form)
        except actions.Stale as stale:
            # The typed text stays. Having now been shown the change, the reviewer may submit it again.
            self.version = stale.current
            form.data = {**self.request.POST.dict(), "seen": stale.current.as_seen}
            context = self.get_context_data(form=form, stale=what_changed(self, stale))
            return self.render_to_response(context, status=stale.status)


@register("notes/<uuid:pk>/edit/", "note_edit")
class Edit(NoteFormPage):
    template_name = "notes/edit.html"
    title = "Edit note"

    def get_context_data(self, **kwargs: Any) -> dict[str, Any]:
        return super().get_context_data(next_status=TRANSITIONS[self.version.status][Action.EDIT], **kwargs)

    def save(self, form: NoteForm) -> HttpResponse:
        seen = form.as_seen()
        version = actions.edit_note(self.actor, self.version.note_id, seen, **form.words())
        saved = version.number != seen.version
        message = (
            f"Saved version {version.number}." if saved else "Nothing changed, so there is no new version."
        )
        return self.done(message, self.url("note", version.note_id))


def _queue(actor: Actor) -> QuerySet[NoteVersion]:
    return NoteVersion.objects.visible_to(actor).filter(status=Status.PROPOSED).order_by("created_at", "pk")


@register("review/", "review_queue", Nav("Memory", "Review queue", "rate_review", 20))
class ReviewQueue(Page):
    template_name = "notes/queue_empty.html"
    title = "Review queue"
    permission = Perm.REVIEW

    def get(self, request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponse:
        if first := _queue(self.actor).first():
            return redirect(self.url("review", first.note_id))
        return super().get(request, *args, **kwargs)


@register("review/<uuid:pk>/", "review")
class Review(NoteFormPage):
    template_name = "notes/review.html"
    title = "Review queue"
    parent = "review_queue"

    def get(self, request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponse:
        if self.version.status != Status.PROPOSED:
            return redirect(self.url("note", self.version.note_id))
        return super().get(request, *args, **kwargs)

    def get_crumbs(self) -> list[tuple[str, str]]:
        return []

    def later(self) -> QuerySet[NoteVersion]:
        at, pk = self.version.created_at, self.version.pk
        return _queue(self.actor).filter(Q(created_at__gt=at) | Q(created_at=at, pk__gt=pk))

    def next_url(self) -> str:
        following = self.later().first()
        return self.url("review", following.note_id) if following else self.url("review_queue")

    def get_context_data(self, **kwargs: Any) -> dict[str, Any]:
        total = _queue(self.actor).count()
        position = total - self.later().count()
        return super().get_context_data(total=total, position=position, next_url=self.next_url(), **kwargs)

    def save(self, form: NoteForm) -> HttpResponse:
        version = actions.edit_and_activate(self.actor, self.version.note_id, form.as_seen(), **form.words())
        return self.done(f"Activated “{version.title}”.", self.next_url())

from collections.abc import Iterator
from contextlib import suppress
from itertools import chain
from typing import Any

import django_filters
from django import forms
from django.contrib import messages
from django.db.models import Exists, OuterRef, Q, QuerySet
from django.http import HttpResponse
from django.template.defaultfilters import pluralize

from accounts.admin import FormPage, ListPage, Nav, register
from accounts.errors import Invalid, NotFound
from accounts.forms import FilesField
from accounts.rules import Perm
from memory.incidents.models import Document
from memory.incidents.rendering import Block, Kind, locate
from memory.incidents.rendering.files import read_upload
from memory.incidents.rendering.formats import CONVERTERS
from memory.learning.models import Discard
from memory.learning.proposals import Fate
from memory.notes.models import Evidence, NoteVersion
from memory.notes.rules import KNOWLEDGE_LIMIT, TITLE_LIMIT, Category, Origin

from . import actions, extractor
from .actions.seeding import why_not
from .candidates import Candidate
from .drafters import known_services
from .models import Seeding, waiting
from .reading import readable
from .results import State
from .sources import rendered

SHOWN_PROBLEMS = 10


def standing(document: Document, has_notes: bool) -> tuple[str, str, str]:
    """Where seeding stands with a document: a word, its tone, and the reason if one is needed."""
    seeding: Seeding = getattr(document, "seeding", None) or Seeding()
    reason = why_not(document, seeding.named)
    if seeding.error and not reason:
        return "Failed", "red", f"{seeding.error} It will be tried again."
    if seeding.digest == document.digest and not (document.incident and document.incident.private):
        return ("Seeded", "green", "") if has_notes else ("No note", "amber", "")
    return ("Not used", "grey", reason) if reason else ("Waiting", "blue", "")


class DocumentFilter(django_filters.FilterSet):
    q = django_filters.CharFilter(method="search", label="Search")
    kind = django_filters.ChoiceFilter(choices=Document.Kind.choices, empty_label="Any", label="Kind")
    show = django_filters.ChoiceFilter(
        choices=[("no_notes", "Gave no note"), ("failed", "Failed")],
        method="narrow",
        empty_label="All",
        label="Show",
    )

    def search(self, documents: QuerySet[Document], name: str, words: str) -> QuerySet[Document]:
        return documents.filter(
            Q(title__icontains=words) | Q(key__icontains=words) | Q(text__icontains=words)
        )

    def narrow(self, documents: QuerySet[Document], name: str, choice: str) -> QuerySet[Document]:
        if choice == "failed":
            return documents.filter(seeding__error__gt="")
        return documents.filter(Q(is_quoted=False), seeding__seeded_at__isnull=False).exclude(
            incident__private=True
        )


@register("documents/", "documents", Nav("Memory", "Documents", "description", 40))
class Documents(ListPage):
    title = "Documents"
    template_name = "seeding/documents.html"
    filterset_class = DocumentFilter

    def get_queryset(self) -> QuerySet[Document]:
        quoted = Exists(Evidence.objects.visible_to(self.actor).filter(document=OuterRef("pk")))
        sourced = Exists(NoteVersion.objects.visible_to(self.actor).filter(document=OuterRef("pk")))
        documents = readable(self.actor).select_related("seeding", "team").defer("body", "text")
        return documents.annotate(is_quoted=quoted | sourced).order_by("-updated_at", "pk")

    def get_rows(self, rows: list[Any]) -> list[Any]:
        pairs = {
            pair
            for model in (Evidence, NoteVersion)
            for pair in model.objects.visible_to(self.actor)
            .filter(document__in=rows)
            .values_list("document", "note")
        }
        for row in rows:
            row.note_count = sum(document == row.pk for document, _ in pairs)
            row.standing = standing(row, row.is_quoted)
        return rows

    def get_context_data(self, **kwargs: Any) -> dict[str, Any]:
        left = waiting(self.actor.team).exclude(seeding__error__gt="").count()
        total = readable(self.actor).count()
        return super().get_context_data(left=left, total=total, finished=total - left, **kwargs)


class UploadForm(forms.Form):
    uploads = FilesField(
        label="Files",
        accept=",".join([*CONVERTERS, ".zip"]),
        help_text="Markdown, text, HTML or DOCX, up to 5 MB each, or the ZIP that Confluence, Notion or "
        "Google Docs exports. A file with the name of an earlier one replaces it.",
    )
    kind = forms.ChoiceField(
        label="They are",
        choices=[(Document.Kind.RETROSPECTIVE, "Retrospectives"), (Document.Kind.RUNBOOK, "Runbooks")],
        initial=Document.Kind.RETROSPECTIVE,
        widget=forms.RadioSelect,
    )
    private = forms.BooleanField(
        required=False, label="Make new incidents private", help_text="A private incident gives no notes."
    )


@register("documents/upload/", "seed_upload")
class Upload(FormPage):
    title = "Seed from documents"
    intro = "Opslore drafts notes from them. None is recalled until it is activated."
    submit_label = "Upload and seed"
    parent = "documents"
    form_class = UploadForm
    write_permission = Perm.REVIEW

    def submit(self, form: UploadForm) -> HttpResponse:
        data = form.cleaned_data
        files = chain.from_iterable(read_upload(file.name, file) for file in data["uploads"])
        runbooks = data["kind"] == Document.Kind.RUNBOOK
        results = list(
            actions.store_files(self.actor, files, private=data["private"], runbooks=runbooks, queue=True)
        )
        problems = [f"{result.name}: {result.detail}" for result in results if not result.document]
        if len(problems) > SHOWN_PROBLEMS:
            problems[SHOWN_PROBLEMS:] = [f"{len(problems) - SHOWN_PROBLEMS} more files were not stored."]
        stored = [result for result in results if result.document]
        if not stored:
            raise Invalid.of({"uploads": problems})
        for problem in problems:
            messages.error(self.request, problem)
        new = sum(result.state == State.SEEDED for result in stored)
        same = f" {len(stored) - new} had not changed." * (new < len(stored))
        return self.done(f"Stored {new} document{pluralize(new)}.{same}", self.url("documents"))


class PassageForm(forms.Form):
    quotes = forms.CharField(
        label="Passage",
        widget=forms.Textarea({"rows": 4}),
        help_text="Select it in the document, or paste it.",
    )
    title = forms.CharField(required=False, max_length=TITLE_LIMIT)
    category = forms.ChoiceField(
        label="Type",
        required=False,
        choices=[*Category.choices, ("", "General")],
        initial=Category.KNOWN_FAILURE_MODE,
    )
    knowledge = forms.CharField(
        required=False,
        max_length=KNOWLEDGE_LIMIT,
        widget=forms.Textarea({"rows": 3}),
        help_text="Leave the title or the knowledge empty, and it is drafted from the passage.",
    )


@register("documents/<uuid:pk>/", "document")
class DocumentPage(FormPage):
    template_name = "seeding/document.html"
    parent = "documents"
    form_class = PassageForm
    model = Document

    def load(self) -> None:
        self.document = readable(self.actor).select_related("seeding", "team").find(pk=self.kwargs["pk"])
        if self.request.method == "POST":
            self.actor.require(Perm.REVIEW)

    def get_title(self) -> str:
        return str(self.document)

    def submit(self, form: PassageForm) -> HttpResponse:
        data = form.cleaned_data
        drafted = extractor.from_passage(
            data["quotes"], rendered(self.document), known_services(self.document)
        )
        candidate = Candidate(
            title=data["title"] or drafted.title,
            knowledge=data["knowledge"] or drafted.knowledge,
            category=data["category"],
            quotes=[data["quotes"]],
            services=drafted.services,
        )
        proposal = actions.propose_from_document(
            self.actor, self.document.pk, candidate, origin=Origin.MANUAL
        )
        assert proposal.version
        message = (
            "Proposed. Check its wording, then activate it."
            if proposal.fate == Fate.PROPOSED
            else "This note already says that, so the passage was added to its evidence."
        )
        return self.done(message, self.url("note", proposal.version.note_id))

    def get_context_data(self, **kwargs: Any) -> dict[str, Any]:
        document = self.document
        evidence = Evidence.objects.visible_to(self.actor).filter(document=document)
        quote = ""
        with suppress(NotFound):
            quote = evidence.find(pk=self.request.GET.get("evidence")).quote
        span = locate(quote, document.text)
        versions = NoteVersion.objects.visible_to(self.actor)
        sourced = Q(note__in=evidence.values("note")) | Q(
            note__in=versions.filter(document=document).values("note")
        )
        notes = list(versions.current().filter(sourced).order_by("created_at"))
        return super().get_context_data(
            document=document,
            blocks=list(_shown_blocks(rendered(document).blocks, span or (0, 0), document.title)),
            lost_quote="" if span else quote,
            notes=notes,
            discards=Discard.objects.visible_to(self.actor)
            .filter(document=document)
            .order_by("created_at")[:20],
            standing=standing(document, bool(notes)),
            is_open=document.published and not (document.incident and document.incident.private),
            **kwargs,
        )


def _shown_blocks(blocks: tuple[Block, ...], span: tuple[int, int], title: str) -> Iterator[dict[str, Any]]:
    """Each block's text in three parts, of which the middle one is highlighted."""
    for block in blocks:
        start, end = (max(0, place - block.start) for place in span)
        marked = block.text[start:end]
        if marked or not (block.kind is Kind.HEADING and block.text == title):
            yield {
                "kind": block.kind,
                "level": min(block.level, 3),
                "header": block.header,
                "before": block.text[:start],
                "marked": marked,
                "after": block.text[end:],
                "opens": block.start <= span[0] < block.end,
            }

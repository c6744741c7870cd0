import re
from typing import Any

import django_filters
from django import forms
from django.db.models import Exists, OuterRef, Prefetch, Q, QuerySet
from django.db.models.functions import Lower
from django.http import HttpRequest, HttpResponse

from accounts.admin import ActionPage, FormPage, ListPage, Nav, Page, register
from accounts.forms import FilesField
from accounts.rules import Perm
from memory.graph import actions
from memory.graph.backstage import MAX_FILE_BYTES
from memory.graph.models import NAME_LIMIT, Alias, Dependency, Node


class NodeFilter(django_filters.FilterSet):
    q = django_filters.CharFilter(label="Search", method="search")
    kind = django_filters.ChoiceFilter(choices=Node.Kind.choices, empty_label="Any")

    def search(self, nodes: QuerySet[Node], name: str, text: str) -> QuerySet[Node]:
        aliased = Exists(Alias.objects.filter(node=OuterRef("pk"), name__icontains=text))
        return nodes.filter(Q(name__icontains=text) | Q(owner__icontains=text) | aliased)


@register("graph/", "graph", Nav("Incidents", "Knowledge graph", "hub", 60))
class Graph(ListPage):
    title = "Knowledge graph"
    template_name = "graph/list.html"
    filterset_class = NodeFilter

    def get_queryset(self) -> QuerySet[Node]:
        calls = Prefetch("calls", Dependency.objects.select_related("callee").order_by("callee__name"))
        return Node.objects.visible_to(self.actor).prefetch_related("aliases", calls).order_by(Lower("name"))


class AboutNode(Page):
    model = Node
    parent = "graph"

    def load(self) -> None:
        self.node = Node.objects.visible_to(self.actor).find(pk=self.kwargs["pk"])
        self.title = self.node.name


@register("graph/<uuid:pk>/", "graph_node")
class OneNode(AboutNode):
    template_name = "graph/node.html"

    def get_context_data(self, **kwargs: Any) -> dict[str, Any]:
        callers = self.node.called_by.select_related("caller").order_by("caller__name")
        callees = self.node.calls.select_related("callee").order_by("callee__name")
        sides = {
            "Depends on": [(edge.callee, edge) for edge in callees],
            "Used by": [(edge.caller, edge) for edge in callers],
        }
        return super().get_context_data(node=self.node, sides=sides, **kwargs)


class NamesField(forms.CharField):
    widget = forms.Textarea({"rows": 3, "spellcheck": "false"})

    def clean(self, value: Any) -> list[str]:
        return [name.strip() for name in re.split(r"[\r\n,;\t]", super().clean(value)) if name.strip()]


class NodeForm(forms.Form):
    name = forms.CharField(max_length=NAME_LIMIT, help_text="As alerts and traces spell it.")
    kind = forms.ChoiceField(choices=Node.Kind.choices)
    description = forms.CharField(required=False, max_length=2000, widget=forms.Textarea({"rows": 2}))
    owner = forms.CharField(required=False, max_length=NAME_LIMIT)
    aliases = NamesField(required=False, max_length=20_000, help_text="Its other names, one a line.")
    depends_on = NamesField(
        required=False, max_length=50_000, help_text="One a line. A name that the graph lacks is added."
    )


@register("graph/new/", "graph_new")
class NewNode(FormPage):
    title = "Add a service or resource"
    form_class = NodeForm
    parent = "graph"
    write_permission = Perm.REVIEW

    def submit(self, form: NodeForm) -> HttpResponse:
        node = actions.save_node(self.actor, None, **form.cleaned_data)
        return self.done(f"{node} is added.", self.url("graph_node", node.pk))


@register("graph/<uuid:pk>/edit/", "graph_edit")
class EditNode(AboutNode, FormPage):
    form_class = NodeForm
    write_permission = Perm.REVIEW

    def get_title(self) -> str:
        return f"Edit {self.node}"

    def get_initial(self) -> dict[str, Any]:
        callees = self.node.calls.order_by("callee__name").values_list("callee__name", flat=True)
        return forms.model_to_dict(self.node) | {
            "aliases": "\n".join(alias.name for alias in self.node.aliases.all()),
            "depends_on": "\n".join(callees),
        }

    def submit(self, form: NodeForm) -> HttpResponse:
        node = actions.save_node(self.actor, self.node, **form.cleaned_data)
        return self.done(f"{node} is saved.", self.url("graph_node", node.pk))


@register("graph/<uuid:pk>/remove/", "graph_remove")
class RemoveNode(AboutNode, ActionPage):
    write_permission = Perm.REVIEW

    def post(self, request: HttpRequest, **kwargs: Any) -> HttpResponse:
        actions.remove_node(self.actor, self.node)
        return self.done(f"{self.node} is removed.", self.url("graph"))


class ImportForm(forms.Form):
    uploads = FilesField(
        label="Catalog files",
        accept=".yaml,.yml,.json",
        help_text="catalog-info.yaml files, or the JSON list that the catalog's API gives. Up to 5 MB each.",
    )


@register("graph/import/", "graph_import")
class ImportCatalog(FormPage):
    title = "Import from Backstage"
    intro = "Components become services, and resources stay resources. Importing again updates them."
    form_class = ImportForm
    parent = "graph"
    write_permission = Perm.REVIEW
    submit_label = "Import"

    def submit(self, form: ImportForm) -> HttpResponse:
        uploads = form.cleaned_data["uploads"]
        # Most catalog files have the same name.
        files = {
            f"{upload.name} (file {number})" if len(uploads) > 1 else upload.name: upload.read(
                MAX_FILE_BYTES + 1
            )
            for number, upload in enumerate(uploads, start=1)
        }
        done = actions.import_backstage(self.actor, files)
        counts = f"Added: {done.added:,}. Already known: {done.known:,}. Dependencies: {done.dependencies:,}."
        return self.done(f"{counts} Entities of other kinds left out: {done.skipped:,}.", self.url("graph"))

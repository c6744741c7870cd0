from typing import Any
from uuid import UUID

from django import forms

from accounts.errors import Invalid
from memory.notes import rules
from memory.notes.models import NoteVersion
from memory.notes.rules import Category, Seen, Status


def parse_seen(value: str) -> tuple[UUID, Seen]:
    """Reads what a page wrote with `NoteVersion.as_seen`."""
    try:
        note_id, number, status = value.split(":")
        return UUID(note_id), Seen(int(number), Status(status))
    except ValueError:
        raise Invalid("The form does not say which version you were looking at. Reload the page.") from None


class NoteForm(forms.Form):
    title = forms.CharField(
        widget=forms.Textarea({"rows": 2, "maxlength": rules.TITLE_LIMIT, "data-key": "e"})
    )
    category = forms.ChoiceField(
        label="Type", required=False, help_text="Once you change it, this note never activates automatically."
    )
    knowledge = forms.CharField(
        widget=forms.Textarea({"rows": 8, "maxlength": rules.KNOWLEDGE_LIMIT}),
        help_text=f"The mechanism and how it shows, in up to {rules.KNOWLEDGE_LIMIT:,} characters.",
    )
    seen = forms.CharField(widget=forms.HiddenInput)

    def __init__(self, *, version: NoteVersion, **kwargs: Any) -> None:
        words = {"title": version.title, "category": version.category, "knowledge": version.knowledge}
        kwargs["initial"] = words | {"seen": version.as_seen}
        super().__init__(**kwargs)
        choices = {
            rules.GENERAL: "General",
            **dict(Category.choices),
            version.category: version.category_label,
        }
        self.fields["category"].choices = list(choices.items())  # type: ignore[attr-defined]

    def words(self) -> dict[str, str]:
        return {name: self.cleaned_data[name] for name in ("title", "category", "knowledge")}

    def as_seen(self) -> Seen:
        return parse_seen(self.cleaned_data["seen"])[1]

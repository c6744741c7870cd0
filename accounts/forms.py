from typing import Any

from django import forms
from django.forms.renderers import TemplatesSetting


class FormRenderer(TemplatesSetting):
    """Makes a plain `{{ form }}` look like the rest of the admin."""

    form_template_name = "opslore/forms/form.html"
    field_template_name = "opslore/forms/field.html"


class _SeveralFiles(forms.FileInput):
    allow_multiple_selected = True


class FilesField(forms.FileField):
    """One or more uploads. Their readers, which can name the cause, refuse an empty one."""

    def __init__(self, accept: str, **options: Any) -> None:
        super().__init__(widget=_SeveralFiles({"accept": accept}), allow_empty_file=True, **options)

    def clean(self, data: Any, initial: Any = None) -> list[Any]:
        clean_one = super().clean
        return [clean_one(file) for file in data or [None]]

from django.forms.renderers import TemplatesSetting


class FormRenderer(TemplatesSetting):
    """Makes a plain `{{ form }}` look like the rest of the admin."""

    form_template_name = "opslore/forms/form.html"
    field_template_name = "opslore/forms/field.html"

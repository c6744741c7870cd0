from typing import Any

from django import forms

from investigations.connectors.live.base import Live, Setting
from investigations.connectors.models import Connector


class ConnectorForm(forms.Form):
    """Made from the settings that the kind takes. A secret is never sent back to the browser."""

    name = forms.CharField(max_length=60, help_text="Reports call the source by this name.")
    address = forms.CharField(max_length=500)

    def __init__(self, *args: Any, service: type[Live], connector: Connector | None, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.service = service
        self.fields["address"].widget.attrs["placeholder"] = service.example_address
        has_secrets = bool(connector and connector.credentials)
        for setting in service.takes:
            self.fields[setting.name] = _field(setting, has_secrets)
        if has_secrets and not any(setting.secret and setting.required for setting in service.takes):
            self.fields["forget_credentials"] = forms.BooleanField(
                label="Remove the stored credential", required=False
            )
        self.initial = {"name": service.title, "address": service.default_address}
        if connector:
            self.initial = {"name": connector.name, "address": connector.address, **connector.options}

    def advanced_fields(self) -> list[forms.BoundField]:
        return [self[setting.name] for setting in self.service.takes if setting.advanced]

    def basic_fields(self) -> list[forms.BoundField]:
        return [field for field in self if field not in self.advanced_fields()]

    def shows_advanced(self) -> bool:
        return any(
            field.errors or (field.value() or "") != field.field.initial for field in self.advanced_fields()
        )


def _field(setting: Setting, has_secrets: bool) -> forms.Field:
    shared: dict[str, Any] = {"label": setting.label, "help_text": setting.help, "initial": setting.default}
    if setting.choices:
        return forms.ChoiceField(choices=setting.choices, required=False, **shared)
    widget: forms.Widget = (
        forms.Textarea({"rows": 4, "spellcheck": "false"}) if setting.multiline else forms.TextInput()
    )
    if setting.secret:
        hint = "Stored. Leave empty to keep it." if has_secrets else ""
        widget = forms.PasswordInput({"autocomplete": "new-password", "placeholder": hint})
    return forms.CharField(
        required=setting.required and not (setting.secret and has_secrets), widget=widget, **shared
    )

from django.core.exceptions import ValidationError
from django.db import models

from accounts.errors import Invalid


def validate(row: models.Model) -> None:
    """Check a row's own values against its fields, raising `Invalid`. Relations are the caller's to check."""
    skipped = [
        field.name
        for field in row._meta.fields
        if field.is_relation or (field.null and getattr(row, field.name) is None)
    ]
    try:
        row.clean_fields(exclude=skipped)
    except ValidationError as error:
        raise Invalid.from_validation(error) from None

"""Redact: the one way to change stored words, for a secret or personal data found too late."""

import re
from collections import Counter
from collections.abc import Iterator
from contextlib import nullcontext
from typing import Any
from uuid import UUID

import pgtrigger
from django.apps import apps
from django.conf import settings
from django.contrib.postgres.fields import ArrayField
from django.db import IntegrityError, models, transaction
from django.db.models import Q
from django.db.models.functions import Cast

from accounts import audit
from accounts.actors import Actor
from accounts.errors import Conflict, Invalid
from accounts.models import Sealed, Team
from accounts.models.audit import new_salt
from accounts.rules import Perm
from memory.notes.actions import lock_notes
from memory.notes.models import NoteVersion
from memory.notes.recall import reindex
from memory.screening import REDACTED, redact_secrets

SHORTEST, LONGEST = 4, 2000
_UUID = re.compile(r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}")

Match = tuple[models.Model, dict[str, Any]]


def find_text(actor: Actor, text: str) -> Counter[str]:
    """How many rows of each kind a Redact would change."""
    actor.require(Perm.REDACT)
    return Counter(_kind(row) for row, _ in _matches(actor.team, text))


@transaction.atomic
def redact(actor: Actor, text: str, reason: str) -> Counter[str]:
    """Replace the text, in any letter case, in everything that the team has stored."""
    actor.require(Perm.REDACT)
    if not reason.strip():
        raise Invalid.field("reason", "Say why, for the audit log.")
    lock_notes(actor.team)
    counts: Counter[str] = Counter()
    sealed: list[Sealed] = []
    versions: list[UUID] = []
    for row, values in _matches(actor.team, text, lock=True):
        if isinstance(row, Sealed) and values.keys() & set(row.sealed_fields):
            values["salt"] = new_salt()
            sealed.append(row)
        _overwrite(row, values)
        counts[_kind(row)] += 1
        if isinstance(row, NoteVersion):
            versions.append(row.pk)
    reindex(actor.team, versions)
    reason = redact_secrets(_pattern(text).sub(REDACTED, reason))
    audit.record(
        actor, "text.redacted", actor.team, reason=reason, details={"rows": counts.total()}, seal=sealed
    )
    return counts


def _pattern(text: str) -> re.Pattern[str]:
    """Also matches the text as Markdown holds it: wrapped, emphasised or with its punctuation escaped."""
    if not SHORTEST <= len(text.strip()) <= LONGEST:
        raise Invalid.field("text", f"Give between {SHORTEST} and {LONGEST} characters.")
    words = (
        "".join(char if char.isalnum() else rf"\\?{re.escape(char)}" for char in word)
        for word in text.split()
    )
    return re.compile(r"[*_`]{0,3}\s[\s>]*+[*_`]{0,3}".join(words), re.IGNORECASE)


def _matches(team: Team, text: str, *, lock: bool = False) -> Iterator[Match]:
    pattern = _pattern(text)
    # PostgreSQL narrows the rows by a part that no escaping or locale can change; the pattern decides.
    needle = max(re.findall(r"[A-Za-z0-9]+", text), key=len, default="")
    for model in apps.get_models():
        path, fields = _path_to_team(model), _word_fields(model)
        if not (path and fields):
            continue
        casts = {f"text_of_{field.name}": Cast(field.name, models.TextField()) for field in fields}
        narrowed = Q.create([(f"{name}__icontains", needle) for name in casts], Q.OR)
        rows = model._base_manager.alias(**casts).filter(narrowed, **{path: team})
        for row in (rows.select_for_update(of=["self"], no_key=True) if lock else rows).iterator(100):
            values = {}
            for field in fields:
                before = getattr(row, field.name)
                if (after := _scrub(before, pattern)) != before:
                    values[field.name] = after[: field.max_length] if isinstance(after, str) else after
            if values:
                yield row, values


def _scrub(value: Any, pattern: re.Pattern[str]) -> Any:
    if isinstance(value, str):
        return value if _UUID.fullmatch(value) else pattern.sub(REDACTED, value)
    if isinstance(value, list):
        return [_scrub(item, pattern) for item in value]
    if isinstance(value, dict):
        # A key that is a plain lower-case name is one that Opslore reads the value by.
        return {
            key if re.fullmatch(r"[a-z_]+", key) else _scrub(key, pattern): _scrub(item, pattern)
            for key, item in value.items()
        }
    return value


def _word_fields(model: type[models.Model]) -> list[Any]:
    app = model._meta.app_config
    if (
        model._meta.proxy
        or not app
        or app.name not in settings.OPSLORE_APPS
        or not getattr(app, "redactable", True)
    ):
        return []
    exempt = getattr(getattr(model, "instance_type", model), "redaction_exempt", ())
    return [
        field
        for field in model._meta.concrete_fields
        if isinstance(field, models.CharField | models.TextField | models.JSONField | ArrayField)
        and not isinstance(field, models.SlugField)
        and field.editable
        and not (field.choices or field.primary_key or field.generated or field.name in exempt)
    ]


def _path_to_team(model: Any, depth: int = 3) -> str | None:
    keys = [field for field in model._meta.concrete_fields if field.is_relation]
    if direct := next((field.name for field in keys if field.related_model is Team), None):
        return direct
    # In a history table every key is nullable.
    required = (field for field in keys if not field.null or hasattr(model, "instance_type"))
    for field in required if depth else ():
        if rest := _path_to_team(field.related_model, depth - 1):
            return f"{field.name}__{rest}"
    return None


def _overwrite(row: models.Model, values: dict[str, Any]) -> None:
    model: Any = type(row)
    triggers = getattr(model._meta, "triggers", ())
    guards = [trigger.get_uri(model) for trigger in triggers if isinstance(trigger, pgtrigger.Protect)]
    try:
        with pgtrigger.ignore(*guards) if guards else nullcontext():
            model._base_manager.filter(pk=row.pk).update(**values)
    except IntegrityError:
        raise Conflict(f"Nothing was redacted: two {_kind(row)} would end up with the same name.") from None
    for name, value in values.items():
        setattr(row, name, value)


def _kind(row: models.Model) -> str:
    return str(row._meta.verbose_name_plural)

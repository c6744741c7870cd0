"""Joining words to audit entries, as far as the reader may see them now."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from django.apps import apps
from django.db.models import Model, prefetch_related_objects

from accounts.actors import Actor
from accounts.models import AuditEntry
from memory.notes.models import Note, NoteVersion
from memory.runs.models import Run

WITHHELD = "withheld"


@dataclass(frozen=True)
class ShownEntry:
    entry: AuditEntry
    target: Model | None  # None if the reader may not see it, or it has since been removed.
    is_withheld: bool
    run_is_shown: bool

    @property
    def summary(self) -> str:
        return self.entry.action.replace(".", " ").replace("_", " ").capitalize()

    @property
    def target_name(self) -> str:
        return WITHHELD if self.is_withheld else str(self.target or "(removed)")

    @property
    def note_id(self) -> Any:
        return self.target.note_id if isinstance(self.target, NoteVersion) else None

    @property
    def run_id(self) -> Any:
        return self.entry.actor_run_id if self.run_is_shown else None

    @property
    def reason(self) -> str:
        if self.entry.reason is None:
            return ""
        hidden = self.is_withheld or (self.entry.actor_run_id and not self.run_is_shown)
        return WITHHELD if hidden else self.entry.reason.text

    @property
    def details(self) -> dict[str, Any]:
        return {} if self.is_withheld else self.entry.details

    @property
    def details_text(self) -> str:
        return "; ".join(
            f"{name.replace('_', ' ')}: {_in_words(value)}" for name, value in self.details.items()
        )


def _in_words(value: Any) -> str:
    if isinstance(value, list):
        return ", ".join(map(str, value))
    return ("yes" if value else "no") if isinstance(value, bool) else str("none" if value is None else value)


def show(actor: Actor, entries: Iterable[AuditEntry]) -> list[ShownEntry]:
    """Takes a few queries for each kind of target, however many entries there are."""
    entries = list(entries)
    prefetch_related_objects(entries, "actor_user", "actor_agent", "reason")
    wanted = defaultdict(set)
    for entry in entries:
        wanted[entry.target_type].add(entry.target_id)
    targets = {label: _targets(actor, label, ids) for label, ids in wanted.items()}
    runs = Run.objects.filter(pk__in={entry.actor_run_id for entry in entries if entry.actor_run_id})
    public_runs = set(runs.public().values_list("pk", flat=True))
    shown = []
    for entry in entries:
        existing = targets[entry.target_type]
        target = existing.get(entry.target_id)
        withheld = target is None and entry.target_id in existing
        shown.append(ShownEntry(entry, target, withheld, entry.actor_run_id in public_runs))
    return shown


def _targets(actor: Actor, label: str, ids: set[Any]) -> dict[str, Model | None]:
    """Each of these rows that exists: itself if the actor may see it, and otherwise None."""
    model: Any = apps.get_model(label)
    rows = model._base_manager.filter(pk__in=ids)
    if label.startswith("accounts."):
        # Who is in the team and which tokens it has are what an auditor is there to see.
        visible = {row.pk: row for row in rows.select_related(*_holders(model))}
    elif model is Note:
        visible = {
            row.note_id: row for row in NoteVersion.objects.visible_to(actor).current().filter(note__in=ids)
        }
    else:
        visible = {row.pk: row for row in model.objects.visible_to(actor).filter(pk__in=ids)}
    for row in visible.values():
        if hasattr(row, "team_id"):
            row.team = actor.team
    return {str(pk): visible.get(pk) for pk in rows.values_list("pk", flat=True)}


def _holders(model: type[Model]) -> list[str]:
    return [field.name for field in model._meta.fields if field.name in ("user", "agent")]

"""What recall searches, and the log that tells every process when its copy is out of date."""

import pgtrigger
from django.db import models
from django.db.models.functions import Now
from pgvector.django import HalfVectorField

from memory.incidents.models import AlertLink, Incident
from memory.notes.models.notes import Note, NoteVersion


def _log(
    operation: pgtrigger.Operation, select: str, condition: pgtrigger.Q | None = None
) -> pgtrigger.Trigger:
    """Triggers write the log so that no write, by whatever path, can forget to."""
    return pgtrigger.Trigger(
        name="tell_recall",
        when=pgtrigger.After,
        operation=operation,
        condition=condition,
        func=f"INSERT INTO notes_indexchange (team_id, note_id) {select}; RETURN NULL;",
    )


_THIS_NOTE = "VALUES (coalesce(NEW.team_id, OLD.team_id), coalesce(NEW.note_id, OLD.note_id))"


class IndexEntry(models.Model):
    """The vector and hashed terms of a note's current version. It can always be made again."""

    note = models.OneToOneField(Note, on_delete=models.CASCADE, primary_key=True, related_name="+")
    version = models.OneToOneField(NoteVersion, on_delete=models.CASCADE, related_name="index_entry")
    team = models.ForeignKey("accounts.Team", on_delete=models.CASCADE, related_name="+", db_index=False)
    wording = models.BinaryField()
    # The column has no fixed dimension, so that vectors of two models can sit in it during a change.
    vector = HalfVectorField(null=True)
    model = models.TextField(blank=True, editable=False, help_text="Empty while there is no vector.")

    class Meta:
        triggers = [_log(pgtrigger.Insert | pgtrigger.Update | pgtrigger.Delete, _THIS_NOTE)]


class IndexChange(models.Model):
    """A note that processes must read again or, with no note, a change of privacy in the team.

    Readers follow the log by transaction id. Unlike a counter, that makes no writer wait for another, and
    lets a reader notice when something it saw inside a transaction was rolled back.
    """

    id = models.BigAutoField(primary_key=True)
    team_id = models.UUIDField()
    note_id = models.UUIDField(null=True)
    transaction = models.BigIntegerField(
        db_default=models.Func(
            template="pg_current_xact_id()::text::bigint", output_field=models.BigIntegerField()
        )
    )
    created_at = models.DateTimeField(db_default=Now())

    class Meta:
        indexes = [models.Index(fields=["team_id", "transaction"], name="changes_in_order")]


# Proxies attach recall's triggers to tables that know nothing of recall.


class WatchedVersion(NoteVersion):
    class Meta:
        proxy = True
        default_permissions = ()
        triggers = [_log(pgtrigger.Insert | pgtrigger.Update, _THIS_NOTE)]


class WatchedIncident(Incident):
    class Meta:
        proxy = True
        default_permissions = ()
        triggers = [
            _log(
                pgtrigger.Update,
                "VALUES (NEW.team_id, NULL)",
                pgtrigger.Q(old__private__df=pgtrigger.F("new__private")),
            )
        ]


class WatchedLink(AlertLink):
    class Meta:
        proxy = True
        default_permissions = ()
        triggers = [
            _log(
                pgtrigger.Insert | pgtrigger.Update | pgtrigger.Delete,
                "SELECT team_id, NULL FROM incidents_incident "
                "WHERE id = coalesce(NEW.incident_id, OLD.incident_id) AND (private OR TG_OP <> 'INSERT')",
            )
        ]

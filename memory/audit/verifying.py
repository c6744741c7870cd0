"""Checking a team's audit chain, and the rows that it vouches for."""

from collections.abc import Iterator
from dataclasses import dataclass, field

from django.apps import apps
from django.db import connection, transaction
from django.db.models import Q

from accounts.audit.chain import GENESIS
from accounts.models import AuditEntry, Sealed, Team


@dataclass
class Verification:
    entries: int = 0
    head: str = GENESIS
    problems: list[str] = field(default_factory=list)


def verify(team: Team, *, expect: str | None = None) -> Verification:
    """`expect` is a head printed earlier. The chain must still hold it, though it may have grown since."""
    outermost = not connection.in_atomic_block
    with transaction.atomic():
        if outermost:
            # One snapshot, so that a write made during the check does not look like tampering.
            connection.cursor().execute("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ")
        result, seals, found = Verification(), {}, expect is None
        for entry in AuditEntry.objects.filter(team=team).order_by("number").iterator():
            if (entry.number, entry.previous_hash) != (result.entries + 1, result.head):
                result.problems.append(f"Entry {entry.number} does not follow from entry {result.entries}.")
            if entry.hash != entry.compute_hash():
                result.problems.append(f"Entry {entry.number} has been altered.")
            seals.update(entry.seals)
            found = found or entry.hash == expect
            result.entries, result.head = entry.number, entry.hash
        if not found:
            result.problems.append(
                f"No entry has the hash {expect}: the log has been cut short or rewritten."
            )
        result.problems.extend(_broken_seals(team, seals))
    return result


def _broken_seals(team: Team, seals: dict[str, str]) -> Iterator[str]:
    for model in apps.get_models():
        if issubclass(model, Sealed) and not model._meta.proxy:
            for row in model._base_manager.filter(Q(team=team)).iterator():
                seal = seals.pop(row.seal_key, None)
                if seal != row.seal():
                    yield f"{row.seal_key} was {'changed' if seal else 'added'} with no entry in the log."
    for key in seals:
        yield f"{key} is in the log, but has been deleted."

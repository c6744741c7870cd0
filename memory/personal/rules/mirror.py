"""Deciding, name by name, whether the folder or the database has the newer word."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from datetime import datetime

from memory.folders.layout import Folder, path_of
from memory.folders.records import MAX_BODY, Record

BOTH_CHANGED = "## Also changed in the file"


@dataclass
class Pull:
    """What the database takes from the folder. The folder is then rewritten from the database."""

    # Kept as they are, times included.
    added: list[Record] = field(default_factory=list)
    edited: list[Record] = field(default_factory=list)
    # Too long to join with the database's text, so each is kept under another name.
    beside: list[Record] = field(default_factory=list)
    deleted: list[str] = field(default_factory=list)
    # Files of memories that were forgotten or renamed since.
    stale: list[str] = field(default_factory=list)


def pull(
    folder: Folder, stored: Mapping[str, Record], synced: Mapping[str, str], forgotten: Mapping[str, datetime]
) -> Pull:
    """`synced` has each digest at the last sync, and `forgotten` when a name was last forgotten."""
    plan = Pull()
    for name, file in folder.records.items():
        row, base = stored.get(name), synced.get(name)
        if row and row.digest == file.digest:
            continue
        if name in forgotten and file.updated <= forgotten[name] and not (row and born_together(row, file)):
            plan.stale.append(name)
        elif file.digest == base:
            plan.stale += [] if row else [name]
        elif row is None:
            plan.added.append(file)
        elif row.digest == base:
            plan.edited.append(file)
        elif joined := both(row, file):
            plan.edited += [joined] * (joined != row)
        else:
            plan.beside.append(file)
    # `rm *` leaves the manifest behind, and must no more delete everything than a lost folder does.
    if folder.records or folder.has_index:
        for name, base in synced.items():
            unreadable = {path_of(name, False), path_of(name, True)} & folder.problems.keys()
            if (
                name in stored
                and name not in folder.records
                and not unreadable
                and stored[name].digest == base
            ):
                plan.deleted.append(name)
    return plan


def born_together(row: Record, file: Record) -> bool:
    """Whether they are copies of one memory. A name can be used again after it was forgotten."""
    return row.created.replace(microsecond=0) == file.created


def both(row: Record, file: Record) -> Record | None:
    """One memory with both texts, or None if they do not fit in one."""
    lines = [file.description] * (file.description not in f"{row.description}\n{row.body}\n{file.body}")
    lines += [file.body] * (file.body not in row.body)
    body = "\n".join([row.body, "", BOTH_CHANGED, *lines]).lstrip("\n") if lines else row.body
    return replace(row, body=body, archived=row.archived and file.archived) if len(body) <= MAX_BODY else None

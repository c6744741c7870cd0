"""What the assistant says of a save. It is read from what was stored, with a model and without."""

from memory.folders.records import Record, clip
from memory.personal import actions as personal
from memory.personal.models import Archived
from memory.personal.rules.statements import Statement

SHOWN = 400
LISTED = 5


def saved(one: personal.Saved) -> str:
    memory, body = one.memory, clip(one.memory.body, SHOWN)
    if memory.archived == Archived.WITHDRAWN:
        return f"Archived {memory.name}, as it is no longer true. Say “undo” to keep it."
    if memory.archived:
        return f"Archived, as this is a demo, {memory.name}: {body}"
    if one.created:
        return f"Saved {memory.name}: {body}"
    if one.was is None:
        return f"I already had {memory.name}: {body}"
    return f"Updated {memory.name}: {body} Say “undo” to go back."


def learned(outcome: personal.Learned) -> list[str]:
    return [
        *map(saved, outcome.saved),
        *(_unplaced(*change) for change in outcome.unplaced),
        *(_unsure(*question) for question in outcome.unsure),
    ]


def _unplaced(statement: Statement, candidates: list[str]) -> str:
    if candidates:
        return f"Nothing was saved. Which one changed: {' or '.join(candidates)}? Say it with its full name."
    if statement.type == "repository":
        return "Nothing was saved. Which repository is that about? Name it as owner/name."
    return "Nothing was saved, as I had nothing that this changes. To keep it, start with “remember that”."


def _unsure(statement: Statement, changes: list[tuple[str, Record]]) -> str:
    """The question shows each result, so that nobody agrees to a sentence that they have not seen."""
    lines = [
        f"- “{clip(was, SHOWN)}” would "
        + ("be archived." if new.archived else f"become “{clip(new.body, SHOWN)}”")
        for was, new in changes[:LISTED]
    ]
    if len(changes) > LISTED:
        lines.append(f"- {len(changes) - LISTED} more would change too.")
    otherwise = "to keep both" if statement.stands_alone else "to leave it"
    return "\n".join(
        ["Nothing was saved yet. Is this what you mean?", *lines, f"Say yes, or no {otherwise}."]
    )

"""Everything that agents and their supervisors can do."""

from memory.lessons.actions.deciding import decide_lesson
from memory.lessons.actions.runs import record_run, start_run
from memory.lessons.actions.skills import add_skill, edit_skill, promote_lesson
from memory.lessons.actions.tasks import accept_task, hand_in, hand_in_run, send_back

__all__ = [
    "accept_task",
    "add_skill",
    "decide_lesson",
    "edit_skill",
    "hand_in",
    "hand_in_run",
    "promote_lesson",
    "record_run",
    "send_back",
    "start_run",
]

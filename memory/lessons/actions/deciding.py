from collections.abc import Sequence
from typing import Literal
from uuid import UUID

from django.db import transaction

from accounts.actors import Actor
from accounts.errors import Conflict, Invalid
from accounts.rules import Perm
from memory.lessons.actions.checks import ids_of, words
from memory.lessons.actions.history import save_change
from memory.lessons.models import Lesson
from memory.lessons.rules import LESSON_LIMIT, TRANSITIONS, Action, Status


@transaction.atomic
def decide_lesson(
    actor: Actor,
    lesson_id: UUID | str,
    action: Action,
    *,
    text: str | None = None,
    agents: Sequence[str] | Literal["all"] | None = None,
    version: int | None = None,
) -> Lesson:
    """Approve, discard, edit, retire or reinstate a lesson, if it is still at the `version` that was seen.

    `text` and `agents` count wherever the lesson ends up Active. "all" is whoever is in its project now.
    """
    actor.require(Perm.REVIEW)
    lesson = Lesson.objects.visible_to(actor).select_for_update(no_key=True).find(pk=lesson_id)
    status = TRANSITIONS[lesson.status].get(action)
    if status is None or version not in (None, lesson.version):
        last = lesson.history.latest()
        raise Conflict(
            f"This lesson is {lesson.get_status_display()}: "
            f"it was last {Action(last.history_change_reason).label.lower()} by {last.actor_name}."
        )
    before = (lesson.status, lesson.text, lesson.agent_ids)
    if status == Status.ACTIVE:
        if text is not None:
            lesson.text = words("text", text, LESSON_LIMIT)
        if agents is not None:
            hired = lesson.project.agents.all()
            names = [agent.name for agent in hired] if agents == "all" else agents
            lesson.agent_ids = ids_of(names, hired, f"project '{lesson.project}'")
        if not lesson.agent_ids:
            raise Invalid.field("agents", "Choose at least one agent, or the whole team.")
    lesson.status, lesson.awaits_model = status, False
    if (lesson.status, lesson.text, lesson.agent_ids) != before:
        save_change(actor, lesson, action)
    return lesson

"""From feedback to a Proposed lesson. The built-in draft is there at once; better words may follow."""

import logging
from pathlib import Path
from typing import Literal
from uuid import UUID

from django.db import transaction
from pydantic import BaseModel, Field

from accounts.actors import Actor
from accounts.queueing import enqueue
from memory import llm
from memory.lessons import rules
from memory.lessons.actions.history import save_change
from memory.lessons.models import Feedback, Lesson, Task
from memory.lessons.rules import Action, Status
from memory.screening import refuse_secrets, storable

logger = logging.getLogger(__name__)

DRAFT_TASK = "lessons.draft"
PROMPT = Path(__file__).parent.parent / "prompts" / "lesson.md"
SECONDS = 120


class Drafted(BaseModel):
    lesson: str = Field(min_length=10, max_length=rules.LESSON_LIMIT)
    audience: Literal["agent", "team"]


def propose(actor: Actor, task: Task, feedback: Feedback) -> Lesson:
    lesson = Lesson(
        team=actor.team,
        project=task.project,
        task=task,
        feedback=feedback,
        author=task.agent,
        text=rules.without_particulars(feedback.text),
        audience=rules.audience_of(feedback.text),
        awaits_model=llm.configured(),
    )
    save_change(Actor.system(actor.team), lesson, Action.PROPOSE)
    if lesson.awaits_model:
        enqueue(DRAFT_TASK, lesson.pk)
    return lesson


def reword(actor: Actor, feedback: Feedback, text: str) -> None:
    """The agent's own wording. It changes nothing if nothing was taught, or a supervisor has decided."""
    proposed = Lesson.objects.select_for_update(no_key=True).filter(feedback=feedback, status=Status.PROPOSED)
    if lesson := proposed.first():
        lesson.text, lesson.awaits_model = text, False
        save_change(actor, lesson, Action.REWORD)


def draft_with_model(lesson_id: UUID | str) -> None:
    """If the model fails, or anyone else gets there first, the lesson stays as it is."""
    waiting = Lesson.objects.filter(pk=lesson_id, awaits_model=True)
    asked = waiting.shown().select_related("team", "task", "author", "feedback__submission").first()
    drafted = _ask(asked) if asked else None
    with transaction.atomic():
        lesson = waiting.select_for_update(no_key=True).first()
        waiting.update(awaits_model=False)
        # A Redact meanwhile renews the salt, and the model's words may hold what it removed.
        if lesson and asked and drafted and lesson.salt == asked.salt:
            lesson.text, lesson.audience = storable(drafted.lesson).strip(), drafted.audience
            lesson.awaits_model = False
            save_change(Actor.system(asked.team), lesson, Action.REWORD)


def _ask(lesson: Lesson) -> Drafted | None:
    data = {
        "agent's brief": lesson.author.brief,
        "task": lesson.task.title,
        "work": lesson.feedback.submission.work,
        "feedback": lesson.feedback.text,
    }
    try:
        return llm.ask(
            Drafted, PROMPT, data, check=lambda answer: refuse_secrets(lesson=answer.lesson), seconds=SECONDS
        )
    except llm.ModelFailed as error:
        logger.warning("Lesson %s keeps its built-in wording: %s", lesson.pk, error)
        return None

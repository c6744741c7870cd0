from django.utils import timezone

from accounts import audit
from accounts.actors import Actor
from memory.lessons.models import Lesson
from memory.lessons.rules import Action


def save_change(actor: Actor, lesson: Lesson, action: Action) -> None:
    """Store a lesson that is new or locked, with its history row and its audit entry."""
    lesson.version += action != Action.PROPOSE
    lesson.updated_at = timezone.now()
    lesson.save_without_historical_record()  # type: ignore[attr-defined]
    Lesson.history.bulk_history_create(
        [lesson],
        update=action != Action.PROPOSE,
        default_change_reason=action,
        custom_historical_attrs=actor.attribution(),
    )
    verb = action.label.split()[0].lower()
    audit.record(actor, f"lesson.{verb}", lesson, details={"agents": len(lesson.agent_ids)})

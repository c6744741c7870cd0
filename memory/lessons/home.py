from collections.abc import Iterator

from accounts.actors import Actor
from accounts.admin import NeedsYou, NeedsYouItem
from accounts.links import page_url
from memory.lessons.models import Lesson, Task
from memory.lessons.rules import Status

_SHOWN = 5


def needs_you(actor: Actor) -> Iterator[NeedsYou]:
    team = actor.team
    proposed = Lesson.objects.visible_to(actor).filter(status=Status.PROPOSED)
    items = [
        NeedsYouItem(lesson.text, page_url(team, "lesson", lesson.pk), f"A lesson for {lesson.author}")
        for lesson in proposed.select_related("author").order_by("-created_at")[:_SHOWN]
    ]
    yield NeedsYou(
        "Review memory", proposed.count(), items, page_url(team, "lessons") + "?status=proposed", 20
    )

    # Nobody has to accept every investigation, so only outside agents' work waits here.
    waiting = Task.objects.visible_to(actor).filter(state=Task.State.SUBMITTED, agent__is_builtin=False)
    items = [
        NeedsYouItem(task.title, page_url(team, "task", task.pk), f"From {task.agent}")
        for task in waiting.select_related("agent").order_by("-updated_at")[:_SHOWN]
    ]
    yield NeedsYou("Work handed in", waiting.count(), items, page_url(team, "tasks") + "?state=submitted", 25)

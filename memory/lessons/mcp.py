from typing import Annotated, Any

from pydantic import Field

from accounts.actors import Actor
from accounts.models.agents import DEFAULT_PROJECT
from memory.lessons import actions
from memory.lessons.actions.checks import workplace
from memory.lessons.models import Task
from memory.lessons.serializers import RunRecordSerializer, TaskSerializer

QUEUE_SHOWN = 50


def get_instructions(
    actor: Actor,
    run: Annotated[
        str | None, Field(description="A key of your own for this run; left out, one is made.")
    ] = None,
    project: str = DEFAULT_PROJECT,
) -> dict[str, Any]:
    """Start a run. Follow the `instructions`: your brief, your skills, and your supervisor's lessons."""
    return dict(RunRecordSerializer(actions.start_run(actor, project, run)).data)


def submit_work(
    actor: Actor,
    work: str,
    title: Annotated[str, Field(description="Needed for a new task.")] = "",
    run: str | None = None,
    task: Annotated[str | None, Field(description="The id of the sent-back task that this revises.")] = None,
    lesson: Annotated[
        str, Field(description="With a revision whose `teach` is true: the feedback as a short general rule.")
    ] = "",
    project: str = DEFAULT_PROJECT,
) -> dict[str, Any]:
    """Hand in work for your supervisor to accept or send back."""
    handed = actions.hand_in(actor, project, work=work, title=title, run=run, task=task, lesson=lesson)
    return TaskSerializer.of(handed)


def get_feedback(actor: Actor, project: str = DEFAULT_PROJECT) -> dict[str, Any]:
    """Your tasks that were sent back, oldest first, each with its `feedback`. Revise with submit_work."""
    queue = Task.objects.visible_to(actor).filter(
        project=workplace(actor, project), state=Task.State.SENT_BACK
    )
    tasks = TaskSerializer.with_work(queue).order_by("updated_at")[:QUEUE_SHOWN]
    return {"results": [TaskSerializer(task).data for task in tasks]}


TOOLS = [get_instructions, submit_work, get_feedback]

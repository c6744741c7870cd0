"""What lessons add to the pages of an agent and of a run."""

from collections.abc import Iterator

from accounts.actors import Actor
from accounts.admin import Panel
from accounts.models import Agent
from memory.lessons import overlaps
from memory.lessons.models import Lesson, RunRecord, Skill, Submission, Task
from memory.lessons.rules import TIDY_ABOVE
from memory.runs.models import Run

COMPARED = 200
_SHOWN = 10


def for_agent(actor: Actor, agent: Agent) -> Iterator[Panel]:
    held = Lesson.objects.visible_to(actor).held_by(agent).order_by("-created_at")
    count = held.count()
    context = {
        "agent": agent,
        "count": count,
        "lessons": held.select_related("project")[:_SHOWN],
        "crowded": count > TIDY_ABOVE,
        "overlaps": overlaps.among(list(held[:COMPARED]))[:_SHOWN] if count > TIDY_ABOVE else [],
    }
    yield Panel("lessons/agent_lessons.html", context)
    skills = Skill.objects.visible_to(actor).filter(agents=agent)
    yield Panel("lessons/agent_skills.html", {"agent": agent, "skills": skills}, side=True)


def for_run(actor: Actor, run: Run) -> Iterator[Panel]:
    handed = Submission.objects.filter(run=run, task__in=Task.objects.visible_to(actor))
    for submission in handed.select_related("task__agent").order_by("task_id", "-number").distinct("task_id"):
        latest = submission.task.submissions.latest("number")
        context = {"task": submission.task, "submission": submission, "latest": latest}
        yield Panel("lessons/run_task.html", context, order=5, side=True)
    if record := RunRecord.objects.filter(run=run).first():
        yield Panel("lessons/run_record.html", {"record": record}, order=40, side=True)

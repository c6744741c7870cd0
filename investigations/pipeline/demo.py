"""Sample Instructions, and an investigation of a generated recording that is sent back and teaches."""

from datetime import timedelta
from pathlib import Path
from tempfile import TemporaryDirectory

from django.utils import timezone

from accounts.actors import Actor
from accounts.models.agents import INVESTIGATOR
from investigations.pipeline import queue, recordings
from investigations.pipeline.actions import save_instructions, starting
from investigations.pipeline.models import Investigation
from memory.lessons.actions import decide_lesson, send_back
from memory.lessons.models import Lesson
from memory.lessons.rules import Action

INSTRUCTIONS = """\
Deploys go out through the day, so check the change feed early.
A slow or failing entry point is nearly always a symptom: follow its calls down before blaming it.
Give times in UTC, and name the commit or setting when you can."""
FEEDBACK = "From now on, when checkout fails, also rule out stock: it has failed silently before."


def load(actor: Actor) -> None:
    from investigations.connectors.recording.generator import write_demo
    from investigations.pipeline.execution import execute
    from investigations.pipeline.replaying import replay

    save_instructions(actor, INSTRUCTIONS, seen=0)
    fired_at = timezone.now().replace(second=0, microsecond=0) - timedelta(hours=2)
    with TemporaryDirectory() as temporary:
        folder = Path(temporary, "recording")
        folder.mkdir()
        write_demo(folder, fired_at)
        stored = recordings.keep(actor.team, folder)
    first = replay(actor, stored)

    send_back(actor, first.pk, FEEDBACK, teach=True)
    lesson = Lesson.objects.get(task=first.pk)
    decide_lesson(actor, lesson.pk, Action.APPROVE, agents=[INVESTIGATOR])
    starting.rework(lesson.feedback_id)
    # A worker may have taken it already; in a new home there is none yet.
    if rerun := queue.claim(Investigation.objects.get(answers=lesson.feedback).pk):
        execute(rerun)

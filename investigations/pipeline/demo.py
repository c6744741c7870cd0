"""Sample Instructions, and a finished investigation of a generated recording."""

from datetime import timedelta
from pathlib import Path
from tempfile import TemporaryDirectory

from django.utils import timezone

from accounts.actors import Actor
from investigations.pipeline import recordings
from investigations.pipeline.actions import save_instructions

INSTRUCTIONS = """\
Deploys go out through the day, so check the change feed early.
A slow or failing entry point is nearly always a symptom: follow its calls down before blaming it.
Give times in UTC, and name the commit or setting when you can."""


def load(actor: Actor) -> None:
    from investigations.connectors.recording.generator import write_demo
    from investigations.pipeline.replaying import replay

    save_instructions(actor, INSTRUCTIONS, seen=0)
    fired_at = timezone.now().replace(second=0, microsecond=0) - timedelta(hours=2)
    with TemporaryDirectory() as temporary:
        folder = Path(temporary, "recording")
        folder.mkdir()
        write_demo(folder, fired_at)
        stored = recordings.keep(actor.team, folder)
    replay(actor, stored)

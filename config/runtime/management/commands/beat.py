from typing import Any

from django.core.management import BaseCommand

from config.celery import app, discover_schedule
from config.runtime.home import Home


class Command(BaseCommand):
    help = "Queue the periodic jobs, among them the sweeps that pick up work lost in a crash."
    requires_system_checks = ()

    def handle(self, **options: Any) -> None:
        app.conf.beat_schedule = discover_schedule()
        app.send_task("runtime.pulse", ["default"])  # So that `doctor` need not wait for the first interval.
        last_runs = Home.from_environment().folder("run") / "beat"
        app.Beat(schedule=str(last_runs), quiet=True, redirect_stdouts=False).run()

"""Celery beat, over every app's `tasks.SCHEDULE`."""

import os
import signal
import threading
from typing import Any

from celery.beat import Service

from accounts.discovery import discover
from config.celery import app
from config.runtime.home import Home


def schedule() -> dict[str, dict[str, Any]]:
    return {name: entry for entries in discover("tasks", "SCHEDULE") for name, entry in entries.items()}


def run() -> None:
    app.conf.beat_schedule = schedule()
    app.send_task("runtime.pulse", ["default"])  # So that `doctor` need not wait for the first interval.
    Service(app, schedule_filename=str(Home.from_environment().folder("run") / "beat")).start()


def run_in_background() -> None:
    """As a thread, which saves a process. If it fails it ends the process, for the supervisor to restart."""

    def run_or_end() -> None:
        try:
            run()
        finally:
            os.kill(os.getpid(), signal.SIGTERM)

    threading.Thread(target=run_or_end, name="beat", daemon=True).start()

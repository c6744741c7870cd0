import time

from celery import shared_task
from django.core.cache import cache
from django.core.management import call_command

from config.celery import QUEUES

PULSE_SECONDS = 30


def pulse_key(queue: str) -> str:
    return f"pulse:{queue}"


@shared_task(name="runtime.pulse")
def pulse(queue: str) -> None:
    """Shows that beat, the broker and a worker on this queue all work."""
    cache.set(pulse_key(queue), time.time(), timeout=None)


@shared_task(name="runtime.clear_sessions", queue="default")
def clear_sessions() -> None:
    call_command("clearsessions")


SCHEDULE = {
    "runtime.clear_sessions": {"task": "runtime.clear_sessions", "schedule": 24 * 3600},
    **{
        pulse_key(queue): {
            "task": "runtime.pulse",
            "schedule": PULSE_SECONDS,
            "args": [queue],
            "options": {"queue": queue},
        }
        for queue in QUEUES
    },
}

from celery import current_app
from django.db import transaction


def enqueue(task: str, *ids: object) -> None:
    """Name a Celery task to run once this transaction commits.

    The work itself must already be a row: if the broker loses the message, a sweep finds the row.
    """
    transaction.on_commit(lambda: current_app.send_task(task, [str(id_) for id_ in ids]))

import logging
from collections.abc import Iterator
from contextlib import contextmanager

from celery import shared_task
from django.conf import settings
from django.core.exceptions import ObjectDoesNotExist
from django.utils import timezone

from accounts.errors import NotFound, SwitchedOff
from accounts.queueing import enqueue
from memory import llm
from memory.personal import actions
from memory.personal.actions import store
from memory.personal.models import Conversation, Person

logger = logging.getLogger(__name__)

SCHEDULE = {"personal-reviews": {"task": "personal.sweep_reviews", "schedule": 30}}


@contextmanager
def _reporting(what: str) -> Iterator[None]:
    try:
        yield
    except llm.ModelFailed as error:
        # A provider's error can quote the request, and personal memory is never logged.
        logger.warning("%s failed, and will be tried again: %s", what, type(error).__name__)
    except (NotFound, ObjectDoesNotExist, SwitchedOff):
        logger.info("%s was dropped: the person was removed, or personal memory is off", what)


@shared_task(name="personal.review")
def review(conversation_id: str) -> None:
    with _reporting("A review"):
        due = Conversation.objects.filter(pk=conversation_id, review_at__lte=timezone.now())
        for conversation in due:
            actions.review(conversation)


@shared_task(name="personal.summarise")
def summarise(person_id: str) -> None:
    with _reporting("A summary"):
        actions.summarise(Person.objects.get(pk=person_id))


@shared_task(name="personal.keep_up")
def keep_up(person_id: str) -> None:
    with _reporting("Upkeep"):
        actions.keep_up(Person.objects.get(pk=person_id))


@shared_task(name="personal.embed", queue="indexing")
def embed(person_id: str) -> None:
    with _reporting("Indexing"):
        store.embed(Person.objects.get(pk=person_id), limit=None)


@shared_task(name="personal.sweep_reviews")
def sweep_reviews() -> None:
    if not settings.MEMORY_DISABLED and not settings.MEMORY_AUTOEXTRACT_DISABLED:
        for pk in Conversation.objects.filter(review_at__lte=timezone.now()).values_list("pk", flat=True):
            enqueue("personal.review", pk)

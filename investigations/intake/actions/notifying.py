"""Owing a notification is a row, of which there is only ever one; sending it is tried until it works."""

import logging
import time
from datetime import timedelta

from django.conf import settings
from django.db.models import Q, QuerySet
from django.utils import timezone

from accounts.actors import Actor
from accounts.exclusion import exclusively
from accounts.queueing import enqueue
from accounts.rules import Perm
from investigations.connectors.kinds import DESTINATIONS
from investigations.connectors.live.destinations import DIGEST, INVESTIGATION, Destination
from investigations.connectors.models import Connector
from investigations.connectors.tools.failures import SourceError
from investigations.intake.messages import NothingToSend, message_for
from investigations.intake.models import Notification
from investigations.pipeline.models import Investigation
from memory.screening import redact_secrets

logger = logging.getLogger(__name__)

DELIVER_TASK = "intake.deliver"
RETRY_AFTER = [timedelta(seconds=seconds) for seconds in (15, 60, 300, 900, 3600, 3 * 3600, 6 * 3600)]
# How far back the sweep looks for a run whose task was lost.
CATCH_UP = timedelta(hours=1)
TURN_SECONDS = 20
State = Notification.State


def _destinations(event: str, **filters: object) -> list[Connector]:
    connectors = Connector.objects.filter(
        kind__in=DESTINATIONS, is_enabled=True, team__is_active=True, **filters
    )
    return [connector for connector in connectors if _wants(connector, event)]


def _wants(connector: Connector, event: str) -> bool:
    destination = connector.service(connector.address, connector.options)
    return isinstance(destination, Destination) and destination.wants(event)


def owe_for_finished(investigations: QuerySet[Investigation], **filters: object) -> None:
    """`filters` narrow the destinations. One hears nothing of what ended before it was added."""
    for connector in _destinations(INVESTIGATION, **filters):
        owed = investigations.filter(team=connector.team_id, finished_at__gte=connector.created_at)
        if connector.kind == "pagerduty":
            paged = Q(alert__decision__pagerduty_incident__gt="")
            owed = owed.filter(paged | Q(incident__alerts__decision__pagerduty_incident__gt=""))
        ids = owed.exclude(notifications__connector=connector).values_list("pk", flat=True)
        _owe(connector, [Notification(investigation_id=pk) for pk in ids])


def _owe(connector: Connector, notifications: list[Notification]) -> None:
    for notification in notifications:
        notification.team_id, notification.connector = connector.team_id, connector
    if Notification.objects.bulk_create(notifications, ignore_conflicts=True):
        enqueue(DELIVER_TASK, connector.pk)


def catch_up() -> None:
    now = timezone.now()
    owe_for_finished(Investigation.objects.filter(finished_at__gte=now - CATCH_UP))
    if now.hour >= settings.DIGEST_HOUR:
        for connector in _destinations(DIGEST):
            if not connector.notifications.filter(digest_day=now.date()).exists():
                _owe(connector, [Notification(digest_day=now.date())])


def due() -> QuerySet[Notification]:
    waiting = Notification.objects.filter(state=State.PENDING, due_at__lte=timezone.now())
    return waiting.filter(connector__is_enabled=True, team__is_active=True)


def deliver(connector_id: str) -> None:
    """One worker a destination, so that nothing is sent twice and a slow one occupies a single thread."""
    waiting = due().filter(connector__pk=connector_id).select_related("team", "connector", "investigation")
    deadline = time.monotonic() + TURN_SECONDS
    with exclusively(f"deliver:{connector_id}") as held:
        if not held:
            return
        while time.monotonic() < deadline and (notification := waiting.order_by("due_at").first()):
            if not _attempt(notification):
                # The rest would most likely fail too. The sweep comes back for them.
                return
    if due().filter(connector__pk=connector_id).exists():
        enqueue(DELIVER_TASK, connector_id)


def _attempt(notification: Notification) -> bool:
    row = Notification.objects.filter(pk=notification.pk)
    attempts = notification.attempts + 1
    # Counted first, so that a message which kills its worker does not come back for ever.
    row.update(attempts=attempts, due_at=timezone.now() + RETRY_AFTER[min(attempts, len(RETRY_AFTER)) - 1])
    try:
        message = message_for(notification)
        destination = notification.connector.open()
        assert isinstance(destination, Destination)
        if notification.connector.kind == "pagerduty" and not message.pagerduty_incident:
            raise NothingToSend("Its incident is private.")
        destination.deliver(message)
    except NothingToSend as reason:
        row.update(state=State.SKIPPED, detail=str(reason))
    except Exception as error:
        if not isinstance(error, SourceError):
            logger.exception("Notification %s could not be put together", notification.pk)
        detail = (
            redact_secrets(str(error))
            if isinstance(error, SourceError)
            else "An internal error; see the log."
        )
        row.update(state=State.FAILED if attempts > len(RETRY_AFTER) else State.PENDING, detail=detail)
        return False
    else:
        row.update(state=State.SENT, detail="")
    return True


def retry_notification(actor: Actor, notification: Notification) -> None:
    notification = Notification.objects.visible_to(actor).find(pk=notification.pk)
    actor.require(Perm.CONNECT)
    unsent = Notification.objects.filter(pk=notification.pk, state__in=(State.FAILED, State.PENDING))
    if unsent.update(state=State.PENDING, attempts=0, due_at=timezone.now()):
        enqueue(DELIVER_TASK, notification.connector_id)

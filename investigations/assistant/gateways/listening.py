"""Keeping one connection open to each Buzz gateway's relay, in a thread of one worker."""

import asyncio
import logging
import threading
from datetime import timedelta
from functools import partial
from uuid import UUID

from asgiref.sync import async_to_sync, sync_to_async
from django.db import connection
from django.utils import timezone

from accounts.exclusion import exclusively
from investigations.assistant.gateways import buzz
from investigations.assistant.gateways.inbox import accept
from investigations.assistant.models import Gateway, Platform
from investigations.connectors.tools.failures import SourceError

logger = logging.getLogger(__name__)

# Messages sent while nothing listened are answered, if they are no older than this.
CATCH_UP = timedelta(hours=1)
# Then it connects afresh, which bounds what a reconnection asks the relay for.
LIFE = timedelta(hours=1)

_threads: dict[UUID, threading.Thread] = {}


def start_listeners() -> list[threading.Thread]:
    for gateway in Gateway.objects.running().filter(platform=Platform.BUZZ):
        if gateway.pk not in _threads or not _threads[gateway.pk].is_alive():
            _threads[gateway.pk] = threading.Thread(target=_listen, args=[gateway], daemon=True)
            _threads[gateway.pk].start()
    return list(_threads.values())


def _listen(gateway: Gateway) -> None:
    """This thread does all the database work, while another runs the SDK's event loop."""
    started = timezone.now()
    since = int(max(gateway.created_at, started - CATCH_UP).timestamp())
    unchanged = Gateway.objects.running().filter(pk=gateway.pk, updated_at=gateway.updated_at)

    def go_on() -> bool:
        return timezone.now() - started < LIFE and unchanged.exists()

    config = gateway.config()

    async def listen() -> None:
        work = buzz.listen(config, since, sync_to_async(partial(accept, gateway)), sync_to_async(go_on))
        await asyncio.wrap_future(buzz.start(work))

    try:
        with exclusively(f"listen:{gateway.pk}") as held:
            if held:
                async_to_sync(listen)()
    except SourceError as error:
        unchanged.update(error=str(error))
        logger.warning("The gateway %s is not listening: %s", gateway.pk, error)
    finally:
        connection.close()

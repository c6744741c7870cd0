import socket
import sys
import threading
import time
from argparse import ArgumentParser
from contextlib import ExitStack, suppress
from http.client import HTTPConnection, HTTPException
from typing import Any
from urllib.parse import urlsplit

from django.core.management import BaseCommand

from config.runtime import listening, locks, startup
from config.runtime.errors import CannotRun
from config.runtime.home import Home
from config.runtime.management.commands.worker import lanes
from config.runtime.services import Services
from config.runtime.supervisor import Child, supervise

RETRY_SECONDS = 2


class Command(BaseCommand):
    help = "Run everything in the foreground: database, broker, web server, workers and beat."
    requires_system_checks = ()

    def add_arguments(self, parser: ArgumentParser) -> None:
        listening.add_arguments(parser)
        parser.add_argument("--demo", action="store_true", help="Add a team `demo` with sample content.")

    def handle(self, *, host: str, port: int, demo: bool, **options: Any) -> None:
        home = Home.from_environment()
        with ExitStack() as stack:
            claim = stack.enter_context((home.folder("run") / "up.lock").open("a"))
            if not locks.try_lock(claim):
                raise CannotRun(f"Opslore is already up in {home.path}. Stop it, or set OPSLORE_HOME.")
            listener = stack.enter_context(listening.listen(host, port))
            url = listening.adopt_address(host, listener)
            services = stack.enter_context(startup.services())
            startup.set_up()
            startup.disconnect()
            if demo:
                load_demo()
            threading.Thread(target=self.announce, args=[url], daemon=True).start()
            supervise([web(listener), *lanes(), Child(["beat"])], tick=lambda: revive(services))

    def announce(self, url: str) -> None:
        while not is_ready(url):
            time.sleep(0.1)
        self.stdout.write(f"Opslore is up at {url}/ (Ctrl-C stops it)")
        self.stdout.flush()


def load_demo() -> None:
    """In a process of its own, so that the supervisor does not keep the models in memory."""
    child = Child(["demo"])
    child.start()
    if child.reap(None):
        raise CannotRun("The sample content could not be loaded.")


def web(listener: socket.socket) -> Child:
    """The supervisor keeps the socket, so requests wait for a restarting server and are not refused."""
    return Child(["web", "--fd", str(listener.fileno())], inherits=[listener.fileno()])


def revive(services: Services) -> None:
    for service in services.members:
        if not service.is_running():
            print(f"The embedded {service.name} ended; restarting it.", file=sys.stderr)
            try:
                services.ensure_running()
            except CannotRun as error:
                print(error, file=sys.stderr)
                time.sleep(RETRY_SECONDS)


def is_ready(url: str) -> bool:
    client = HTTPConnection(urlsplit(url).netloc, timeout=30)
    with suppress(OSError, HTTPException):
        client.request("GET", "/healthz", headers={"Connection": "close"})
        with client.getresponse() as reply:
            return reply.status == 200
    return False

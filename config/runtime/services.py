"""The embedded database and broker. The commands of a home share them: first in starts, last out stops."""

import fcntl
import os
import shutil
import signal
import socket
import subprocess
import time
from abc import ABC, abstractmethod
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO

from config.runtime import locks
from config.runtime.errors import CannotRun
from config.runtime.home import Home, private_folder
from config.runtime.privileges import Launch
from config.runtime.programs import POSTGRES_MAJOR, program

DATABASE = "opslore"
BROKER_SOCKET = "valkey.sock"
PATIENCE_SECONDS = 120
LOG_BYTES = 10_000_000


class Service(ABC):
    name: str
    replaced_by: str

    def __init__(self, home: Home) -> None:
        self.home = home
        # Every process of the service inherits a lock on this file: unlike a bare pid, it cannot go stale.
        self.pid_file = home.folder("run") / f"{self.name}.pid"
        self.log = home.folder("logs") / f"{self.name}.log"
        self.process: subprocess.Popen[bytes] | None = None

    @abstractmethod
    def prepare(self, launch: Launch, alive: IO[str]) -> list[str | Path]:
        """Get the service's files ready, and return its command line."""

    @abstractmethod
    def answers(self) -> bool: ...

    def is_running(self) -> bool:
        if self.process:
            self.process.poll()
        return locks.is_held(self.pid_file)

    def ensure_running(self) -> None:
        deadline = time.monotonic() + PATIENCE_SECONDS
        started = False
        while not self.answers():
            if not self.is_running():
                if started:
                    raise self.failure("did not start")
                self.start()
                started = True
            if time.monotonic() > deadline:
                raise self.failure("does not answer")
            time.sleep(0.02)

    def start(self) -> None:
        if self.log.exists() and self.log.stat().st_size > LOG_BYTES:
            self.log.replace(self.log.with_suffix(".log.1"))
        with self.pid_file.open("w") as alive, Launch(self.log) as launch:
            fcntl.flock(alive, fcntl.LOCK_EX)
            self.process = launch.start(self.prepare(launch, alive), holding=alive)
            alive.write(str(self.process.pid))

    def stop(self) -> None:
        if not self.is_running():
            return
        with suppress(ProcessLookupError, ValueError):
            os.kill(int(self.pid_file.read_text()), signal.SIGINT)
        deadline = time.monotonic() + PATIENCE_SECONDS
        while self.is_running():
            if time.monotonic() > deadline:
                raise self.failure("did not stop")
            time.sleep(0.02)
        if self.process:
            self.process.wait()

    def failure(self, what: str) -> CannotRun:
        lines = self.log.read_text(errors="replace").strip().splitlines()[-5:] or ["no output"]
        cause = next((line for line in reversed(lines) if "FATAL" in line), lines[-1])
        return CannotRun(f"The embedded {self.name} {what} ({cause}). See {self.log}.")


class Postgres(Service):
    name = "postgres"
    replaced_by = "DATABASE_URL"

    def prepare(self, launch: Launch, alive: IO[str]) -> list[str | Path]:
        data = self.home.folder("data") / "postgres"
        if not data.exists():
            self.create(data, alive)
        if (made_by := (data / "PG_VERSION").read_text().strip()) != POSTGRES_MAJOR:
            raise CannotRun(f"{data} belongs to PostgreSQL {made_by}. Restore a backup into a new home.")
        sockets = self.home.make_socket_folder()
        # Nothing holds our lock, so these are leftovers, whichever process has their pid by now.
        (data / "postmaster.pid").unlink(missing_ok=True)
        (sockets / ".s.PGSQL.5432.lock").unlink(missing_ok=True)
        return [
            program("postgres"),
            *("-D", launch.grant(data)),
            *("-k", f'"{launch.grant(sockets)}"'),
            "--listen_addresses=",
        ]

    def create(self, data: Path, alive: IO[str]) -> None:
        """Build the cluster beside its place, so that an interrupted first start leaves none half made."""
        draft = data.with_suffix(".new")
        shutil.rmtree(draft, ignore_errors=True)
        with Launch(self.log) as launch:
            folder = launch.grant(private_folder(draft))
            initdb: list[str | Path] = [
                program("initdb"),
                *("-D", folder, "-U", DATABASE, "--auth-local=trust", "--auth-host=reject"),
                *("--encoding=UTF8", "--locale-provider=builtin", "--builtin-locale=C.UTF-8"),
                *("--set=jit=off", "--set=io_method=sync", "--set=log_checkpoints=off"),
                # Statements and error details quote people's words, which must stay erasable.
                *("--set=log_min_error_statement=panic", "--set=log_error_verbosity=terse"),
            ]
            if launch.start(initdb, holding=alive).wait():
                raise self.failure("could not be set up")
            single = launch.start(
                [program("postgres"), "--single", "-D", folder, "--exit_on_error=on", "postgres"],
                holding=alive,
                stdin=subprocess.PIPE,
            )
            single.communicate(f"CREATE DATABASE {DATABASE}\n".encode())
            if single.returncode:
                raise self.failure("could not be set up")
        draft.rename(data)

    def answers(self) -> bool:
        import psycopg

        try:
            psycopg.connect(
                host=str(self.home.sockets), port=5432, user=DATABASE, dbname=DATABASE, connect_timeout=5
            ).close()
        except psycopg.OperationalError:
            return False
        return True


class Valkey(Service):
    name = "valkey"
    replaced_by = "REDIS_URL"

    def prepare(self, launch: Launch, alive: IO[str]) -> list[str | Path]:
        sockets = launch.grant(self.home.make_socket_folder())
        return [
            program("valkey-server"),
            *("--port", "0", "--unixsocket", f"{sockets}/{BROKER_SOCKET}", "--unixsocketperm", "700"),
            # Nothing is saved: PostgreSQL holds the work to be done, and beat queues it again.
            *("--save", "", "--loglevel", "warning"),
        ]

    def answers(self) -> bool:
        with socket.socket(socket.AF_UNIX) as client:
            return client.connect_ex(str(self.home.sockets / BROKER_SOCKET)) == 0


class Services:
    """Those services of a home that no outside server replaces."""

    def __init__(self, home: Home) -> None:
        self.home = home
        self.members = [kind(home) for kind in (Postgres, Valkey) if not os.environ.get(kind.replaced_by)]

    def ensure_running(self) -> None:
        with locks.exclusive(self.home.folder("run") / "control.lock"):
            for service in self.members:
                service.ensure_running()

    def stop_if_unused(self) -> None:
        run = self.home.folder("run")
        with locks.exclusive(run / "control.lock"), (run / "users.lock").open("a") as users:
            if locks.try_lock(users):
                # Both, because the command that started one may have had other settings than this one.
                Valkey(self.home).stop()
                Postgres(self.home).stop()

    @contextmanager
    def in_use(self) -> Iterator["Services"]:
        if not self.members:
            yield self
            return
        try:
            with (self.home.folder("run") / "users.lock").open("a") as users:
                fcntl.flock(users, fcntl.LOCK_SH)
                self.ensure_running()
                yield self
        finally:
            self.stop_if_unused()

"""Keeps Opslore's own processes running, and makes sure that none outlives its supervisor."""

import os
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

SUPERVISED = "OPSLORE_SUPERVISED"
GRACE_SECONDS = 8
STABLE_SECONDS = 10
LONGEST_PAUSE_SECONDS = 30


def is_supervised() -> bool:
    return SUPERVISED in os.environ


def die_with_supervisor() -> None:
    """Standard input is a pipe from the supervisor, which closes however the supervisor ends."""

    def watch() -> None:
        os.read(0, 1)
        os.kill(os.getpid(), signal.SIGKILL)

    threading.Thread(target=watch, name="lifeline", daemon=True).start()


@dataclass
class Child:
    arguments: Sequence[str]
    inherits: Sequence[int] = ()
    process: subprocess.Popen[bytes] = field(init=False)
    started_at: float = 0
    pause: float = 0
    restart_at: float | None = None

    def start(self) -> None:
        self.process = subprocess.Popen(
            # -P keeps a folder named `config` in the working directory from shadowing ours.
            [sys.executable, "-P", "-m", "config.cli", *self.arguments],
            stdin=subprocess.PIPE,
            pass_fds=self.inherits,
            env=os.environ | {SUPERVISED: "1"},
            # Ctrl-C reaches only the supervisor, which stops things in order.
            start_new_session=True,
        )
        self.started_at = time.monotonic()
        self.restart_at = None

    def restart_if_dead(self) -> None:
        now = time.monotonic()
        if self.restart_at is None and (status := self.process.poll()) is not None:
            keeps_dying = now - self.started_at < STABLE_SECONDS
            self.pause = min(self.pause * 2 + 0.25, LONGEST_PAUSE_SECONDS) if keeps_dying else 0
            self.restart_at = now + self.pause
            print(f"`{' '.join(self.arguments)}` ended with status {status}; restarting it.", file=sys.stderr)
            self.reap(0)
        if self.restart_at is not None and now >= self.restart_at:
            self.start()

    def reap(self, timeout: float | None) -> int:
        try:
            self.process.wait(timeout)
        except subprocess.TimeoutExpired:
            self.process.kill()
        self.process.communicate()
        return self.process.returncode


def supervise(children: Sequence[Child], tick: Callable[[], None] = lambda: None) -> None:
    """Run the children, and call `tick` a few times a second, until a signal asks to stop."""
    received: list[int] = []
    for stop in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        if stop != signal.SIGHUP or signal.getsignal(stop) != signal.SIG_IGN:  # nohup ignores SIGHUP.
            signal.signal(stop, lambda number, _: received.append(number))
    for child in children:
        child.start()
    try:
        while not received:
            for child in children:
                child.restart_if_dead()
            tick()
            time.sleep(0.25)
    finally:
        running = [child for child in children if child.restart_at is None]
        for child in running:
            child.process.terminate()
        deadline = time.monotonic() + GRACE_SECONDS
        for child in running:
            child.reap(max(0, deadline - time.monotonic()))

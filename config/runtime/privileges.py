"""PostgreSQL refuses to run as root, so under root the services run as an unprivileged user."""

import os
import pwd
import subprocess
import sys
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import IO, Any

from config.runtime.errors import CannotRun
from config.runtime.home import is_root


def service_user() -> pwd.struct_passwd:
    chosen = os.environ.get("OPSLORE_SERVICE_USER")
    for name in [chosen] if chosen else ["opslore", "nobody"]:
        with suppress(KeyError):
            return pwd.getpwnam(name)
    raise CannotRun("Set OPSLORE_SERVICE_USER to an unprivileged user that exists, to run PostgreSQL as.")


class Launch:
    """Starts programs with access to the folders that they are granted."""

    def __init__(self, log: Path) -> None:
        self.log = log
        self.descriptors: list[int] = []

    def __enter__(self) -> "Launch":
        return self

    def __exit__(self, *_: object) -> None:
        for descriptor in self.descriptors:
            os.close(descriptor)

    def grant(self, folder: Path) -> str:
        """Hand over a folder that Opslore made, and return the path by which the program reaches it."""
        if not is_root():
            return str(folder)
        user = service_user()
        if folder.stat().st_uid != user.pw_uid:
            for path in [*folder.rglob("*"), folder]:
                os.chown(path, user.pw_uid, user.pw_gid, follow_symlinks=False)
        if sys.platform != "linux":
            return str(folder)
        # An inherited descriptor leads straight to the folder, so those above it stay closed to that user.
        self.descriptors.append(os.open(folder, os.O_RDONLY | os.O_DIRECTORY))
        return f"/proc/self/fd/{self.descriptors[-1]}"

    def start(
        self, command: Sequence[str | Path], *, holding: IO[str], stdin: int = subprocess.DEVNULL
    ) -> subprocess.Popen[bytes]:
        """Start the program in its own session. It inherits `holding`, and so any lock on that file."""
        identity: dict[str, Any] = {}
        if is_root():
            user = service_user()
            identity = {"user": user.pw_uid, "group": user.pw_gid, "extra_groups": []}
        with self.log.open("ab") as log:
            try:
                return subprocess.Popen(
                    command,
                    stdin=stdin,
                    stdout=log,
                    stderr=log,
                    cwd="/",
                    env={"PATH": os.defpath, "LC_ALL": "C", "TZ": "UTC"},
                    pass_fds=[*self.descriptors, holding.fileno()],
                    start_new_session=True,
                    **identity,
                )
            except OSError as error:
                raise CannotRun(
                    f"Cannot run {command[0]}: {error.strerror}. "
                    "Set OPSLORE_CACHE to a folder that every user can read."
                ) from error

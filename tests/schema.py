"""Migrating an empty database is slow, so tests that are about something else load a dump of the result."""

import hashlib
import subprocess
import tempfile
from pathlib import Path

from config.runtime import locks
from config.runtime.home import Home
from config.runtime.programs import program
from config.runtime.services import DATABASE, Services
from tests.processes import ROOT, Installation


def dump_in(folder):
    """The dump of today's migrations, made by whichever test process asks first."""
    sources = [ROOT / "uv.lock", *sorted(ROOT.glob("[a-z]*/**/migrations/*.py"))]
    digest = hashlib.sha256(b"".join(path.read_bytes() for path in sources)).hexdigest()[:16]
    dump = folder / f"{digest}.dump"
    with locks.exclusive(folder / "lock"):
        if not dump.exists():
            for outdated in folder.glob("*.dump"):
                outdated.unlink()
            with tempfile.TemporaryDirectory() as scratch, Services(home := _home(scratch)).in_use():
                Installation(scratch).run("migrate")
                _run("pg_dump", home, "-Fc", "-f", folder / "draft")
            (folder / "draft").replace(dump)
    return dump


def load(dump, folder):
    """Gives the home in `folder` the schema, and no team."""
    with Services(home := _home(folder)).in_use():
        _run("pg_restore", home, "--single-transaction", dump)
    return folder


def _home(folder):
    return Home(Path(folder).resolve())


def _run(name, home, *arguments):
    target = ["-h", home.sockets, "-p", "5432", "-U", DATABASE, "-d", DATABASE]
    subprocess.run([program(name), *target, *arguments], check=True)

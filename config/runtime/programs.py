"""Installs the embedded services' programs from conda-forge, once for all homes."""

import asyncio
import os
import shutil
import sys
from pathlib import Path

from config.runtime import locks
from config.runtime.errors import CannotRun
from config.runtime.home import cache_folder

# A data directory belongs to one major version of PostgreSQL.
POSTGRES_MAJOR = "18"
PACKAGES = (f"postgresql {POSTGRES_MAJOR}.*", "pgvector 0.8.*", "valkey-server 9.*")
EDITION = f"postgresql{POSTGRES_MAJOR}-pgvector0.8-valkey9"


def program(name: str) -> Path:
    """The path of `postgres`, `pg_dump`, `valkey-server` and so on, installed if need be."""
    if own := os.environ.get("OPSLORE_PROGRAMS"):
        if found := shutil.which(name, path=own):
            return Path(found).absolute()
        raise CannotRun(f"There is no {name} in OPSLORE_PROGRAMS ({own}).")
    prefix = cache_folder() / "programs" / EDITION
    if not (prefix / "installed").exists():
        _install(prefix)
    return prefix / "bin" / name


def _install(prefix: Path) -> None:
    # Under root the services run as another user, who must be able to read their programs.
    umask = os.umask(0o022)
    try:
        prefix.parent.mkdir(parents=True, exist_ok=True)
        with locks.exclusive(prefix.parent / "install.lock"):
            if (prefix / "installed").exists():
                return
            if sys.stderr.isatty():
                print("Downloading PostgreSQL, pgvector and Valkey (first start only)...", file=sys.stderr)
            shutil.rmtree(prefix, ignore_errors=True)
            asyncio.run(_download(prefix))
            (prefix / "installed").touch()
    except OSError as error:
        raise CannotRun(f"Cannot install into {prefix}: {error.strerror}. Set OPSLORE_CACHE.") from error
    finally:
        os.umask(umask)


async def _download(prefix: Path) -> None:
    import rattler

    channel = os.environ.get("OPSLORE_CONDA_CHANNEL") or "conda-forge"
    downloads = prefix.parent / "downloads"
    try:
        records = await rattler.solve(
            [channel],
            PACKAGES,
            gateway=rattler.Gateway(cache_dir=downloads / "index"),
            virtual_packages=rattler.VirtualPackage.detect(),
        )
        await rattler.install(records, prefix, cache_dir=downloads / "packages", show_progress=False)
    except Exception as error:  # Rattler's errors share no base class.
        cause = str(error).strip().partition("\n")[0]
        raise CannotRun(
            f"Could not download PostgreSQL and Valkey ({cause}). Check the network, "
            "set OPSLORE_CONDA_CHANNEL to a mirror, or set DATABASE_URL and REDIS_URL."
        ) from error
    shutil.rmtree(downloads, ignore_errors=True)

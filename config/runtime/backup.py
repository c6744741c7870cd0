"""A backup is a ZIP file: a manifest, the keys, every table in PostgreSQL's COPY text, and stored files.

It holds data and no schema. Restoring migrates to where the backup was taken, loads it and migrates on, so it
needs no client programs and crosses versions of both PostgreSQL and Opslore.
"""

import json
import os
import tempfile
import zlib
from importlib.metadata import version
from pathlib import Path
from typing import Any
from zipfile import ZIP_DEFLATED, BadZipFile, ZipFile

import psycopg
from django.conf import settings
from django.core.management import call_command
from django.db import connection
from django.db.migrations.executor import MigrationExecutor
from django.utils import timezone
from psycopg import Cursor
from psycopg.sql import SQL, Composed, Identifier

from accounts.models import Team
from config.runtime import schema
from config.runtime.errors import CannotRun
from config.runtime.home import Home

FORMAT = 1
Manifest = dict[str, Any]

COLUMNS = """
    SELECT table_name, array_agg(column_name::text ORDER BY ordinal_position)
    FROM information_schema.columns
    WHERE table_schema = current_schema() AND table_name = ANY(%s) AND is_generated = 'NEVER'
    GROUP BY table_name ORDER BY table_name
"""
SEQUENCES = """
    SELECT sequencename, last_value FROM pg_sequences
    WHERE schemaname = current_schema() AND last_value IS NOT NULL
        AND sequencename <> 'django_migrations_id_seq'
"""


def count_rows(manifest: Manifest) -> int:
    return sum(table["rows"] for table in manifest["tables"].values())


def write(path: Path) -> Manifest:
    """Take one consistent snapshot while others keep writing. `path` appears only when it is whole."""
    with tempfile.TemporaryDirectory(dir=path.parent, prefix=".opslore-") as scratch:
        draft = Path(scratch) / "backup"
        draft.touch(mode=0o600)
        with ZipFile(draft, "w", ZIP_DEFLATED, compresslevel=3) as archive, schema.connect() as database:
            database.execute("BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY")
            manifest = _dump(database, archive)
            archive.writestr("keys/secret", settings.SECRET_KEY)
            archive.writestr("keys/credentials", settings.CREDENTIALS_KEY)
            archive.writestr("manifest.json", json.dumps(manifest, indent=1))
            files = settings.HOME_DIR / "files"
            for file in filter(Path.is_file, sorted(files.rglob("*"))):
                archive.write(file, file.relative_to(settings.HOME_DIR))
        draft.replace(path)
    return manifest


def _dump(database: psycopg.Connection[Any], archive: ZipFile) -> Manifest:
    tables = {}
    names = connection.introspection.django_table_names()
    for table, columns in database.execute(COLUMNS, [names]).fetchall():
        with database.cursor() as cursor, archive.open(f"tables/{table}", "w", force_zip64=True) as entry:
            with cursor.copy(_copy(table, columns, "TO STDOUT")) as rows:
                for row in rows:
                    entry.write(row)
            tables[table] = {"columns": columns, "rows": cursor.rowcount}
    return {
        "format": FORMAT,
        "release": version("opslore"),
        "taken_at": timezone.now().isoformat(timespec="seconds"),
        "migrations": database.execute("SELECT app, name FROM django_migrations ORDER BY id").fetchall(),
        "sequences": dict(database.execute(SEQUENCES).fetchall()),
        "tables": tables,
    }


def restore(path: Path) -> Manifest:
    try:
        with ZipFile(path) as archive, schema.setup_lock():
            if Team._meta.db_table in connection.introspection.table_names() and Team.objects.exists():
                raise CannotRun("This home already has a team. Restore into a new OPSLORE_HOME.")
            manifest = _read_manifest(archive)
            _restore_keys(archive)
            _migrate_to(manifest)
            files = [name for name in archive.namelist() if name.startswith("files/") and ".." not in name]
            archive.extractall(settings.HOME_DIR, files)
            _load(archive, manifest)
            call_command("migrate", interactive=False, verbosity=0, skip_checks=True)
    except (BadZipFile, KeyError, zlib.error, json.JSONDecodeError) as error:
        raise CannotRun(f"{path} is damaged, or is not an Opslore backup.") from error
    return manifest


def _read_manifest(archive: ZipFile) -> Manifest:
    if archive.testzip():
        raise BadZipFile
    manifest = json.loads(archive.read("manifest.json"))
    known = MigrationExecutor(connection).loader.graph.nodes
    if manifest["format"] != FORMAT or any(tuple(step) not in known for step in manifest["migrations"]):
        raise CannotRun(f"This backup is from a newer Opslore ({manifest['release']}). Upgrade first.")
    return manifest


def _restore_keys(archive: ZipFile) -> None:
    credentials = archive.read("keys/credentials").decode()
    if os.environ.get("OPSLORE_CREDENTIALS_KEY") not in {None, "", credentials}:
        raise CannotRun(
            "OPSLORE_CREDENTIALS_KEY cannot read this backup's credentials. "
            "Unset it, or set it to the backup's keys/credentials."
        )
    home = Home.from_environment()
    home.store_key("credentials", credentials)
    home.store_key("secret", archive.read("keys/secret").decode())


def _migrate_to(manifest: Manifest) -> None:
    wanted = {(app, name) for app, name in manifest["migrations"]}
    executor = MigrationExecutor(connection)
    if executor.loader.applied_migrations.keys() - wanted:
        raise CannotRun("This database's schema is newer than the backup's. Restore into an empty one.")
    schema.require_pgvector()
    graph = executor.loader.graph
    steps = dict.fromkeys(step for leaf in graph.leaf_nodes() for step in graph.forwards_plan(leaf))
    missing = wanted - executor.loader.applied_migrations.keys()
    executor.migrate([], plan=[(graph.nodes[step], False) for step in steps if step in missing])


def _load(archive: ZipFile, manifest: Manifest) -> None:
    """All or nothing. Django's foreign keys are checked at the end, so the tables may come in any order."""
    tables = SQL(", ").join(map(Identifier, manifest["tables"]))
    with schema.connect() as database:
        with database.transaction(), database.cursor() as cursor:
            cursor.execute(SQL("TRUNCATE {}").format(tables))
            # Triggers would add again the rows that they added the first time.
            _switch_triggers(cursor, manifest, "DISABLE")
            for table, about in manifest["tables"].items():
                statement = _copy(table, about["columns"], "FROM STDIN")
                with archive.open(f"tables/{table}") as entry, cursor.copy(statement) as rows:
                    while block := entry.read(2**20):
                        rows.write(block)
            cursor.execute("SET CONSTRAINTS ALL IMMEDIATE")
            _switch_triggers(cursor, manifest, "ENABLE")
            for sequence, value in manifest["sequences"].items():
                cursor.execute("SELECT setval(quote_ident(%s), %s)", [sequence, value])
        database.execute(SQL("ANALYZE {}").format(tables))


def _switch_triggers(cursor: Cursor, manifest: Manifest, state: str) -> None:
    for table in manifest["tables"]:
        cursor.execute(SQL("ALTER TABLE {} {} TRIGGER USER").format(Identifier(table), SQL(state)))


def _copy(table: str, columns: list[str], direction: str) -> Composed:
    names = SQL(", ").join(map(Identifier, columns))
    return SQL("COPY {} ({}) {}").format(Identifier(table), names, SQL(direction))

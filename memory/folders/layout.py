"""Which file of a folder holds what, and reading and writing them privately."""

import json
import os
import tempfile
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from datetime import UTC, datetime
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

from memory.folders import records
from memory.folders.names import free_name, name_from
from memory.folders.records import BadRecord, Record

INDEX = "MEMORY.md"
SUMMARY = "memory_summary.md"
ARCHIVE = ".archive"
SESSIONS = "sessions"
USAGE = ".usage.json"
MANIFEST = ".manifest.json"
MAX_FILE_BYTES = 5_000_000

T = TypeVar("T")


@dataclass(frozen=True)
class Usage:
    count: int
    last_used_at: datetime | None


@dataclass
class Folder:
    """What a folder held when it was read. Paths are relative to it."""

    records: dict[str, Record] = field(default_factory=dict)
    paths: dict[str, str] = field(default_factory=dict)
    summary: str = ""
    sessions: dict[str, tuple[str, datetime]] = field(default_factory=dict)
    usage: dict[str, Usage] = field(default_factory=dict)
    manifest: dict[str, Any] = field(default_factory=dict)
    has_index: bool = False
    problems: dict[str, str] = field(default_factory=dict)
    # Every file that was opened, with its modification time.
    files: dict[str, int] = field(default_factory=dict)

    def changed_since(self, root: Path) -> set[str]:
        paths = {path: root / path for path in self.files}
        return {
            path
            for path, file in paths.items()
            if file.exists() and file.stat().st_mtime_ns != self.files[path]
        }


def path_of(name: str, archived: bool) -> str:
    return f"{ARCHIVE}/{name}.md" if archived else f"{name}.md"


def read_folder(root: Path) -> Folder:
    """Everything readable under `root`, which need not exist. A bad file is a problem, not an error."""
    folder = Folder(has_index=(root / INDEX).exists())

    def read(path: Path, convert: Callable[[str], T], default: T) -> T:
        if not path.exists():
            return default
        relative = path.relative_to(root).as_posix()
        try:
            folder.files[relative] = path.stat().st_mtime_ns
            return convert(_text(path))
        except (OSError, ValueError, RecursionError) as error:
            folder.problems[relative] = getattr(error, "strerror", None) or str(error)
            return default

    for archived, path in [
        *((False, p) for p in _markdown(root)),
        *((True, p) for p in _markdown(root / ARCHIVE)),
    ]:
        name = free_name(name_from(path.stem), folder.records)
        if record := read(
            path, partial(records.parse, name=name, modified=_modified(path), archived=archived), None
        ):
            folder.records[name] = record
            folder.paths[name] = path.relative_to(root).as_posix()
    for path in _markdown(root / SESSIONS):
        if text := read(path, records.plain_lines, ""):
            folder.sessions[path.stem] = text, _modified(path)
    folder.summary = read(root / SUMMARY, records.plain_lines, "")
    folder.usage = read(root / USAGE, _usage, {})
    folder.manifest = read(root / MANIFEST, _object, {})
    return folder


def _markdown(directory: Path) -> Iterator[Path]:
    if not directory.is_dir():
        return
    # A file that already has a proper name keeps it when another would be given the same.
    for path in sorted(directory.iterdir(), key=lambda path: (name_from(path.stem) != path.stem, path)):
        generated = path.name.lower() in (INDEX.lower(), SUMMARY)
        if (
            path.suffix.lower() == ".md"
            and not path.name.startswith(".")
            and not generated
            and path.is_file()
        ):
            yield path


def _modified(path: Path) -> datetime:
    return datetime.fromtimestamp(path.stat().st_mtime, UTC)


def _text(path: Path) -> str:
    if path.is_symlink():
        raise BadRecord("it is a link, and links are not followed")
    if path.stat().st_size > MAX_FILE_BYTES:
        raise BadRecord(f"it is larger than {MAX_FILE_BYTES // 10**6} MB")
    try:
        return path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError:
        raise BadRecord("it is not UTF-8; save it as UTF-8") from None


def _object(text: str) -> dict[str, Any]:
    if not isinstance(value := json.loads(text), dict):
        raise BadRecord("it is not a JSON object")
    return value


def _usage(text: str) -> dict[str, Usage]:
    usage = {}
    for name, entry in _object(text).items():
        try:
            last = datetime.fromisoformat(entry["last_used_at"]) if entry.get("last_used_at") else None
            count = min(max(int(entry.get("use_count", 0)), 0), 10**9)
        except (AttributeError, TypeError, ValueError, OverflowError):
            raise BadRecord(f"“{records.clip(name, 40)}” needs a use_count and a last_used_at") from None
        usage[name] = Usage(count, last and last.replace(tzinfo=last.tzinfo or UTC))
    return usage


def files_for(
    memories: Iterable[Record],
    summary: str = "",
    sessions: dict[str, str] | None = None,
    usage: dict[str, Usage] | None = None,
) -> dict[str, str]:
    """The text of each file of a folder that holds these, by relative path."""
    memories = sorted(memories, key=lambda record: record.name)
    files = {path_of(record.name, record.archived): records.render(record) for record in memories}
    entries = [f"- [{r.name}]({r.name}.md) ({r.type}): {r.description}" for r in memories if not r.archived]
    files[INDEX] = "\n".join(
        ["# Memory", "", "Generated by Opslore: edits to this file are lost.", "", *entries, ""]
    )
    if summary:
        files[SUMMARY] = f"{summary}\n"
    files |= {f"{SESSIONS}/{name}.md": f"{text}\n" for name, text in (sessions or {}).items()}
    if usage is not None:
        files[USAGE] = as_json(
            {
                name: {
                    "use_count": use.count,
                    "last_used_at": use.last_used_at and records.stamp(use.last_used_at),
                }
                for name, use in usage.items()
            }
        )
    return files


def as_json(value: object) -> str:
    return json.dumps(value, indent=2, sort_keys=True) + "\n"


def write_file(root: Path, relative: str, text: str) -> None:
    """Replace a file in one step, readable by its owner alone. An unchanged file is not touched."""
    path, content = root / relative, text.encode()
    if path.is_file() and path.stat().st_size == len(content) and path.read_bytes() == content:
        return
    for directory in reversed([parent for parent in path.parents if not parent.exists()]):
        directory.mkdir(mode=0o700, exist_ok=True)
    handle, temporary = tempfile.mkstemp(dir=path.parent, prefix=".")
    try:
        with os.fdopen(handle, "wb") as file:
            file.write(content)
        Path(temporary).replace(path)
    finally:
        Path(temporary).unlink(missing_ok=True)

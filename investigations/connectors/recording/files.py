"""Reading a recording's files as numbered rows, one at a time."""

import csv
import gzip
import json
import re
import zlib
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from itertools import islice
from pathlib import Path
from typing import Any, TypeVar

MAX_BYTES = 2 * 1024**3
MAX_LINE = 1024**2
TITLE_LINES = 20
SEPARATORS = ",;\t|"
# Deflate cannot pack more tightly than this, so a small file needs no measuring.
BEST_COMPRESSION = 1032

RowT = TypeVar("RowT")
Row = dict[str, Any]


class RecordingError(ValueError):
    """The recording cannot be read. The message names the file and, where there is one, the line."""


class RecordingTooLarge(RecordingError):
    pass


def find(folder: Path, name: str) -> Path | None:
    """The plain or compressed file of that name, in any letter case."""
    found = sorted(path for path in folder.iterdir() if path.name.lower() in (name, f"{name}.gz"))
    if len(found) > 1:
        raise RecordingError(f"{found[0].name} and {found[1].name} are both present: keep one.")
    return found[0] if found else None


def check_size(paths: Sequence[Path]) -> None:
    packed = [path for path in paths if _is_packed(path)]
    room = MAX_BYTES - sum(path.stat().st_size for path in paths if path not in packed)
    if sum(path.stat().st_size for path in packed) * BEST_COMPRESSION > room:
        # The size in a gzip trailer wraps at 4 GB and can lie, so count.
        for path in packed:
            with _readable(path), gzip.open(path) as stream:
                while room >= 0 and (block := stream.read(1 << 22)):
                    room -= len(block)
    if room < 0:
        raise RecordingTooLarge("The recording is over the limit of 2 GB unpacked.")


def lines(path: Path) -> Iterator[str]:
    opener: Callable[..., Any] = gzip.open if _is_packed(path) else open
    # Undecodable bytes are let through so that the error can name their line.
    with _readable(path), opener(path, "rt", encoding="utf-8-sig", errors="surrogateescape") as stream:
        for number, line in enumerate(iter(lambda: stream.readline(MAX_LINE + 1), ""), start=1):
            if len(line) > MAX_LINE:
                raise RecordingError(f"{path.name}, line {number}: the line is over the limit of 1 MB.")
            if "\0" in line or (not line.isascii() and re.search("[\udc80-\udcff]", line)):
                raise RecordingError(f"{path.name}, line {number}: not UTF-8 text. Save the file as UTF-8.")
            yield line


def csv_rows(path: Path, required: Sequence[str], parse: Callable[[Row], RowT]) -> Iterator[RowT]:
    source = lines(path)
    header_line, separator, header = _header(path, source, required)
    reader = csv.reader(source, delimiter=separator, skipinitialspace=True, strict=True)
    needed = max(header.index(name) for name in required) + 1
    try:
        for cells in reader:
            if not "".join(cells).strip():
                continue
            if len(cells) < needed or "".join(cells[len(header) :]).strip():
                raise ValueError(f"expected {len(header)} fields, found {len(cells)}")
            yield parse(dict(zip(header, cells, strict=False)))
    except RecordingError:
        raise
    except (ValueError, csv.Error) as error:
        raise RecordingError(f"{path.name}, line {header_line + reader.line_num}: {error}.") from None


def json_rows(path: Path, parse: Callable[[Row], RowT]) -> Iterator[RowT]:
    for number, line in enumerate(lines(path), start=1):
        if not line.strip():
            continue
        try:
            yield parse(as_row(json.loads(line)))
        except json.JSONDecodeError as error:
            raise RecordingError(f"{path.name}, line {number}: not JSON ({error.msg}).") from None
        except (ValueError, RecursionError) as error:
            raise RecordingError(f"{path.name}, line {number}: {error}.") from None


def as_row(value: object, what: str = "it") -> Row:
    if not isinstance(value, dict):
        raise ValueError(f"{what} must be a JSON object")
    return {key.lower(): item for key, item in value.items()}


def _header(path: Path, source: Iterator[str], required: Sequence[str]) -> tuple[int, str, list[str]]:
    """Skip any title, and take the separator from the line that names the columns."""
    closest = (len(required), 1, list(required))
    for number, line in enumerate(islice(source, TITLE_LINES), start=1):
        for separator in SEPARATORS:
            names = [
                re.sub(r"[\s-]+", "_", cell.strip().strip('"').strip().lower())
                for cell in line.split(separator)
            ]
            missing = [name for name in required if name not in names]
            closest = min(closest, (len(missing), number, missing))
            if missing:
                continue
            if twice := [name for name in required if names.count(name) > 1]:
                raise RecordingError(f"{path.name}, line {number}: the header names {twice[0]} twice.")
            return number, separator, names
    raise RecordingError(f"{path.name}, line {closest[1]}: the header lacks {', '.join(closest[2])}.")


def _is_packed(path: Path) -> bool:
    return path.suffix.lower() == ".gz"


@contextmanager
def _readable(path: Path) -> Iterator[None]:
    try:
        yield
    except (OSError, EOFError, zlib.error) as error:
        reason = getattr(error, "strerror", None) or error
        raise RecordingError(f"{path.name} cannot be read: {reason}.") from None

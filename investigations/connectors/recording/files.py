"""Reading a recording's files as numbered rows, one at a time."""

import csv
import gzip
import json
import re
import zlib
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Any, TypeVar

MAX_BYTES = 2 * 1024**3
MAX_LINE = 1024**2
TITLE_LINES = 20
SEPARATORS = ",;\t|"
MAX_COLUMNS = 1000
# For each byte on disk. Real telemetry unpacks to at most a quarter of these.
MAX_PACKING = 200
MAX_LINES_A_BYTE = 1
MAX_VALUES_A_BYTE = 15
# Lower, because case.json is parsed whole.
MAX_CASE_PACKING = 10
# A smaller recording has the room of one of this many bytes.
SMALL = 100_000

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


@dataclass(frozen=True)
class Room:
    """What a recording may unpack to. It grows with the size on disk, so that a small file is never
    costly to read."""

    size: int

    def check(self, unpacked: int, lines: int = 0, case: int = 0, values: int = 0) -> None:
        if unpacked > MAX_BYTES:
            raise RecordingTooLarge("The recording is over the limit of 2 GB unpacked.")
        size = max(self.size, SMALL)
        for found, most, what in (
            (unpacked, size * MAX_PACKING, "bytes"),
            (lines, size * MAX_LINES_A_BYTE, "lines"),
            (case, size * MAX_CASE_PACKING, "bytes of case.json"),
            (values, size * MAX_VALUES_A_BYTE, "commas and brackets"),
        ):
            if found > most:
                raise RecordingTooLarge(
                    f"The recording unpacks to over {most:,} {what}, the limit for one of {self.size:,} "
                    "bytes. If its rows really repeat so much, give it unpacked; the limit is then 2 GB."
                )


def check_size(paths: Sequence[Path], size: int | None = None) -> None:
    """`size` is that of the archive which the files came in, if they did."""
    room = Room(sum(path.stat().st_size for path in paths) if size is None else size)
    unpacked = lines = case = values = 0
    room.check(sum(path.stat().st_size for path in paths))
    for path in paths:
        if size is None and not _is_packed(path):
            unpacked += path.stat().st_size
            continue
        # The size in a gzip trailer wraps at 4 GB and can lie, so count.
        with _readable(path), (gzip.open if _is_packed(path) else open)(path, "rb") as stream:
            while block := stream.read(1 << 20):
                unpacked += len(block)
                lines += block.count(b"\n") + block.count(b"\r") - block.count(b"\r\n")
                case += len(block) * path.name.lower().startswith("case.")
                values += sum(map(block.count, b",[{"))
                room.check(unpacked, lines, case, values)
    room.check(unpacked)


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
                for cell in line.split(separator, MAX_COLUMNS)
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

"""One memory as a file: a header of `key: value` lines, which is not YAML, and a body."""

import hashlib
import re
from dataclasses import dataclass, field
from datetime import UTC, datetime

from dateutil import parser as dates

PERSONAL_TYPES = ("user", "preference", "infrastructure", "repository", "investigation_learning")
WORKSPACE_TYPES = ("organization", "integration")
SOURCES = ("user", "tool", "assistant")
MAX_LINE = 200
MAX_BODY = 10_000

_FENCE = "---"
_TRUTH = {"true": True, "yes": True, "false": False, "no": False, "": None}


class BadRecord(ValueError):
    """The text is not a memory. The message says why."""


@dataclass(frozen=True)
class Record:
    name: str
    type: str
    description: str
    body: str
    created: datetime
    updated: datetime
    source: str = ""
    evidence: str = ""
    verified: bool | None = None
    # Header lines that Opslore has no use for, kept so that an export loses nothing.
    extra: dict[str, str] = field(default_factory=dict)
    archived: bool = False

    @property
    def text(self) -> str:
        """Everything in it that somebody wrote."""
        extra = (f"{key}: {value}" for key, value in self.extra.items())
        return "\n".join([self.name, self.description, self.body, self.evidence, *extra])

    @property
    def digest(self) -> str:
        """Equal for two files that differ only in how an editor saved them."""
        return hashlib.sha256(f"{self.archived}{render(self)}".encode()).hexdigest()


def one_line(text: str) -> str:
    return " ".join(text.split())


def clip(text: str, limit: int = MAX_LINE) -> str:
    return text if len(text) <= limit else text[: limit - 1].rstrip() + "…"


def plain_lines(text: str) -> str:
    """Text with Unix line ends, and no blank lines around it."""
    return re.sub(r"\A\s*\n", "", re.sub(r"\r\n?", "\n", text)).rstrip()


def check(record: Record) -> Record:
    """The record, if the format can hold it."""
    if record.type not in PERSONAL_TYPES + WORKSPACE_TYPES:
        raise BadRecord(f"unknown type “{clip(record.type, 40)}”; use one of {', '.join(PERSONAL_TYPES)}")
    if record.source not in ("", *SOURCES):
        raise BadRecord(f"unknown source “{clip(record.source, 40)}”; use one of {', '.join(SOURCES)}")
    if not record.description:
        raise BadRecord("it has no description")
    for part, limit in [("description", MAX_LINE), ("evidence", MAX_LINE), ("body", MAX_BODY)]:
        if len(getattr(record, part)) > limit:
            raise BadRecord(f"its {part} is longer than {limit:,} characters")
    if re.search("[\0\ud800-\udfff]", record.text):
        raise BadRecord("it holds a character that is not text")
    return record


def parse(text: str, name: str, modified: datetime, archived: bool = False) -> Record:
    """Read a file's text. The file's own name and time stand in for what its header leaves out."""
    lines = plain_lines(text).split("\n")
    fences = [at for at, line in enumerate(lines) if line.strip() == _FENCE][:2]
    if len(fences) < 2 or fences[0] != 0:
        raise BadRecord("it has no header between two lines of ---")
    header = _header(lines[1 : fences[1]])
    body = plain_lines("\n".join(lines[fences[1] + 1 :]))
    header.pop("name", None)
    if not header.get("type"):
        raise BadRecord("its header has no type")
    verified = header.pop("verified", "").lower()
    if verified not in _TRUTH:
        raise BadRecord(f"verified is “{clip(verified, 40)}”, not true or false")
    updated = _moment(header, "updated", modified)
    record = Record(
        name=name,
        type=re.sub("[ -]", "_", header.pop("type").lower()),
        description=header.pop("description", "") or clip(one_line(body.partition("\n")[0])),
        body=body,
        created=_moment(header, "created", updated),
        updated=updated,
        source=header.pop("source", "").lower(),
        evidence=header.pop("evidence", ""),
        verified=_TRUTH[verified],
        extra=header,
        archived=archived,
    )
    return check(record)


def _header(lines: list[str]) -> dict[str, str]:
    header: dict[str, str] = {}
    for line in filter(str.strip, lines):
        key, colon, value = line.partition(":")
        key = one_line(key).lower()
        if not colon or not key:
            raise BadRecord("a header line is not “key: value”")
        if key in header:
            raise BadRecord(f"its header gives “{clip(key, 40)}” twice")
        header[key] = one_line(value)
    return header


def _moment(header: dict[str, str], key: str, default: datetime) -> datetime:
    if not (text := header.pop(key, "").strip("\"'")):
        return default.replace(microsecond=0)
    try:
        # Year first only: 01/02/2026 could be either month.
        moment = dates.isoparse(re.sub(r"\s*UTC$", "Z", text))
        return moment.replace(tzinfo=moment.tzinfo or UTC, microsecond=0).astimezone(UTC)
    except (ValueError, OverflowError):
        raise BadRecord(f"{key} is “{clip(text, 40)}”, not a time like 2026-07-09T10:00:00+00:00") from None


def stamp(moment: datetime) -> str:
    return moment.astimezone(UTC).isoformat(timespec="seconds")


def render(record: Record) -> str:
    optional = {
        "source": record.source,
        "evidence": record.evidence,
        "verified": "" if record.verified is None else str(record.verified).lower(),
    }
    header = {
        "name": record.name,
        "type": record.type,
        "description": record.description,
        "created": stamp(record.created),
        "updated": stamp(record.updated),
        **{key: value for key, value in optional.items() if value},
        **dict(sorted(record.extra.items())),
    }
    return "\n".join([_FENCE, *(f"{key}: {value}" for key, value in header.items()), _FENCE, record.body, ""])

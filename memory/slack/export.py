"""A Slack export, as the ZIP that Slack gives or unpacked into a folder."""

import json
import re
import zipfile
import zlib
from collections import Counter, defaultdict
from pathlib import Path, PurePosixPath
from typing import IO, Any, Self

from .values import Channel, Member, Message, SlackError

MAX_EXPORT_BYTES = 2 * 2**30
DAY = re.compile(r"\d{4}-\d\d-\d\d\.json")


class Export:
    """Use it in a `with` block. Only what is asked for is read, a day's file at a time."""

    def __init__(self, source: Path | IO[bytes]) -> None:
        self._folder = source if isinstance(source, Path) and source.is_dir() else None
        self._archive: zipfile.ZipFile | None = None
        if self._folder:
            files = (file for file in self._folder.rglob("*") if file.is_file())
            sizes = {file.relative_to(self._folder).as_posix(): file.stat().st_size for file in files}
        else:
            try:
                self._archive = zipfile.ZipFile(source)
            except (OSError, zipfile.BadZipFile) as error:
                cause = getattr(error, "strerror", None) or "it is neither a ZIP nor a folder"
                raise SlackError(f"The Slack export cannot be opened: {cause}.") from error
            sizes = {member.filename: member.file_size for member in self._archive.infolist()}
        try:
            self._index(sizes)
        except SlackError:
            self.__exit__()
            raise

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        if self._archive:
            self._archive.close()

    def members(self) -> list[Member]:
        name = self._top.get("users.json") or self._top.get("org_users.json")
        people = self._read(name) if name else []
        # An export does not say whose it is. An Enterprise Grid one spans workspaces, all of them ours.
        if "users.json" not in self._top:
            return [Member.parse(person, str(person.get("team_id"))) for person in people]
        teams = Counter(str(person["team_id"]) for person in people if person.get("team_id"))
        return [Member.parse(person, max(teams, key=teams.__getitem__, default="")) for person in people]

    def channels(self) -> list[Channel]:
        channels = map(Channel.parse, self._read(self._top["channels.json"]))
        return [channel for channel in channels if channel.is_public and channel.name]

    def history(self, channel: Channel) -> list[Message]:
        days = self._days.get(self._root / channel.name, [])
        messages = filter(None, (Message.parse(data) for day in days for data in self._read(day)))
        return sorted({message.ts: message for message in messages}.values(), key=lambda m: m.time)

    def _index(self, sizes: dict[str, int]) -> None:
        if sum(sizes.values()) > MAX_EXPORT_BYTES:
            raise SlackError("The Slack export is larger than 2 GB unpacked, which is the limit.")
        paths = {name: PurePosixPath(name.replace("\\", "/")) for name in sizes}
        # Someone who unpacks an export and zips it again adds a folder around it.
        roots = [path.parent for path in paths.values() if path.name == "channels.json"]
        if not roots:
            raise SlackError("This is not a Slack export: it has no channels.json.")
        self._root = min(roots, key=lambda root: len(root.parts))
        self._top = {path.name: name for name, path in paths.items() if path.parent == self._root}
        self._days: dict[PurePosixPath, list[str]] = defaultdict(list)
        for name, path in paths.items():
            if DAY.fullmatch(path.name):
                self._days[path.parent].append(name)

    def _read(self, name: str) -> list[dict[str, Any]]:
        try:
            data = self._archive.read(name) if self._archive else Path(self._folder or "", name).read_bytes()
            rows = json.loads(data)
        except (OSError, ValueError, RuntimeError, zipfile.BadZipFile, zlib.error) as error:
            raise SlackError(f"{name} in the Slack export is not readable JSON.") from error
        if not isinstance(rows, list):
            raise SlackError(f"{name} in the Slack export is not a list.")
        return [row for row in rows if isinstance(row, dict)]

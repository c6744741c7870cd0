"""The YAML header with which a document says how it is to be seeded."""

import re
from dataclasses import dataclass
from urllib.parse import urlsplit

import yaml

MAX_HEADER_CHARACTERS = 16_000
# A rule at the top of a page also starts with dashes; a header goes on with a key or a comment.
HEADER = re.compile(
    r"""\A\s*---[ \t]*\n(?=\s*(?:["']?\w[\w -]{0,40}["']?:|\#[^\n]*\n[\w-]+:))(.*?)^(?:---|\.\.\.)[ \t]*$""",
    re.DOTALL | re.MULTILINE,
)
BOOLEANS = dict.fromkeys(("true", "yes", "on", "1"), True) | dict.fromkeys(("false", "no", "off", "0"), False)


class Unreadable(ValueError):
    """A document cannot be read; the message names the cause."""


@dataclass(frozen=True)
class FrontMatter:
    title: str = ""
    incident: str = ""
    url: str = ""
    private: bool | None = None
    draft: bool = False
    slack_channel: str = ""
    slack_history: bool | None = None
    services: tuple[str, ...] = ()


def without_front_matter(markdown: str) -> str:
    header = HEADER.match(markdown)
    return markdown[header.end() :] if header else markdown


def read_front_matter(markdown: str) -> FrontMatter:
    """A header that cannot be understood is an error: guessing could publish what it marks private."""
    header = HEADER.match(markdown)
    if not header:
        return FrontMatter()
    values = _load(header[1])
    url = _text(values, "url")
    if url and not _is_web_address(url):
        raise Unreadable("`url` in the front matter must be an http or https address.")
    services = values.get("services") or values.get("service") or []
    names = services.split(",") if isinstance(services, str) else services
    return FrontMatter(
        title=_text(values, "title"),
        incident=_text(values, "incident"),
        url=url,
        private=_boolean(values, "private"),
        draft=bool(_boolean(values, "draft")),
        slack_channel=_text(values, "slack_channel"),
        slack_history=_boolean(values, "slack_history"),
        services=tuple(name.strip() for name in names if isinstance(name, str) and name.strip()),
    )


def _load(header: str) -> dict[str, str | list | dict]:
    if len(header) > MAX_HEADER_CHARACTERS:
        raise Unreadable(f"The front matter is longer than {MAX_HEADER_CHARACTERS:,} characters.")
    # People write a channel as #name, which YAML would drop as a comment.
    header = re.sub(r"(?im)^(slack[ _-]channel:[ \t]+)#(?=\w)", r"\1", header)
    try:
        # BaseLoader keeps every value as typed, so that `incident: 0042` stays "0042".
        values = yaml.load(header, yaml.BaseLoader)
    except (yaml.YAMLError, RecursionError) as error:
        mark = getattr(error, "problem_mark", None)
        where = f" at line {mark.line + 2}" if mark else ""
        raise Unreadable(
            f"The front matter is not valid YAML{where}. Put quotes around a value that contains a colon."
        ) from error
    if not isinstance(values, dict):
        raise Unreadable("The front matter must be `key: value` lines, with a space after each colon.")
    return {re.sub(r"[ -]", "_", key.lower()): value for key, value in values.items()}


def _text(values: dict, key: str) -> str:
    value = values.get(key, "")
    if not isinstance(value, str):
        raise Unreadable(f"`{key}` in the front matter must be one value; put quotes around it.")
    return value.strip()


def _boolean(values: dict, key: str) -> bool | None:
    value = _text(values, key).lower()
    if value and value not in BOOLEANS:
        raise Unreadable(f"`{key}` in the front matter must be true or false.")
    return BOOLEANS.get(value)


def _is_web_address(url: str) -> bool:
    try:
        parts = urlsplit(url)
    except ValueError:
        return False
    return parts.scheme in ("http", "https") and bool(parts.netloc)

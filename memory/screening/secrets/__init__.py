"""Find and remove secrets, in time linear in the text."""

import math
import re
from typing import Any

from memory.screening.secrets.formats import shaped_secrets
from memory.screening.secrets.named import is_secret_entry, named_secrets
from memory.screening.secrets.span import Secret

REDACTED = "[redacted]"

_LONE_SURROGATE = re.compile("[\ud800-\udfff]")


def storable(text: str) -> str:
    """The text without what PostgreSQL refuses: NUL is dropped, and half a surrogate pair becomes U+FFFD."""
    text = text.replace("\x00", "")
    return text if text.isascii() else _LONE_SURROGATE.sub("\ufffd", text)


def find_secrets(text: str) -> list[Secret]:
    """The secrets in a text, in order and without overlaps."""
    merged: list[Secret] = []
    for secret in sorted([*shaped_secrets(text), *named_secrets(text)], key=lambda found: found.start):
        if merged and secret.start < merged[-1].end:
            merged[-1] = merged[-1]._replace(end=max(merged[-1].end, secret.end))
        else:
            merged.append(secret)
    return merged


def redact_secrets(text: str) -> str:
    """The text made storable, with a mark in place of each secret."""
    # In this order, because dropping a NUL can join the two halves of a secret.
    text = storable(text)
    pieces, position = [], 0
    for secret in find_secrets(text):
        pieces.append(text[position : secret.start])
        position = secret.end
    return REDACTED.join([*pieces, text[position:]])


def redact_json(value: Any) -> Any:
    """A copy of a JSON value that holds no secret and that jsonb accepts (NaN and infinity become null)."""
    if isinstance(value, str):
        return redact_secrets(value)
    if isinstance(value, float) and not math.isfinite(value):
        return None
    if isinstance(value, list | tuple):
        return [redact_json(item) for item in value]
    if isinstance(value, dict):
        return {redact_json(key): _redact_entry(value, key) for key in value}
    return value


def _redact_entry(mapping: dict[Any, Any], key: Any) -> Any:
    item = mapping[key]
    # Kubernetes and OpenTelemetry write a setting as {"name": …, "value": …}.
    name = mapping.get("name", mapping.get("key")) if key == "value" else key
    if isinstance(name, str) and isinstance(item, str) and is_secret_entry(name, item):
        return REDACTED
    return redact_json(item)

"""Text going to a model, and JSON coming back."""

import json
import re
from typing import Any

from pydantic_core import to_jsonable_python

from memory.screening import redact_json, redact_secrets

DATA_LIMIT = 12_000

_DATA_TAG = re.compile(r"<(?=\s*/?\s*data\b)", re.IGNORECASE)
_OPENING = re.compile(r'\{\s*["}]')


def marked(name: str, value: Any, limit: int = DATA_LIMIT) -> str:
    """Text or a JSON-like value as a `<data>` element: redacted, cut to `limit`, and unable to close it."""
    # Redact before cutting: half a secret is no longer recognised.
    if isinstance(value, str):
        text = redact_secrets(value)
    else:
        text = json.dumps(redact_json(to_jsonable_python(value, fallback=str)), ensure_ascii=False)
    if len(text) > limit:
        text = f"{text[:limit]}\n[cut: {len(text) - limit:,} more characters]"
    return f"<data name={json.dumps(name)}>\n{_DATA_TAG.sub('&lt;', text)}\n</data>"


def json_objects(reply: str) -> list[dict[str, Any]]:
    """The outermost JSON objects of a reply, fenced or among prose.

    One that breaks off raises ValueError, or an object nested in it could pass for the whole answer.
    """
    reply = reply.rpartition("</think>")[2]
    decoder = json.JSONDecoder(strict=False)
    objects, position = [], 0
    while opening := _OPENING.search(reply, position):
        try:
            value, position = decoder.raw_decode(reply, opening.start())
        except (json.JSONDecodeError, RecursionError) as error:
            raise ValueError("The JSON is malformed or cut off.") from error
        objects.append(value)
    return objects

"""Values in CSV cells: a spreadsheet must show them as text, and they must read back the same."""

import json
import re

SCOPE = ("services", "environments", "alerts")

# Text that already has apostrophes before such a character gains one more, so that removing one is exact.
_FORMULA = re.compile(r"'*[=+\-@\t\r]")
_BETWEEN_NAMES = re.compile(r"[,;|\n]")


def to_cell(text: str) -> str:
    return f"'{text}" if _FORMULA.match(text) else text


def from_cell(cell: str) -> str:
    return cell.removeprefix("'") if _FORMULA.match(cell) else cell


def join_names(names: list[str]) -> str:
    plain = ", ".join(names)
    is_plain = not plain.startswith("[") and not any(map(_BETWEEN_NAMES.search, names))
    return plain if is_plain else json.dumps(names, ensure_ascii=False)


def split_names(text: str) -> list[str]:
    """Raises ValueError for a list in brackets that is not JSON."""
    return json.loads(text) if text.lstrip().startswith("[") else _BETWEEN_NAMES.split(text)

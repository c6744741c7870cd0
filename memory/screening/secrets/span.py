from typing import NamedTuple


class Secret(NamedTuple):
    """Where a secret lies in a text. It never holds the secret, so it is safe to log."""

    start: int
    end: int
    kind: str

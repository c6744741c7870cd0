"""Checks on text before it is stored or sent anywhere. Nothing here needs Django or a database."""

from memory.screening.particulars import generalise
from memory.screening.rules import (
    DISCARD_LABELS,
    FLAG_LABELS,
    Flag,
    Screened,
    SecretFound,
    flags_for,
    refuse_secrets,
    screen,
    screen_learned,
)
from memory.screening.secrets import REDACTED, find_secrets, redact_json, redact_secrets, storable

__all__ = [
    "DISCARD_LABELS",
    "FLAG_LABELS",
    "REDACTED",
    "Flag",
    "Screened",
    "SecretFound",
    "find_secrets",
    "flags_for",
    "generalise",
    "redact_json",
    "redact_secrets",
    "refuse_secrets",
    "screen",
    "screen_learned",
    "storable",
]

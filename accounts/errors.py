"""The refusals that an action can raise. The admin, REST, MCP and the command line each render them."""

from collections.abc import Mapping
from typing import Self

from django.core.exceptions import ValidationError


class Refusal(Exception):
    code = "error"
    status = 400
    default_detail = "The request was refused."

    def __init__(self, detail: str | None = None, *, fields: Mapping[str, list[str]] | None = None) -> None:
        self.detail = detail or self.default_detail
        self.fields = dict(fields or {})
        super().__init__(self.detail)


class Invalid(Refusal):
    code = "invalid"

    @classmethod
    def field(cls, name: str, problem: str) -> Self:
        return cls.of({name: [problem]})

    @classmethod
    def of(cls, fields: Mapping[str, list[str]]) -> Self:
        return cls(
            " ".join(f"{name}: {' '.join(problems)}" for name, problems in fields.items()), fields=fields
        )

    @classmethod
    def from_validation(cls, error: ValidationError) -> Self:
        return cls.of(error.message_dict) if hasattr(error, "error_dict") else cls(" ".join(error.messages))


class Unauthenticated(Refusal):
    code = "unauthenticated"
    status = 401
    default_detail = "Send a valid token as 'Authorization: Bearer TOKEN'."


class Forbidden(Refusal):
    code = "forbidden"
    status = 403
    default_detail = "Your role does not allow this."


class NotFound(Refusal):
    """Also the answer for whatever the caller may not see, so the two cannot be told apart."""

    code = "not_found"
    status = 404
    default_detail = "Not found."


class Conflict(Refusal):
    code = "conflict"
    status = 409


class SwitchedOff(Conflict):
    code = "switched_off"


class TooLarge(Refusal):
    code = "too_large"
    status = 413


class RateLimited(Refusal):
    code = "rate_limited"
    status = 429

    def __init__(self, detail: str, *, retry_after: int) -> None:
        super().__init__(detail)
        self.retry_after = retry_after

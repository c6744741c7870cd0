"""How requests are read and errors are written. REST framework's settings name these."""

import re
from collections.abc import Iterator, Mapping
from io import BytesIO
from typing import IO, Any

from django.core.exceptions import RequestDataTooBig
from django.http import Http404
from rest_framework import exceptions, pagination, parsers
from rest_framework.authentication import BaseAuthentication
from rest_framework.request import Request
from rest_framework.response import Response

from accounts import errors
from accounts.actors import Actor
from accounts.authentication import authenticate

DEPTH_LIMIT = 64
_STRING_OR_BRACKET = re.compile(rb'"[^"\\]*+(?:\\.[^"\\]*+)*+"?|[\[\]{}]', re.DOTALL)


def check_depth(body: bytes) -> None:
    """Refuse deep JSON before a recursive parser meets it."""
    if body.count(b"[") + body.count(b"{") <= DEPTH_LIMIT:
        return
    depth = 0
    for match in _STRING_OR_BRACKET.finditer(body):
        char = body[match.start()]
        depth += (char in b"[{") - (char in b"]}")
        if depth > DEPTH_LIMIT:
            raise errors.Invalid(f"JSON may be nested at most {DEPTH_LIMIT} levels deep.")


class JSONParser(parsers.JSONParser):
    def parse(
        self, stream: IO[Any], media_type: str | None = None, parser_context: Mapping[str, Any] | None = None
    ) -> Any:
        body = stream.read()
        check_depth(body)
        return super().parse(BytesIO(body), media_type, {"encoding": "utf-8"})


class BearerAuthentication(BaseAuthentication):
    def authenticate(self, request: Request) -> tuple[None, Actor] | None:
        scheme, _, secret = request.headers.get("Authorization", "").partition(" ")
        return (None, authenticate(secret.strip())) if scheme.lower() == "bearer" else None


class CursorPagination(pagination.CursorPagination):
    ordering = ("-created_at", "-pk")
    page_size = 100
    page_size_query_param = "page_size"
    max_page_size = 500

    def get_ordering(self, request: Request, queryset: Any, view: Any) -> tuple[str, ...]:
        return tuple(getattr(view, "ordering", self.ordering))


class SequencePagination(CursorPagination):
    """Pages a list that is in memory, newest first. Its cursor counts from the oldest, so it never slips."""

    def paginate_queryset(self, queryset: Any, request: Request, view: Any = None) -> list[Any]:
        self.base_url = request.build_absolute_uri()
        size, total = self.get_page_size(request) or self.page_size, len(queryset)
        cursor = self.decode_cursor(request)
        left = min(int(cursor.position or 0), total) if cursor else total
        self.cursors = (
            left - size if left > size else None,
            min(left + size, total) if left < total else None,
        )
        return list(queryset[total - left :][:size])

    def get_next_link(self) -> str | None:
        return self._link(self.cursors[0])

    def get_previous_link(self) -> str | None:
        return self._link(self.cursors[1])

    def _link(self, left: int | None) -> str | None:
        return None if left is None else self.encode_cursor(pagination.Cursor(0, False, left))


def error_body(refusal: errors.Refusal) -> dict[str, Any]:
    return {"code": refusal.code, "detail": refusal.detail, "fields": refusal.fields}


def handle_exception(error: Exception, context: Mapping[str, Any]) -> Response | None:
    refusal = _as_refusal(error)
    if refusal is None:
        return None
    response = Response(error_body(refusal), status=refusal.status)
    if isinstance(refusal, errors.Unauthenticated):
        response["WWW-Authenticate"] = "Bearer"
    if isinstance(refusal, errors.RateLimited):
        response["Retry-After"] = str(refusal.retry_after)
    return response


def _as_refusal(error: Exception) -> errors.Refusal | None:
    match error:
        case errors.Refusal():
            return error
        case Http404():
            return errors.NotFound()
        case RequestDataTooBig():
            return errors.TooLarge("A request may hold at most 10 MB.")
        case exceptions.ValidationError():
            fields: dict[str, list[str]] = {}
            for name, problem in _problems(error.detail):
                fields.setdefault(name or "body", []).append(problem)
            return errors.Invalid.of(fields)
        case exceptions.ParseError():
            return errors.Invalid(str(error.detail))
        case exceptions.APIException():
            refusal = errors.Refusal(str(error.detail))
            refusal.code, refusal.status = error.default_code, error.status_code
            return refusal
    return None


def _problems(detail: Any, path: str = "") -> Iterator[tuple[str, str]]:
    """Nested validation errors, each under a dotted name such as `observations.2.text`."""
    if isinstance(detail, str):
        yield path, str(detail)
        return
    for key, inner in detail.items() if isinstance(detail, dict) else enumerate(detail):
        unnamed = key == "non_field_errors" or (isinstance(detail, list) and isinstance(inner, str))
        yield from _problems(inner, path if unnamed else f"{path}.{key}".lstrip("."))

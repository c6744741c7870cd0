"""Refuses an oversized request before its body is read."""

from importlib import import_module

from asgiref.sync import sync_to_async
from django.conf import settings
from django.contrib.auth import SESSION_KEY
from django.db import connection
from django.http import parse_cookie
from starlette.datastructures import Headers, MutableHeaders
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send


class SizeLimit:
    def __init__(self, app: ASGIApp) -> None:
        self.app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        headers = MutableHeaders(scope=scope)
        limit = settings.REQUEST_LIMIT_BYTES
        if "transfer-encoding" in headers:
            # Django reads no more than Content-Length, so a chunked body is gathered and given one.
            body = await gather(receive, limit)
            if body is None:
                return
            del headers["transfer-encoding"]
            headers["content-length"] = str(len(body))
            receive = replay(body, receive)
        elif int(headers.get("content-length", 0)) > limit and await is_upload(scope["path"], headers):
            limit = settings.UPLOAD_LIMIT_BYTES
        if int(headers.get("content-length", 0)) > limit:
            size = f"{limit // 2**30} GB" if limit >= 2**30 else f"{limit // 2**20} MB"
            error = {"code": "too_large", "detail": f"A request may be at most {size}.", "fields": {}}
            await JSONResponse(error, status_code=413)(scope, receive, send)
        else:
            await self.app(scope, receive, send)


async def gather(receive: Receive, limit: int) -> bytes | None:
    """The body, up to just past the limit; None if the client left before its end."""
    body = bytearray()
    while len(body) <= limit:
        message = await receive()
        if message["type"] == "http.disconnect":
            return None
        body += message.get("body", b"")
        if not message.get("more_body"):
            break
    return bytes(body)


def replay(body: bytes, receive: Receive) -> Receive:
    waiting = [{"type": "http.request", "body": body, "more_body": False}]

    async def next_message() -> Message:
        return waiting.pop() if waiting else await receive()

    return next_message


@sync_to_async
def is_upload(path: str, headers: Headers) -> bool:
    """Whether a signed-in person is sending a file to a page, which then applies its own limit."""
    if path.startswith(("/api/", "/mcp")) or not headers.get("content-type", "").startswith("multipart/"):
        return False
    cookie = parse_cookie(headers.get("cookie", "")).get(settings.SESSION_COOKIE_NAME)
    try:
        return SESSION_KEY in import_module(settings.SESSION_ENGINE).SessionStore(cookie)
    finally:
        connection.close()

"""The web application: Django, with the MCP server beside it at /mcp."""

import os
from importlib import import_module
from importlib.util import find_spec

from a2wsgi import WSGIMiddleware
from django.conf import settings
from django.core.wsgi import get_wsgi_application
from starlette.types import ASGIApp, Receive, Scope, Send

from config.runtime.size_limit import SizeLimit

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "config.settings")

# Every view is synchronous. Django's own ASGI handler would start a thread for each request, more than
# the database has connections for, and would hold a streamed export in memory.
django: ASGIApp = WSGIMiddleware(get_wsgi_application(), workers=settings.WEB_THREADS)  # type: ignore[arg-type,assignment]
mcp: ASGIApp = import_module("config.mcp").application if find_spec("config.mcp") else django


@SizeLimit
async def route(scope: Scope, receive: Receive, send: Send) -> None:
    await (mcp if scope["path"].rstrip("/") == "/mcp" else django)(scope, receive, send)


async def application(scope: Scope, receive: Receive, send: Send) -> None:
    await (mcp if scope["type"] == "lifespan" else route)(scope, receive, send)

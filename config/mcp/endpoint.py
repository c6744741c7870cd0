from functools import partial
from importlib import import_module

import anyio
from anyio.abc import TaskGroup
from django.conf import settings
from django.http.request import split_domain_port, validate_host
from starlette.requests import ClientDisconnect, Request
from starlette.responses import JSONResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from accounts.actors import Actor
from accounts.api.protocol import check_depth, error_body
from accounts.authentication import authenticate
from accounts.errors import Forbidden, NotFound, RateLimited, Refusal, Unauthenticated
from config.mcp.threads import in_thread


class Endpoint:
    """The SDK takes seconds to import, so its server starts with the first request that has a valid token."""

    _tasks: TaskGroup
    _starting: anyio.Lock
    _server: ASGIApp | None = None

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "lifespan":
            await self._live(receive, send)
            return
        request = Request(scope, receive)
        try:
            actor = await _admit(request)
            # Without sessions there is no stream to GET and nothing to DELETE.
            if request.method != "POST":
                await Response(status_code=405, headers={"Allow": "POST"})(scope, receive, send)
                return
            body = await request.body()
            check_depth(body)
        except Refusal as refusal:
            await _refuse(refusal)(scope, receive, send)
        except ClientDisconnect:
            pass
        else:
            server = await self._started()
            await server({**scope, "actor": actor}, _replaying(body, receive), send)

    async def _live(self, receive: Receive, send: Send) -> None:
        await receive()
        self._starting, self._server = anyio.Lock(), None
        async with anyio.create_task_group() as self._tasks:
            await send({"type": "lifespan.startup.complete"})
            await receive()
            self._tasks.cancel_scope.cancel()
        await send({"type": "lifespan.shutdown.complete"})

    async def _started(self) -> ASGIApp:
        async with self._starting:
            if self._server is None:
                module = await in_thread(partial(import_module, "config.mcp.server"))
                self._server = await self._tasks.start(module.serve, await in_thread(module.build))
            assert self._server
            return self._server


async def _admit(request: Request) -> Actor:
    hosts = [request.headers.get("host", "")]
    if origin := request.headers.get("origin"):
        hosts.append(origin.partition("://")[2])
    if not all(validate_host(split_domain_port(host)[0], settings.ALLOWED_HOSTS) for host in hosts):
        raise Forbidden(
            "This Host or Origin is not allowed. An operator can add it to OPSLORE_ALLOWED_HOSTS."
        )
    scheme, _, secret = request.headers.get("authorization", "").partition(" ")
    if scheme.lower() != "bearer":
        raise Unauthenticated
    actor = await in_thread(partial(authenticate, secret.strip()))
    if not actor.has_seat:
        raise NotFound
    return actor


def _refuse(refusal: Refusal) -> Response:
    response = JSONResponse(error_body(refusal), refusal.status)
    if isinstance(refusal, Unauthenticated):
        response.headers["WWW-Authenticate"] = "Bearer"
    if isinstance(refusal, RateLimited):
        response.headers["Retry-After"] = str(refusal.retry_after)
    return response


def _replaying(body: bytes, receive: Receive) -> Receive:
    unread: list[Message] = [{"type": "http.request", "body": body}]

    async def replay() -> Message:
        return unread.pop() if unread else await receive()

    return replay

"""/healthz: whether this web process can do its work."""

from collections.abc import Callable

from django.core.cache import cache
from django.db import Error as DatabaseError
from django.db import connection
from django.http import HttpRequest, HttpResponse, JsonResponse
from redis import RedisError


def database_answers() -> bool:
    try:
        with connection.cursor() as cursor:
            cursor.execute("SELECT 1")
    except DatabaseError:
        return False
    return True


def broker_answers() -> bool:
    try:
        cache.has_key("health")
    except RedisError:
        return False
    return True


def middleware(get_response: Callable[[HttpRequest], HttpResponse]) -> Callable[[HttpRequest], HttpResponse]:
    """First in line, because a load balancer's probe comes over plain HTTP and names no allowed host."""

    def respond(request: HttpRequest) -> HttpResponse:
        if request.path.rstrip("/") != "/healthz":
            return get_response(request)
        parts = {"database": database_answers(), "broker": broker_answers()}
        return JsonResponse(parts, status=200 if all(parts.values()) else 503)

    return respond

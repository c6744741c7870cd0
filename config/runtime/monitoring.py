"""/healthz and /metrics, and the timing of every other request."""

import time
from collections.abc import Callable

from django.conf import settings
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.utils.crypto import constant_time_compare
from django.views.decorators.http import require_safe
from prometheus_client import CONTENT_TYPE_LATEST, generate_latest

from config.runtime import health, metrics

View = Callable[[HttpRequest], HttpResponse]


@require_safe
def healthz(request: HttpRequest) -> HttpResponse:
    parts = health.parts()
    response = JsonResponse(parts, status=200 if all(parts.values()) else 503)
    # Not being ready is this route's answer, not an error to log at every probe.
    response._has_been_logged = True  # type: ignore[attr-defined]
    return response


@require_safe
def scrape(request: HttpRequest) -> HttpResponse:
    if not may_scrape(request):
        detail = "Set OPSLORE_METRICS_TOKEN, and send it as a bearer token."
        error = {"code": "unauthenticated", "detail": detail, "fields": {}}
        return JsonResponse(error, status=401, headers={"WWW-Authenticate": "Bearer"})
    return HttpResponse(generate_latest(), content_type=CONTENT_TYPE_LATEST)


def may_scrape(request: HttpRequest) -> bool:
    if settings.METRICS_TOKEN:
        sent = request.headers.get("Authorization", "")
        return constant_time_compare(sent, f"Bearer {settings.METRICS_TOKEN}")
    # A proxy on this machine makes every caller look local.
    proxied = any(name in request.headers for name in ("Forwarded", "X-Forwarded-For", "X-Forwarded-Proto"))
    return request.META.get("REMOTE_ADDR") in {"127.0.0.1", "::1"} and not proxied


PROBES: dict[str, View] = {"/healthz": healthz, "/metrics": scrape}


def middleware(get_response: View) -> View:
    """First in line, because probes come over plain HTTP to an address that is no allowed host."""

    def respond(request: HttpRequest) -> HttpResponse:
        if probe := PROBES.get(request.path.rstrip("/")):
            return probe(request)
        started = time.perf_counter()
        response = get_response(request)
        metrics.observe(request, response, time.perf_counter() - started)
        return response

    return respond

"""Errors that no view handled: JSON for the API, a page for people."""

from http import HTTPStatus

from django.http import HttpRequest, HttpResponse, JsonResponse
from django.template.loader import render_to_string

from accounts.api.protocol import error_body
from accounts.errors import Forbidden, Invalid, NotFound, Refusal


class _ServerError(Refusal):
    code = "server_error"
    status = 500
    default_detail = "Something went wrong on the server. Its log has the details."


def _answer(request: HttpRequest, refusal: Refusal) -> HttpResponse:
    if request.path.startswith("/api/"):
        return JsonResponse(error_body(refusal), status=refusal.status)
    # Without the request, so that this page works when the database does not.
    context = {"title": HTTPStatus(refusal.status).phrase, "refusal": refusal}
    return HttpResponse(render_to_string("opslore/error.html", context), status=refusal.status)


def bad_request(request: HttpRequest, exception: Exception) -> HttpResponse:
    return _answer(request, Invalid("The request is malformed, or names a host that is not allowed."))


def forbidden(request: HttpRequest, exception: Exception) -> HttpResponse:
    return _answer(request, Forbidden())


def not_found(request: HttpRequest, exception: Exception) -> HttpResponse:
    return _answer(request, NotFound())


def server_error(request: HttpRequest) -> HttpResponse:
    return _answer(request, _ServerError())

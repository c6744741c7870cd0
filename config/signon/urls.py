"""Only the two allauth views that signing in takes."""

from django.conf import settings
from django.http import Http404, HttpRequest, HttpResponse
from django.urls import path
from django.views.decorators.http import require_GET, require_POST


def through_allauth(request: HttpRequest, view: str, provider_id: str) -> HttpResponse:
    if not settings.OIDC_NAME:
        raise Http404
    from allauth.socialaccount.providers.openid_connect import views
    from requests import RequestException

    from config.signon.adapters import failed

    try:
        return getattr(views, view)(request, provider_id)
    except RequestException as error:
        return failed(request, error)


provider = {"provider_id": settings.OIDC_PROVIDER_ID}
urlpatterns = [
    path("sign-on/", require_POST(through_allauth), provider | {"view": "login"}, "openid_connect_login"),
    path(
        "sign-on/callback/",
        require_GET(through_allauth),
        provider | {"view": "callback"},
        "openid_connect_callback",
    ),
]

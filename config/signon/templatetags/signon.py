from django import template
from django.conf import settings
from django.template import Context
from django.urls import reverse

register = template.Library()


@register.inclusion_tag("signon/button.html", takes_context=True)
def sign_on_button(context: Context) -> dict[str, object]:
    return {
        "name": settings.OIDC_NAME,
        "url": reverse("openid_connect_login"),
        "next": context.get("next", ""),
    }

"""The pieces that every page is built from. Templates get them without `{% load %}`."""

from datetime import datetime
from typing import Any
from urllib.parse import urlsplit

from django import template
from django.template.context import RequestContext
from django.template.defaultfilters import stringfilter
from django.template.loader import render_to_string
from django.utils import timezone
from django.utils.html import format_html, format_html_join
from django.utils.safestring import SafeString
from django.utils.text import Truncator
from django.utils.timesince import timesince

from accounts import links

register = template.Library()

_TONES = {
    "green": ("active", "resolved", "done", "sent", "automatic", "accepted"),
    "amber": ("proposed", "paused", "sent_back"),
    "red": ("quarantined", "firing", "failed"),
    "blue": ("pending", "manual", "service", "submitted"),
    "violet": ("resource",),
}


@register.filter("status_tone")
def tone(status: str) -> str:
    return next((colour for colour, statuses in _TONES.items() if status in statuses), "grey")


@register.simple_tag(takes_context=True)
def page_url(context: RequestContext, name: str, *args: object) -> str:
    return links.page_url(context["team"], name, *args)


@register.simple_tag
def icon(name: str) -> str:
    # Drawn by CSS, so that the symbol's name is never read out, searched or copied as text.
    return format_html('<span class="icon" data-icon="{}" aria-hidden="true"></span>', name)


@register.simple_tag
def badge(text: object, tone: str = "grey") -> SafeString:
    return format_html('<span class="badge {}">{}</span>', tone, text)


@register.simple_tag
def when(moment: datetime | None, exact: bool = False) -> SafeString:
    """A time: how long ago if that is under a week, with the exact moment on hover."""
    if moment is None:
        return SafeString()
    full = f"{moment:%Y-%m-%d %H:%M:%S} UTC"
    age = (timezone.now() - moment).total_seconds()
    if exact:
        text = full
    elif not 0 <= age < 7 * 86400:
        text = f"{moment.day} {moment:%b %Y}"
    else:
        text = "just now" if age < 60 else f"{timesince(moment, depth=1)} ago"
    return format_html('<time datetime="{}" title="{}">{}</time>', moment.isoformat(), full, text)


@register.filter(is_safe=True)
@stringfilter
def truncatechars(text: str, longest: int) -> str:
    """In place of Django's, which walks through every character even of a text that fits."""
    return text if len(text) <= longest else Truncator(text).chars(longest)


@register.filter
def web_link(url: str) -> str:
    """The address if it is http or https, and otherwise nothing."""
    try:
        return url if urlsplit(url).scheme in ("http", "https") else ""
    except ValueError:
        return ""


@register.inclusion_tag("opslore/post_button.html", takes_context=True)
def post_button(
    context: RequestContext, label: str, url: str, style: str = "", confirm: str = "", **fields: object
) -> dict[str, Any]:
    """`fields` are sent with it. `why=True` puts a box for a reason beside it."""
    why = fields.pop("why", False)
    return {"label": label, "url": url, "style": style, "confirm": confirm, "fields": fields, "why": why}


@register.simple_block_tag
def empty_state(content: str, symbol: str, heading: str) -> str:
    return format_html('<div class="empty">{}<h2>{}</h2>{}</div>', icon(symbol), heading, content)


@register.simple_tag(takes_context=True)
def show_panels(context: RequestContext, panels: list[Any], side: bool = False) -> str:
    chosen = (panel for panel in panels or () if panel.side == side)
    shared = {name: context[name] for name in ("actor", "team", "can")}
    cards = (render_to_string(panel.template, shared | panel.context, context["request"]) for panel in chosen)
    return format_html_join("", "{}", ((card,) for card in cards))


@register.simple_tag(takes_context=True)
def link(context: RequestContext, name: str, pk: object, text: object, longest: int = 120) -> str:
    """A link to one row's page, or nothing if there is no row."""
    shown = truncatechars(text, longest)
    return format_html('<a href="{}">{}</a>', page_url(context, name, pk), shown) if pk else ""

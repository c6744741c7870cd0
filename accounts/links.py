from functools import lru_cache
from typing import TYPE_CHECKING

from django.conf import settings
from django.urls import reverse

if TYPE_CHECKING:
    from accounts.models import Team


def page_url(team: "Team", name: str, *args: object) -> str:
    """The path of one of a team's pages in the admin."""
    return reverse(f"admin:{name}", args=[team.slug, *args]) if args else _page_url(team.slug, name)


@lru_cache(maxsize=4096)
def _page_url(slug: str, name: str) -> str:
    """Every page links to the whole sidebar, and `reverse` is slow."""
    return reverse(f"admin:{name}", args=[slug])


def absolute(path: str) -> str:
    return settings.BASE_URL + path

from typing import TYPE_CHECKING

from django.conf import settings
from django.urls import reverse

if TYPE_CHECKING:
    from accounts.models import Team


def page_url(team: "Team", name: str, *args: object) -> str:
    """The path of one of a team's pages in the admin."""
    return reverse(f"admin:{name}", args=[team.slug, *args])


def absolute(path: str) -> str:
    return settings.BASE_URL + path

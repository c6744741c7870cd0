"""The bases of a team's pages in the admin, and the pages for accounts."""

from accounts.admin import agents, members, superuser, switches, tokens  # noqa: F401
from accounts.admin.pages import ActionPage, FormPage, ListPage, Nav, Page, register
from accounts.admin.panels import NeedsYou, NeedsYouItem, Panel

__all__ = [
    "ActionPage",
    "FormPage",
    "ListPage",
    "Nav",
    "NeedsYou",
    "NeedsYouItem",
    "Page",
    "Panel",
    "register",
]

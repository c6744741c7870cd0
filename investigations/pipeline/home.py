from collections.abc import Iterator

from accounts.actors import Actor
from accounts.admin import Panel
from investigations.pipeline.models import Investigation

RECENT = 6


def cards(actor: Actor) -> Iterator[Panel]:
    recent = Investigation.objects.visible_to(actor).listed()[:RECENT]
    yield Panel("pipeline/home_card.html", {"investigations": recent}, order=20)

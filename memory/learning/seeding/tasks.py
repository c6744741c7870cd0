from celery import shared_task
from django.utils import timezone

from accounts.actors import Actor
from memory.incidents.models import Document

from . import actions
from .actions.seeding import lease_end
from .models import Seeding
from .sources import connected_slack

SEED_DOCUMENT = "learning.seed_document"


@shared_task(name=SEED_DOCUMENT, queue="default")
def seed_document(document_id: str) -> None:
    document = Document.objects.filter(pk=document_id, team__is_active=True).only("team").first()
    if document is None:
        return
    team = document.team
    seeding, _ = Seeding.objects.get_or_create(team=team, document=document)
    if Seeding.objects.filter(pk=seeding.pk, busy_until__lte=timezone.now()).update(busy_until=lease_end()):
        actions.seed_document(Actor.system(team), document, chat=connected_slack(team))

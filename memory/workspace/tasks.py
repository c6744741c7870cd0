from celery import shared_task
from django.conf import settings

from memory.workspace.actions import scan_one
from memory.workspace.models import Integration


@shared_task(name="workspace.scan")
def scan(integration_id: str) -> None:
    if not settings.KNOWLEDGE_DISABLED:
        for integration in Integration.objects.filter(pk=integration_id):
            scan_one(integration)

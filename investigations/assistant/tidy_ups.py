from datetime import timedelta

from django.utils import timezone

from accounts.models import Team
from investigations.assistant.models import Delivery

# Longer than any platform goes on sending an event again.
REMEMBERED = timedelta(days=7)


def drop_old_deliveries(team: Team) -> str:
    dropped, _ = Delivery.objects.filter(
        gateway__team=team, received_at__lt=timezone.now() - REMEMBERED
    ).delete()
    return f"Dropped {dropped} event ids."


TIDY_UPS = {"assistant.deliveries": ("Old chat events", timedelta(days=1), drop_old_deliveries)}

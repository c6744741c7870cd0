from typing import Any

from django.core.management import BaseCommand

from config.runtime import beat


class Command(BaseCommand):
    help = "Queue the periodic jobs, among them the sweeps that pick up work lost in a crash."
    requires_system_checks = ()

    def handle(self, **options: Any) -> None:
        beat.run()

from importlib import import_module
from typing import Any

from django.core.management import BaseCommand


class Command(BaseCommand):
    help = "Add a team `demo` with sample content, as `up --demo` does."

    def handle(self, **options: Any) -> None:
        import_module("config.demo").load()

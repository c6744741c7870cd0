from django.apps import AppConfig


class SeedingConfig(AppConfig):
    name = "memory.learning.seeding"

from django.apps import AppConfig


class RunsConfig(AppConfig):
    name = "memory.runs"

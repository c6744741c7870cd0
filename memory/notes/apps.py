from django.apps import AppConfig


class NotesConfig(AppConfig):
    name = "memory.notes"

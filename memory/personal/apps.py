from django.apps import AppConfig


class PersonalConfig(AppConfig):
    name = "memory.personal"
    verbose_name = "Personal memory"
    # An Owner's Redact would otherwise tell them whether a person had said a word.
    redactable = False

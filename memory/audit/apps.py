from django.apps import AppConfig


class AuditConfig(AppConfig):
    name = "memory.audit"

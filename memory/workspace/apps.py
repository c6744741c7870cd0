from django.apps import AppConfig


class WorkspaceConfig(AppConfig):
    name = "memory.workspace"
    verbose_name = "Workspace knowledge"

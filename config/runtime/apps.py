from django.apps import AppConfig


class RuntimeConfig(AppConfig):
    name = "config.runtime"

    def ready(self) -> None:
        # Makes ours the current Celery app in every process, whatever started it.
        import config.celery  # noqa: F401

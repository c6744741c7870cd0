from django.apps import AppConfig


class PipelineConfig(AppConfig):
    name = "investigations.pipeline"
    verbose_name = "Investigations"

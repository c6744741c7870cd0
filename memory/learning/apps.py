from django.apps import AppConfig


class LearningConfig(AppConfig):
    name = "memory.learning"

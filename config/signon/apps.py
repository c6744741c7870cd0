from django.apps import AppConfig


class SignOnConfig(AppConfig):
    name = "config.signon"

"""allauth registers pages that would let a superuser read claims and edit links. None is needed."""

from importlib import import_module

from django.apps import apps
from django.contrib import admin

for app in map(apps.get_app_config, ("account", "socialaccount")):
    import_module(f"{app.name}.admin")
    admin.site.unregister([model for model in app.get_models() if admin.site.is_registered(model)])

from functools import cache
from importlib import import_module
from importlib.util import find_spec
from typing import Any

from django.conf import settings


@cache
def discover(module: str, name: str) -> tuple[Any, ...]:
    """`name` from `module` of every Opslore app that has both. This is how a higher app joins a lower one."""
    paths = (f"{app}.{module}" for app in settings.OPSLORE_APPS)
    modules = (import_module(path) for path in paths if find_spec(path))
    return tuple(getattr(found, name) for found in modules if hasattr(found, name))

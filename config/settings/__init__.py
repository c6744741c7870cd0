"""Django's settings: `core`, then every other module in this folder, each about one subject."""

from importlib import import_module
from pkgutil import iter_modules

import django_stubs_ext

# Lets annotations such as ListView[Note] be evaluated at run time.
django_stubs_ext.monkeypatch()

for _name in sorted((module.name for module in iter_modules(__path__)), key=lambda name: name != "core"):
    _module = import_module(f"{__name__}.{_name}")
    globals().update({key: value for key, value in vars(_module).items() if key.isupper()})

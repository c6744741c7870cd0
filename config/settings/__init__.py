"""Django's settings, one module for each subject."""

# ruff: noqa: F403
import django_stubs_ext

from config.settings.api import *
from config.settings.assistant import *
from config.settings.connectors import *
from config.settings.core import *
from config.settings.deployment import *
from config.settings.investigations import *
from config.settings.learning import *
from config.settings.llm import *
from config.settings.search import *
from config.settings.security import *
from config.settings.seeding import *
from config.settings.signon import *

# Lets annotations such as ListView[Note] be evaluated at run time.
django_stubs_ext.monkeypatch()

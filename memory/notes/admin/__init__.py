from memory.notes.admin import browsing, deciding, editing  # noqa: F401
from memory.notes.recall import admin  # noqa: F401

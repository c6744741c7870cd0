from memory.notes.admin import browsing, deciding, editing  # noqa: F401

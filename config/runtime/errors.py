from django.core.management import CommandError


class CannotRun(CommandError):
    """Something about this machine stops Opslore. The message is one line that says how to mend it."""

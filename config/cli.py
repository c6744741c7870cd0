"""`opslore X`: Django's management commands, with the services and the schema that they need."""

import os
import signal
import sys
from contextlib import ExitStack
from importlib.metadata import version

import django
from django.core.exceptions import ImproperlyConfigured
from django.core.management import CommandError, ManagementUtility, get_commands
from django.db import OperationalError

from config.runtime import startup, supervisor

# `up` starts them itself, once it has its port.
NO_SERVICES = {"check", "collectstatic", "diffsettings", "findstatic", "spectacular", "up"}
# These look at the database as it is, or fill it themselves.
NO_SETUP = {"dbshell", "doctor", "makemigrations", "migrate", "restore", "showmigrations", "sqlmigrate"}


def main() -> None:
    os.environ.setdefault("DJANGO_SETTINGS_MODULE", "config.settings")
    # Leave through the `finally` blocks, so that the last command out stops the services.
    for stop in (signal.SIGTERM, signal.SIGHUP):
        if signal.getsignal(stop) != signal.SIG_IGN:
            signal.signal(stop, lambda number, _: sys.exit(128 + number))
    try:
        run(sys.argv[1:])
    except KeyboardInterrupt:
        sys.exit(128 + signal.SIGINT)
    except (CommandError, ImproperlyConfigured, OperationalError, OSError) as error:
        if "--traceback" in sys.argv:
            raise
        print(" ".join(str(error).split()), file=sys.stderr)
        sys.exit(getattr(error, "returncode", 1))


def run(arguments: list[str]) -> None:
    if arguments in (["--version"], ["version"]):
        print(version("opslore"))
        return
    django.setup()
    name = arguments[0] if arguments else "help"
    wants_services = (
        name in get_commands() and name not in NO_SERVICES and not {"-h", "--help"} & {*arguments}
    )
    with ExitStack() as stack:
        if supervisor.is_supervised():
            supervisor.die_with_supervisor()
        elif wants_services:
            stack.enter_context(startup.services())
            if name not in NO_SETUP:
                startup.set_up()
        ManagementUtility(["opslore", *arguments]).execute()


if __name__ == "__main__":
    main()

"""Runs a command on the test database: it makes no first team, and ends when its standard input closes."""

import os
import sys
import threading

from django.core.management import execute_from_command_line


def end_with_the_tests():
    os.read(0, 1)
    os._exit(0)


if __name__ == "__main__":
    threading.Thread(target=end_with_the_tests, daemon=True).start()
    execute_from_command_line(sys.argv)

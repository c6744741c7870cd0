#!/usr/bin/env python
"""The same commands as `opslore`."""

from config.cli import main

if __name__ == "__main__":
    main()

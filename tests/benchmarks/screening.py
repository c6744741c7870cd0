"""How often ordinary operations prose is taken for a secret: python -m tests.benchmarks.screening PATH...

A PATH is a JSON Lines file of notes or queries, or a folder of Markdown files, which are read by paragraph.
"""

import json
import sys
from pathlib import Path

from memory.screening import find_secrets
from tests.benchmarks.tables import table


def texts(path):
    if path.is_dir():
        return [part for file in path.glob("*.md") for part in file.read_text().split("\n\n") if part.strip()]
    rows = map(json.loads, path.read_text().splitlines())
    return ["\n".join(row.get(field, "") for field in ("title", "knowledge", "text")) for row in rows]


if __name__ == "__main__":
    found = {path.name: texts(path) for path in map(Path, sys.argv[1:])}
    rows = [(name, len(all_), sum(bool(find_secrets(text)) for text in all_)) for name, all_ in found.items()]
    table(("Prose", "Texts", "Taken for a secret"), rows)

"""How quickly each limit is refused, with 1 GB of memory for a process: python -m tests.benchmarks.limits"""

import gzip
import resource
import tempfile
import time
from pathlib import Path
from zipfile import ZIP_DEFLATED, ZipFile

from tests.benchmarks.tables import table
from tests.processes import Installation

PAST_2_GB = 2**11 + 1
MEGABYTE = b"\n" * 2**20


def oversized(folder):
    (folder / "recording").mkdir()
    (folder / "recording/case.json").write_text('{"alert_time": 1, "alert": {"service": "web"}}')
    (folder / "recording/logs.jsonl.gz").write_bytes(gzip.compress(MEGABYTE) * PAST_2_GB)
    (folder / "retro.md").write_bytes(b"word " * 2**21)
    with ZipFile(folder / "slack.zip", "w", ZIP_DEFLATED, compresslevel=1) as export:
        export.writestr("channels.json", "[]")
        with export.open("general/2026-01-01.json", "w", force_zip64=True) as day:
            for _ in range(PAST_2_GB):
                day.write(MEGABYTE)


def main():
    resource.setrlimit(resource.RLIMIT_DATA, (10**9, 10**9))
    with (
        tempfile.TemporaryDirectory() as scratch,
        Installation(Path(scratch, "home"), OPSLORE_RATE_LIMIT="20") as home,
    ):
        oversized(folder := Path(scratch))
        api = home.serve().api("read", "report")

        def send(path, method="POST", **body):
            reply = api.request(method, path, headers={"Content-Type": "application/json"}, **body)
            return f"{reply.status_code}: {reply.json().get('detail')}"

        def run(*arguments):
            ran = home.run(*arguments, check=False)
            return f"{ran.returncode}: {ran.stderr.strip().replace(scratch, '')}"

        retrospective = {"retrospective": {"text": "word " * (2**20 + 1), "published": True}}
        attempts = {
            "An 11 MB request": lambda: send("recall/", content=b" " * 11 * 2**20),
            "JSON a million levels deep": lambda: send("recall/", content=b"[" * 10**6),
            "A recall text of 65 KB": lambda: send("recall/", json={"text": "a" * 66_000}),
            "51 results": lambda: send("recall/", json={"text": "a", "limit": 51}),
            "A retrospective past 5 MB, by REST": lambda: send("incidents/I/", "PUT", json=retrospective),
            "Requests past the rate limit": lambda: [send("notes/", "GET") for _ in range(42)][-1],
            "A retrospective past 5 MB, as a file": lambda: run("seed", folder / "retro.md"),
            "A Slack export past 2 GB": lambda: run("seed", "--slack", folder / "slack.zip"),
            "A recording past 2 GB": lambda: run("investigate", folder / "recording"),
        }
        rows = []
        for name, attempt in attempts.items():
            started = time.monotonic()
            rows.append((name, attempt(), f"{time.monotonic() - started:.2f}"))
    table(("Sent", "Answer", "Seconds"), rows)


if __name__ == "__main__":
    main()

"""The costliest recordings and webhooks under 100 KB that a fuzzer finds.

python -m tests.benchmarks.costly_senders [--rounds N] [--seed N]
"""

import argparse
import gzip
import io
import json
import os
import random
import resource
import time
import zipfile
from itertools import count
from pathlib import Path
from urllib.parse import quote

from tests.benchmarks.home import in_a_home
from tests.investigations.intake import payloads

SIZE = 99_000
# Pieces that parsers and the secret screen work hardest on. `#` becomes a running number.
PIECES = (
    *("a", "#", " ", ",", "\n", "\r", '"', "\\", "[", "]", "{", "(", "=", ":", "-", ".", "/", "@", "%", "😀"),
    *("password=", "Bearer ", "://", "eyJ", "-----BEGIN ", "AKIA", "[P1]", "[Triggered", "$A", "a:#,", "Zq#"),
)
CASE = '{"alert_time":9,"alert":{"service":"a"}'
METRICS = "timestamp,service,metric,value\n"
SPANS = "trace_id,span_id,parent_id,service,operation,start,duration_ms\n"
# A file's name, its opening, what repeats in it, and its ending. `~` becomes a run of pieces.
FILES = (
    ("metrics.csv", METRICS, "1,a,b,1\n", ""),
    ("metrics.csv", METRICS, "1,a,#,1\n", ""),
    ("metrics.csv", METRICS, '1970-01-01,a,"~","1,5"\n', ""),
    ("metrics.csv", "", "~", ""),
    ("metrics.csv", METRICS, "~", ""),
    ("spans.csv", SPANS, "a,b,,c,,1970-01-01,1\n", ""),
    ("spans.csv", SPANS, "#,b,,c,~,1,1\n", ""),
    ("logs.jsonl", "", '{"timestamp":"1970-01-01","service":"a","message":"~"}\n', ""),
    ("logs.jsonl", "", '{"timestamp":1,"service":"a","message":[' + "[]," * 3000 + "1]}\n", ""),
    ("logs.jsonl", "", '{"timestamp":1,"service":"a","message":[' + "1.1," * 3000 + "1]}\n", ""),
    ("changes.jsonl", "", '{"timestamp":1,"service":"#","summary":"~"}\n', ""),
    ("case.json", CASE + ',"coverage":{"logs":[', "[1,2],", "[1,2]]}}"),
    ("case.json", CASE + ',"calls":[', "[1,2],", "[1,2]]}"),
    ("case.json", CASE + ',"gaps":{', '"#":["~"],', '"a":[]}}'),
    ("case.json", CASE + ',"sampled":[', '"~",', "1]}"),
)
BODIES = (
    ('{"alerts":[', "{},", "{}]}"),
    ('{"alerts":[', '{"a":#},', "{}]}"),
    ('{"alerts":[', '{"labels":{"a":#}},', "{}]}"),
    ('{"alerts":[', '{"fingerprint":#},', "{}]}"),
    ('{"alerts":[', '{"startsAt":#000000000},', "{}]}"),
    ('{"status":"resolved","alerts":[', '{"endsAt":2#000000},', "{}]}"),
    ('{"alerts":[', '{"labels":{"alertname":"#~"}},', "{}]}"),
    ('{"alerts":[{"labels":{', '"#":"~",', '"a":1}}]}'),
    ('{"alerts":[{"labels":{', '"#":#,', '"a":1}}]}'),
)


def run_of(chance):
    return "".join(chance.choices(PIECES, k=chance.randint(1, 3))) * chance.choice([1, 1, 30, 2000])


def filled(opening, piece, ending, size):
    numbers, parts, room = count(1), [opening], size - len(opening) - len(ending)
    while (room := room - len((part := piece.replace("#", str(next(numbers)))).encode())) > 0:
        parts.append(part)
    return "".join([*parts, ending]).encode()


def recording(chance, name, opening, piece, ending):
    """As large as fits when packed, from just under each limit to far past it."""
    run = run_of(chance)
    piece = piece.replace("~", json.dumps(run, ensure_ascii=False)[1:-1] if "json" in name else run)
    most_lines = len(piece.encode()) * 99_000 // max(piece.count("\n") + piece.count("\r"), 1)
    size = min(19_000_000, most_lines, 980_000 if name == "case.json" else most_lines)
    most_values = len(piece.encode()) * 1_480_000 // max(sum(map(piece.count, ",[{")), 1)
    size, nested = min(size, most_values) * chance.choice([1, 1, 1, 3]), chance.random() < 0.3
    while True:
        content = filled(opening, piece, ending, size)
        with zipfile.ZipFile(packed := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
            if name != "case.json":
                archive.writestr("case.json", CASE + "}")
            archive.writestr(*((f"{name}.gz", gzip.compress(content)) if nested else (name, content)))
        if (room := SIZE - packed.tell()) > 0:
            # Padding buys the most room to unpack into.
            return f"{name} {piece[:50]!r}", bytes(room) + packed.getvalue()
        size = int(size * 0.9 * SIZE / packed.tell())


def webhook(chance, shape):
    run = run_of(chance)
    if shape:
        opening, piece, ending = shape
        piece = piece.replace("~", json.dumps(run, ensure_ascii=False)[1:-1])
        sender = chance.choice(["alertmanager", "grafana"])
        # Half are just within the limit on tiny alerts.
        size = chance.choice([SIZE, min(SIZE, 1990 * len(piece.replace("#", "123").encode()))])
        return sender, repr(piece[:50]), filled(opening, piece, ending, size)
    text = filled("", run[:200], "", SIZE // 7).decode()
    sender, body = chance.choice(
        [
            ("alertmanager", payloads.group({"generatorURL": f"http://a/?g0.expr={quote(text)}"})),
            ("grafana", payloads.group(payloads.alert(text, annotations={"summary": text}))),
            ("pagerduty", payloads.pagerduty(title=text, html_url=f"http://{text}")),
            ("datadog", payloads.datadog(**{chance.choice(list(payloads.datadog())): text * 3})),
            ("deploy", {"service": "a", "summary": text * 3}),
        ]
    )
    return sender, repr(run[:50]), json.dumps(body, ensure_ascii=False).encode()


def megabytes(name):
    lines = Path("/proc/self/status").read_text().splitlines()
    return next(int(line.split()[1]) for line in lines if line.startswith(name)) / 1024


def cpu_seconds():
    """Of this process and of the PostgreSQL process that serves it."""
    from django.db import connection

    connection.ensure_connection()
    fields = (
        Path(f"/proc/{connection.connection.info.backend_pid}/stat").read_text().rpartition(")")[2].split()
    )
    return time.process_time() + (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")


def cost(work, *arguments):
    """Seconds of CPU, the megabytes that this process grew by, and how it ended."""
    Path("/proc/self/clear_refs").write_text("5")  # Forgets the peak so far.
    before, cpu = megabytes("VmRSS"), cpu_seconds()
    ending = work(*arguments)
    return cpu_seconds() - cpu, megabytes("VmHWM") - before, ending


def upload(content):
    from django.core.files.uploadedfile import SimpleUploadedFile

    from accounts.errors import Refusal
    from investigations.pipeline import recordings

    try:
        with recordings.unpacked([SimpleUploadedFile("a.zip", content)]) as folder:
            recordings.open_recording(folder)
    except Refusal:
        return "refused"
    return "read"


def send(api, sender, body):
    status = api.post(f"webhooks/{sender}/", body).status_code
    assert status in (200, 400, 413), status
    return "read" if status == 200 else "refused"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=150)
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    chance, costs = random.Random(options.seed), {"Recordings": [], "Webhooks": []}
    with in_a_home():
        from django.test.utils import setup_test_environment

        from tests.factories import Api, make_agent, make_team

        setup_test_environment()
        resource.setrlimit(resource.RLIMIT_DATA, (2 * 10**9, 2 * 10**9))
        # The first of each loads the code.
        upload(recording(chance, "metrics.csv", METRICS, "~", "")[1])
        send(Api(make_agent(make_team()), "report"), "datadog", payloads.datadog())
        shapes = [*BODIES, *[None] * len(BODIES)]
        for turn in range(options.rounds):
            name, content = recording(chance, *FILES[turn % len(FILES)])
            costs["Recordings"].append((*cost(upload, content), name))
            sender, name, body = webhook(chance, shapes[turn % len(shapes)])
            api = Api(make_agent(make_team()), "report")
            costs["Webhooks"].append((*cost(send, api, sender, body), f"{sender} {name}"))
    for kind, found in costs.items():
        print(f"{kind}: {len(found)} inputs, {sum(each[2] == 'refused' for each in found)} refused.")
        for cpu, grown, *rest in (*sorted(found)[-5:], max(found, key=lambda each: each[1])):
            print(f"  {cpu:.2f} s of CPU, {grown:.0f} MB:", *rest)


if __name__ == "__main__":
    main()

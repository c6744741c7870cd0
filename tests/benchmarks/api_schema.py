"""Runs Schemathesis over the whole API, on the sample team.

python -m tests.benchmarks.api_schema [--examples N]
"""

import argparse
import json
import os
import re
import subprocess
import sys
import tempfile
from pathlib import Path

from tests.processes import Installation, api_client
from tests.snapshots import SCOPES
from tests.traffic import Balancer

CHECKS = "not_a_server_error,status_code_conformance,content_type_conformance,response_schema_conformance"
# Generated ids alone would meet nothing but 404, so each of these gets one that exists.
REAL_ROWS = {
    "notes/{id}": ("notes/", "id"),
    "documents/{id}": ("documents/", "id"),
    "investigations/{id}": ("investigations/", "id"),
    "/lessons/{id}": ("projects/default/lessons/", "id"),
    "/tasks/{id}": ("projects/default/tasks/", "id"),
}


def configuration(api):
    lines = ["[parameters]", '"path.team" = "demo"', '"path.project" = "default"']
    for route, (listing, field) in REAL_ROWS.items():
        value = api.list(listing)[0][field]
        lines += ["[[operations]]", f"include-path-regex = '{re.escape(route)}'"]
        lines.append(f'parameters = {{ "path.{field}" = {json.dumps(value)} }}')
    return "\n".join(lines)


def run(folder, *options):
    with Installation(folder / "home", OPSLORE_RATE_LIMIT="1000000") as installation:
        installation.run("demo")
        token = installation.serve().token(*SCOPES, team="demo")
        with api_client(installation.url, token, "demo") as client:
            (folder / "schemathesis.toml").write_text(configuration(Balancer(client)))
        command = [Path(sys.executable).with_name("schemathesis"), "run", f"{installation.url}/api/schema/"]
        command += ["--checks", CHECKS, "--header", f"Authorization: Bearer {token}", "--no-color", *options]
        result = subprocess.run(
            command, cwd=folder, env=os.environ | {"NO_PROXY": "*"}, capture_output=True, text=True
        )
        return result.returncode, result.stdout + result.stderr + installation.processes[0].output


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--examples", default="50", help="generated requests for each operation")
    with tempfile.TemporaryDirectory() as folder:
        status, report = run(Path(folder), "--max-examples", parser.parse_args().examples, "--seed", "1")
    print(report)
    raise SystemExit(status)


if __name__ == "__main__":
    main()

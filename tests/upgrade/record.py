"""Records this release's sample data for the upgrade test: python -m tests.upgrade.record

Run it once for each release and commit the two files. Those of earlier releases never change.
"""

import base64
import gzip
import json
import tempfile
from importlib.metadata import version
from pathlib import Path

from tests.processes import Installation
from tests.snapshots import SCOPES, snapshot
from tests.traffic import Balancer

FOLDER = Path(__file__).parent
# The server is on another port each time, and links must not depend on it.
FIXED_ADDRESS = {"OPSLORE_BASE_URL": "http://localhost"}
# A backup carries its keys, and these files are public.
SAMPLE_KEYS = {
    "OPSLORE_SECRET_KEY": "sample",
    "OPSLORE_CREDENTIALS_KEY": base64.urlsafe_b64encode(bytes(32)).decode(),
}


def main():
    release = version("opslore")
    with (
        tempfile.TemporaryDirectory() as home,
        Installation(home, **SAMPLE_KEYS, **FIXED_ADDRESS) as installation,
    ):
        installation.run("demo")
        with installation.serve().api(*SCOPES, team="demo") as client:
            routes = snapshot(Balancer(client))
        head = json.loads(installation.run("audit", "verify", "--team", "demo", "--json").stdout)["head"]
        installation.run("backup", FOLDER / f"{release}.zip")
    expected = json.dumps({"audit_head": head, "routes": routes}, indent=1).encode()
    (FOLDER / f"{release}.json.gz").write_bytes(gzip.compress(expected, mtime=0))


if __name__ == "__main__":
    main()

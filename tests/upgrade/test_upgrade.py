"""The data of every release so far migrates to this one and reads the same."""

import gzip
import json
from importlib.metadata import version

import pytest

from tests.processes import Installation
from tests.snapshots import SCOPES
from tests.traffic import Balancer
from tests.upgrade.record import FIXED_ADDRESS, FOLDER

RELEASES = sorted({path.stem for path in FOLDER.glob("*.zip")} | {version("opslore")})


def without_additions(now, then):
    """`now` less the fields that later releases added, which is the one change that they may make."""
    if isinstance(now, dict) and isinstance(then, dict):
        return {key: without_additions(now[key], then[key]) for key in now.keys() & then.keys()}
    if isinstance(now, list) and isinstance(then, list) and len(now) == len(then):
        return list(map(without_additions, now, then))
    return now


@pytest.mark.stack
@pytest.mark.parametrize("release", RELEASES)
def test_a_release_upgrades(release, tmp_path):
    expected = json.loads(gzip.decompress((FOLDER / f"{release}.json.gz").read_bytes()))
    assert expected["routes"]["notes/?status=any"]
    with Installation(tmp_path, **FIXED_ADDRESS) as installation:
        installation.run("restore", FOLDER / f"{release}.zip")
        with installation.serve().api(*SCOPES, team="demo") as client:
            api = Balancer(client)
            for path, then in expected["routes"].items():
                assert without_additions(api.list(path), then) == then, path
        installation.run("audit", "verify", "--team", "demo", "--expect", expected["audit_head"])

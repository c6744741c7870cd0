"""A storm of critical alerts in one team, beside a run in another: python -m tests.benchmarks.storm"""

import tempfile
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np

from tests.benchmarks.tables import table
from tests.investigations.intake import payloads
from tests.processes import Installation, wait_for
from tests.traffic import Balancer

ALERTS, SENDERS = 5000, 8


def seconds_for_a_run(api, key):
    started = time.monotonic()
    path = f"investigations/{api.post('investigations/', json={'subject': {'alert': key}}).json()['id']}/"
    wait_for(lambda: api.get(path).json()["outcome"], 300)
    return f"{time.monotonic() - started:.1f}"


def storm(installation, team, group_size):
    installation.run("team", "add", team, "--owner", "admin")
    alerts = [payloads.alert(f"Down{number}", fingerprint=f"{number:x}") for number in range(ALERTS)]
    groups = [payloads.group(*alerts[start : start + group_size]) for start in range(0, ALERTS, group_size)]
    with installation.api("read", "report", team=team) as api, installation.api("read", "report") as other:
        with ThreadPoolExecutor(SENDERS) as senders:
            replies = senders.map(lambda group: api.post("webhooks/alertmanager/", json=group), groups)
            wait_for(lambda: api.get("investigations/?page_size=1").json()["results"], 300)
            beside = seconds_for_a_run(other, team)
            times = [reply.raise_for_status().elapsed.total_seconds() for reply in replies]
        stored = len(Balancer(api).list("alerts/?page_size=500"))
    return group_size, stored, f"{np.median(times):.2f}", f"{max(times):.2f}", beside


def main():
    rows = []
    for group_size in (1, 100, ALERTS):
        with tempfile.TemporaryDirectory() as home, Installation(home).up() as installation:
            with installation.api("read", "report") as api:
                alone = [seconds_for_a_run(api, key) for key in ("cold", "warm")][-1]
            rows.append((*storm(installation, "stormy", group_size), alone))
    table(
        ("Alerts a request", "Stored", "Median s", "Slowest s", "Another team's run, s", "With no storm, s"),
        rows,
    )


if __name__ == "__main__":
    main()

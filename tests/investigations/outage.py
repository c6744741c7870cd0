"""One small incident: `stock` runs out of CPU, and its caller `web` is loud about it."""

import json
import random
from datetime import UTC, datetime

from investigations.connectors.recording import Recording
from investigations.pipeline.flows.facts import recorded_facts
from investigations.reasoners.case import Case, Guidance

FIRED = datetime(2026, 3, 2, 12, tzinfo=UTC)
ONSET = FIRED.timestamp() - 300


def write_outage(
    folder, *, faulty=True, seed=0, mail_logs=None, files=("metrics.csv", "logs.jsonl", "spans.csv")
):
    """`mail_logs` is a line that the otherwise healthy `mail` starts to log at the onset."""
    chance = random.Random(seed)

    def near(value):
        return round(value * chance.uniform(0.95, 1.05), 2)

    metrics = ["timestamp,service,metric,value"]
    spans = ["trace_id,span_id,parent_id,service,operation,start,duration_ms"]
    logs = []
    for at in range(int(ONSET) - 3300, int(ONSET) + 900, 15):
        broken = faulty and at >= ONSET
        stock = near(900 if broken else 30)
        web = stock + near(20)
        for service, latency, cpu in (
            ("web", web, 30),
            ("stock", stock, 97 if broken else 25),
            ("mail", near(9), 5),
        ):
            if at % 60 == 0:
                metrics.append(f"{at},{service},latency_p95_ms,{latency}")
                metrics.append(f"{at},{service},cpu_percent,{min(near(cpu), 100)}")
                metrics.append(f"{at},{service},requests_per_second,{near(40)}")
            logs.append({"timestamp": at, "service": service, "level": "info", "message": "request served"})
        spans.append(f"t{at},w{at},,web,GET /basket,{at},{web + 10}")
        spans.append(f"t{at},s{at},w{at},stock,GET /levels,{at},{stock}")
        spans.append(f"t{at},m{at},w{at},mail,POST /queue,{at + stock / 1000 + 0.002},{near(9)}")
        if broken:
            logs.append(
                {"timestamp": at, "service": "web", "level": "error", "message": "slow reply from stock"}
            )
        if mail_logs and at >= ONSET:
            logs.append({"timestamp": at, "service": "mail", "level": "error", "message": mail_logs})

    contents = {"metrics.csv": metrics, "spans.csv": spans, "logs.jsonl": map(json.dumps, logs)}
    folder.mkdir(parents=True, exist_ok=True)
    for name in files:
        (folder / name).write_text("\n".join(contents[name]) + "\n")
    alert = {"service": "web", "summary": "Latency is high at web"}
    (folder / "case.json").write_text(json.dumps({"alert_time": FIRED.isoformat(), "alert": alert}))
    return folder


def open_case(folder, **guidance):
    """The arguments that `flows.investigate` starts with."""
    recording = Recording(folder)
    return Case(recorded_facts(recording), Guidance(**guidance)), {"recording": recording}

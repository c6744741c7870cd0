"""Three small instrumented services, under a real Prometheus and Alertmanager."""

import json
import secrets
import shutil
import threading
import time
from contextlib import ExitStack
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import httpx
import pytest
from prometheus_client import CollectorRegistry, Counter, Histogram, generate_latest

from investigations.connectors.tools.sources import Span
from tests.processes import Process, free_port, wait_for

CALLS = {"shop": ("ledger", "mailer"), "ledger": (), "mailer": ()}
MEAN = "sum by (service) (rate(http_server_duration_seconds_{}{{service='shop'}}[4s]))"
RULE = {
    "alert": "ShopSlow",
    "expr": f"{MEAN.format('sum')} / {MEAN.format('count')} > 0.2",
    "for": "6s",
    "labels": {"severity": "critical"},
    "annotations": {"summary": "Latency is high at shop"},
}


class Service(ThreadingHTTPServer):
    """It calls its dependencies over HTTP, and complains loudly when they are slow."""

    daemon_threads = True

    def __init__(self, name, system):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.name, self.system, self.delay = name, system, 0.01
        self.url, self.registry = f"http://127.0.0.1:{self.server_port}", CollectorRegistry()
        self.duration = Histogram("http_server_duration_seconds", "", ["code"], registry=self.registry)
        self.slow_calls = Counter("upstream_timeout_warnings", "", registry=self.registry)

    def handle_request_of(self, trace, parent):
        span, started = secrets.token_hex(8), time.time()
        time.sleep(self.delay)
        for callee in CALLS[self.name]:
            reply = self.system.http.get(f"{self.system.services[callee].url}/{trace}/{span}")
            if reply.elapsed.total_seconds() > 0.3:
                self.slow_calls.inc()
        seconds = time.time() - started
        self.duration.labels("200").observe(seconds)
        self.system.spans.append(
            Span(trace, span, parent, self.name, f"GET /{self.name}", started, seconds * 1000)
        )


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        if self.path != "/metrics":
            self.server.handle_request_of(*self.path[1:].split("/"))
        body = generate_latest(self.server.registry) if self.path == "/metrics" else b""
        self.send_response(200)
        self.send_header("Content-Type", "text/plain; version=0.0.4")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *args):
        pass


class Monitored(ExitStack):
    """Alertmanager sends to `webhook` with `token`. Every span is added to `spans`."""

    def __init__(self, folder, webhook, token, spans):
        super().__init__()
        self.folder, self.webhook, self.token, self.spans = folder, webhook, token, spans

    def __enter__(self):
        programs = [
            shutil.which("prometheus"),
            shutil.which("prometheus-alertmanager") or shutil.which("alertmanager"),
        ]
        if not all(programs):
            pytest.skip("This test needs `prometheus` and `prometheus-alertmanager` on PATH.")
        self.http = self.enter_context(httpx.Client(trust_env=False, timeout=30))
        self.services = {name: Service(name, self) for name in CALLS}
        for service in self.services.values():
            threading.Thread(
                target=self.enter_context(service).serve_forever, args=(0.05,), daemon=True
            ).start()
            self.callback(service.shutdown)
        self._monitor(*programs)
        stop = threading.Event()
        for shopper in [threading.Thread(target=self._shop, args=(stop,)) for _ in range(3)]:
            shopper.start()
            self.callback(shopper.join)
        self.callback(stop.set)
        return self

    def _shop(self, stop):
        while not stop.wait(0.5):
            self.http.get(f"{self.services['shop'].url}/{secrets.token_hex(16)}/")

    def _monitor(self, prometheus, alertmanager):
        own, alerting = (f"127.0.0.1:{free_port()}" for _ in range(2))
        self.url = f"http://{own}"
        targets = [
            {"targets": [service.url.removeprefix("http://")], "labels": {"service": name}}
            for name, service in self.services.items()
        ]
        webhook = {"url": self.webhook, "http_config": {"authorization": {"credentials": self.token}}}
        files = {
            "rules.yml": {"groups": [{"name": "shop", "rules": [RULE]}]},
            "prometheus.yml": {
                "global": {"scrape_interval": "1s", "evaluation_interval": "1s"},
                "rule_files": ["rules.yml"],
                "alerting": {"alertmanagers": [{"static_configs": [{"targets": [alerting]}]}]},
                "scrape_configs": [{"job_name": "apps", "static_configs": targets}],
            },
            "alertmanager.yml": {
                "route": {"receiver": "opslore", "group_wait": "1s"},
                "receivers": [{"name": "opslore", "webhook_configs": [webhook]}],
            },
        }
        for name, content in files.items():
            (self.folder / name).write_text(json.dumps(content))
        for program, *arguments in (
            (
                alertmanager,
                "--config.file=alertmanager.yml",
                "--storage.path=silences",
                "--cluster.listen-address=",
                alerting,
            ),
            (prometheus, "--config.file=prometheus.yml", "--storage.tsdb.path=samples", own),
        ):
            *flags, address = arguments
            process = Process(*flags, f"--web.listen-address={address}", program=[program], cwd=self.folder)
            self.callback(process.kill)
            process.wait_for_output("Listening on")

    def wait_for_samples(self, count):
        def scraped():
            query = {"query": "min(count_over_time(http_server_duration_seconds_count[10m]))"}
            reply = self.http.get(f"{self.url}/api/v1/query", params=query)
            rows = reply.json()["data"]["result"] if reply.is_success else []
            time.sleep(0.5)
            return rows and int(rows[0]["value"][1]) >= count

        wait_for(scraped, 120, f"{count} samples")

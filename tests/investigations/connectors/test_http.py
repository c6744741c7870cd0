import base64
import logging
import socket
from types import SimpleNamespace

import pytest

from investigations.connectors import http
from investigations.connectors.addresses import BadAddress, check_address, check_host, is_link_local
from investigations.connectors.live.loki import Loki
from investigations.connectors.tools.failures import Refused, SourceError, TimedOut
from tests.investigations.connectors.stand_ins import TOKEN, TRICKLE, Answer, StandIn


@pytest.fixture
def server():
    with StandIn() as running:
        running.client = http.Http(running.url, headers={"Authorization": f"Bearer {TOKEN}"}, secrets=[TOKEN])
        yield running


@pytest.mark.parametrize(
    "host",
    [
        "169.254.1.1",
        "0xA9FE0101",
        "2851995905",
        "0251.0376.1.1",
        "fe80::1",
        "fe80::1%eth0",
        "::ffff:169.254.1.1",
    ],
)
def test_link_local_in_any_spelling(host):
    assert is_link_local(host)


@pytest.mark.parametrize(
    "host", ["127.0.0.1", "10.0.0.5", "::1", "fd12::1", "prometheus", "169.254.example", "é"]
)
def test_private_addresses_and_names_are_allowed(host):
    assert not is_link_local(host)


@pytest.mark.parametrize(
    "address",
    ["file:///etc/hosts", "prometheus:9090", "http://", "http://a:b@host", "http://a:x", "http://[fe80::1]/"],
)
def test_bad_addresses(address):
    with pytest.raises(BadAddress):
        check_address(address)


def test_a_name_with_one_link_local_answer_is_refused(monkeypatch):
    """Link-local addresses meet only the checks, which cannot connect, and never a client."""
    answers = [(socket.AF_INET, socket.SOCK_STREAM, 6, "", (ip, 80)) for ip in ("127.0.0.1", "169.254.1.1")]
    monkeypatch.setattr(socket, "getaddrinfo", lambda *args, **options: answers)
    with pytest.raises(BadAddress, match="link-local"):
        check_host("metrics.example")


def test_a_name_that_changes_its_answer_is_refused_before_sending(server, monkeypatch):
    """Loopback plays the part of a link-local address that only the second look-up gives."""
    monkeypatch.setattr(http, "check_host", lambda host: None)
    monkeypatch.setattr(http, "check_address", lambda address: None)
    monkeypatch.setattr("investigations.connectors.addresses.is_link_local", lambda host: host == "127.0.0.1")
    with pytest.raises(BadAddress):
        server.client.get("/")
    assert server.calls == []


def test_redirects_stay_on_the_server(server):
    server.faults = [Answer(status=307, headers={"Location": "/moved"})]
    assert server.client.get("/").json() == {"ok": True}
    assert server.calls[-1].path == "/moved"
    with StandIn() as other:
        for target in (other.url, server.url.replace("127.0.0.1", "localhost")):
            server.calls, server.fault = [], Answer(status=302, headers={"Location": target})
            with pytest.raises(SourceError, match="not followed"):
                server.client.get("/")
            assert (len(server.calls), other.calls) == (1, [])


def test_a_redirect_that_loops_or_drops_the_body_fails(server):
    server.fault = Answer(status=302, headers={"Location": "/"})
    with pytest.raises(SourceError, match="keeps redirecting"):
        server.client.get("/")
    with pytest.raises(SourceError, match="not followed"):
        server.client.post("/", json={})


def test_a_trickle_times_out(server, monkeypatch):
    monkeypatch.setattr(http, "TIMEOUT_SECONDS", 0.2)
    server.fault = TRICKLE
    with pytest.raises(TimedOut):
        server.client.get("/")


def test_a_short_wait_is_sat_out_and_a_long_one_is_not(server, monkeypatch):
    waits = []
    monkeypatch.setattr(http, "time", SimpleNamespace(sleep=waits.append, monotonic=lambda: 0))
    server.faults = [Answer(status=429, headers={"X-RateLimit-Reset": seconds}) for seconds in (2, 600)]
    with pytest.raises(SourceError, match="limiting requests"):
        server.client.get("/")
    server.faults = [503]
    assert server.client.get("/").status == 200
    server.faults = [Answer({"message": "API rate limit exceeded"}, 403)]
    with pytest.raises(http.Rejected):
        server.client.get("/")
    assert waits == [2, 0]


def test_credentials_are_in_no_reply_error_or_log(server, caplog):
    caplog.set_level(logging.DEBUG)
    server.faults = [Answer({"line": f"connecting with {TOKEN}"})]
    assert server.client.get("/").json() == {"line": "connecting with [redacted]"}
    basic = base64.b64encode(f"reader:{TOKEN}".encode()).decode()
    server.faults = [Answer(f"wrong: Basic {basic}", 401)]
    with pytest.raises(Refused, match=r"wrong: Basic \[redacted\]"):
        Loki(server.url, {"username": "reader", "token": TOKEN}).test()
    assert server.calls[-1].headers["authorization"] == f"Basic {basic}"
    with pytest.raises(SourceError, match="cannot be sent"):
        Loki(server.url, {"token": f"{TOKEN}\nx"}).test()
    assert TOKEN not in caplog.text


def test_a_closed_port_says_so():
    with StandIn() as stopped:
        pass
    with pytest.raises(SourceError, match="connection failed"):
        http.Http(stopped.url).get("/")

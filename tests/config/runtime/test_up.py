"""One `opslore up`, from its first start to Ctrl-C. The tests run in order."""

import json
import re
import signal

import httpx
import psutil
import pytest

from tests.processes import Installation, wait_for

pytestmark = pytest.mark.stack


@pytest.fixture(scope="module")
def stack(tmp_path_factory):
    with Installation(tmp_path_factory.mktemp("up"), OPSLORE_ADMIN_PASSWORD="") as installation:
        yield installation.up()


def get(stack, path):
    return httpx.get(stack.url + path, timeout=60, trust_env=False)


def test_the_first_start_prints_a_password_that_signs_in(stack):
    (password,) = re.findall(r"shown only once: (\S+)", stack.supervisor.output)
    assert stack.url.startswith("http://127.0.0.1:")
    with httpx.Client(base_url=stack.url, follow_redirects=True, timeout=60, trust_env=False) as browser:
        form = browser.get("/")
        fields = {
            "username": "admin",
            "password": password,
            "csrfmiddlewaretoken": browser.cookies["csrftoken"],
        }
        assert browser.post(form.url, data=fields).url.path == "/admin/teams/default/"
        stylesheet = re.search(r'href="(/static/[^"]+\.css)"', form.text)[1]
        assert browser.get(stylesheet).headers["content-type"].startswith("text/css")


def test_a_second_up_is_refused_in_one_line(stack):
    result = stack.run("up", "--port", 0, check=False)
    assert result.returncode == 1
    assert re.fullmatch(r"Opslore is already up in .*\n", result.stderr)


def test_whatever_dies_is_restarted(stack):
    before = stack.parts()
    assert sorted(before) == ["investigator", "postgres", "valkey", "web", "worker"]
    for process in before.values():
        process.kill()

    def all_replaced():
        now = stack.parts()
        return now.keys() == before.keys() and not set(now.values()) & set(before.values())

    wait_for(all_replaced)
    wait_for(lambda: get(stack, "/healthz").status_code == 200)
    wait_for(lambda: 'pulse_age_seconds{queue="default"}' in get(stack, "/metrics").text)

    def healthy():
        checks = json.loads(stack.run("doctor", "--json", check=False).stdout)["checks"]
        return {check["name"] for check in checks if check["ok"]} >= {"database", "broker", "worker", "beat"}

    wait_for(healthy)


def test_after_kill_9_the_next_start_recovers_and_ctrl_c_stops_everything(stack):
    orphans = [part for name, part in stack.parts().items() if name not in ("postgres", "valkey")]
    stack.supervisor.kill()
    wait_for(lambda: not any(map(is_alive, orphans)))

    stack.up(port=httpx.URL(stack.url).port)
    assert "password" not in stack.supervisor.output
    parts = stack.parts().values()
    assert stack.supervisor.stop(signal.SIGINT) == 0
    wait_for(lambda: not any(map(is_alive, parts)), seconds=5)
    assert "Traceback" not in stack.supervisor.output


def is_alive(process):
    try:
        return process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False

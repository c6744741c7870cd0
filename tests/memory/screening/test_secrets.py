import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from memory.screening import REDACTED, find_secrets, redact_json, redact_secrets, storable
from tests.secret_samples import SAMPLES, SURROUNDINGS

ORDINARY = [
    "Commit 3f2a9c1e8b7d4f60a5c3e2d1b0a9f8e7d6c5b4a3 changed the pool size.",
    "Pod checkout-7d9f8b6c5-x2k4p on gke-prod-default-pool-1a2b3c4d-9xyz was evicted.",
    "Volume pvc-0b7e2f6a-3c1d-4e5f-8a9b-0c1d2e3f4a5b is full.",
    "The token bucket refills at 100 tokens a second.",
    "apiserver_authentication_token_cache_request_total rises when the token is expired.",
    "The password is rotated nightly, and the old password stays valid for 24h.",
    "The password is base64-encoded in secret checkout-db-v2.",
    "FATAL: password authentication failed for user app",
    "invalid password: authentication failed",
    "secret: checkout-tls-2024",
    "secretName: default-token-x7k2p",
    "max_tokens=4096 token_ttl=3600 password_min_length=12",
    "password: ${DB_PASSWORD}",
    "password = os.environ['DB_PASSWORD']",
    "api_key=<your key>",
    "Authorization: Bearer $TOKEN",
    "postgres://app:****@db:5432/shop and https://grafana.example.com:3000/d/abc?user=a@b",
    "image@sha256:9f86d081884c7d659a2feaa0c55ad015a3bf4f1b2b0b822cd15d6c15b0f00a08",
    "org.springframework.beans.factory.AbstractAutowireCapableBeanFactory2.createBeanInstance",
    "https://docs.example.com/document/d/1BxiMVs0XRA5nFMdKvBdBZjgmUUqptlbs74OgvE2upms/edit",
    "traceparent: 00-4bf92f3577b34da6a3ce929d0e0e4736-00f067aa0ba902b7-01",
    "task-scheduler-high-memory-usage-alert and disk-pressure-on-worker-nodes-again",
    "The private key is kept in /etc/ssl/private/server.key.",
    "PWD=/srv/checkout",
    "auth: upstream_connect_error",
    "Пароль меняется каждую ночь. 密码每晚更换。",
]


@pytest.mark.parametrize("sample", SAMPLES, ids=lambda sample: sample.kind)
def test_a_secret_is_removed_from_any_surroundings(sample):
    for surroundings in SURROUNDINGS:
        redacted = redact_secrets(surroundings.replace("{}", sample.text))
        assert sample.value[:8] not in redacted
        assert sample.value[-8:] not in redacted
        assert find_secrets(redacted) == []


@pytest.mark.parametrize("text", ORDINARY)
def test_operations_text_is_no_secret(text):
    assert redact_secrets(text) == text


def test_only_the_secret_goes():
    url = "postgres://app:" + "plum7@tree" + "@db:5432/shop"
    assert redact_secrets(f"Use {url}.") == f"Use postgres://app:{REDACTED}@db:5432/shop."
    assert redact_secrets("a?password=" + "plumtree" + "&page=2") == f"a?password={REDACTED}&page=2"


def test_a_nul_cannot_hide_a_secret():
    token = SAMPLES[0].text
    assert redact_secrets(f"{token[:9]}\x00{token[9:]}") == REDACTED


def test_json_is_redacted_by_key_and_made_fit_for_jsonb():
    value = {
        "db_password": "plum",
        "env": [{"name": "API_TOKEN", "value": "a1b2c3d4" * 2}, {"name": "MODE", "value": "fast"}],
        "lines": (SAMPLES[0].text, "a\x00b\ud800"),
        "mean": float("nan"),
        "secret": "checkout-tls",
    }
    assert redact_json(value) == {
        "db_password": REDACTED,
        "env": [{"name": "API_TOKEN", "value": REDACTED}, {"name": "MODE", "value": "fast"}],
        "lines": [REDACTED, "ab\ufffd"],
        "mean": None,
        "secret": "checkout-tls",
    }


@settings(derandomize=True, max_examples=200, deadline=None)
@given(st.text(st.characters(exclude_categories=())), st.sampled_from(SAMPLES))
def test_any_text_comes_out_storable_and_without_the_secret(noise, sample):
    redacted = redact_secrets(f"{noise} \n {sample.text}\n{noise}")
    assert sample.value not in redacted
    assert storable(redacted) == redacted
    assert "\\u0000" not in json.dumps(redacted.replace("\\", "")).encode().decode()

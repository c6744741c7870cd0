import hashlib
import hmac

import pytest

from investigations.intake.signatures import SCHEMES

SECRET, BODY, NOW = "shared", b'{"a": 1}', 1_772_359_200


def digest(message, secret=SECRET):
    return hmac.new(secret.encode(), message, hashlib.sha256).hexdigest()


def grafana(signature, timestamp=""):
    return {"X-Grafana-Alerting-Signature": signature, "X-Grafana-Alerting-Timestamp": str(timestamp)}


@pytest.mark.parametrize(
    ("sender", "headers", "accepted"),
    [
        ("grafana", grafana(digest(BODY)), True),
        ("grafana", grafana(digest(b"%d:" % NOW + BODY), NOW), True),
        ("grafana", grafana(digest(BODY), NOW), False),
        ("grafana", grafana(digest(b"%d:" % (NOW - 301) + BODY), NOW - 301), False),
        ("grafana", grafana(digest(b"nan:" + BODY), "nan"), False),
        ("grafana", grafana(digest(BODY + b" ")), False),
        ("grafana", grafana("é"), False),
        ("grafana", {}, False),
        ("pagerduty", {"X-PagerDuty-Signature": f"v1={digest(BODY, 'old')}, v1={digest(BODY)}"}, True),
        ("pagerduty", {"X-PagerDuty-Signature": f"v1={digest(BODY, 'old')}"}, False),
        ("pagerduty", {"X-PagerDuty-Signature": f"v2={digest(BODY)}"}, False),
        ("deploy", {"X-Opslore-Signature": digest(BODY).upper()}, True),
    ],
)
def test_signature(sender, headers, accepted):
    assert SCHEMES[sender].verify(SECRET, BODY, headers, NOW) is accepted

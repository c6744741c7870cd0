import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from investigations.intake.rules import BadCondition, Condition, first_unmet, parse_conditions

LABELS = {"Severity": "Critical", "service": "checkout-api", "région": "京都"}


@pytest.mark.parametrize(
    "text",
    [
        'severity="critical"\nservice=~"check.*"',
        "severity = critical\r\n\r\n  service =~ check.*  \r\n",
        "{severity='critical', service=~\"check.*\"}",
        "- severity == “critical”\n- service =~ check.*",
    ],
)
def test_spellings_mean_the_same(text):
    assert parse_conditions(text) == [
        Condition("severity", "=", "critical"),
        Condition("service", "=~", "check.*"),
    ]


@pytest.mark.parametrize(
    ("text", "unmet"),
    [
        ("", None),
        ("severity=critical, région=京都, team=", None),
        ("team!=payments, service!~cart|search", None),
        (r'service=~"\w{3,9}-api"', None),
        ("severity=critical, service=checkout", 'service="checkout"'),
        ("service=~checkout", 'service=~"checkout"'),
        ("team!=", 'team!=""'),
    ],
)
def test_all_conditions_must_hold(text, unmet):
    found = first_unmet(parse_conditions(text), LABELS)
    assert (found and str(found)) == unmet


@pytest.mark.parametrize(
    "text", ["severity", "severity: critical", 'a="open', "a=~(", "a=1; b=2", "a=1 and b=2", "a=1, 2"]
)
def test_a_mistake_names_its_line(text):
    with pytest.raises(BadCondition, match="Line 2"):
        parse_conditions(f"team=shop\n{text}")


def test_a_pattern_cannot_backtrack_for_ever():
    assert first_unmet(parse_conditions("a=~(x+)+y"), {"a": "x" * 5000})


@settings(max_examples=100, derandomize=True, deadline=None)
@given(st.text(alphabet="ab=!~\",'\\ (.{}\n", max_size=14))
def test_any_text_is_read_or_refused(text):
    try:
        conditions = parse_conditions(text)
    except BadCondition:
        return
    assert first_unmet(conditions, {"a": "b"}) in [None, *conditions]

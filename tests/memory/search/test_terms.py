import pytest
from hypothesis import given
from hypothesis import strategies as st

from memory.search.terms import terms


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("The pools are exhausted", ["pool", "exhaust"]),
        ("It is not ready", ["not", "readi"]),
        ("KubePodOOMKilled", ["kube", "pod", "oom", "kill", "kubepodoomkil"]),
        ("http_5xx{job='db'}", ["http", "5xx", "http5xx", "job", "db"]),
        ("IT runs it", ["it", "run"]),
        ("ＣＰＵ Réseau", ["cpu", "reseau"]),
        ("db连接池", ["db", "连", "接", "池", "连接", "接池"]),
        ("&|!():* \x00", []),
    ],
)
def test_terms(text, expected):
    assert terms(text) == expected


def test_spellings_of_one_name_share_its_whole_form():
    assert {terms(name)[-1] for name in ("api-gateway", "API_GATEWAY", "apiGateway", "apigateway")} == {
        "apigateway"
    }


@given(st.text(), st.text())
def test_a_space_always_separates(first, second):
    assert terms(f"{first} , {second}") == terms(first) + terms(second)

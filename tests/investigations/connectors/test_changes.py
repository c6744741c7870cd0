import pytest

from investigations.connectors.live.github import GitHub
from investigations.connectors.live.gitlab import GitLab
from investigations.connectors.live.repositories import Repository, parse_repositories
from investigations.connectors.tools.failures import SourceError
from investigations.connectors.tools.sources import Focus, Window
from tests.investigations.connectors import stand_ins
from tests.investigations.connectors.stand_ins import TOKEN

START = 1_772_359_200
WINDOW = Window(START, START + 3600)
KINDS = pytest.mark.parametrize("kind", [GitHub, GitLab])


def read(kind, commits=(), deployments=(), repositories="shop/checkout = orders"):
    with getattr(stand_ins, kind.__name__)(commits, deployments) as server:
        source = kind(server.url, {"token": TOKEN, "repositories": repositories})
        return source.changes(WINDOW, Focus(WINDOW.end, WINDOW))


@KINDS
def test_commits_and_deployments_in_the_window(kind):
    deployments = [(START + offset, "b" * 40, "v2") for offset in (-5, 90, 4000)]
    commit, deployment = read(
        kind, [(START + 30, "a" * 40, "Shrink the pool\n\nTo save money.")], deployments
    ).items
    assert commit[:5] == (START + 30, "orders", "commit", "a" * 12, "Shrink the pool")
    assert commit.url.endswith("a" * 40)
    assert deployment[:4] == (START + 90, "orders", "deploy", "b" * 12)
    assert "v2 to production" in deployment.summary


@KINDS
@pytest.mark.parametrize(
    ("count", "expected", "cut"), [(250, 250, False), (500, 500, False), (501, 500, True)]
)
def test_paging(kind, count, expected, cut):
    fetched = read(kind, [(START + number, f"{number:012}", "Work") for number in range(count)])
    assert (len(fetched.items), fetched.sampled) == (expected, cut)


def test_years_of_older_deployments_are_not_paged_through():
    fetched = read(GitHub, deployments=[(START - number, "c" * 40, "v1") for number in range(1, 900)])
    assert (fetched.items, fetched.sampled) == ([], False)


@KINDS
def test_a_missing_repository_is_not_an_empty_one(kind):
    with pytest.raises(SourceError, match="shop/typo does not exist"):
        read(kind, repositories="shop/checkout\nshop/typo")


def test_repositories_as_people_type_them():
    text = (
        " https://github.com/shop/cart.git \r\n\r\ngit@gitlab.com:a/b/c=web, shop/mono:services/pay/ # money"
    )
    assert parse_repositories(text) == [
        Repository("shop/cart", "cart"),
        Repository("a/b/c", "web"),
        Repository("shop/mono", "pay", "services/pay"),
    ]


@pytest.mark.parametrize("line", ["checkout", "shop/../admin", "shop/a?x=1", "shop/a shop/b"])
def test_a_bad_repository_names_its_line(line):
    with pytest.raises(ValueError, match="Line 2"):
        parse_repositories(f"shop/cart\n{line}")

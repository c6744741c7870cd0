import json

import pytest
import yaml

from memory.graph.backstage import BadCatalog, Entity, read_catalog

CATALOG = """\
apiVersion: backstage.io/v1alpha1
kind: Component
metadata:
  name: checkout
  title: Checkout API
  description: Takes orders.
  annotations:
    backstage.io/kubernetes-id: shop-checkout
spec:
  owner: group:default/shop
  dependsOn: [resource:default/orders-db, component:billing/ledger]
  consumesApis: [payments-v2]
---
kind: Component
metadata: {name: payments}
spec: {providesApis: [api:default/payments-v2]}
---
kind: Resource
metadata: {name: cache}
spec: {dependencyOf: [component:checkout]}
---
kind: Group
metadata: {name: shop}
"""


def read(content):
    return read_catalog({"catalog.yaml": content.encode() if isinstance(content, str) else content})


def test_entities_and_dependencies():
    catalog = read(CATALOG)
    aliases = ["Checkout API", "shop-checkout"]
    assert catalog.entities["checkout"] == Entity("checkout", "service", "Takes orders.", "shop", aliases)
    assert catalog.entities["cache"].kind == "resource"
    assert catalog.dependencies == {
        ("checkout", name) for name in ("orders-db", "billing/ledger", "payments", "cache")
    }
    assert catalog.mentioned == {"orders-db": "resource", "billing/ledger": "service"}
    assert catalog.skipped == 1


@pytest.mark.parametrize(
    "content",
    [
        CATALOG.replace("\n", "\r\n"),
        CATALOG.encode("utf-8-sig"),
        CATALOG.encode("utf-16"),
        f"# Our services\n---\n{CATALOG}\n---\n\n",
        CATALOG.replace("kind: Component", "kind: component").replace("name: payments", "name: Payments"),
        json.dumps(list(yaml.safe_load_all(CATALOG))),
    ],
)
def test_a_file_as_people_save_it(content):
    assert read(content) == read(CATALOG)


def test_names_stay_text():
    assert list(
        read("kind: Component\nmetadata: {name: 1.10}\n---\nkind: Resource\nmetadata: {name: no}").entities
    ) == ["1.10", "no"]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("kind: Component\n\tmetadata: 1", "catalog.yaml, line 2"),
        ("kind: Component\nmetadata: {}", "entity 1, metadata.name"),
        ("kind: Component\nmetadata: checkout", "“metadata” must hold"),
        ("name,owner\ncheckout,shop", "not a Backstage entity"),
        ("", "is empty"),
        (b"kind: caf\xe9", "UTF-8"),
        (b" " * (5 * 1024 * 1024 + 1), "5 MB"),
    ],
    ids=lambda value: value[:20],
)
def test_a_bad_file_names_the_cause(content, message):
    with pytest.raises(BadCatalog, match=message):
        read(content)

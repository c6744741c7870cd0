"""The graph of the sample shop."""

from accounts.actors import Actor
from memory.graph.actions import import_backstage

_CATALOG = b"""\
- kind: Component
  metadata: {name: storefront, description: The shop's web pages., title: Storefront web}
  spec: {owner: web, dependsOn: [checkout, search, "resource:price-cache"]}
- kind: Component
  metadata: {name: checkout, description: Turns a basket into an order.}
  spec: {owner: orders, dependsOn: [payments]}
- kind: Component
  metadata: {name: payments, description: Charges cards.}
  spec: {owner: orders}
- kind: Component
  metadata: {name: search}
  spec: {owner: catalogue}
- kind: Component
  metadata: {name: search-indexer, annotations: {backstage.io/kubernetes-id: indexer}}
  spec: {owner: catalogue, dependsOn: [search, "resource:catalogue-db"]}
"""


def load(actor: Actor) -> None:
    import_backstage(actor, {"catalog-info.yaml": _CATALOG})

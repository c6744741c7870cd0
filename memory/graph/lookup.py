"""Reading the graph for a run. With the team's switch off, it knows nothing."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass

from accounts.actors import Actor
from memory.graph.models import Alias, Dependency, FormerName, Node


@dataclass(frozen=True)
class Found:
    """A known name has a match, an ambiguous one has candidates, and an unknown one has neither."""

    name: str
    match: str | None = None
    candidates: tuple[str, ...] = ()


class Names:
    """Every name in a team's graph. Only letter case is ignored, and a node's own name beats an alias."""

    def __init__(self, actor: Actor) -> None:
        nodes = {node.pk: node for node in Node.objects.visible_to(actor).only("name")}
        self._own = {node.name.lower(): node for node in nodes.values()}
        self._aliased: dict[str, set[Node]] = defaultdict(set)
        for name, node_id in Alias.objects.visible_to(actor).values_list("name", "node"):
            if node_id in nodes:
                self._aliased[name.lower()].add(nodes[node_id])

    def __len__(self) -> int:
        return len(self._own)

    def named(self, name: str) -> Node | None:
        return self._own.get(name.lower())

    def nodes(self, name: str) -> list[Node]:
        own = self.named(name)
        return [own] if own else sorted(self._aliased.get(name.lower(), ()), key=str)

    def add(self, node: Node) -> Node:
        self._own[node.name.lower()] = node
        return node


def look_up(actor: Actor, names: Iterable[str]) -> list[Found]:
    if not actor.team.is_on("knowledge_graph"):
        return []
    known = Names(actor)
    found = {name: tuple(node.name for node in known.nodes(name)) for name in names}
    return [
        Found(name, nodes[0]) if len(nodes) == 1 else Found(name, None, nodes)
        for name, nodes in found.items()
    ]


def calls(actor: Actor) -> list[tuple[str, str]]:
    """Every caller and callee."""
    if not actor.team.is_on("knowledge_graph"):
        return []
    return sorted(Dependency.objects.visible_to(actor).values_list("caller__name", "callee__name"))


def around(pairs: Iterable[tuple[str, str]], service: str | None, most: int = 100) -> list[str]:
    """What a service depends on, nearest first, and then its direct callers."""
    callees, callers = defaultdict(list), []
    for caller, callee in pairs:
        callees[caller].append(callee)
        if callee == service:
            callers.append(caller)
    order, seen = [service or ""], {service}
    for name in order:
        new = [callee for callee in callees[name] if callee not in seen]
        order += new
        seen.update(new)
    return list(dict.fromkeys([*order[1:], *callers]))[:most]


def departed(actor: Actor) -> dict[str, str | None]:
    """Each lower-cased name that no node has any longer, with the node's present name, or None if it left."""
    known = Names(actor)
    rows = FormerName.objects.visible_to(actor).order_by("created_at").values_list("name", "node__name")
    return {name.lower(): present for name, present in rows if not known.named(name)}

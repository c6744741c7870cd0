import pytest

from accounts.actions.teams import set_switches
from accounts.actors import Actor
from accounts.errors import Forbidden, Invalid, NotFound, SwitchedOff
from memory.graph.actions import Imported, import_backstage, record_calls, remove_node, save_node
from memory.graph.lookup import Found, around, calls, departed, look_up
from memory.graph.models import Node
from tests.factories import make_team
from tests.memory.graph.test_backstage import CATALOG


def test_look_up_is_exact_and_never_guesses(admin):
    save_node(admin, None, name="Checkout", aliases=["shop-checkout", "api", "cart"])
    save_node(admin, None, name="cart", aliases=["API"])
    assert look_up(admin, ["checkout", "SHOP-checkout", "api", "cart", "check"]) == [
        Found("checkout", "Checkout"),
        Found("SHOP-checkout", "Checkout"),
        Found("api", None, ("Checkout", "cart")),
        Found("cart", "cart"),
        Found("check"),
    ]
    assert look_up(Actor.operator(make_team()), ["checkout"]) == [Found("checkout")]


def test_traces_extend_the_graph_through_aliases(admin):
    save_node(admin, None, name="checkout", aliases=["shop-checkout", "api"])
    save_node(admin, None, name="cart", aliases=["api"])
    seen = [("shop-checkout", "payments"), ("payments", "db\x00"), ("api", "db"), ("db", "DB"), ("", "db")]
    for _ in range(2):
        record_calls(Actor.system(admin.team), seen)
    assert [(one, other.lower()) for one, other in calls(admin)] == [
        ("checkout", "payments"),
        ("payments", "db"),
    ]
    assert Node.objects.filter(origin="traces").count() == 2


def test_around_lists_dependencies_nearest_first_then_callers():
    pairs = [("web", "a"), ("a", "b"), ("b", "c"), ("a", "d"), ("c", "a"), ("x", "y")]
    assert around(pairs, "a") == ["b", "d", "c", "web"]


def test_editing_replaces_aliases_and_dependencies(admin):
    node = save_node(admin, None, name="checkout", aliases=["old"], depends_on=["db", "cache"])
    save_node(admin, node, name="checkout", aliases=["new", "NEW", " "], depends_on=["DB"])
    assert calls(admin) == [("checkout", "db")]
    assert [found.match for found in look_up(admin, ["old", "new"])] == [None, "checkout"]


@pytest.mark.parametrize(
    "fields",
    [
        {"name": "CART"},
        {"name": " "},
        {"name": "a", "depends_on": ["A"]},
        {"name": "a", "aliases": ["x" * 201]},
    ],
)
def test_a_mistake_changes_nothing(admin, fields):
    save_node(admin, None, name="cart")
    with pytest.raises(Invalid):
        save_node(admin, None, **fields)
    assert Node.objects.count() == 1


def test_renamed_and_removed_names_are_remembered(admin):
    renamed, removed, back = (save_node(admin, None, name=name) for name in ("Cart", "search", "mail"))
    save_node(admin, renamed, name="basket")
    remove_node(admin, removed)
    remove_node(admin, back)
    save_node(admin, None, name="mail")
    assert departed(admin) == {"cart": "basket", "search": None}


def test_importing_again_updates_and_keeps_what_people_added(admin):
    assert import_backstage(admin, {"a.yaml": CATALOG.encode()}) == Imported(5, 0, 4, 1)
    payments = Node.objects.get(name="payments")
    save_node(admin, payments, name="payments", owner="money", aliases=["pay"], depends_on=["cache"])
    changed = CATALOG.replace("Takes orders.", "Sells.").replace("  consumesApis: [payments-v2]\n", "")
    assert import_backstage(admin, {"a.yaml": changed.encode()}) == Imported(0, 5, 3, 1)
    assert Node.objects.get(name="checkout").description == "Sells."
    assert Node.objects.get(name="payments").owner == "money"
    assert Node.objects.get(name="orders-db").kind == "resource"
    assert ("payments", "cache") in calls(admin)
    assert ("checkout", "payments") not in calls(admin)
    assert [found.match for found in look_up(admin, ["pay", "Checkout API"])] == ["payments", "checkout"]


def test_one_bad_file_loads_nothing(admin):
    with pytest.raises(Invalid, match=r"b\.yaml"):
        import_backstage(admin, {"a.yaml": CATALOG.encode(), "b.yaml": b"kind: Component"})
    assert not Node.objects.exists()


def test_permissions_and_the_switch(admin, member, operator):
    node = save_node(admin, None, name="checkout", depends_on=["db"])
    with pytest.raises(Forbidden):
        save_node(member, node, name="mine")
    with pytest.raises(NotFound):
        remove_node(Actor.operator(make_team()), node)
    off = Actor.operator(set_switches(operator, {"knowledge_graph": False}))
    record_calls(off, [("a", "b")])
    assert (look_up(off, ["checkout"]), calls(off), Node.objects.count()) == ([], [], 2)
    with pytest.raises(SwitchedOff):
        remove_node(off, node)

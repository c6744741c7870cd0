"""What the tests of personal memory share."""

from django.apps import apps

from memory.personal import actions


def save(person, name, body, type="infrastructure", description=None, **fields):
    return actions.remember(
        person, actions.Draft(name, type, description or body[:200], body, **fields)
    ).memory


def bodies(person):
    return dict(person.memories.filter(archived="").values_list("name", "body"))


def proposal(name, body, quote=None, type="infrastructure"):
    return {"name": name, "type": type, "description": body, "body": body, "quote": quote or body}


def traces_of(word, folder=None):
    """Every table, of any app, and every file that has the word."""
    found = [
        model._meta.label
        for model in apps.get_models()
        if word in str(list(model._base_manager.values_list())).lower()
    ]
    files = folder.rglob("*") if folder else ()
    return found + [
        p.name for p in files if word in p.name or (p.is_file() and word in p.read_text().lower())
    ]

"""Everything that the API shows of a team, for comparing it across a restore or an upgrade."""

LISTS = (
    "notes/?status=any",
    "alerts/",
    "investigations/",
    "documents/",
    "projects/default/lessons/",
    "projects/default/tasks/",
    "me/memories/",
    "knowledge/",
)
SCOPES = ("read", "report", "review", "personal")


def snapshot(api):
    """A dict from each route to its results."""
    found = {path: api.list(path) for path in LISTS}
    for note in found["notes/?status=any"]:
        for part in ("versions", "events", "grades"):
            path = f"notes/{note['id']}/{part}/"
            found[path] = api.list(path)
    return found

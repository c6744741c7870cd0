"""GitLab, hosted or self-managed."""

from collections.abc import Iterator
from urllib.parse import quote

from investigations.connectors.http import Reply
from investigations.connectors.live.base import Setting
from investigations.connectors.live.repositories import (
    ENVIRONMENT,
    REPOSITORIES,
    Forge,
    Repository,
    change,
    iso,
)
from investigations.connectors.tools.sources import Change, Window

# A deployment in any other state has not touched the environment.
_STARTED = ("running", "success", "failed")


class GitLab(Forge):
    title = "GitLab"
    default_address = "https://gitlab.com"
    takes = (Setting("token", "Token", "With the read_api scope.", secret=True), REPOSITORIES, ENVIRONMENT)

    def has_next_page(self, reply: Reply) -> bool:
        return bool(reply.headers.get("x-next-page")) or super().has_next_page(reply)

    def commits(self, repository: Repository, window: Window) -> Iterator[Change]:
        params = {"since": iso(window.since), "until": iso(window.until), "path": repository.folder}
        for row in self.pages(f"{_project(repository)}/repository/commits", params):
            yield change(
                row["committed_date"], repository, "commit", row["id"][:12], row["title"], row.get("web_url")
            )

    def deployments(self, repository: Repository, window: Window) -> Iterator[Change]:
        params = {
            "updated_after": iso(window.since),
            "order_by": "updated_at",
            "sort": "asc",
            "environment": self.values["environment"],
        }
        for row in self.pages(f"{_project(repository)}/deployments", params):
            if row["status"] in _STARTED:
                # It is created with its pipeline, and may wait hours for someone to start its job.
                job = row.get("deployable") or {}
                text = f"Deployment of {row['ref']} to {row['environment']['name']} ({row['status']})."
                when = job.get("started_at") or row["created_at"]
                yield change(when, repository, "deploy", row["sha"][:12], text, job.get("web_url"))


def _project(repository: Repository) -> str:
    return f"/api/v4/projects/{quote(repository.name, safe='')}"

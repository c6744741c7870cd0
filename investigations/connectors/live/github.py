"""GitHub and GitHub Enterprise Server."""

from collections.abc import Iterator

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


class GitHub(Forge):
    title = "GitHub"
    default_address = "https://api.github.com"
    takes = (
        Setting("token", "Token", "With read access to Contents and Deployments.", secret=True),
        REPOSITORIES,
        ENVIRONMENT,
    )

    def headers(self) -> dict[str, str]:
        return super().headers() | {"Accept": "application/vnd.github+json"}

    def commits(self, repository: Repository, window: Window) -> Iterator[Change]:
        params = {"since": iso(window.since), "until": iso(window.until), "path": repository.folder}
        for row in self.pages(f"/repos/{repository.name}/commits", params):
            commit = row["commit"]
            when = commit["committer"]["date"]
            yield change(when, repository, "commit", row["sha"][:12], commit["message"], row.get("html_url"))

    def deployments(self, repository: Repository, window: Window) -> Iterator[Change]:
        # They come newest first, and cannot be filtered by time.
        for row in self.pages(
            f"/repos/{repository.name}/deployments", {"environment": self.values["environment"]}
        ):
            text = f"Deployment of {row['ref']} to {row['environment']}. {row.get('description') or ''}"
            deployment = change(row["created_at"], repository, "deploy", row["sha"][:12], text)
            if deployment.time < window.start:
                return
            yield deployment

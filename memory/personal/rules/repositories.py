"""Recognising the repositories that a text names."""

import re
from collections.abc import Mapping
from dataclasses import dataclass

GITHUB, GITLAB = "github", "gitlab"

_PART = r"[A-Za-z0-9_][\w.-]{0,99}"
_ADDRESS = re.compile(
    rf"(?<![a-z])(github|gitlab)(?:\.[a-z0-9-]+){{1,5}}(?::\d+)?[:/]({_PART}(?:/{_PART}){{1,8}})", re.I
)
_BARE = re.compile(rf"(?<![\w./:@~-])({_PART}(?:/{_PART}){{1,3}})(?![\w/])")
_CUE = re.compile(
    r"\b(repos?|repositor(y|ies)|github|gitlab|default branch|ci|pull requests?|merge requests?|prs?|"
    r"monorepo|"
    r"(switch|switching|move|over) to|work(ing)? (on|in))\b(?!/)",
    re.I,
)
_NOT_REPOSITORIES = re.compile(
    r"(and/or|either/or|ci/cd|i/o|n/a|tcp/(ip|udp)|read/write|on/off|yes/no|pass/fail|blue/green|a/b|"
    r"\d[\d./-]*|"
    r"(feature|release|hotfix|bugfix|fix|origin|refs|src|docs|etc|var|usr|europe|america|asia)/.*|"
    r".*\.(py|go|md|ya?ml|json|toml|sh|tf|txt))",
    re.I,
)


@dataclass(frozen=True)
class Repository:
    path: str
    host: str = GITHUB


def from_address(address: str) -> Repository | None:
    """The repository behind a web or clone address."""
    if not (match := _ADDRESS.search(address)):
        return None
    host, parts = match[1].lower(), match[2].split("/")
    # GitLab nests groups. On GitHub, what follows the name is a page of the repository.
    return Repository(_tidy("/".join(parts if host == GITLAB else parts[:2])), host)


def named_in(text: str, known: Mapping[str, str] | None = None) -> list[Repository]:
    """In the order named. A bare owner/name needs a cue, unless `known` (path to host) has it."""
    if "/" not in text:
        return []
    known = known or {}
    found = [(match.start(), from_address(match[0])) for match in _ADDRESS.finditer(text)]
    cued = _CUE.search(text)
    said = {host for host in (GITHUB, GITLAB) if host in text.lower()}
    for match in _BARE.finditer(text):
        path = _tidy(match[1])
        if path not in known and (
            not cued or "." in path.partition("/")[0] or _NOT_REPOSITORIES.fullmatch(path)
        ):
            continue
        host = (
            next(iter(said)) if len(said) == 1 else known.get(path, GITLAB if path.count("/") > 1 else GITHUB)
        )
        found.append((match.start(), Repository(path, host)))
    return [repository for _, repository in sorted(found, key=lambda pair: pair[0]) if repository]


def subject_of(description: str, body: str) -> Repository | None:
    """The repository that a memory of that type is about: the first that it names."""
    return next(iter(named_in(f"repository {description}\n{body}")), None)


def _tidy(path: str) -> str:
    return path.rstrip(".-").removesuffix(".git").lower()

"""Reads Backstage catalog files (catalog-info.yaml) into services, resources and dependencies."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any

import yaml

from memory.screening import storable

MAX_FILE_BYTES = 5 * 1024 * 1024
MAX_NAME = 200
_KINDS = {"component": "service", "resource": "resource"}
# Annotations that give the name under which a monitoring system knows the entity.
_ALIAS_ANNOTATIONS = ("backstage.io/kubernetes-id", "sentry.io/project-slug", "datadoghq.com/service-name")


class BadCatalog(ValueError):
    pass


@dataclass
class Entity:
    name: str
    kind: str
    description: str = ""
    owner: str = ""
    aliases: list[str] = field(default_factory=list)


@dataclass
class Catalog:
    entities: dict[str, Entity] = field(default_factory=dict)
    # (dependent, dependency), by name. Either end may be defined in a file that was not given.
    dependencies: set[tuple[str, str]] = field(default_factory=set)
    # The kind of each name that the files only refer to.
    mentioned: dict[str, str] = field(default_factory=dict)
    # Groups, users, systems and other entities that are not part of the graph.
    skipped: int = 0


def read_catalog(files: Mapping[str, bytes]) -> Catalog:
    catalog = Catalog()
    providers: dict[str, set[str]] = defaultdict(set)
    consumed: set[tuple[str, str]] = set()
    for place, document in _documents(files):
        kind = _KINDS.get(_text(document.get("kind")).lower())
        if kind is None:
            catalog.skipped += 1
            continue
        spec = _mapping(document, "spec", place)
        entity = _entity(kind, _mapping(document, "metadata", place), spec, place)
        # A component and a resource may share a name in Backstage. Alerts are about the component.
        if kind == "service" or entity.name not in catalog.entities:
            catalog.entities[entity.name] = entity
        for key in ("dependsOn", "dependencyOf"):
            for other_kind, other in _references(spec, key, place):
                catalog.mentioned[other] = _KINDS.get(other_kind, "service")
                catalog.dependencies.add((entity.name, other) if key == "dependsOn" else (other, entity.name))
        for _, api in _references(spec, "providesApis", place):
            providers[api].add(entity.name)
        consumed.update((entity.name, api) for _, api in _references(spec, "consumesApis", place))
    catalog.dependencies.update((name, provider) for name, api in consumed for provider in providers[api])
    catalog.dependencies = {(one, other) for one, other in catalog.dependencies if one != other}
    catalog.mentioned = {
        name: kind for name, kind in catalog.mentioned.items() if name not in catalog.entities
    }
    return catalog


def _documents(files: Mapping[str, bytes]) -> Iterator[tuple[str, dict[str, Any]]]:
    for filename, content in files.items():
        if len(content) > MAX_FILE_BYTES:
            raise BadCatalog(f"{filename} is larger than 5 MB.")
        try:
            # BaseLoader keeps every scalar as text: a service may be called "no" or "1.10".
            loaded = list(yaml.load_all(content, Loader=yaml.BaseLoader))
        except yaml.MarkedYAMLError as error:
            line = f", line {error.problem_mark.line + 1}" if error.problem_mark else ""
            raise BadCatalog(f"{filename}{line}: not valid YAML ({error.problem}).") from None
        except (yaml.YAMLError, RecursionError):
            raise BadCatalog(f"{filename} is not YAML text in UTF-8.") from None
        # The catalog's own API answers with one list of entities.
        documents = [each for item in loaded if item for each in (item if isinstance(item, list) else [item])]
        if not documents:
            raise BadCatalog(f"{filename} is empty.")
        for number, document in enumerate(documents, start=1):
            place = f"{filename}, entity {number}"
            if not isinstance(document, dict) or "kind" not in document:
                raise BadCatalog(f"{place}: not a Backstage entity, since it has no “kind”.")
            yield place, document


def _entity(kind: str, metadata: dict[str, Any], spec: dict[str, Any], place: str) -> Entity:
    annotations = _mapping(metadata, "annotations", place)
    name = _name(_text(metadata.get("name")), _text(metadata.get("namespace")), f"{place}, metadata.name")
    names = [metadata.get("title"), metadata["name"], *(annotations.get(key) for key in _ALIAS_ANNOTATIONS)]
    aliases = dict.fromkeys(_text(alias)[:MAX_NAME] for alias in names)
    return Entity(
        name=name,
        kind=kind,
        description=_text(metadata.get("description")),
        owner=_text(spec.get("owner")).rpartition(":")[2].removeprefix("default/")[:MAX_NAME],
        aliases=[alias for alias in aliases if alias and alias.lower() != name],
    )


def _references(spec: dict[str, Any], key: str, place: str) -> Iterator[tuple[str, str]]:
    """Kind and name of each `[kind:][namespace/]name`."""
    value = spec.get(key)
    for reference in value if isinstance(value, list) else [value] if _text(value) else []:
        kind, _, path = _text(reference).rpartition(":")
        namespace, _, name = path.rpartition("/")
        yield kind.lower(), _name(name, namespace, f"{place}, spec.{key}")


def _name(name: str, namespace: str, place: str) -> str:
    """Backstage compares names without regard to case."""
    full = name if namespace.lower() in ("", "default") else f"{namespace}/{name}"
    if not name or len(full) > MAX_NAME:
        raise BadCatalog(f"{place}: expected a name of 1 to {MAX_NAME} characters.")
    return full.lower()


def _mapping(parent: dict[str, Any], key: str, place: str) -> dict[str, Any]:
    value = parent.get(key)
    if isinstance(value, dict):
        return value
    if isinstance(value, list) or _text(value):
        raise BadCatalog(f"{place}: “{key}” must hold keys and values.")
    return {}


def _text(value: Any) -> str:
    if not isinstance(value, str) or value in ("null", "~"):
        return ""
    return storable(value).strip()

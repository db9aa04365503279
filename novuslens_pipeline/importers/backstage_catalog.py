"""Reading a Backstage catalog: its files, its entities, and the references between them."""

import os
import re
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from novuslens_pipeline.base.errors import Fault, Refusal
from novuslens_pipeline.base.text import fold
from novuslens_pipeline.formats.options import Options
from novuslens_pipeline.formats.reading import read_documents
from novuslens_pipeline.formats.source import is_blank, read_utf8

_SUFFIXES = (".yaml", ".yml")
_ENTITY = re.compile(rb"apiVersion\W+[\w.]*backstage\.io/")
# What the scaffolder, Cookiecutter or Helm has yet to fill in.
_UNFILLED = re.compile(r"\{\{|\{%")
_MAY_NAME_A_USER = ("owner", "members")


class Ref(NamedTuple):
    kind: str
    namespace: str
    name: str

    @property
    def id(self) -> str:
        return self.name if self.namespace == "default" else f"{self.namespace}/{self.name}"


def mapping(value: Any) -> dict[str, Any]:
    return value if isinstance(value, dict) else {}


@dataclass(frozen=True)
class Entity:
    ref: Ref
    metadata: dict[str, Any]
    spec: dict[str, Any]

    @property
    def title(self) -> str:
        shown = mapping(self.spec.get("profile")).get("displayName") or self.metadata.get("title")
        return str(shown or self.metadata["name"])

    def refs(self, name: str, default_kind: str) -> list[Ref]:
        """`[kind:][namespace/]name`, in this entity's namespace unless it names another."""
        stated = self.spec.get(name)
        found = []
        for text in stated if isinstance(stated, list) else [stated]:
            if isinstance(text, str) and text.strip():
                kind, _, rest = fold(text).rpartition(":")
                namespace, _, own_name = rest.rpartition("/")
                found.append(Ref(kind or default_kind, namespace or self.ref.namespace, own_name))
        # Where a person has no place, the reference would put their id on the map.
        return [ref for ref in found if ref.kind != "user" or name in _MAY_NAME_A_USER]


@dataclass(frozen=True)
class Catalog:
    entities: dict[Ref, Entity]
    # Locations that were not followed: remote ones, and those outside the catalog's folder.
    has_unread_locations: bool
    has_templates: bool
    # The catalog's API said that more entities follow.
    is_partial: bool


def _documents(path: Path, shown: str, options: Options, is_alone: bool) -> list[Any] | None:
    """None for a template's skeleton. That, and a Helm chart, is not YAML until it is filled in."""
    try:
        return [] if is_blank(path) else read_documents(path, options)
    except Refusal as refusal:
        with suppress(Refusal):
            data = b"" if is_alone else read_utf8(path, options.encoding)
            if _UNFILLED.search(data.decode()):
                return None if _ENTITY.search(data) else []
        raise Refusal.of([_within(shown, f.cause, f.mend, f.row) for f in refusal.faults]) from None


def _pages(document: Any) -> list[Any]:
    """Pages that were joined into one list are documents again."""
    return document if isinstance(document, list) else [document]


def _entities(documents: list[Any], shown: str) -> list[Entity]:
    entities = []
    for document in documents:
        # The catalog's API gives a list of entities, or {"items": [...]}.
        listed = mapping(document).get("items", document)
        for item in map(mapping, listed if isinstance(listed, list) else [listed]):
            if "backstage.io/" not in str(item.get("apiVersion")):
                continue
            metadata, kind = mapping(item.get("metadata")), item.get("kind")
            if isinstance(metadata.get("name"), dict):
                # YAML reads a bare {{ name }} as a mapping.
                metadata = metadata | {"name": "{{}}"}
            if not (kind and isinstance(metadata.get("name"), str) and metadata["name"].strip()):
                cause = "an entity has no kind or no metadata.name"
                raise Refusal.of([_within(shown, cause, "Add it")])
            namespace = str(metadata.get("namespace") or "default")
            ref = Ref(fold(str(kind)), fold(namespace), fold(metadata["name"]))
            entities.append(Entity(ref, metadata, mapping(item.get("spec"))))
    return entities


def _within(file: str, cause: str, mend: str, row: int | None = None) -> Fault:
    # A catalog often has a file for each user, named after them, so its name is private.
    return Fault(cause, mend, row=row, inner_file=file)


def _files_under(root: Path) -> list[Path]:
    found = []
    for folder, folders, names in os.walk(root):
        folders[:] = [name for name in folders if name[0] != "." and name != "node_modules"]
        found += [Path(folder, n) for n in names if n[0] != "." and n.lower().endswith(_SUFFIXES)]
    return sorted(found)


def _targets(location: Entity, beside: Path, root: Path) -> tuple[list[Path], bool]:
    listed = location.spec.get("targets")
    stated = [*(listed if isinstance(listed, list) else []), location.spec.get("target")]
    files, unread = [], False
    for target in (text for text in stated if isinstance(text, str) and text):
        pattern = Path(os.path.normpath(beside / target))
        if "://" in target or pattern == root or not pattern.is_relative_to(root):
            unread = True
            continue
        try:
            found = [path for path in root.glob(str(pattern.relative_to(root))) if path.is_file()]
        except (ValueError, OSError):
            unread = True
            continue
        files += sorted(found)
        unread |= not found and "*" not in target
    return files, unread


def read_catalog(path: Path, options: Options) -> Catalog:
    """A folder is read whole. A file is read with the local files that its Locations name."""
    path = path.resolve()
    root = path if path.is_dir() else path.parent
    queue = _files_under(root) if path.is_dir() else [path]
    queued = set(queue)
    entities: dict[Ref, Entity] = {}
    has_unread = has_templates = False
    pages: list[dict[str, Any]] = []
    for file in queue:
        if not file.resolve().is_relative_to(root):
            has_unread = True
            continue
        shown = str(file.relative_to(root))
        documents = _documents(file, shown, options, is_alone=file == path)
        has_templates |= documents is None
        documents = [page for found in documents or () for page in _pages(found)]
        pages += [document for document in documents if "pageInfo" in mapping(document)]
        for entity in _entities(documents, shown):
            if _UNFILLED.search(entity.ref.id):
                has_templates = True
            elif entity.ref.kind == "location":
                files, unread = _targets(entity, file.parent, root)
                has_unread |= unread
                queue += [target for target in dict.fromkeys(files) if target not in queued]
                queued.update(files)
            elif entities.setdefault(entity.ref, entity).spec != entity.spec:
                cause = f"a {entity.ref.kind} in it is defined differently elsewhere in the catalog"
                raise Refusal.of([_within(shown, cause, "Keep one of the two")])
    if not entities:
        raise Refusal(
            "it holds no Backstage entities", "Name a catalog file, or the folder that holds them"
        )
    cursors = [mapping(page["pageInfo"]) for page in pages]
    is_partial = any(all(c.get(way) for c in cursors) for way in ("nextCursor", "prevCursor"))
    return Catalog(entities, has_unread, has_templates, is_partial and bool(pages))

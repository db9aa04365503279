"""A Backstage catalog as teams, people, services and domains."""

from collections import Counter, defaultdict
from pathlib import Path
from typing import Any

from novuslens_pipeline.base.text import listing
from novuslens_pipeline.formats.options import Options
from novuslens_pipeline.importers.backstage_catalog import Entity, Ref, mapping, read_catalog
from novuslens_pipeline.importers.contract import (
    ONE_PAGE,
    Imported,
    Importer,
    content_of,
    refuse_complete_page,
)
from novuslens_pipeline.inputs.contract import Note
from novuslens_pipeline.inputs.estate import ESTATE
from novuslens_pipeline.inputs.org_chart import ORG_CHART
from novuslens_pipeline.inputs.people import PEOPLE
from novuslens_pipeline.inputs.taxonomy import TAXONOMY
from novuslens_pipeline.twin.vocabulary import USER

Row = dict[str, Any]
_SERVICES = ("component", "resource")
# When two kinds share a name, the earlier keeps it and the later is `kind:name`.
_PRECEDENCE = ("group", "component", "resource", "system", "api")
_TAKEN = (*_PRECEDENCE, "user", "domain")


class _Mapper:
    def __init__(self, entities: dict[Ref, Entity]) -> None:
        self.entities = dict(sorted(entities.items()))
        self.providers: dict[Ref, list[Ref]] = defaultdict(list)
        for entity in self.of_kind(*_SERVICES, "system"):
            for api in entity.refs("providesApis", "api"):
                self.providers[api].append(entity.ref)
        self.links = self._links()
        ends = {end for start, targets in self.links.items() for end in (start, *targets)}
        self.services = [
            entity
            for entity in self.entities.values()
            if entity.ref.kind in _SERVICES
            or (entity.ref.kind == "system" and entity.ref in ends)
            or (entity.ref.kind == "api" and entity.ref not in self.providers)
        ]
        cells = [entity.ref for entity in (*self.of_kind("group"), *self.services)]
        self.holder: dict[str, Ref] = {}
        for ref in sorted(cells, key=lambda ref: _PRECEDENCE.index(ref.kind)):
            self.holder.setdefault(ref.id, ref)

    def of_kind(self, *kinds: str) -> list[Entity]:
        return [entity for entity in self.entities.values() if entity.ref.kind in kinds]

    def cell(self, ref: Ref) -> str:
        shadowed = ref in self.entities and self.holder.get(ref.id, ref) != ref
        return f"{ref.kind}:{ref.id}" if shadowed else ref.id

    def _links(self) -> dict[Ref, set[Ref]]:
        links: dict[Ref, set[Ref]] = defaultdict(set)
        for entity in self.of_kind(*_SERVICES, "system", "api"):
            own = entity.ref
            pairs = [(own, target) for target in entity.refs("dependsOn", "component")]
            pairs += [(own, api) for api in entity.refs("consumesApis", "api")]
            pairs += [(user, own) for user in entity.refs("dependencyOf", "component")]
            for pair in pairs:
                starts, ends = (self.providers.get(ref, [ref]) for ref in pair)
                for start in starts:
                    links[start].update(end for end in ends if end != start)
        return {start: ends for start, ends in links.items() if ends}

    def units(self) -> list[Row]:
        groups = self.of_kind("group")
        parents = {
            child: group.ref for group in groups for child in group.refs("children", "group")
        }
        parents |= {group.ref: up for group in groups for up in group.refs("parent", "group")}
        return [
            {
                "unit_id": group.ref.id,
                "name": group.title,
                "parent": parents[group.ref].id if group.ref in parents else None,
            }
            for group in groups
        ]

    def _owner(self, entity: Entity) -> str | None:
        """A person comes out as a bare `user:`, which the estate reports and leaves out."""
        for owner in entity.refs("owner", "group"):
            is_user = owner not in self.entities and owner._replace(kind="user") in self.entities
            return USER if owner.kind == "user" or is_user else self.cell(owner)
        return None

    def resources(self) -> list[Row]:
        return [
            {
                "id": self.cell(entity.ref),
                "kind": "service",
                "name": entity.title,
                "owner": self._owner(entity),
                "depends_on": sorted(map(self.cell, self.links.get(entity.ref, ()))),
            }
            for entity in self.services
        ]

    def domains(self) -> list[Row]:
        served: dict[Ref, list[str]] = defaultdict(list)
        for entity in self.services:
            systems = [self.entities.get(ref) for ref in entity.refs("system", "system")]
            for system in filter(None, [entity] if entity.ref.kind == "system" else systems):
                for domain in system.refs("domain", "domain"):
                    served[domain].append(self.cell(entity.ref))
        names = {ref: ref.name for ref in served} | {d.ref: d.title for d in self.of_kind("domain")}
        return [
            {"domain_id": ref.id, "name": name, "cells": served[ref]} for ref, name in names.items()
        ]

    def people(self) -> list[Row]:
        """A user's own first group counts; without one, the first group that lists them."""
        groups: dict[Ref, Ref] = {}
        for user in self.of_kind("user"):
            for group in user.refs("memberOf", "group"):
                groups.setdefault(user.ref, group)
        for listing_group in self.of_kind("group"):
            for member in listing_group.refs("members", "user"):
                groups.setdefault(member, listing_group.ref)

        def email(user: Ref) -> Any:
            known = self.entities.get(user)
            return (known and mapping(known.spec.get("profile")).get("email")) or user.id

        return [
            {"employee_id": user.id, "email": email(user), "team": group.id}
            for user, group in groups.items()
        ]

    def notes(self) -> list[Note]:
        texts = []
        others = Counter(ref.kind for ref in self.entities if ref.kind not in _TAKEN)
        if others:
            texts.append(f"passed over, as they are not cells: {listing(sorted(others))}")
        if renamed := sorted(self.cell(e.ref) for e in self.services if ":" in self.cell(e.ref)):
            texts.append(f"named with their kind, as another has the name: {listing(renamed)}")
        if absent := sorted(ref.id for ref in self.links if ref not in self.entities):
            texts.append(f"passed over, as the catalog lacks them: links from {listing(absent)}")
        return [Note.open(text) for text in texts]


def _read(path: Path, options: Options) -> Imported:
    catalog = read_catalog(path, options)
    if catalog.is_partial:
        refuse_complete_page(options)
    mapper = _Mapper(catalog.entities)
    units, resources, domains = mapper.units(), mapper.resources(), mapper.domains()
    people = mapper.people()
    teams = sorted({unit["unit_id"] for unit in units} | {person["team"] for person in people})
    parts = [
        (units, ORG_CHART, content_of(units=units)),
        (resources, ESTATE, content_of(resources=resources)),
        (domains, TAXONOMY, content_of(domains=domains)),
        (people, PEOPLE, content_of(people=people, teams=[{"team": t, "cell": t} for t in teams])),
    ]
    notes = mapper.notes()
    if catalog.has_unread_locations:
        text = "not followed: Locations that are remote, missing, or outside the catalog's folder"
        notes.append(Note.open(text))
    if catalog.has_templates:
        notes.append(Note.open("passed over: templates' skeletons, with names yet to be filled in"))
    notes += [ONE_PAGE] * catalog.is_partial
    return Imported([(described, content) for rows, described, content in parts if rows], notes)


BACKSTAGE = Importer(
    name="backstage",
    about="A Backstage catalog file or folder: groups, users, components, resources and domains.",
    becomes=(ORG_CHART, ESTATE, TAXONOMY, PEOPLE),
    read=_read,
    takes_folders=True,
)

"""The tables that exports hold. Their columns follow from the entities' declared fields."""

from itertools import pairwise
from typing import Annotated

from novuslens_pipeline.model.cell import Cell
from novuslens_pipeline.model.dependency import Dependency
from novuslens_pipeline.model.entity import Entity, Omit, columns
from novuslens_pipeline.projection.read_model import ReadModel
from novuslens_pipeline.queries.names import all_names

# These keep their places, since users' spreadsheets count on them. A new field comes after.
_RELEASED_COLUMNS = {
    "dependencies": (
        "from to from_name to_name weight evidence handoffs calls stale on_critical_path"
    ),
    "cells": "id kind name status declared stale parent owner domains on_critical_path small_team",
    "findings": "id kind status cells summary sources",
}


class ExportedCell(Cell):
    on_critical_path: Annotated[bool, Omit.TABLE] = False
    small_team: Annotated[bool, Omit.TABLE] = False


class ExportedLink(Dependency):
    from_name: Annotated[str, Omit.TABLE] = ""
    to_name: Annotated[str, Omit.TABLE] = ""
    on_critical_path: Annotated[bool, Omit.TABLE] = False


def exported_columns(entity: type[Entity]) -> dict[str, str]:
    """Each column's heading, with the field that holds its value."""
    released = {heading: heading for heading in _RELEASED_COLUMNS[entity.table].split()}
    return released | {column.key: column.name for column in columns(entity, Omit.EXPORT)}


def exported_cells(model: ReadModel) -> list[ExportedCell]:
    """Every cell, by id."""
    path, small = set(model.summary.critical_path.cells), {f.cell for f in model.summary.key_person}
    cells = model.select(ExportedCell, "ORDER BY id")
    for cell in cells:
        cell.on_critical_path, cell.small_team = cell.id in path, cell.id in small
    return cells


def exported_links(model: ReadModel) -> list[ExportedLink]:
    """Every link, by its ends."""
    steps = set(pairwise(model.summary.critical_path.cells))
    names = all_names(model, Cell)
    links = model.select(ExportedLink, "ORDER BY from_cell, to_cell")
    for link in links:
        link.from_name, link.to_name = names[link.from_cell], names[link.to_cell]
        link.on_critical_path = (link.from_cell, link.to_cell) in steps
    return links

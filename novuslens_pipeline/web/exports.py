"""The map in other tools' formats. In each, a name stays text."""

import csv
import io
from collections.abc import Callable, Sequence
from datetime import datetime
from xml.etree import ElementTree

from novuslens_pipeline.base.errors import Refusal
from novuslens_pipeline.base.text import printable
from novuslens_pipeline.base.times import iso
from novuslens_pipeline.model.cell import Cell
from novuslens_pipeline.model.dependency import Dependency
from novuslens_pipeline.model.entity import Entity
from novuslens_pipeline.model.finding import Finding
from novuslens_pipeline.projection.read_model import ReadModel
from novuslens_pipeline.queries import views
from novuslens_pipeline.queries.export_tables import (
    exported_cells,
    exported_columns,
    exported_links,
)
from novuslens_pipeline.queries.map_view import KINDS, MOST_LOST, MapView
from novuslens_pipeline.queries.scopes import find_scope
from novuslens_pipeline.web.drawing import draw
from novuslens_pipeline.web.templating import render, styles, xml_text

MEDIA_TYPES = {
    "csv": "text/csv",
    "graphml": "application/graphml+xml",
    "dot": "text/vnd.graphviz",
    "svg": "image/svg+xml",
}
_TABLES: dict[str, tuple[type[Entity], Callable[[ReadModel], Sequence[Entity]]]] = {
    "dependencies": (Dependency, exported_links),
    "cells": (Cell, exported_cells),
    "findings": (Finding, views.findings),
}
TABLES = tuple(_TABLES)
_DOT_SHAPES = {"team": "ellipse", "supplier": "hexagon", "agent": "parallelogram", "unknown": "cds"}
_DOT_LINES = {"measured": "solid", "shown": "dashed", "told": "dotted"}
_GRAPHML_TYPES = {bool: "boolean", int: "long", float: "double"}


def _text(value: object) -> str:
    if isinstance(value, datetime):
        return iso(value)
    if isinstance(value, list):
        return xml_text("; ".join(value))
    if isinstance(value, bool):
        return str(value).lower()
    return "" if value is None else xml_text(str(value))


def _csv(model: ReadModel, table: str) -> str:
    def inert(text: str) -> str:
        """A spreadsheet would run a cell that begins like a formula."""
        return f"'{text}" if text.lstrip().startswith(("=", "+", "-", "@")) else text

    output = io.StringIO()
    # Quoted throughout, so that a spreadsheet which splits on semicolons starts no new cell.
    writer = csv.writer(output, quoting=csv.QUOTE_ALL)
    entity, read = _TABLES[table]
    fields = exported_columns(entity)
    writer.writerow(fields)
    writer.writerows([inert(_text(getattr(r, f))) for f in fields.values()] for r in read(model))
    return output.getvalue()


def _graphml(model: ReadModel) -> str:
    root = ElementTree.Element("graphml", xmlns="http://graphml.graphdrawing.org/xmlns")
    graph = ElementTree.Element("graph", id=model.summary.org, edgedefault="directed")
    keys: set[str] = set()

    def add(tag: str, row: Entity, fields: list[tuple[str, str]], **ends: str) -> None:
        element = ElementTree.SubElement(graph, tag, {k: xml_text(x) for k, x in ends.items()})
        for name, field in fields:
            key, value = f"{tag}_{name}", getattr(row, field)
            if value is None:
                continue
            if key not in keys:
                keys.add(key)
                kind = _GRAPHML_TYPES.get(type(value), "string")
                declared = {"id": key, "for": tag, "attr.name": name, "attr.type": kind}
                ElementTree.SubElement(root, "key", declared)
            ElementTree.SubElement(element, "data", key=key).text = _text(value)

    # The first columns say which cell or link it is, as the element itself does.
    of_cells, of_links = (list(exported_columns(each).items()) for each in (Cell, Dependency))
    for cell in exported_cells(model):
        add("node", cell, of_cells[1:], id=cell.id)
    for link in exported_links(model):
        add("edge", link, of_links[4:], source=link.from_cell, target=link.to_cell)
    root.append(graph)
    ElementTree.indent(root)
    return f'<?xml version="1.0" encoding="UTF-8"?>\n{ElementTree.tostring(root, "unicode")}\n'


def _dot(model: ReadModel) -> str:
    def quoted(text: str) -> str:
        return '"' + printable(text).replace("\\", "\\\\").replace('"', '\\"') + '"'

    lines = [f"digraph {quoted(model.summary.org)} {{"]
    for cell in exported_cells(model):
        label = quoted(cell.name.replace("&", "&amp;"))  # Graphviz reads entities in a label.
        shape, width = _DOT_SHAPES.get(cell.kind, "box"), 3 if cell.on_critical_path else 1
        lines.append(f"  {quoted(cell.id)} [label={label}, shape={shape}, penwidth={width}];")
    for link in exported_links(model):
        style = f"style={_DOT_LINES[link.evidence]}, penwidth={3 if link.on_critical_path else 1}"
        ends = f"{quoted(link.from_cell)} -> {quoted(link.to_cell)}"
        lines.append(f'  {ends} [label="{link.weight:.2f}", {style}];')
    return "\n".join([*lines, "}\n"])


def _svg(
    model: ReadModel,
    scope_key: str | None,
    only: str | None,
    lose: Sequence[str],
    is_forecast: bool,
) -> str:
    if only and only not in KINDS:
        raise Refusal("There is no such kind of cell", f"Use {', '.join(KINDS)}")
    view = MapView(model, only, lose[:MOST_LOST])
    scope = find_scope(model, scope_key) if scope_key else view.opening_scope()
    if not scope:
        raise Refusal(
            "That scope is not on the map", "Use all, units, path, unit:ID, domain:ID or near:ID"
        )
    part = view.part(scope)
    return render(
        "standalone.svg",
        drawing=draw(part, model.summary, view.lost, set(view.reached)),
        view=view,
        lost=list(views.names(model, view.lost).values()),
        part=part,
        summary=model.summary,
        is_forecast=is_forecast,
        styles=styles("drawing.css"),
    )


def export(
    model: ReadModel,
    kind: str,
    table: str | None = None,
    scope: str | None = None,
    *,
    only: str | None = None,
    lose: Sequence[str] = (),
    is_forecast: bool = False,
) -> str:
    """The map as text. An svg may show one scope, `only` one kind of cell, and a what-if."""
    if kind not in MEDIA_TYPES or (table and (kind != "csv" or table not in TABLES)):
        raise Refusal(
            "There is no such export",
            f"Use {', '.join(MEDIA_TYPES)}; only csv takes a table: {', '.join(TABLES)}",
        )
    if scope and kind != "svg":
        raise Refusal("Only svg takes a scope: the others hold the whole map", "Leave it out")
    if (only or lose) and kind != "svg":
        raise Refusal(
            "Only svg takes a kind or a what-if: the others hold the whole map", "Leave it out"
        )
    if kind == "svg":
        return _svg(model, scope, only, lose, is_forecast)
    if kind == "csv":
        return _csv(model, table or TABLES[0])
    return _dot(model) if kind == "dot" else _graphml(model)

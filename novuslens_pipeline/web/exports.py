"""The map in other tools' formats. In each, a name stays text."""

import csv
import io
from collections.abc import Iterable, Sequence
from itertools import pairwise
from typing import Any
from xml.etree import ElementTree

from novuslens_pipeline.base.errors import Refusal
from novuslens_pipeline.base.text import printable
from novuslens_pipeline.projection.read_model import ReadModel
from novuslens_pipeline.queries import views
from novuslens_pipeline.queries.scopes import find_scope
from novuslens_pipeline.web.map_view import KINDS, MOST_LOST, MapView
from novuslens_pipeline.web.templating import render, styles, xml_text

MEDIA_TYPES = {
    "csv": "text/csv",
    "graphml": "application/graphml+xml",
    "dot": "text/vnd.graphviz",
    "svg": "image/svg+xml",
}
_COLUMNS = {
    "dependencies": (
        *("from", "to", "from_name", "to_name", "weight", "evidence", "handoffs", "calls"),
        *("stale", "on_critical_path"),
    ),
    "cells": (
        *("id", "kind", "name", "status", "declared", "stale", "parent", "owner", "domains"),
        *("on_critical_path", "small_team"),
    ),
    "findings": ("id", "kind", "status", "cells", "summary", "sources"),
}
TABLES = tuple(_COLUMNS)
_DOT_SHAPES = {"team": "ellipse", "supplier": "hexagon", "agent": "parallelogram", "unknown": "cds"}
_DOT_LINES = {"measured": "solid", "shown": "dashed", "told": "dotted"}
_GRAPHML_TYPES = {bool: "boolean", int: "long", float: "double"}


def _rows(model: ReadModel, table: str) -> list[views.Row]:
    if table == "findings":
        return views.findings(model)
    path, small = model.summary.critical_path.cells, {f.cell for f in model.summary.key_person}
    cells = model.db.dicts("FROM cells ORDER BY id")
    if table == "cells":
        on_path = set(path)
        return [
            c | {"on_critical_path": c["id"] in on_path, "small_team": c["id"] in small}
            for c in cells
        ]
    steps, names = set(pairwise(path)), {cell["id"]: cell["name"] for cell in cells}
    return [
        link
        | {"from_name": names[link["from"]], "to_name": names[link["to"]]}
        | {"on_critical_path": (link["from"], link["to"]) in steps}
        for link in views.dependencies(model)
    ]


def _text(value: Any) -> str:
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
    writer.writerow(_COLUMNS[table])
    writer.writerows(
        [inert(_text(r[name])) for name in _COLUMNS[table]] for r in _rows(model, table)
    )
    return output.getvalue()


def _graphml(model: ReadModel) -> str:
    root = ElementTree.Element("graphml", xmlns="http://graphml.graphdrawing.org/xmlns")
    graph = ElementTree.Element("graph", id=model.summary.org, edgedefault="directed")
    keys: set[str] = set()

    def add(tag: str, row: views.Row, names: Iterable[str], **ends: str) -> None:
        element = ElementTree.SubElement(graph, tag, {k: xml_text(x) for k, x in ends.items()})
        for name in (name for name in names if row[name] is not None):
            key = f"{tag}_{name}"
            if key not in keys:
                keys.add(key)
                kind = _GRAPHML_TYPES.get(type(row[name]), "string")
                described = {"id": key, "for": tag, "attr.name": name, "attr.type": kind}
                ElementTree.SubElement(root, "key", described)
            ElementTree.SubElement(element, "data", key=key).text = _text(row[name])

    for cell in _rows(model, "cells"):
        add("node", cell, _COLUMNS["cells"][1:], id=cell["id"])
    for link in _rows(model, "dependencies"):
        add("edge", link, _COLUMNS["dependencies"][4:], source=link["from"], target=link["to"])
    root.append(graph)
    ElementTree.indent(root)
    return f'<?xml version="1.0" encoding="UTF-8"?>\n{ElementTree.tostring(root, "unicode")}\n'


def _dot(model: ReadModel) -> str:
    def quoted(text: str) -> str:
        return '"' + printable(text).replace("\\", "\\\\").replace('"', '\\"') + '"'

    lines = [f"digraph {quoted(model.summary.org)} {{"]
    for cell in _rows(model, "cells"):
        # Graphviz reads entities in a label.
        label, shape = (
            quoted(cell["name"].replace("&", "&amp;")),
            _DOT_SHAPES.get(cell["kind"], "box"),
        )
        width = 3 if cell["on_critical_path"] else 1
        lines.append(f"  {quoted(cell['id'])} [label={label}, shape={shape}, penwidth={width}];")
    for link in _rows(model, "dependencies"):
        style = (
            f"style={_DOT_LINES[link['evidence']]}, penwidth={3 if link['on_critical_path'] else 1}"
        )
        ends = f"{quoted(link['from'])} -> {quoted(link['to'])}"
        lines.append(f'  {ends} [label="{link["weight"]:.2f}", {style}];')
    return "\n".join([*lines, "}\n"])


def _svg(model: ReadModel, scope_key: str | None, only: str | None, lose: Sequence[str]) -> str:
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
        drawing=view.drawing(part),
        view=view,
        lost=list(views.names(model, view.lost).values()),
        part=part,
        head=views.headline(model),
        path=model.summary.critical_path,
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
        return _svg(model, scope, only, lose)
    return (
        _csv(model, table or TABLES[0])
        if kind == "csv"
        else {"dot": _dot, "graphml": _graphml}[kind](model)
    )

"""What a loss would reach: all that relies on a cell or is owned by it, directly or not."""

from collections.abc import Sequence
from itertools import pairwise
from typing import Any

from novuslens_pipeline.base.errors import Unknown
from novuslens_pipeline.base.text import fold
from novuslens_pipeline.projection.read_model import ReadModel
from novuslens_pipeline.twin.reach import affected_by, dependents_of, riding_on, route

Row = dict[str, Any]
RANKED_SHOWN = 20
OWNED_BY, DEPENDS_ON = "owned by", "depends on"


def find_cell(model: ReadModel, name: str) -> str | None:
    """The id that a typed name means, if it is on the map."""
    found: str | None = model.db.value(
        """SELECT id FROM cells
           WHERE id = coalesce((SELECT cell FROM aliases WHERE alias = $name), $name)""",
        name=fold(name),
    )
    return found


def _graph(model: ReadModel, columns: str) -> tuple[list[Row], list[tuple[int, int]]]:
    """Cells in id order, and who relies on whom. A closed cell relies on nothing."""
    cells = model.db.dicts(f"SELECT id, name, kind, {columns} FROM cells ORDER BY id")
    links = model.db.rows(
        """WITH numbered AS (SELECT id, status, row_number() OVER (ORDER BY id) - 1 AS n FROM cells)
           SELECT a.n, b.n
           FROM (SELECT from_cell, to_cell FROM dependencies UNION SELECT id, owner FROM cells)
           JOIN numbered a ON a.id = from_cell JOIN numbered b ON b.id = to_cell
           WHERE a.status = 'active' AND a.n != b.n ORDER BY ALL"""
    )
    return cells, links


def impact(model: ReadModel, names: Sequence[str]) -> Row:
    lost = [find_cell(model, name) for name in names]
    if None in lost:
        # The name is not repeated: somebody may have typed a person's id.
        which = f"Cell {lost.index(None) + 1} of those given" if lost[1:] else "That cell"
        raise Unknown(f"{which} is not on the map", "Give its id, as `lens show --json` has it")
    cells, links = _graph(model, "owner, domains")
    number = {cell["id"]: index for index, cell in enumerate(cells)}
    reached = affected_by(dependents_of(len(cells), links), [number[cell] for cell in lost])

    def how(start: int, end: int) -> str:
        return OWNED_BY if cells[start]["owner"] == cells[end]["id"] else DEPENDS_ON

    affected, served = [], dict[str, list[str]]()
    for index, (step, origin) in reached.items():
        cell = cells[index]
        for domain in cell["domains"]:
            served.setdefault(domain, []).append(cell["id"])
        if index != origin:
            steps, cut = route(index, origin, lambda each: reached[each][0])
            hows = [how(*pair) for pair in pairwise(steps)]
            affected.append(
                {name: cell[name] for name in ("id", "name", "kind")}
                | {
                    "how": how(index, step),
                    "route": [cells[each]["id"] for each in steps],
                    # One for each step. The last of a shortened route stands for several.
                    "route_how": [*hows[:-1], None] if cut else hows,
                    "route_shortened": cut,
                }
            )
    domains = model.db.dicts("SELECT * EXCLUDE (cells) FROM domains ORDER BY id")
    return {
        "org": model.summary.org,
        "lost": list(dict.fromkeys(lost)),
        "affected": affected,
        "domains": [d | {"cells": sorted(served[d["id"]])} for d in domains if d["id"] in served],
    }


def most_relied_on(model: ReadModel, limit: int) -> Row:
    import rustworkx

    cells, links = _graph(model, "status")
    graph = rustworkx.PyDiGraph[None, None]()
    graph.add_nodes_from([None] * len(cells))
    graph.extend_from_edge_list(links)
    loops = [0] * len(cells)
    for loop, members in enumerate(rustworkx.strongly_connected_components(graph)):
        for member in members:
            loops[member] = loop
    dependents = dependents_of(len(cells), links)
    counts = riding_on(dependents, loops)
    active = [n for n, cell in enumerate(cells) if counts[n] and cell["status"] == "active"]
    ranked = sorted(active, key=lambda n: (-counts[n], -len(dependents[n]), n))[:limit]
    return {
        "org": model.summary.org,
        "most_relied_on": [
            {name: cells[n][name] for name in ("id", "name", "kind")}
            | {"cells_riding_on_it": counts[n], "directly": len(dependents[n])}
            for n in ranked
        ],
    }

"""The map as a graph, and the critical path along it."""

from dataclasses import dataclass
from itertools import pairwise

import polars as pl

from novuslens_pipeline.model import vocabulary as v
from novuslens_pipeline.model.summary import CriticalPath
from novuslens_pipeline.twin.cells import cells, domains
from novuslens_pipeline.twin.dependencies import MILLIONTHS, dependencies
from novuslens_pipeline.twin.evidence import Evidence
from novuslens_pipeline.twin.measures import Measures


@dataclass(frozen=True)
class Graph:
    cells: pl.DataFrame
    links: pl.DataFrame
    domains: pl.DataFrame
    # The active cells in id order, and the links between two of them, numbered `start` and `end`.
    active: list[str]
    live: pl.DataFrame


def graph_of(evidence: Evidence, measures: Measures) -> Graph:
    """The cells, links and domains that stand."""
    links = dependencies(evidence, measures)
    all_cells = cells(evidence, links)
    active = all_cells.filter(status=v.ACTIVE).select("id").with_row_index("number")
    live = (
        links.filter(pl.col("from_cell") != pl.col("to_cell"))
        .join(active.select(from_cell="id", start="number"), on="from_cell")
        .join(active.select(to_cell="id", end="number"), on="to_cell")
        .sort("start", "end")
    )
    return Graph(all_cells, links, domains(evidence, all_cells), active["id"].to_list(), live)


def critical_path(ids: list[str], links: pl.DataFrame) -> CriticalPath:
    """The heaviest chain along these numbered links."""
    from novuslens_pipeline.twin.critical_path import heaviest_chain  # The solver is slow to load.

    chain = heaviest_chain(
        len(ids),
        links["start"].cast(pl.Int64).to_numpy(),
        links["end"].cast(pl.Int64).to_numpy(),
        (links["weight"] * MILLIONTHS).round().cast(pl.Int64).to_numpy(),
    )
    steps = pl.DataFrame(
        list(pairwise(chain.nodes)), schema=links.select("start", "end").schema, orient="row"
    )
    levels = set(links.join(steps, on=["start", "end"])["evidence"])
    return CriticalPath(
        cells=[ids[node] for node in chain.nodes],
        weight=chain.weight / MILLIONTHS,
        exact=chain.exact,
        upper_bound=chain.upper_bound / MILLIONTHS,
        tied=chain.tied,
        evidence=min(levels, key=v.EVIDENCE.index, default=None),
    )

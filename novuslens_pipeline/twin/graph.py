"""The map as a graph, and the heaviest paths along it."""

from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import polars as pl

from novuslens_pipeline.model import vocabulary as v
from novuslens_pipeline.model.summary import CriticalPath
from novuslens_pipeline.twin.cells import cells, domains
from novuslens_pipeline.twin.dependencies import MILLIONTHS, dependencies
from novuslens_pipeline.twin.evidence import Evidence
from novuslens_pipeline.twin.measures import Measures
from novuslens_pipeline.twin.stopping.closed import Stranded, stranded_by
from novuslens_pipeline.twin.stopping.network import Need


@dataclass(frozen=True)
class Graph:
    cells: pl.DataFrame
    links: pl.DataFrame
    domains: pl.DataFrame
    # The active cells in id order, and the links between two of them, numbered `start` and `end`.
    active: list[str]
    live: pl.DataFrame

    @cached_property
    def names(self) -> dict[str, str]:
        return dict(self.cells.select("id", "name").iter_rows())

    @cached_property
    def kinds(self) -> dict[str, str]:
        return dict(self.cells.select("id", "kind").iter_rows())

    @cached_property
    def stranded(self) -> Stranded:
        """What cannot run for want of a closed cell."""
        closed = set(self.cells.filter(pl.col("status") != v.ACTIVE)["id"])
        if not closed:
            return Stranded()
        is_left = pl.col("to_cell").is_in(closed) & ~pl.col("from_cell").is_in(closed)
        if not (to_closed := needs(self.links.filter(is_left))):
            return Stranded()
        return stranded_by(closed, needs(self.live) + to_closed, essential_cells(self))

    @cached_property
    def working(self) -> pl.DataFrame:
        """The live links, less those to alternatives that cannot run."""
        if not (no_cover := self.stranded.no_cover):
            return self.live
        ends = ["from_cell", "to_cell"]
        idle = pl.DataFrame(list(no_cover), schema=ends, orient="row")
        return self.live.join(idle, on=ends, how="anti", maintain_order="left")


def graph_of(evidence: Evidence, measures: Measures, min_handoffs: int) -> Graph:
    """The cells, links and domains that stand."""
    links = dependencies(evidence, measures, min_handoffs)
    all_cells = cells(evidence, links)
    active = all_cells.filter(status=v.ACTIVE).select("id").with_row_index("number")
    live = (
        links.filter(pl.col("from_cell") != pl.col("to_cell"))
        .join(active.select(from_cell="id", start="number"), on="from_cell")
        .join(active.select(to_cell="id", end="number"), on="to_cell")
        .sort("start", "end")
    )
    return Graph(all_cells, links, domains(evidence, all_cells), active["id"].to_list(), live)


def needs(links: pl.DataFrame) -> list[Need]:
    """Those of these links that may carry a loss."""
    essential = pl.col("role") == v.ESSENTIAL
    rows = links.filter(essential | pl.col("group").is_not_null()).select(
        "from_cell", "to_cell", essential, "group", "needed", "failover_hours"
    )
    return list(map(Need._make, rows.iter_rows()))


def essential_cells(graph: Graph) -> dict[str, list[str]]:
    """For each domain, those of its own cells without which it stops."""
    essential = pl.col("cells").list.set_difference("supporting_cells").list.sort()
    return dict(graph.domains.select("id", essential).iter_rows())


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
    along = links.join(steps, on=["start", "end"])
    return CriticalPath(
        cells=[ids[node] for node in chain.nodes],
        weight=chain.weight / MILLIONTHS,
        exact=chain.exact,
        upper_bound=chain.upper_bound / MILLIONTHS,
        tied=chain.tied,
        evidence=min(along["evidence"], key=v.EVIDENCE.index, default=None),
        incidental_links=along.filter(role=v.INCIDENTAL).height,
    )


def established_path(graph: Graph, critical: CriticalPath) -> CriticalPath:
    """The heaviest chain with no incidental link."""
    established = graph.live.filter(pl.col("role") != v.INCIDENTAL)
    if established.height == graph.live.height or not (critical.incidental_links or critical.tied):
        return critical
    return critical_path(graph.active, established)

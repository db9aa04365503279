"""The links of the map, their coordination weights, and the critical path along them."""

from itertools import pairwise

import msgspec
import polars as pl

from novuslens_pipeline.model import vocabulary as v
from novuslens_pipeline.model.summary import CriticalPath
from novuslens_pipeline.twin.critical_path import heaviest_chain
from novuslens_pipeline.twin.evidence import Evidence
from novuslens_pipeline.twin.measures import Measures

LINK = ["from_cell", "to_cell"]
# Weights are compared as whole millionths, so that ties are ties.
MILLIONTHS = 1_000_000
_ENDS = {"cell": "from_cell", "other": "to_cell"}


def dependencies(evidence: Evidence, measures: Measures) -> pl.DataFrame:
    said = evidence.about(v.DEPENDS_ON, v.WEIGHT).rename(_ENDS)
    # As ranks in id order, which join and sort several times faster than text.
    ends = pl.concat([frame[end] for frame in (said, measures.links) for end in LINK])
    ranked = pl.col(LINK).cast(pl.Enum(ends.unique().sort()))
    said = said.select(ranked, "attribute", "value", "level", "stands", "stale")
    holding = said.filter(attribute=v.DEPENDS_ON, value=v.HOLDS)
    stated = holding.filter("stands").select(*LINK, "level")
    fresh = holding.filter(~pl.col("stale")).select(*LINK, fresh=True).unique()
    # A link that was ended takes its stated weight with it, even if telemetry keeps it on the map.
    weights = said.filter("stands", attribute=v.WEIGHT).join(stated, on=LINK, how="semi")
    measured = measures.links.group_by(ranked).agg(pl.col("handoffs", "calls").sum())
    handoffs, calls = pl.col("handoffs").fill_null(0), pl.col("calls").fill_null(0)
    stated_weight = pl.col("value").cast(pl.Float64).fill_null(1.0)
    weight = stated_weight + (1 + handoffs).log(2) + (1 + calls).log10()
    is_measured = pl.col("handoffs").is_not_null()
    level = pl.when(is_measured).then(v.EVIDENCE.index("measured")).otherwise("level")
    return (
        stated.join(measured, on=LINK, how="full", coalesce=True)
        .join(weights.select(*LINK, "value"), on=LINK, how="left")
        .join(fresh, on=LINK, how="left")
        .join(measures.waits.with_columns(ranked), on=LINK, how="left")
        .select(
            *LINK,
            "waits",
            "median_wait_seconds",
            weight=weight.round(6).clip(1 / MILLIONTHS),
            evidence=level.replace_strict(dict(enumerate(v.EVIDENCE)), return_dtype=pl.String),
            handoffs=handoffs,
            calls=calls,
            stated_weight=stated_weight,
            stated=pl.col("level").is_not_null(),
            stale=~is_measured & pl.col("fresh").is_null(),
        )
        .sort(LINK)
        .with_columns(pl.col(LINK).cast(pl.String))
    )


def live_links(cells: pl.DataFrame, links: pl.DataFrame) -> tuple[list[str], pl.DataFrame]:
    """Active cells in id order, and the links between two of them, numbered `start` and `end`."""
    active = cells.filter(pl.col("status") == v.ACTIVE).select("id").with_row_index("number")
    numbered = (
        links.filter(pl.col("from_cell") != pl.col("to_cell"))
        .join(active.select(from_cell="id", start="number"), on="from_cell")
        .join(active.select(to_cell="id", end="number"), on="to_cell")
    )
    return active["id"].to_list(), numbered.sort("start", "end")


def critical_path(ids: list[str], links: pl.DataFrame) -> CriticalPath:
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
    path = CriticalPath(
        cells=[ids[node] for node in chain.nodes],
        weight=chain.weight / MILLIONTHS,
        exact=chain.exact,
        upper_bound=chain.upper_bound / MILLIONTHS,
        tied=chain.tied,
    )
    return msgspec.structs.replace(path, evidence=min(levels, key=v.EVIDENCE.index, default=None))

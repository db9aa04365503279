"""How long each cell takes to come back, and how we know."""

import polars as pl

from novuslens_pipeline.model import vocabulary as v
from novuslens_pipeline.model.domain import RecoveryTime
from novuslens_pipeline.model.tables import schema
from novuslens_pipeline.twin.evidence import Evidence
from novuslens_pipeline.twin.measures import Measures

_BASES = {v.TARGET: "target", v.TESTED: "tested"}


def recovery_times(evidence: Evidence, measures: Measures, sources: pl.DataFrame) -> pl.DataFrame:
    """Each cell's longest time. Of two that are equal, the better evidenced counts."""
    stated = evidence.about(*_BASES).filter("stands")
    promised = stated.select(
        "cell",
        "source",
        "level",
        hours=pl.col("value").cast(pl.Float64, strict=False),
        basis=pl.col("attribute").replace(_BASES),
    )
    achieved = measures.recoveries.join(sources.select("batch", "source"), on="batch").select(
        "cell", "source", "hours", level=v.EVIDENCE.index("measured"), basis=pl.lit("achieved")
    )
    levels = pl.col("level").replace_strict(dict(enumerate(v.EVIDENCE)), return_dtype=pl.String)
    return (
        pl.concat([promised, achieved], how="diagonal_relaxed")
        .filter(pl.col("hours").is_between(0, 1e9))
        .sort("cell", "hours", "level", "basis")
        .unique("cell", keep="last", maintain_order=True)
        .with_columns(evidence=levels)
        .select(schema(RecoveryTime).names())
    )

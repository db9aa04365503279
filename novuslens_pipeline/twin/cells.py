"""The cells and domains of the map, from the claims that stand."""

import polars as pl

from novuslens_pipeline.model import vocabulary as v
from novuslens_pipeline.twin.evidence import Evidence


def _standing(evidence: Evidence, attribute: str, name: str) -> pl.DataFrame:
    return evidence.standing(attribute).select(pl.col("value").alias(name), id="cell")


def _declared(evidence: Evidence) -> pl.DataFrame:
    """A cell is stale when every source that declares it is."""
    listed = evidence.about(v.LISTED).group_by(id="cell").agg(pl.col("stale").all())
    seen = (
        evidence.about(v.SEEN)
        .join(listed, left_on="cell", right_on="id", how="anti")
        .sort("other", "value")
        .group_by(id="cell")
        .agg(
            pl.col("stale").all(),
            seen_kind=pl.col("other").first(),
            seen_name=pl.col("value").first(),
        )
    )
    return pl.concat([listed, seen], how="diagonal").with_columns(declared=True)


def cells(evidence: Evidence, links: pl.DataFrame) -> pl.DataFrame:
    kinds = _standing(evidence, v.KIND, "kind")
    declared = _declared(evidence).filter(~pl.col("id").is_in(evidence.accounts))
    ends = pl.concat([links["from_cell"], links["to_cell"]]).unique().to_frame("id")
    frame = declared.join(ends, on="id", how="full", coalesce=True).join(kinds, on="id", how="left")
    for attribute in (v.NAME, v.STATUS, v.PARENT, v.OWNER, v.ACCOUNT):
        frame = frame.join(_standing(evidence, attribute, attribute), on="id", how="left")
    served = evidence.standing(v.DOMAIN).filter(pl.col("value") == v.HOLDS).sort("other")
    frame = frame.join(served.group_by(id="cell").agg(domains="other"), on="id", how="left")
    declared_kind = pl.coalesce("kind", "seen_kind", pl.lit("service"))
    closes_a_loop = pl.col("id").is_in([loop[0] for loop in evidence.parent_loops])
    return frame.select(
        "id",
        kind=pl.when("declared").then(declared_kind).otherwise(pl.lit("unknown")),
        name=pl.coalesce("name", "seen_name", "id"),
        status=pl.col("status").fill_null(v.ACTIVE),
        declared=pl.col("declared").fill_null(False),
        stale=pl.col("stale").fill_null(False),
        parent=pl.when(~closes_a_loop).then("parent"),
        owner="owner",
        account="account",
        domains=pl.col("domains").fill_null([]),
    ).sort("id")


def domains(evidence: Evidence, cells: pl.DataFrame) -> pl.DataFrame:
    served = (
        cells.filter(pl.col("domains").list.len() > 0)
        .explode("domains")
        .group_by("domains")
        .agg(cells=pl.col("id").sort())
        .rename({"domains": "id"})
    )
    targets = evidence.standing(v.DOMAIN_TARGET).select("value", "speaker", id="cell")
    return (
        _standing(evidence, v.DOMAIN_NAME, "name")
        .join(served, on="id", how="full", coalesce=True)
        .join(targets, on="id", how="left")
        .select(
            "id",
            pl.coalesce("name", "id"),
            pl.col("cells").fill_null([]),
            pl.col("value").cast(pl.Float64).alias(v.TARGET),
            "speaker",
        )
        .sort("id")
    )

"""Findings about single cells, links and feeds."""

from collections.abc import Iterator

import polars as pl

from novuslens_pipeline.base.text import counted, hours
from novuslens_pipeline.twin import vocabulary as v
from novuslens_pipeline.twin.feeds import STOPPED
from novuslens_pipeline.twin.findings.finding import Finding, Survey

FEWEST_WAITS = 5


def _between_active(survey: Survey, links: pl.DataFrame) -> pl.DataFrame:
    return links.filter(
        ~pl.col("from_cell").is_in(list(survey.ended)) & (pl.col("from_cell") != pl.col("to_cell"))
    )


def missing_owners(survey: Survey) -> Iterator[Finding]:
    cells = survey.cells
    standing = cells.filter(pl.col("declared") & (pl.col("status") == v.ACTIVE))["id"].implode()
    unowned = cells.filter(
        pl.col("kind").is_in(v.OWNED_KINDS)
        & (pl.col("status") == v.ACTIVE)
        & ~pl.col("owner").is_in(standing).fill_null(False)
    )
    said = survey.evidence.about(v.LISTED, v.SEEN, v.OWNER).group_by(id="cell").agg("source")
    rows = unowned.join(said, on="id").select("id", "name", "owner", "source")
    # An owner that came and went again is a new cause, which an old decision does not cover.
    cleared = survey.evidence.cleared.filter(attribute=v.OWNER).sort("since_batch")
    cleared_in = dict(cleared.select("cell", "since_batch").iter_rows())
    for cell, name, owner, sources in rows.iter_rows():
        summary, state = f"{name} has no owner.", None
        if owner:
            state, *closed_by = survey.ended.get(owner, ("not declared by any input",))
            summary = f"{name} is owned by {survey.name(owner)}, which is {state}."
            sources += closed_by
        cause = (owner, state, cleared_in.get(cell))
        yield Finding("missing-owner", (cell,), [cell], summary, sources, cause)


def slow_handoffs(survey: Survey) -> Iterator[Finding]:
    limit = survey.settings.slow_handoff_hours
    slow = survey.links.filter(
        (pl.col("waits") >= FEWEST_WAITS) & (pl.col("median_wait_seconds") > limit * 3600)
    )
    for link in survey.cited(slow, measured=True).to_dicts():
        ends, wait = (link["from_cell"], link["to_cell"]), link["median_wait_seconds"] / 3600
        summary = (
            f"Work passed from {survey.name(ends[0])} to {survey.name(ends[1])} waits a median of "
            f"{hours(wait)}, over {counted(link['waits'], 'handoff')}; the limit is {hours(limit)}."
        )
        yield Finding("slow-handoff", ends, ends, summary, link["sources"], size=wait)


def undeclared_dependencies(survey: Survey) -> Iterator[Finding]:
    """Only of a cell that has stated dependencies: one with none has left nothing out."""
    stating = survey.evidence.standing(v.DEPENDS_ON).filter(pl.col("value") == v.HOLDS)
    unstated = _between_active(survey, survey.links.filter(~pl.col("stated")))
    stated_by = stating.group_by(from_cell="cell").agg(stated_by=pl.col("source").unique())
    rows = survey.cited(unstated.join(stated_by, on="from_cell"), measured=True)
    for start, end, feeds, stated in rows.select(
        "from_cell", "to_cell", "sources", "stated_by"
    ).rows():
        summary = (
            f"Telemetry shows that {survey.name(start)} depends on {survey.name(end)}, "
            "which its stated dependencies leave out."
        )
        yield Finding("undeclared-dependency", (start, end), [start, end], summary, feeds + stated)


def dependencies_on_closed(survey: Survey) -> Iterator[Finding]:
    links = _between_active(
        survey, survey.links.filter(pl.col("to_cell").is_in(list(survey.ended)))
    )
    for start, end, sources in survey.cited(links).select("from_cell", "to_cell", "sources").rows():
        state, closed_by = survey.ended[end]
        summary = f"{survey.name(start)} depends on {survey.name(end)}, which is {state}."
        ends = (start, end)
        yield Finding("depends-on-closed", ends, ends, summary, [*sources, closed_by], closed_by)


def unknown_cells(survey: Survey) -> Iterator[Finding]:
    evidence = survey.evidence
    said = evidence.claims.filter(
        ~pl.col("attribute").is_in(v.ABOUT_A_DOMAIN)
        & ((pl.col("other") == "") | (pl.col("value") != v.ENDS))
    )
    on_map = survey.links.select("from_cell", "to_cell")
    references = pl.concat(
        [
            said.filter(pl.col("attribute") != v.WEIGHT).select("cell", "source"),
            evidence.about(v.OWNER, v.PARENT).select(cell="value", source="source"),
            survey.link_sources.join(on_map, on=on_map.columns, how="semi").select(
                cell="to_cell", source="source"
            ),
            survey.measures.named,
            survey.references,
        ]
    )
    known = evidence.about(v.LISTED, v.SEEN)
    unknown = references.join(known, on="cell", how="anti").filter(
        ~pl.col("cell").is_in(list(survey.ended))
    )
    for cell, sources in unknown.group_by("cell").agg(pl.col("source").unique().sort()).rows():
        summary = f"'{cell}' is named by {', '.join(sources)}, but no input declares it."
        yield Finding("unknown-cell", (cell,), [cell], summary, sources)


def stopped_feeds(survey: Survey) -> Iterator[Finding]:
    for feed in survey.feeds:
        if feed.state in STOPPED and feed.since:
            effect = "What it declared stays" if feed.state == "stale" else "It no longer counts"
            summary = (
                f"{feed.source} is {feed.state} since {feed.since.date()}: it has nothing newer "
                f"than {feed.latest.date()}. {effect}."
            )
            subject = (feed.origin, feed.state)
            yield Finding(
                "stopped-feed", subject, [], summary, [feed.source], feed.latest.isoformat()
            )

"""Queries over the folded log that feed the twin's pure functions. DuckDB does the totalling."""

from collections.abc import Sequence
from datetime import datetime

import polars as pl

from novuslens_pipeline.base.settings import MapSettings
from novuslens_pipeline.base.times import ages_out_at, window_start
from novuslens_pipeline.log.batch import Batch, unretracted
from novuslens_pipeline.log.records import (
    CLAIM,
    DECISION,
    IS_TELEMETRY,
    MAPPING,
    TEAM,
    TELEMETRY_KINDS,
)
from novuslens_pipeline.model import vocabulary as v
from novuslens_pipeline.projection.fold import LogState, among
from novuslens_pipeline.twin.evidence import FACT, Evidence, weigh_evidence
from novuslens_pipeline.twin.feeds import STOPPED, Feed, export_feeds, telemetry_feeds
from novuslens_pipeline.twin.findings.registry import Decision
from novuslens_pipeline.twin.measures import Measures

# Of a step, over a window `turn` that holds its case's steps in order.
STEP_WAIT = """CASE value WHEN 'after' THEN epoch(lead(happened_at) OVER turn - happened_at)
               ELSE epoch(happened_at - lag(happened_at) OVER turn) END"""


def level_of(batch: Batch) -> int:
    """The place in `EVIDENCE` of what a batch claims."""
    return v.EVIDENCE.index("told" if batch.voice == "interview" else "shown")


def gather_feeds(folded: LogState, now: datetime, settings: MapSettings) -> list[Feed]:
    newest = folded.db.rows(
        f"""SELECT batch, kind = 'incident', max(happened_at) FROM counted
            WHERE {among(folded.holding(*TELEMETRY_KINDS))} AND {IS_TELEMETRY}
            GROUP BY ALL ORDER BY ALL"""
    )
    moments = [(folded.batches[number - 1], incident, at) for number, incident, at in newest]
    feeds = export_feeds(folded.live, now, settings) + telemetry_feeds(moments, now, settings)
    return sorted(feeds, key=lambda feed: (feed.origin, feed.input))


def gather_sources(folded: LogState, feeds: Sequence[Feed]) -> pl.DataFrame:
    """A row for each batch in force: what a value cites when it says how we know."""
    stopped = {(f.origin, f.input == "telemetry") for f in feeds if f.state in STOPPED}
    rows = [
        (
            batch.number,
            batch.voice,
            level_of(batch),
            batch.as_of_stated,
            batch.scope,
            batch.speaker,
            batch.title,
            (batch.origin, batch.voice == "telemetry") in stopped,
        )
        for batch in folded.live
    ]
    schema = pl.Schema(
        {
            "batch": pl.Int32(),
            "voice": pl.String(),
            "level": pl.Int8(),
            "dated": pl.Boolean(),
            "scope": pl.String(),
            "speaker": pl.String(),
            "title": pl.String(),
            "stale": pl.Boolean(),
        }
    )
    described = pl.DataFrame(rows, schema=schema, orient="row")
    return folded.db.frame("FROM live").join(described, on="batch").sort("batch")


def gather_evidence(
    folded: LogState, sources: pl.DataFrame | None = None, only: Sequence[str] = ()
) -> Evidence:
    """`only` narrows it to some attributes."""
    sources = gather_sources(folded, []) if sources is None else sources
    cited = sources.select("batch", "source", "as_of", "voice", "level", "stale")
    claims = (
        folded.db.frame("FROM source_claims WHERE attribute IN $only", only=list(only))
        if only
        else folded.db.frame("FROM source_claims")
    )
    return weigh_evidence(claims.join(cited, on="batch"))


def gather_aliases(folded: LogState) -> dict[str, str]:
    return gather_evidence(folded, only=(v.ALIAS, v.LISTED)).aliases


def gather_remits(folded: LogState, agents: list[str]) -> pl.DataFrame:
    """Every remit and status that was ever shown for these agents."""
    shown = [batch for batch in folded.holding(CLAIM) if agents and batch.voice != "interview"]
    return folded.db.frame(
        f"""SELECT cell, attribute, value, origin, source, as_of, batch FROM counted
            WHERE {among(shown)} AND kind = '{CLAIM}' AND attribute IN ('{v.ALLOWED}', '{v.STATUS}')
              AND cell IN (SELECT unnest($agents::VARCHAR[]))""",
        agents=agents,
    )


def gather_references(folded: LogState, retained_since: datetime) -> pl.DataFrame:
    """The cells that each HR team and each mapping last named. It says nothing of who is there."""
    recent = [batch for batch in folded.holding(TEAM) if batch.as_of >= retained_since]
    return folded.db.frame(
        f"""SELECT coalesce(meant, cell) AS cell, source
            FROM canonical_log JOIN live USING (batch) LEFT JOIN aliases ON alias = cell
            WHERE {among(recent + folded.holding(MAPPING))} AND kind IN ('{TEAM}', '{MAPPING}')
            QUALIFY row_number() OVER (PARTITION BY other, key ORDER BY batch DESC, seq DESC) = 1"""
    )


def gather_decisions(folded: LogState) -> list[Decision]:
    """Oldest first."""
    decisions = []
    for number, finding, kind, cells, cause, size, note in folded.db.rows(
        f"""SELECT batch, key, attribute, list_filter([cell, other], lambda c: c IS NOT NULL),
                   value, number, detail
            FROM canonical_log
            WHERE {among(folded.holding(DECISION))} AND kind = '{DECISION}' ORDER BY batch, seq"""
    ):
        batch = folded.batches[number - 1]
        made = (batch.sender, note, batch.received_at)
        decisions.append(Decision(number, finding, kind, cells, cause, size, *made))
    return decisions


def gather_replacements(folded: LogState) -> pl.DataFrame:
    """Each document that was replaced: by which, and why."""
    rows = [
        (old.number, old.source, old.title, new.number, new.source, new.title, new.reason)
        for new in unretracted(folded.batches)
        if new.replaces
        for old in [folded.batches[new.replaces - 1]]
    ]
    schema = {"batch": pl.Int32, "document": pl.String, "title": pl.String}
    schema |= {"by_batch": pl.Int32, "replaced_by": pl.String, "by_title": pl.String}
    return pl.DataFrame(rows, schema=schema | {"reason": pl.String}, orient="row")


def gather_superseded(folded: LogState, replacements: pl.DataFrame) -> pl.DataFrame:
    """What replaced documents said, and with a null value, what their successors dropped."""
    involved = {*replacements["batch"], *replacements["by_batch"]}
    said = folded.db.frame(
        f"""SELECT cell, attribute, other, value, batch FROM canonical_log
            WHERE {among([b for b in unretracted(folded.batches) if b.number in involved])}
              AND kind = '{CLAIM}'"""
    )
    replaced = said.join(replacements.select("batch", "by_batch"), on="batch")
    dropped = replaced.with_columns(batch="by_batch", value=None).join(
        said, on=[*FACT, "batch"], how="anti"
    )
    return pl.concat([replaced, dropped]).drop("by_batch")


def resolve_aliases(folded: LogState, aliases: dict[str, str]) -> None:
    """Make the view `telemetry`: the records that count, on the cells that they mean."""
    frame = pl.DataFrame(
        list(aliases.items()), schema={"alias": pl.String, "meant": pl.String}, orient="row"
    )
    folded.db.keep("aliases", frame)
    folded.db.run(
        f"""CREATE OR REPLACE TEMP VIEW telemetry AS
            SELECT counted.* REPLACE (coalesce(a.meant, cell) AS cell,
                                      coalesce(b.meant, other) AS other)
            FROM counted LEFT JOIN aliases a ON a.alias = cell
                         LEFT JOIN aliases b ON b.alias = other
            WHERE {among(folded.holding(*TELEMETRY_KINDS))} AND {IS_TELEMETRY}"""
    )


def gather_measures(folded: LogState, now: datetime, settings: MapSettings) -> Measures:
    db = folded.db
    start = window_start(now, settings.window_days)
    incidents_start = window_start(now, settings.incident_window_days)
    # A case's earlier steps may lie outside the window, and still say who handed it over.
    db.run(
        f"""CREATE OR REPLACE TEMP TABLE step_handoffs AS
            WITH steps AS (FROM telemetry WHERE kind = 'step' AND {among(folded.holding("step"))})
            SELECT lag(cell) OVER turn AS from_cell, cell AS to_cell, batch, happened_at,
                   {STEP_WAIT} AS wait
            FROM steps WHERE link_high IN (SELECT link_high FROM steps WHERE happened_at >= $start)
            WINDOW turn AS (PARTITION BY link_high, link_low ORDER BY happened_at, batch, seq)
            QUALIFY from_cell != to_cell AND happened_at >= $start""",
        start=start,
    )
    handoffs = """(
        SELECT cell AS from_cell, other AS to_cell, batch, happened_at, number AS wait
        FROM telemetry WHERE kind = 'handoff' AND happened_at >= $start
        UNION ALL FROM step_handoffs)"""
    links = db.frame(
        f"""SELECT from_cell, to_cell, source, sum(handoffs)::BIGINT AS handoffs,
                   sum(calls)::BIGINT AS calls, max(latest) AS latest
            FROM (SELECT from_cell, to_cell, batch, count(*) AS handoffs, 0 AS calls,
                         max(happened_at) AS latest FROM {handoffs} GROUP BY ALL
                  UNION ALL
                  SELECT cell, other, batch, 0, least(sum(number), 1e15), max(happened_at)
                  FROM telemetry WHERE kind = 'traffic' AND number > 0 AND happened_at >= $start
                  GROUP BY ALL)
            JOIN live USING (batch) GROUP BY ALL""",
        start=start,
    )
    waits = db.frame(
        f"""SELECT from_cell, to_cell, count(*) AS waits, median(wait) AS median_wait_seconds
            FROM {handoffs} WHERE wait IS NOT NULL GROUP BY ALL""",
        start=start,
    )
    recoveries = db.frame(
        f"""SELECT cell, round(epoch(ended_at - happened_at) / 3600, 6) AS hours, batch, happened_at
            FROM telemetry WHERE {among(folded.holding("incident"))} AND kind = 'incident'
              AND ended_at IS NOT NULL AND happened_at >= $start
            QUALIFY row_number() OVER (
                PARTITION BY cell ORDER BY hours DESC, happened_at DESC, origin) = 1""",
        start=incidents_start,
    )
    open_incidents = db.frame(
        f"""SELECT cell, happened_at AS began_at, source FROM telemetry
            WHERE {among(folded.holding("incident"))} AND kind = 'incident'
              AND ended_at IS NULL AND happened_at >= $start ORDER BY ALL""",
        start=incidents_start,
    )
    activity = db.frame(
        f"""SELECT cell, attribute AS action, happened_at, source FROM telemetry
            WHERE {among(folded.holding("activity"))} AND kind = 'activity'
              AND happened_at >= $start""",
        start=start,
    )
    named = db.frame(
        """SELECT cell, source, is_incident, min(oldest) AS oldest
           FROM (SELECT cell, batch, kind = 'incident' AS is_incident, min(happened_at) AS oldest
                 FROM telemetry WHERE happened_at >= least($start, $incidents) AND
                      happened_at >= CASE kind WHEN 'incident' THEN $incidents ELSE $start END
                 GROUP BY ALL)
           JOIN live USING (batch) GROUP BY ALL""",
        start=start,
        incidents=incidents_start,
    )
    days = {True: settings.incident_window_days, False: settings.window_days}
    oldest = named.group_by("is_incident").agg(pl.col("oldest").min()).iter_rows()
    changes_at = min((ages_out_at(moment, days[kind]) for kind, moment in oldest), default=None)
    cited = named.select("cell", "source")
    return Measures(links, waits, recoveries, open_incidents, activity, cited, changes_at)

"""Which decisions' findings telemetry has stopped showing, at any moment since they were made.

It is worked out from the log, so the answer does not depend on when passes ran.
"""

from dataclasses import replace
from datetime import datetime

import polars as pl

from novuslens_pipeline.base.settings import MapSettings
from novuslens_pipeline.base.times import window_start
from novuslens_pipeline.projection.fold import LogState
from novuslens_pipeline.projection.measurements import STEP_WAIT
from novuslens_pipeline.twin.findings.decisions import RecordedDecision
from novuslens_pipeline.twin.findings.gaps import FEWEST_WAITS

_IN_CASE_ORDER = "PARTITION BY link_high, link_low ORDER BY happened_at, batch, seq"
# A record counts from its arrival to its expiry, so running totals give every moment's figures.
_INTERRUPTED = f"""
WITH telemetry AS NOT MATERIALIZED {{telemetry}},
decided AS (FROM {{decided}}),
recent AS NOT MATERIALIZED (
    FROM telemetry WHERE happened_at >= least($start, $incidents_start)
                     AND happened_at >= if(kind = 'incident', $incidents_start, $start)),
unknown AS (SELECT cell FROM decided WHERE other IS NULL),
bearing AS (
    FROM recent WHERE kind != 'step' AND (
        (cell, other) IN (SELECT (cell, other) FROM decided WHERE other IS NOT NULL)
        OR cell IN (FROM unknown) OR other IN (FROM unknown))
    UNION ALL
    FROM telemetry WHERE kind = 'step' AND link_high IN (
        SELECT link_high FROM recent
        WHERE kind = 'step' AND cell IN (SELECT coalesce(other, cell) FROM decided))),
-- A record that was restated has been there since its first version came.
first_versions AS (
    SELECT id_high, id_low, min(received_at) AS first_received_at
    FROM canonical_log JOIN {{live}} USING (batch) SEMI JOIN set_aside USING (batch, seq)
    WHERE id_high IN (SELECT id_high FROM bearing) GROUP BY ALL),
sent AS (
    SELECT bearing.* REPLACE (least(received_at, first_received_at) AS received_at)
    FROM bearing LEFT JOIN first_versions USING (id_high, id_low)),
-- A handoff has been there since the first step came from each side of it.
steps AS (
    SELECT *, (cell IS DISTINCT FROM lag(cell) OVER turn)::INTEGER AS begins
    FROM sent WHERE kind = 'step' WINDOW turn AS ({_IN_CASE_ORDER})),
stays AS (SELECT *, sum(begins) OVER ({_IN_CASE_ORDER}) AS stay FROM steps),
stayed AS (
    SELECT * REPLACE (
        min(received_at) OVER (PARTITION BY link_high, link_low, stay) AS received_at)
    FROM stays),
passed AS (
    SELECT cell, other, happened_at, received_at, if(kind = 'handoff', number, NULL) AS wait
    FROM sent WHERE kind = 'handoff' OR (kind = 'traffic' AND number > 0)
    UNION ALL
    SELECT lag(cell) OVER turn, cell, happened_at,
           greatest(received_at, lag(received_at) OVER turn),
           {STEP_WAIT}
    FROM stayed WINDOW turn AS ({_IN_CASE_ORDER})),
named AS (SELECT unnest([cell, other]) AS cell, happened_at, received_at, kind FROM sent),
showing AS (
    SELECT id, happened_at, received_at, $days AS days, coalesce(wait > $slow, false) AS slow
    FROM decided JOIN passed USING (cell, other) WHERE about != 'slow-handoff' OR wait IS NOT NULL
    UNION ALL
    SELECT id, happened_at, received_at, if(kind = 'incident', $incident_days, $days), false
    FROM decided JOIN named USING (cell) WHERE other IS NULL),
lived AS (
    SELECT *, date_trunc('day', happened_at) + to_days(days::INTEGER + 1) AS expiry
    FROM showing WHERE expiry > received_at),
moves AS (
    SELECT id, received_at AS moment, 1 AS step, slow FROM lived
    UNION ALL SELECT id, expiry, -1, slow FROM lived WHERE expiry <= $now
    UNION ALL SELECT id, decided_at, 0, false FROM decided),
totals AS (
    SELECT id, about, sum(step) OVER so_far AS records,
           sum(step * slow::INTEGER) OVER so_far AS slow
    FROM moves JOIN decided USING (id)
    WINDOW so_far AS (PARTITION BY id ORDER BY moment) QUALIFY moment >= decided_at)
SELECT DISTINCT id FROM totals
WHERE if(about = 'slow-handoff', records < $fewest OR 2 * slow < records, records = 0)"""


def with_interruptions(
    state: LogState,
    telemetry: str,
    decisions: list[RecordedDecision],
    now: datetime,
    settings: MapSettings,
) -> list[RecordedDecision]:
    """The same decisions, with `interrupted` set."""
    rows = [
        (each.finding, each.about, each.cell, each.other, each.batch.received_at)
        for each in {d.finding: d for d in decisions if not d.to}.values()
        if each.other or each.about == "unknown-cell"
    ]
    if not rows:
        return decisions
    types = dict.fromkeys(("id", "about", "cell", "other"), pl.String) | {"decided_at": pl.Datetime}
    decided = state.db.table_of(pl.DataFrame(rows, types, orient="row"))
    # What had aged out before the first decision has no bearing on any.
    first = min(decided_at for *_, decided_at in rows)
    interrupted = state.db.column(
        _INTERRUPTED.format(telemetry=telemetry, decided=decided, live=state.live_batches),
        now=now,
        start=window_start(first, settings.window_days),
        incidents_start=window_start(first, settings.incident_window_days),
        days=settings.window_days,
        incident_days=settings.incident_window_days,
        slow=settings.slow_handoff_hours * 3600,
        fewest=FEWEST_WAITS,
    )
    return [replace(each, interrupted=each.finding in interrupted) for each in decisions]

"""Which decisions' findings telemetry has stopped showing, at any moment since they were made.

It is worked out from the log, so the answer does not depend on when passes ran.
"""

from dataclasses import replace
from datetime import datetime

from novuslens_pipeline.base.settings import MapSettings
from novuslens_pipeline.base.times import window_start
from novuslens_pipeline.log.records import DECISION
from novuslens_pipeline.projection.fold import LogState, among
from novuslens_pipeline.projection.load import STEP_WAIT
from novuslens_pipeline.twin.findings.gaps import FEWEST_WAITS
from novuslens_pipeline.twin.findings.registry import Decision

_DECIDED = """
SELECT key AS id, attribute AS about, cell, other, received_at AS decided_at
FROM canonical_log JOIN live USING (batch)
WHERE {decisions} AND kind = '{kind}' AND (other IS NOT NULL OR attribute = 'unknown-cell')
QUALIFY row_number() OVER (PARTITION BY key ORDER BY batch DESC) = 1"""

_IN_CASE_ORDER = "PARTITION BY link_high, link_low ORDER BY happened_at, batch, seq"
# A record counts from its arrival to its expiry, so running totals give every moment's figures.
_INTERRUPTED = f"""
WITH recent AS NOT MATERIALIZED (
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
    FROM canonical_log JOIN live USING (batch) SEMI JOIN set_aside USING (batch, seq)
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
    folded: LogState, decisions: list[Decision], now: datetime, settings: MapSettings
) -> list[Decision]:
    """It reads the view `telemetry`."""
    if not decisions:
        return decisions
    db = folded.db
    decided = db.frame(_DECIDED.format(decisions=among(folded.holding(DECISION)), kind=DECISION))
    if not decided.height:
        return decisions
    db.keep("decided", decided)
    # What had aged out before the first decision has no bearing on any.
    newest = {decision.finding: decision for decision in decisions}
    first = min(newest[name].at for name in decided["id"])
    interrupted = db.column(
        _INTERRUPTED,
        now=now,
        start=window_start(first, settings.window_days),
        incidents_start=window_start(first, settings.incident_window_days),
        days=settings.window_days,
        incident_days=settings.incident_window_days,
        slow=settings.slow_handoff_hours * 3600,
        fewest=FEWEST_WAITS,
    )
    return [replace(each, interrupted=each.finding in interrupted) for each in decisions]

"""Every finding, with the decision that stands on it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from itertools import chain

import polars as pl

from novuslens_pipeline.base.text import counted
from novuslens_pipeline.model.vocabulary import FINDING_KINDS
from novuslens_pipeline.twin.findings import gaps
from novuslens_pipeline.twin.findings.context import Finding, FindingContext, short_hash
from novuslens_pipeline.twin.findings.disputes import SOURCES_QUOTED, disputed_facts
from novuslens_pipeline.twin.findings.remit import outside_remit
from novuslens_pipeline.twin.findings.targets import recovery_targets

_TABLE = pl.Schema(
    dict.fromkeys(("id", "kind", "status", "summary", "domain", "cause"), pl.String())
    | dict.fromkeys(("cells", "sources"), pl.List(pl.String()))
    | {"size": pl.Float64(), "decided_by": pl.String(), "note": pl.String()}
    | {"decided_at": pl.Datetime("us")}
)
_DECISIONS = pl.Schema(
    {"batch": pl.Int32(), "finding": pl.String(), "kind": pl.String()}
    | {"cells": pl.List(pl.String()), "decided_by": pl.String(), "decided_at": pl.Datetime("us")}
    | {"note": pl.String(), "state": pl.String()}
)


@dataclass(frozen=True)
class Decision:
    batch: int
    finding: str
    kind: str
    cells: list[str]
    cause: str
    size: float | None
    by: str
    note: str
    at: datetime
    # At some moment since, telemetry did not show the finding.
    interrupted: bool = False


def _with_speakers(finding: Finding, survey: FindingContext) -> str:
    cited = sorted(survey.speakers.keys() & finding.sources)
    told = [
        f"Source {name}: told by {survey.speakers[name]}."
        for name in cited
        if f"told by {survey.speakers[name]}" not in finding.summary
    ]
    if told[SOURCES_QUOTED:]:
        told[SOURCES_QUOTED:] = [f"And {counted(len(told) - SOURCES_QUOTED, 'more interview')}."]
    return f"{finding.summary} ({' '.join(told)})" if told else finding.summary


def _row(
    finding: Finding, survey: FindingContext, decisions: Mapping[str, Decision]
) -> tuple[object, ...]:
    turns = sorted({survey.turns[fact] for fact in finding.rests_on if fact in survey.turns})
    name, cause = finding.id, short_hash(finding.cause, *turns)
    decision = decisions.get(name)
    doubled = decision and decision.size and finding.size and finding.size >= 2 * decision.size
    went = decision and decision.interrupted and finding.only_measured
    facts = [*finding.rests_on, *filter(None, [finding.disputed])]
    overturned = decision and any(survey.overturned.get(f, 0) > decision.batch for f in facts)
    if decision and (decision.cause != cause or doubled or went or overturned):
        decision = None
    return (
        *(name, finding.kind, "resolved" if decision else "open", _with_speakers(finding, survey)),
        *(finding.domain, cause, list(finding.cells), sorted(set(finding.sources)), finding.size),
        *((decision.by, decision.note, decision.at) if decision else (None, None, None)),
    )


def findings(
    survey: FindingContext,
    active: list[str],
    live: pl.DataFrame,
    activity: pl.DataFrame,
    decisions: Sequence[Decision],
) -> pl.DataFrame:
    found = chain(
        recovery_targets(survey, active, live),
        outside_remit(survey, activity),
        disputed_facts(survey),
        gaps.dependencies_on_closed(survey),
        gaps.stopped_feeds(survey),
        gaps.slow_handoffs(survey),
        gaps.missing_owners(survey),
        gaps.undeclared_dependencies(survey),
        gaps.unknown_cells(survey),
    )
    ordered = sorted(
        found, key=lambda finding: (FINDING_KINDS.index(finding.kind), finding.subject)
    )
    newest = {decision.finding: decision for decision in decisions}
    rows = [_row(finding, survey, newest) for finding in ordered]
    return pl.DataFrame(rows, schema=_TABLE, orient="row").with_row_index("rank")


def decision_table(decisions: Sequence[Decision], found: pl.DataFrame) -> pl.DataFrame:
    """Every decision, and whether it stands, was replaced, has lapsed or lost its finding."""
    newest = {decision.finding: decision for decision in decisions}
    statuses = dict(found.filter(pl.col("id").is_in(list(newest)))["id", "status"].rows())
    states = {"resolved": "standing", "open": "lapsed", None: "gone"}
    rows = [
        (
            *(d.batch, d.finding, d.kind, d.cells, d.by, d.at, d.note),
            states[statuses.get(d.finding)] if newest[d.finding] is d else "replaced",
        )
        for d in decisions
    ]
    return pl.DataFrame(rows, schema=_DECISIONS, orient="row")

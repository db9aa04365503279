"""When a decision stands on a finding, and when it has lapsed."""

from collections.abc import Sequence
from dataclasses import dataclass

import polars as pl

from novuslens_pipeline.log.batch import Batch
from novuslens_pipeline.model import vocabulary as v
from novuslens_pipeline.model.finding import Decision
from novuslens_pipeline.model.tables import schema
from novuslens_pipeline.twin.evidence import FACT, Evidence
from novuslens_pipeline.twin.findings.context import Detected, Fact, FindingContext, short_hash


@dataclass(frozen=True)
class RecordedDecision:
    batch: Batch
    finding: str
    about: str
    cell: str | None
    other: str | None
    cause: str
    size: float | None
    note: str
    # At some moment since, telemetry did not show the finding.
    interrupted: bool = False


def _turns(evidence: Evidence) -> dict[Fact, int]:
    """For each fact that has not always been agreed, the batch in which it last turned."""
    value = pl.col("value")
    # Every export that lists a closed cell comes to dispute it, which is no news.
    dissents = pl.col("disputes") & (value != v.ACTIVE)
    turned = evidence.claims.filter(pl.col("changed") | dissents | value.is_in([v.ENDS, *v.ENDED]))
    both = pl.concat(f.select(*FACT, "since_batch") for f in (turned, evidence.cleared))
    return {(c, a, o): batch for c, a, o, batch in both.group_by(FACT).max().iter_rows()}


def _overturned(evidence: Evidence, superseded: pl.DataFrame) -> dict[Fact, int]:
    """For each fact, the last document in a line of replacements that had it otherwise."""
    if not superseded.height:
        return {}
    said = superseded.with_columns(
        pl.col("cell", "other").replace(evidence.aliases),
        value=pl.when(pl.col("attribute").is_in([v.OWNER, v.PARENT]))
        .then(pl.col("value").replace(evidence.aliases))
        .otherwise("value"),
    )
    of_domain = pl.col("cell").is_in(evidence.about(*v.ABOUT_A_DOMAIN)["cell"].implode()) | (
        pl.col("attribute") == v.TARGET
    )
    of_domain &= ~pl.col("cell").is_in(evidence.about(v.TARGET, v.LISTED, v.SEEN)["cell"].implode())
    meant = pl.col("attribute").replace(v.OF_A_DOMAIN)
    said = said.with_columns(attribute=pl.when(of_domain).then(meant).otherwise("attribute"))
    today = evidence.claims.group_by(FACT).agg(
        standing=pl.col("value").filter("stands").first(), first=pl.col("since_batch").min()
    )
    unstated = pl.when(pl.col("attribute") == v.STATUS).then(pl.lit(v.ACTIVE))
    standing = pl.coalesce("standing", unstated).str.to_lowercase()
    differed = (
        pl.when(pl.col("value").is_null())
        .then(pl.col("first") > pl.col("batch"))
        .otherwise(pl.col("value").str.to_lowercase().ne_missing(standing))
    )
    last = said.join(today, on=FACT, how="left").filter(differed).group_by(FACT)
    return {(c, a, o): batch for c, a, o, batch in last.agg(pl.col("batch").max()).iter_rows()}


class Decisions:
    """The decisions in the log, held against the findings of one map."""

    def __init__(self, context: FindingContext, recorded: Sequence[RecordedDecision]) -> None:
        self._recorded = recorded
        self._newest = {decision.finding: decision for decision in recorded}
        self._turns = _turns(context.evidence)
        self._overturned = _overturned(context.evidence, context.superseded)

    def cause(self, found: Detected) -> str:
        """The hash that a decision keeps. It is stored, so what goes into it must never change."""
        turns = sorted({self._turns[fact] for fact in found.rests_on if fact in self._turns})
        return short_hash(found.cause, *turns)

    def standing(self, finding: str, found: Detected, cause: str) -> RecordedDecision | None:
        """The newest decision on a finding, unless it has lapsed."""
        decision = self._newest.get(finding)
        if not decision or decision.cause != cause:
            return None
        doubled = decision.size and found.size and found.size >= 2 * decision.size
        facts = filter(None, [*found.rests_on, found.disputed])
        overturned = any(self._overturned.get(fact, 0) > decision.batch.number for fact in facts)
        went = decision.interrupted and found.only_measured
        return None if doubled or overturned or went else decision

    def table(self, findings: pl.DataFrame) -> pl.DataFrame:
        """Every decision, with what became of it."""
        decided = findings.filter(pl.col("id").is_in(list(self._newest)))
        statuses = dict(decided["id", "status"].rows())
        states = {"resolved": "standing", "open": "lapsed", None: "gone"}
        rows = [
            (
                *(d.batch.number, d.finding, d.about, [cell for cell in (d.cell, d.other) if cell]),
                *(d.batch.sender, d.batch.received_at, d.note),
                states[statuses.get(d.finding)] if self._newest[d.finding] is d else "replaced",
            )
            for d in self._recorded
        ]
        return pl.DataFrame(rows, schema=schema(Decision), orient="row")

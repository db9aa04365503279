"""Every kind of finding, as one rule each."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from operator import attrgetter

import polars as pl

from novuslens_pipeline.base.text import counted
from novuslens_pipeline.model.finding import StoredFinding
from novuslens_pipeline.model.tables import frame_of
from novuslens_pipeline.twin.findings import disputes, gaps, remit, resilience, retired, targets
from novuslens_pipeline.twin.findings.context import Detected, FindingContext, short_hash
from novuslens_pipeline.twin.findings.decisions import Decisions, RecordedDecision
from novuslens_pipeline.twin.findings.disputes import SOURCES_QUOTED
from novuslens_pipeline.twin.findings.register import not_in_register
from novuslens_pipeline.twin.findings.scenarios import failing_scenarios


@dataclass(frozen=True)
class Rule:
    kind: str
    title: str
    detect: Callable[[FindingContext], Iterable[Detected]]
    # Its two cells are a link, and a decision lapses once telemetry alone stops showing that link.
    follows_a_link: bool = False


# The weightiest first.
RULES = {
    rule.kind: rule
    for rule in (
        Rule("outside-tolerance", "Outside its tolerance", resilience.outside_tolerance),
        Rule("scenario-fails", "Scenario fails", failing_scenarios),
        Rule("false-redundancy", "Alternatives fail together", resilience.false_redundancies),
        Rule("supplier-concentration", "One supplier behind several", resilience.concentrations),
        Rule("not-in-register", "Missing from the register", not_in_register),
        Rule("target-unsupported", "Recovery target not supported", targets.unsupported_targets),
        Rule("target-missed", "Recovery target missed", targets.missed_targets),
        Rule("outside-remit", "Agent outside its remit", remit.outside_remit),
        Rule("disputed-fact", "Records disagree", disputes.disputed_facts),
        Rule("depends-on-closed", "Relies on something closed", gaps.dependencies_on_closed, True),
        Rule("reported-retired", "Reported retired", retired.reported_retired),
        Rule("stopped-feed", "Source has stopped", gaps.stopped_feeds),
        Rule("slow-handoff", "Slow handoff", gaps.slow_handoffs, True),
        Rule("missing-owner", "No owner", gaps.missing_owners),
        Rule("undeclared-dependency", "Dependency not declared", gaps.undeclared_links, True),
        Rule("unknown-cell", "Named but not declared", gaps.unknown_cells),
    )
}
FINDING_KINDS = tuple(RULES)


@dataclass(frozen=True)
class Findings:
    findings: pl.DataFrame
    decisions: pl.DataFrame
    activity: pl.DataFrame


def _with_speakers(finding: Detected, context: FindingContext) -> str:
    cited = sorted(context.speakers.keys() & finding.sources)
    told = [
        f"Source {name}: told by {context.speakers[name]}."
        for name in cited
        if f"told by {context.speakers[name]}" not in finding.summary
    ]
    if told[SOURCES_QUOTED:]:
        told[SOURCES_QUOTED:] = [f"And {counted(len(told) - SOURCES_QUOTED, 'more interview')}."]
    return f"{finding.summary} ({' '.join(told)})" if told else finding.summary


def find_all(context: FindingContext, recorded: Sequence[RecordedDecision]) -> Findings:
    """Run every rule, and put on each finding the decision that stands."""
    decisions, rows = Decisions(context, recorded), list[StoredFinding]()
    for kind, rule in RULES.items():
        for found in sorted(rule.detect(context), key=attrgetter("place", "subject")):
            name, cause = short_hash(kind, found.subject), decisions.cause(found)
            row = StoredFinding(
                id=name,
                kind=kind,
                status="open",
                cells=list(found.cells),
                summary=_with_speakers(found, context),
                sources=sorted(set(found.sources)),
                domain=found.domain,
                rank=len(rows),
                cause=cause,
                size=found.size,
            )
            decisions.put_on(row, found)
            rows.append(row)
    findings = frame_of(StoredFinding, rows)
    return Findings(findings, decisions.table(findings), remit.activity(context))

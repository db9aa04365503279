"""The map, its state and its changes, for a terminal."""

from collections.abc import Sequence

from msgspec.structs import astuple

from novuslens_pipeline.base.text import counted, listing
from novuslens_pipeline.cli.common import heading, print_table, say, when
from novuslens_pipeline.model.change import Change, Diff
from novuslens_pipeline.model.finding import Finding
from novuslens_pipeline.model.source import Feed
from novuslens_pipeline.projection.read_model import ReadModel
from novuslens_pipeline.queries import views
from novuslens_pipeline.queries.changes import describe_change
from novuslens_pipeline.queries.impact import OWNED_BY, Impact, Ranking
from novuslens_pipeline.queries.status import Status

_SHOWN = 5
_STATE_COLOURS = {"current": "green", "pending": "yellow", "failed": "red"}
_CHANGE_MARKS = {"added": ("+", "green"), "removed": ("-", "red"), "changed": ("~", "yellow")}


def _state(feed: Feed) -> str:
    return feed.state + (f" since {feed.since.date()}" if feed.since else "")


def print_status(status: Status) -> None:
    why = f" ({status.why})" if status.why else ""
    say(f"{status.org}: {status.state}{why}", bold=True, fg=_STATE_COLOURS[status.state])
    oldest = status.oldest_source
    beside = f"; oldest source: {oldest.source}, {oldest.as_of.date()}" if oldest else ""
    if status.records_as_of:
        say(f"  records as of {when(status.records_as_of)}{beside}")
    print_silent_feeds(status)
    for warning in status.warnings:
        say(f"  Warning: {warning}", fg="yellow")


def print_silent_feeds(status: Status) -> None:
    """Name each aged-out, stale or quiet feed, and since when."""
    for feed in (*status.stopped_feeds, *status.quiet_feeds):
        say(f"  {feed.source} is {_state(feed)}", fg="yellow")


def print_passes(running: bool) -> None:
    say("  passes are running" if running else "  passes are not running: `lens up` starts them")


def print_conclusions(model: ReadModel) -> None:
    summary, path = model.summary, model.summary.critical_path
    heading("Critical path")
    if path.cells:
        say(f"  {' -> '.join(path.cells)}")
        say(f"  {path.describe()}")
        say()
        names = views.names(model, path.cells)
        print_table(
            ("Cell", "depends on", "Weight", "Evidence", "Handoffs", "Calls"),
            [
                (
                    names[link.from_cell],
                    names[link.to_cell],
                    f"{link.weight:.2f}",
                    link.evidence
                    + (f" (speaker: {link.speaker})" if link.speaker else "")
                    + (", stale" if link.stale else ""),
                    f"{link.handoffs:,}" if link.handoffs else None,
                    f"{link.calls:,}" if link.calls else None,
                )
                for link in views.path_links(model)
            ],
        )
    else:
        say("  None yet: no active cell depends on another.")
    heading("Key-person check")
    for flag in summary.key_person:
        say(f"  ! {flag.cell}: {flag.summary}", fg="yellow")
    if not summary.key_person:
        say("  Nothing is flagged, which is not an all-clear.")
    for note in summary.key_person_notes:
        say(f"  {note}", dim=True)


def print_findings(findings: list[Finding]) -> None:
    for finding in findings:
        decision = finding.decision
        say(f"  {finding.id}  {finding.kind}" + " (resolved)" * bool(decision), bold=True)
        say(f"    {finding.summary}")
        say(f"    sources: {', '.join(finding.sources)}", dim=True)
        if decision:
            say(f"    {decision.by}, {decision.at.date()}: {decision.note}", fg="green")
    if not findings:
        say("  No findings in the records that have come.")


def print_impact(impact: Impact) -> None:
    affected = impact.affected
    say(f"Losing {', '.join(impact.lost)} reaches {counted(len(affected), 'cell')}", bold=True)
    rows = []
    for cell in affected:
        hows = [f"({how})" if how == OWNED_BY else "->" if how else "..." for how in cell.route_how]
        first, *rest = cell.route
        route = " ".join([first, *(f"{how} {step}" for how, step in zip(hows, rest, strict=True))])
        rows.append((cell.name, cell.kind, cell.how, route))
    if rows:
        print_table(("Cell", "Kind", "First step", "Route"), rows)
    heading("Domains reached")
    for domain in impact.domains:
        say(f"  {domain.name}: {listing(domain.cells)}")
    if not impact.domains:
        say("  None that the taxonomy names.")


def print_most_relied_on(ranking: Ranking) -> None:
    if rows := list(map(astuple, ranking.most_relied_on)):
        print_table(("Cell", "Name", "Kind", "Cells riding on it", "Directly"), rows)
    else:
        say("No active cell is relied on by another.")


def print_change_lines(changes: Sequence[Change]) -> None:
    """Each change on a line of its own."""
    for change in changes:
        mark, colour = _CHANGE_MARKS[change.change]
        title = change.id if change.id == "established path" else change.kind
        name = "" if change.kind == "path" else f" {change.id}"
        say(f"  {mark} {title}{name}: {describe_change(change)}", fg=colour)


def print_changes(diff: Diff, forecast: str | None) -> None:
    if forecast:
        say(forecast, fg="yellow")
    start = when(diff.start.projected_at) if diff.start else "an empty map"
    say(f"{diff.org}: from {start} to {when(diff.end.projected_at)}", bold=True)
    if diff.people_export_applied:
        say("  A people export was applied.")
    elif not diff.total:
        say("  Nothing changed.")
    print_change_lines(diff.changes)
    if left := diff.total - len(diff.changes):
        say(f"  and {left} more: --json gives them all")


def print_map(model: ReadModel) -> None:
    print_conclusions(model)
    counts = views.counts(model)
    heading(f"Open findings ({counts.open_findings})")
    if counts.findings and not counts.open_findings:
        say("  Every finding has a decision: `lens findings` lists them")
    else:
        print_findings(views.findings(model, status="open", limit=_SHOWN))
    if counts.open_findings > _SHOWN:
        say(f"  and {counts.open_findings - _SHOWN} more: `lens findings` lists them all")
    if scores := views.rounded_scores(model):
        heading("Scores")
        print_table(
            ("Cell", "Dimension", "Score", "Mapping", "Revision"),
            [
                (s.cell, s.dimension, f"{s.value}{', stale' * s.stale}", s.mapping, s.revision)
                for s in scores
            ],
        )
    heading("On the map")
    parts = [
        counted(n, "undeclared cell" if k == "unknown" else k) for k, n in counts.cells.items()
    ]
    say(f"  {', '.join([*parts, counted(counts.dependencies, 'dependency', 'dependencies')])}")
    if rows := [(f.source, f.input, f.latest.date(), _state(f)) for f in views.feeds(model)]:
        heading("Feeds")
        print_table(("Source", "Input", "Latest", "State"), rows)

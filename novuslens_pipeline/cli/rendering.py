"""The map and its state, for a terminal."""

from typing import Any

from novuslens_pipeline.base.text import counted, listing
from novuslens_pipeline.base.times import brief
from novuslens_pipeline.cli.common import heading, print_table, say
from novuslens_pipeline.projection.read_model import ReadModel
from novuslens_pipeline.queries import views

_SHOWN = 5
_STATE_COLOURS = {"current": "green", "pending": "yellow", "failed": "red"}


def print_status(status: dict[str, Any]) -> None:
    why = f" ({status['why']})" if status["why"] else ""
    say(f"{status['org']}: {status['state']}{why}", bold=True, fg=_STATE_COLOURS[status["state"]])
    oldest = status["oldest_source"]
    beside = f"; oldest source: {oldest['source']}, {oldest['as_of'][:10]}" if oldest else ""
    if status["records_as_of"]:
        say(f"  records as of {brief(status['records_as_of'])}{beside}")
    print_silent_feeds(status)
    for warning in status["warnings"]:
        say(f"  Warning: {warning}", fg="yellow")


def print_silent_feeds(status: dict[str, Any]) -> None:
    """Name each aged-out, stale or quiet feed, and since when."""
    for feed in (*status["stopped_feeds"], *status["quiet_feeds"]):
        say(f"  {feed['source']} is {feed['state']} since {feed['since'][:10]}", fg="yellow")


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
                    names[link["from_cell"]],
                    names[link["to_cell"]],
                    f"{link['weight']:.2f}",
                    link["evidence"]
                    + (f" (speaker: {link['speaker']})" if link["speaker"] else "")
                    + (", stale" if link["stale"] else ""),
                    f"{link['handoffs']:,}" if link["handoffs"] else None,
                    f"{link['calls']:,}" if link["calls"] else None,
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


def print_findings(findings: list[dict[str, Any]]) -> None:
    for finding in findings:
        decision = finding["decision"]
        say(f"  {finding['id']}  {finding['kind']}" + " (resolved)" * bool(decision), bold=True)
        say(f"    {finding['summary']}")
        say(f"    sources: {', '.join(finding['sources'])}", dim=True)
        if decision:
            say(f"    {decision['by']}, {decision['at'][:10]}: {decision['note']}", fg="green")
    if not findings:
        say("  No findings in the records that have come.")


def print_impact(impact: dict[str, Any]) -> None:
    affected = impact["affected"]
    say(f"Losing {', '.join(impact['lost'])} reaches {counted(len(affected), 'cell')}", bold=True)
    rows = []
    for cell in affected:
        hows = [
            f"({how})" if how == "owned by" else "->" if how else "..." for how in cell["route_how"]
        ]
        first, *rest = cell["route"]
        route = " ".join([first, *(f"{how} {step}" for how, step in zip(hows, rest, strict=True))])
        rows.append((cell["name"], cell["kind"], cell["how"], route))
    if rows:
        print_table(("Cell", "Kind", "First step", "Route"), rows)
    heading("Domains reached")
    for domain in impact["domains"]:
        say(f"  {domain['name']}: {listing(domain['cells'])}")
    if not impact["domains"]:
        say("  None that the taxonomy names.")


def print_most_relied_on(answer: dict[str, Any]) -> None:
    if rows := [list(row.values()) for row in answer["most_relied_on"]]:
        print_table(("Cell", "Name", "Kind", "Cells riding on it", "Directly"), rows)
    else:
        say("No active cell is relied on by another.")


def print_map(model: ReadModel) -> None:
    print_conclusions(model)
    open_count = model.db.value("SELECT count(*) FROM findings WHERE status = 'open'")
    heading(f"Open findings ({open_count})")
    if not open_count and model.db.rows("FROM findings LIMIT 1"):
        say("  Every finding has a decision: `lens findings` lists them")
    else:
        print_findings(views.findings(model, status="open", limit=_SHOWN))
    if open_count > _SHOWN:
        say(f"  and {open_count - _SHOWN} more: `lens findings` lists them all")
    scores = model.db.rows(
        """SELECT cell, dimension, round(value, 1) || if(stale, ', stale', ''), mapping, revision
           FROM scores ORDER BY ALL"""
    )
    if scores:
        heading("Scores")
        print_table(("Cell", "Dimension", "Score", "Mapping", "Revision"), scores)
    heading("On the map")
    kinds = model.db.rows("SELECT count(*), kind FROM cells GROUP BY kind ORDER BY kind")
    links = model.db.value("SELECT count(*) FROM dependencies")
    parts = [counted(n, "undeclared cell" if kind == "unknown" else kind) for n, kind in kinds]
    say(f"  {', '.join([*parts, counted(links, 'dependency', 'dependencies')])}")
    if not (feeds := views.feeds(model)):
        return
    heading("Feeds")
    print_table(
        ("Source", "Input", "Latest", "State"),
        [
            (
                feed["source"],
                feed["input"],
                feed["latest"][:10],
                feed["state"] + (f" since {feed['since'][:10]}" if feed["since"] else ""),
            )
            for feed in feeds
        ],
    )

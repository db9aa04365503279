"""What changed on the map, for a terminal."""

from typing import Any

from novuslens_pipeline.base.times import brief
from novuslens_pipeline.cli.common import say
from novuslens_pipeline.queries.changes import describe_change

_CHANGE_MARKS = {"added": ("+", "green"), "removed": ("-", "red"), "changed": ("~", "yellow")}


def print_changes(diff: dict[str, Any]) -> None:
    start = brief(diff["from"]["projected_at"]) if diff["from"] else "an empty map"
    say(f"{diff['org']}: from {start} to {brief(diff['to']['projected_at'])}", bold=True)
    if diff["people_export_applied"]:
        say("  A people export was applied.")
    elif not diff["total"]:
        say("  Nothing changed.")
    for change in diff["changes"]:
        mark, colour = _CHANGE_MARKS[change["change"]]
        name = "" if change["kind"] == "path" else f" {change['id']}"
        say(f"  {mark} {change['kind']}{name}: {describe_change(change)}", fg=colour)
    if left := diff["total"] - len(diff["changes"]):
        say(f"  and {left} more: --json gives them all")

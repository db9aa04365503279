"""`findings`, and `findings resolve`."""

from typing import Any

import click

from novuslens_pipeline.api import Organisation
from novuslens_pipeline.cli.common import (
    actor_option,
    heading,
    json_option,
    org_option,
    print_json,
    say,
    to_org,
)
from novuslens_pipeline.cli.maintenance import pass_after_a_write
from novuslens_pipeline.cli.rendering import print_findings

MANY_UNKNOWN = 5


class _Kinds(click.Choice[str]):
    """Looks the kinds up only when asked, since their rules need polars."""

    def __init__(self) -> None:
        self.case_sensitive = True

    @property
    def choices(self) -> Any:  # type: ignore[override]
        from novuslens_pipeline.twin.findings.registry import FINDING_KINDS

        return FINDING_KINDS


@click.group("findings", invoke_without_command=True)
@click.option("--org", metavar="ORG", callback=to_org, help="The organisation.  [required]")
@click.option("--kind", type=_Kinds(), help="Only this kind.")
@click.option("--status", type=click.Choice(["open", "resolved"]), help="Only these.")
@json_option
def findings_command(
    org: Organisation | None, kind: str | None, status: str | None, as_json: bool
) -> None:
    """What needs a decision, the weightiest first."""
    if click.get_current_context().invoked_subcommand:
        return
    if not org:
        raise click.UsageError("Missing option '--org'.")
    found = org.findings(kind, status)
    if found or as_json or not (kind or status):
        (print_json if as_json else print_findings)(found)
    else:
        say("  No finding matches.")
    unknown = sum(each.kind == "unknown-cell" and each.status == "open" for each in found)
    if unknown >= MANY_UNKNOWN and not as_json:
        heading(f"{unknown} of these are names that no export declares")
        say(f"  They may be other spellings of cells. Start with `lens names --org {org.name}`.")


@findings_command.command("resolve")
@click.argument("finding", metavar="ID")
@org_option
@click.option("--note", required=True, help="What was decided.")
@actor_option
def resolve_command(finding: str, org: Organisation, note: str) -> None:
    """Record a decision. It changes no value, and lapses when the cause changes."""
    org.resolve(finding, note)
    say(f"Recorded the decision on {finding}.")
    pass_after_a_write(org)

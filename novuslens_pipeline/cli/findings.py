"""`findings`, and `findings resolve`."""

import click

from novuslens_pipeline.base.home import Org
from novuslens_pipeline.cli.common import (
    actor_option,
    json_option,
    org_option,
    print_json,
    say,
    to_org,
)
from novuslens_pipeline.cli.gate import sender
from novuslens_pipeline.cli.rendering import print_findings
from novuslens_pipeline.cli.show import warn_unless_current
from novuslens_pipeline.projection.read_model import open_read_model
from novuslens_pipeline.queries import views
from novuslens_pipeline.twin.findings.registry import FINDING_KINDS


@click.group("findings", invoke_without_command=True)
@click.option("--org", metavar="ORG", callback=to_org, help="The organisation.  [required]")
@click.option("--kind", type=click.Choice(FINDING_KINDS), help="Only this kind.")
@click.option("--status", type=click.Choice(["open", "resolved"]), help="Only these.")
@json_option
@click.pass_context
def findings_command(
    ctx: click.Context, org: Org | None, kind: str | None, status: str | None, as_json: bool
) -> None:
    """What needs a decision, the weightiest first."""
    if ctx.invoked_subcommand:
        return
    if not org:
        raise click.UsageError("Missing option '--org'.")
    with open_read_model(org) as model:
        found = views.findings(model, kind=kind, status=status)
        if found or as_json or not (kind or status):
            (print_json if as_json else print_findings)(found)
        else:
            say("  No finding matches.")
        warn_unless_current(org, model)


@findings_command.command("resolve")
@click.argument("finding", metavar="ID")
@org_option
@click.option("--note", required=True, help="What was decided.")
@actor_option
def resolve_command(finding: str, org: Org, note: str) -> None:
    """Record a decision. It changes no value, and lapses when the cause changes."""
    from novuslens_pipeline.cli.maintenance import pass_after_a_write
    from novuslens_pipeline.ingest.operator_actions import resolve

    resolve(org, finding, note, sender())
    say(f"Recorded the decision on {finding}.")
    pass_after_a_write(org)

"""Commands that work on what is already in the log."""

import click

from novuslens_pipeline.base.errors import describe_failure
from novuslens_pipeline.base.home import Org
from novuslens_pipeline.base.text import counted
from novuslens_pipeline.cli.common import actor_option, org_option, progress, say
from novuslens_pipeline.cli.gate import sender
from novuslens_pipeline.cli.rendering import print_conclusions
from novuslens_pipeline.ingest.operator_actions import retract
from novuslens_pipeline.projection.publish import verify
from novuslens_pipeline.projection.read_model import open_read_model


def _print_result(org: Org) -> None:
    with open_read_model(org) as model:
        print_conclusions(model)


def run_pass(org: Org, *, afresh: bool = False, quiet: bool = False) -> None:
    with progress(f"Working out the map of {org.name}"):
        from novuslens_pipeline.orchestration.running import project

        project(org, afresh=afresh)
    if not quiet:
        _print_result(org)


def pass_after_a_write(org: Org, *, quiet: bool = True) -> None:
    """Its failure is only reported, since exit 1 would say that nothing was added to the log."""
    try:
        run_pass(org, quiet=True)
    except Exception as error:
        say(f"That is in the log, but the pass failed: {describe_failure(error)}", err=True)
        return
    if not quiet:
        _print_result(org)


@click.command("project")
@org_option
def project_command(org: Org) -> None:
    """Run the pass now."""
    run_pass(org)


@click.command("rebuild")
@org_option
def rebuild_command(org: Org) -> None:
    """Make everything derived again, from the log alone."""
    run_pass(org, afresh=True, quiet=True)
    say(f"Rebuilt '{org.name}' from its log.")


@click.command("retract")
@click.argument("batch", type=int)
@org_option
@click.option("--reason", required=True, help="Why. It stays in the history.")
@actor_option
def retract_command(batch: int, org: Org, reason: str) -> None:
    """Take back a file, an acquisition or a decision."""
    taken, notes = retract(org, batch, reason, sender())
    what = f"{taken.input}, source '{taken.source}'" if taken.is_file else taken.input
    say(f"Retracted batch {batch} ({what}). History keeps it.")
    for note in notes:
        say(f"  {note}")
    pass_after_a_write(org)


@click.command("verify")
@org_option
def verify_command(org: Org) -> None:
    """Check that no batch was altered, removed or reordered."""
    with progress(f"Verifying {org.name}"):
        hashes = verify(org)
    say(f"The log of '{org.name}' is whole: {counted(len(hashes), 'batch', 'batches')}.")
    if hashes:
        say(f"Newest hash: {hashes[-1]}")

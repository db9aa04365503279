"""`close`."""

import click

from novuslens_pipeline.api import Organisation
from novuslens_pipeline.cli.common import actor_option, org_option, say
from novuslens_pipeline.cli.maintenance import pass_after_a_write
from novuslens_pipeline.cli.preview import preview_option, print_preview


@click.command("close")
@click.argument("cells", metavar="[CELL]...", nargs=-1)
@org_option
@click.option("--reason", required=True, help="Why they have gone.")
@click.option("--link", "links", nargs=2, multiple=True, metavar="FROM TO", help="End this link.")
@click.option("--dry-run", is_flag=True, help="Report, and write nothing.")
@preview_option
@actor_option
def close_command(
    cells: tuple[str, ...],
    org: Organisation,
    reason: str,
    links: tuple[tuple[str, str], ...],
    dry_run: bool,
    preview: bool,
) -> None:
    """Close cells and end links that have gone."""
    if not (cells or links):
        raise click.UsageError("Name a cell, or a link with --link FROM TO.")
    if preview:
        print_preview(org.preview_close(cells, reason, links=links))
        return
    receipt = org.close(cells, reason, links=links, dry_run=dry_run)
    click.echo(receipt.describe("terminal"))
    if receipt.batch:
        say(f"To undo it: lens retract {receipt.batch} --org {org.name} --reason TEXT")
        pass_after_a_write(org)

"""`preview`, and what `--preview` prints on other commands."""

from pathlib import Path
from typing import TYPE_CHECKING

import click

from novuslens_pipeline.api import Organisation
from novuslens_pipeline.cli import rendering
from novuslens_pipeline.cli.common import heading, json_option, org_option, print_json, say

if TYPE_CHECKING:
    from novuslens_pipeline.ingest.preview import Preview

CONCLUSIONS_SHOWN = 200
PREVIEW_HELP = "A dry run, then the conclusions that would change."
preview_option = click.option("--preview", is_flag=True, help=PREVIEW_HELP)


def print_preview(preview: "Preview") -> None:
    """The dry runs, then the conclusions that would change."""
    for receipt in preview.receipts:
        click.echo(receipt.describe("terminal"))
    conclusions = preview.conclusions
    heading("What would follow")
    rendering.print_change_lines(conclusions[:CONCLUSIONS_SHOWN], preview.names)
    if not conclusions:
        say("  No verdict, single point, scenario, path or finding would change.")
    elif left := len(conclusions[CONCLUSIONS_SHOWN:]):
        say(f"  and {left} more")
    if others := preview.other_changes:
        say(f"  Behind that: {others}.")
    say("  Nothing was written. A preview does not check for small teams.")


def _to_files(
    ctx: click.Context, param: click.Parameter, given: tuple[str, ...]
) -> list[tuple[str, Path]]:
    pairs = [each.partition("=") for each in given]
    if not all(name and path for name, _, path in pairs):
        raise click.BadParameter("Write each as INPUT=FILE, such as estate=suppliers.csv")
    return [(name, Path(path).expanduser()) for name, _, path in pairs]


@click.command("preview")
@click.argument("files", metavar="INPUT=FILE...", nargs=-1, required=True, callback=_to_files)
@org_option
@json_option
def preview_command(files: list[tuple[str, Path]], org: Organisation, as_json: bool) -> None:
    """What sending these files, in this order, would change. Nothing is written."""
    preview = org.preview(*files)
    if as_json:
        print_json(preview.diff)
    else:
        print_preview(preview)

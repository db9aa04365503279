"""Commands that write the map out, for people and tools elsewhere."""

from datetime import datetime
from pathlib import Path

import click

from novuslens_pipeline.api import Organisation
from novuslens_pipeline.base.errors import Refusal
from novuslens_pipeline.base.files import write_atomically
from novuslens_pipeline.base.output import require_safe_output
from novuslens_pipeline.cli.common import (
    as_of_option,
    json_option,
    org_option,
    print_json,
    progress,
    say,
    to_time,
    warn,
)
from novuslens_pipeline.cli.gate import session
from novuslens_pipeline.web.exports import MEDIA_TYPES, TABLES, export
from novuslens_pipeline.web.report import report


def _write(out: Path, text: str) -> None:
    try:
        write_atomically(out, text.encode())
    except OSError as error:
        raise Refusal(
            f"{out} cannot be written: {error.strerror}", "Choose another --out"
        ) from None


@click.command("report")
@org_option
@click.option("--out", required=True, metavar="FILE", type=Path, help="The HTML file to write.")
@as_of_option
@click.option("--since", metavar="TIME", callback=to_time, help="Add what changed since then.")
@json_option
def report_command(
    org: Organisation, out: Path, as_of: datetime | None, since: datetime | None, as_json: bool
) -> None:
    """Write one self-contained HTML file, fit to hand to a board."""
    require_safe_output(session().home, out)
    forecast = org.forecast_note(as_of, since)
    with progress(f"Writing the report on {org.name}"):
        _write(out, report(session().home.org(org.name), as_of, since))
    if as_json:
        print_json({"org": org.name, "out": str(out)}, forecast)
    else:
        say(f"Wrote {out}")
        if forecast:
            say(forecast, fg="yellow")
    if not as_of:
        warn(org.status().warning)


@click.command("export")
@click.argument("kind", metavar="FORMAT", type=click.Choice(list(MEDIA_TYPES)))
@org_option
@click.option("--out", metavar="FILE", type=Path, help="Default: standard output.")
@click.option("--table", type=click.Choice(TABLES), help="For csv. Default: dependencies.")
@click.option("--scope", help="For svg: all, units, path, unit:ID, domain:ID or near:ID.")
@as_of_option
def export_command(
    kind: str,
    org: Organisation,
    out: Path | None,
    table: str | None,
    scope: str | None,
    as_of: datetime | None,
) -> None:
    """Write the map as csv, graphml, dot or svg."""
    if out:
        require_safe_output(session().home, out)
    with org.reading(as_of) as model:
        text = export(model, kind, table, scope, is_forecast=bool(org.forecast_note(as_of)))
    if out:
        _write(out, text)
    else:
        click.echo(text.encode(), nl=False)
    warn(org.forecast_note(as_of) if as_of else org.status().warning)

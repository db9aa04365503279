"""`connectors` and `import`. Their flags come from the inputs' own fields."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any

import click

from novuslens_pipeline.base.errors import Refusal
from novuslens_pipeline.base.home import Org
from novuslens_pipeline.cli.common import actor_option, org_option, progress, say
from novuslens_pipeline.cli.gate import sender
from novuslens_pipeline.cli.maintenance import pass_after_a_write
from novuslens_pipeline.ingest.flags import METAVARS
from novuslens_pipeline.ingest.ingest import Delivery, land, start_reading
from novuslens_pipeline.ingest.operator_actions import acquire
from novuslens_pipeline.ingest.readers import READERS, Reader
from novuslens_pipeline.validation.fields import Field, Kind

INPUTS = {name: reader for name, reader in READERS.items() if not reader.is_import}
FORMATS = {name: reader for name, reader in READERS.items() if reader.is_import}


def _field_option(described: Field, takers: list[str], everyone: int) -> click.Option:
    about = described.about.replace("`", "")
    about += "" if len(takers) == everyone else f" [{', '.join(takers)}]"
    if described.kind is Kind.SWITCH:
        negative = described.flag.replace("--", "--no-", 1)
        return click.Option([f"{described.flag}/{negative}"], default=None, help=about)
    metavar = "|".join(described.choices) or ("TIME" if described.kind is Kind.TIME else "TEXT")
    return click.Option(
        [described.flag],
        metavar=METAVARS.get(described.name, metavar),
        multiple=described.kind is Kind.LIST,
        help=about,
    )


def _file_options(readers: dict[str, Reader]) -> list[click.Option]:
    options = [
        click.Option(
            ["--column"], multiple=True, metavar="FIELD=HEADER", help="Name a field's column."
        )
    ]
    taken = {name: reader.flags | reader.reading_flags for name, reader in readers.items()}
    flags = {name: f for own in reversed(taken.values()) for name, f in own.items()}
    for name, described in sorted(flags.items()):
        takers = [reader for reader, own in taken.items() if name in own]
        options.append(_field_option(described, takers, len(readers)))
    return options


def _sending_options(readers: dict[str, Reader]) -> Callable[[click.Command], click.Command]:
    def add(command: click.Command) -> click.Command:
        command.params += [
            click.Option(["--dry-run"], is_flag=True, help="Report, and write nothing."),
            click.Option(["--project"], is_flag=True, help="Run a pass afterwards."),
            *_file_options(readers),
        ]
        listed = [f"{name}: {reader.about}" for name, reader in readers.items()]
        command.epilog = "\n\n".join(listed)
        return command

    return add


def deliver(delivery: Delivery) -> None:
    with progress(delivery.path.name) as stage:
        delivery = replace(delivery, progress=stage)
        if delivery.dry_run:
            receipt = land(delivery)
        else:
            delivery = start_reading(delivery)
            from novuslens_pipeline.orchestration.running import send

            receipt = send(delivery)
    click.echo(receipt.describe("terminal"))


def _send(
    reader: Reader,
    path: Path,
    org: Org,
    dry_run: bool,
    project: bool,
    **flags: Any,
) -> None:
    try:
        options = reader.options({k: v for k, v in flags.items() if v not in (None, ())})
    except Refusal as refusal:
        raise click.UsageError(str(refusal)) from None
    deliver(Delivery(org, reader, path.absolute(), sender(), options, dry_run))
    if project and not dry_run:
        pass_after_a_write(org, quiet=False)


@_sending_options(INPUTS)
@click.command("connectors")
@click.argument("name", metavar="INPUT", type=click.Choice(list(INPUTS)))
@org_option
@click.option("--fixture", "path", required=True, metavar="FILE", type=Path, help="The file.")
@actor_option
def connectors_command(name: str, **given: Any) -> None:
    """Send one file, as one of the inputs."""
    _send(INPUTS[name], **given)


@_sending_options(FORMATS)
@click.command("import")
@click.argument("name", metavar="FORMAT", type=click.Choice(list(FORMATS)))
@click.argument("path", type=Path)
@org_option
@actor_option
def import_command(name: str, **given: Any) -> None:
    """Send another tool's export."""
    _send(FORMATS[name], **given)


@click.command("acquire", params=_file_options({"telemetry": INPUTS["telemetry"]}))
@org_option
@click.option("--fixture", "path", metavar="FILE", type=Path, help="Telemetry to send first.")
@actor_option
def acquire_command(org: Org, path: Path | None, **flags: Any) -> None:
    """Score with the newest calibration."""
    if path:
        _send(INPUTS["telemetry"], path, org, dry_run=False, project=False, **flags)
    elif any(flags.values()):
        raise click.UsageError("Those flags describe a file: name it with --fixture.")
    scored = acquire(org, sender())
    for mapping, score in scored:
        value = f"{score.value:g}{' (stale)' * score.stale}" if score else "no figures, no score"
        rule = f"mapping {mapping.id}, revision {mapping.revision}"
        say(f"{mapping.cell} {mapping.dimension}: {value} ({rule})")
    if not scored:
        say("There is nothing to score with: send a calibration first.")
    pass_after_a_write(org)

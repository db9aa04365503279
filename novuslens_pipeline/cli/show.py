"""Commands that read the published map, and so wait for no writer."""

from contextlib import AbstractContextManager
from datetime import datetime
from typing import Any

import click

from novuslens_pipeline.base.home import Home, Org
from novuslens_pipeline.base.times import brief
from novuslens_pipeline.cli.change_rendering import print_changes
from novuslens_pipeline.cli.common import (
    as_of_option,
    json_option,
    org_option,
    print_json,
    say,
    to_org,
    to_time,
)
from novuslens_pipeline.cli.gate import actor
from novuslens_pipeline.cli.rendering import (
    print_impact,
    print_map,
    print_most_relied_on,
    print_passes,
    print_silent_feeds,
    print_status,
)
from novuslens_pipeline.projection.read_model import ReadModel, open_read_model
from novuslens_pipeline.queries.changes import read_changes
from novuslens_pipeline.queries.impact import RANKED_SHOWN, impact, most_relied_on
from novuslens_pipeline.queries.status import forecast_note, passes_running, status
from novuslens_pipeline.queries.views import headline, whole_map

CHANGES_SHOWN = 200


def warn_unless_current(org: Org, shown: ReadModel | None = None) -> None:
    """On stderr, so that JSON stays JSON and nobody takes an old map for the present one."""
    state = status(org, shown)
    if state["state"] != "current":
        say(f"This map is not current: {state['state']} ({state['why']})", err=True, fg="yellow")


def labelled(answer: dict[str, Any], forecast: str | None) -> dict[str, Any]:
    """An answer for JSON, with the key `forecast` first if it is one."""
    return {"forecast": forecast} | answer if forecast else answer


def show_now(org: Org) -> None:
    with open_read_model(org) as model:
        state = status(org, model)
        print_status(state)
        print_passes(state["passes_running"])
        print_map(model)


def open_model(org: Org, as_of: datetime | None) -> AbstractContextManager[ReadModel]:
    if as_of is None:
        return open_read_model(org)
    from novuslens_pipeline.queries.as_of import model_at

    return model_at(org, as_of)


@click.command("show")
@org_option
@as_of_option
@json_option
def show_command(org: Org, as_of: datetime | None, as_json: bool) -> None:
    """The map: its critical path, small teams, findings and feeds."""
    if not (as_json or as_of):
        show_now(org)
        return
    forecast = forecast_note(org, as_of)
    with open_model(org, as_of) as model:
        if as_json:
            print_json(labelled(whole_map(model), forecast))
        else:
            times = headline(model)
            stood = "would stand" if forecast else "stood"
            say(f"{org.name}, as it {stood} at {brief(times['projected_at'])}", bold=True)
            if forecast:
                say(f"  {forecast}", fg="yellow")
            received = times["records_as_of"]
            say(f"  records as of {brief(received)}" if received else "  no file had come by then")
            print_silent_feeds(status(org, model, looking_back=True))
            print_map(model)
        if not as_of:
            warn_unless_current(org, model)


@click.command("diff")
@org_option
@click.option("--from", "start", metavar="TIME", callback=to_time, help="Compare the map then...")
@click.option("--to", "end", metavar="TIME", callback=to_time, help="...with this. Default: now.")
@json_option
def diff_command(org: Org, start: datetime | None, end: datetime | None, as_json: bool) -> None:
    """What changed: by default, the last change."""
    limit, show = (None, print_json) if as_json else (CHANGES_SHOWN, print_changes)
    if start or end:
        from novuslens_pipeline.queries.as_of import changes_between

        forecast = forecast_note(org, start, end)
        changes = changes_between(org, start, end, limit)
        if forecast and not as_json:
            say(forecast, fg="yellow")
        show(labelled(changes, forecast))
        return
    with open_read_model(org) as model:
        show(read_changes(model, limit))
        warn_unless_current(org, model)


@click.command("impact")
@click.argument("cells", metavar="[CELL]...", nargs=-1)
@org_option
@json_option
def impact_command(cells: tuple[str, ...], org: Org, as_json: bool) -> None:
    """What losing these cells would reach. With none, the cells that most is riding on."""
    with open_read_model(org) as model:
        answer = impact(model, cells) if cells else most_relied_on(model, RANKED_SHOWN)
        (print_json if as_json else print_impact if cells else print_most_relied_on)(answer)
        warn_unless_current(org, model)


@click.command("status")
@click.option("--org", metavar="ORG", callback=to_org, help="Default: every organisation.")
@json_option
def status_command(org: Org | None, as_json: bool) -> None:
    """How fresh each map is, and whether passes are running."""
    home = Home.from_environment()
    states = [status(each) for each in ([org] if org else actor().visible(home))]
    if as_json:
        print_json(states[0] if org else {"passes_running": passes_running(home), "orgs": states})
        return
    for state in states:
        print_status(state)
    if not states:
        say(f"There is no organisation in {home.path} to show. Send a file, or try `lens demo`.")
    print_passes(passes_running(home))

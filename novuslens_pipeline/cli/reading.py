"""Commands that read the published map, and so wait for no writer."""

import click

from novuslens_pipeline.base.home import Home, Org
from novuslens_pipeline.cli.common import json_option, org_option, print_json, say, to_org
from novuslens_pipeline.cli.rendering import print_changes, print_map, print_passes, print_status
from novuslens_pipeline.projection.changes import read_changes
from novuslens_pipeline.projection.read_model import open_read_model
from novuslens_pipeline.projection.status import passes_running, status
from novuslens_pipeline.projection.views import whole_map

CHANGES_SHOWN = 200


def warn_unless_current(org: Org) -> None:
    """On stderr, so that JSON stays JSON and nobody takes an old map for the present one."""
    state = status(org)
    if state["state"] != "current":
        say(f"This map is not current: {state['state']} ({state['why']})", err=True, fg="yellow")


def show_now(org: Org) -> None:
    with open_read_model(org) as model:
        state = status(org)
        print_status(state)
        print_passes(state["passes_running"])
        print_map(model)


@click.command("show")
@org_option
@json_option
def show_command(org: Org, as_json: bool) -> None:
    """The map: its critical path, small teams and feeds."""
    if not as_json:
        show_now(org)
        return
    with open_read_model(org) as model:
        print_json(whole_map(model))
    warn_unless_current(org)


@click.command("diff")
@org_option
@json_option
def diff_command(org: Org, as_json: bool) -> None:
    """What changed: by default, the last change."""
    with open_read_model(org) as model:
        diff = read_changes(model, None if as_json else CHANGES_SHOWN)
    (print_json if as_json else print_changes)(diff)
    warn_unless_current(org)


@click.command("status")
@click.option("--org", metavar="ORG", callback=to_org, help="Default: every organisation.")
@json_option
def status_command(org: Org | None, as_json: bool) -> None:
    """How fresh each map is, and whether passes are running."""
    home = Home.from_environment()
    states = [status(each) for each in ([org] if org else home.orgs())]
    if as_json:
        print_json(states[0] if org else {"passes_running": passes_running(home), "orgs": states})
        return
    for state in states:
        print_status(state)
    if not states:
        say(f"There is no organisation in {home.path} yet. `lens demo` loads an example.")
    print_passes(passes_running(home))

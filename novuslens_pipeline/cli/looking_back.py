"""Commands that read the log itself, and so wait their turn."""

import click

from novuslens_pipeline.base.home import Org
from novuslens_pipeline.base.times import brief
from novuslens_pipeline.cli.common import json_option, org_option, print_json, print_table
from novuslens_pipeline.projection.batches import list_batches


@click.command("batches")
@org_option
@click.option("--all", "acts_too", is_flag=True, help="Also list batches that were not files.")
@json_option
def batches_command(org: Org, acts_too: bool, as_json: bool) -> None:
    """Every accepted file, oldest first."""
    batches = list_batches(org, acts_too=acts_too)
    if as_json:
        print_json(batches)
        return
    print_table(
        ("Batch", "Input", "Source", "Received", "Sender", "Route", ""),
        [
            (
                *(b["batch"], b["input"], b["source"], brief(b["received_at"])),
                *(b["sender"], b["route"]),
                b["retraction"] and f"retracted: {b['retraction']['reason']}",
            )
            for b in batches
        ],
    )

"""What every asset shares: the organisations as partitions, and what a run carries with it."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import dagster as dg

from novuslens_pipeline.base.errors import Refusal
from novuslens_pipeline.base.files import locked
from novuslens_pipeline.base.home import Home, Org
from novuslens_pipeline.ingest.ingest import Delivery, Receipt

PARTITIONS = "novuslens_organisations"
ORGANISATIONS = dg.DynamicPartitionsDefinition(name=PARTITIONS)
ORG_TAG = "dagster/partition"
SENSOR_TAG = "dagster/sensor_name"
OURS_TAG = "novuslens/run"
# Where `up` was run, which is what a relative `path` in the launchpad means.
STARTED_IN = "NOVUSLENS_STARTED_IN"


@dataclass
class Caller:
    """A command's side of a run in its own process.

    Dagster stores and shows config, metadata and errors. A file's path, the counts in its summary
    and the rows in its refusal are for the sender alone, so they travel through this instead.
    """

    home: Home | None = None
    delivery: Delivery | None = None
    afresh: bool = False
    receipt: Receipt | None = None
    error: Exception | None = None

    def find_home(self) -> Home:
        return self.home or Home.from_environment()


def organisation_of(context: dg.AssetExecutionContext) -> Org:
    """The organisation that this run is for, which is its partition."""
    if not context.has_partition_key:
        raise Refusal(
            "This run names no organisation",
            "Choose one as its partition, or give `--partition ORG` to Dagster's command",
        )
    caller: Caller = context.resources.caller
    return caller.find_home().org(context.partition_key)


def run_lock(home: Home, run_id: str) -> Path:
    return home.lock_file(f"runs/{run_id}")


def caller_resource(caller: Caller | None = None) -> dg.ResourceDefinition:
    @dg.resource(description="Holds a lock while the run lives, by which a killed run is known.")
    def provide(context: dg.InitResourceContext) -> Iterator[Caller]:
        given = caller or Caller()
        given.find_home().create()
        if context.instance and context.run and OURS_TAG not in context.run.tags:
            # The job behind the UI's Materialize button is Dagster's, and takes no tags from us.
            context.instance.add_run_tags(context.run.run_id, {OURS_TAG: "ui"})
        lock = run_lock(given.find_home(), context.run.run_id if context.run else "none")
        with locked(lock):
            yield given
        lock.unlink(missing_ok=True)

    return provide


def failure(description: str) -> dg.Failure:
    """Raise this outside any `except`: Dagster would store the error that it was raised from."""
    return dg.Failure(description=description, allow_retries=False)

"""The sensors. They ask for a run only when there is work, so an idle home starts none."""

import time
from collections.abc import Iterator

import dagster as dg
import msgspec

from novuslens_pipeline.base.home import Home, Org
from novuslens_pipeline.base.settings import load_settings
from novuslens_pipeline.intake.inbox import folders
from novuslens_pipeline.intake.readers import Reader
from novuslens_pipeline.orchestration.housekeeping import (
    OURS_TAG,
    fail_orphans,
    offer_organisations,
    unfinished_runs,
)
from novuslens_pipeline.orchestration.input_assets import asset_name
from novuslens_pipeline.orchestration.resources import ORG_TAG, PARTITIONS, SENSOR_TAG
from novuslens_pipeline.projection.status import needs_pass, note_tick

# The daemon looks at its sensors every 5 s, so asking for a little less hits the mark.
_DAEMON_SLACK_SECONDS = 2
# How long before a file is tried again when the machine failed it, as with a full disk.
_RETRY_SECONDS = 20
PASS_JOB = "novuslens_pass"


def _busy(context: dg.SensorEvaluationContext, sensor: str) -> set[str]:
    runs = [record.dagster_run for record in unfinished_runs(context.instance)]
    return {run.tags.get(ORG_TAG, "") for run in runs if run.tags.get(SENSOR_TAG) == sensor}


def _pass_is_overdue(org: Org, seconds: int) -> bool:
    model = org.read_model_file
    return not model.exists() or time.time() - model.stat().st_mtime > seconds


def folder_sensor(
    reader: Reader, taking: dg.AssetsDefinition, projection: dg.AssetsDefinition, seconds: int
) -> dg.SensorDefinition:
    name = f"{asset_name(reader)}_sensor"

    @dg.sensor(
        name=name,
        description=f"Watches inbox/<organisation>/{reader.name}/.",
        job=dg.define_asset_job(
            f"take_{asset_name(reader)}", [taking, projection], run_tags={OURS_TAG: "folder"}
        ),
        minimum_interval_seconds=5 - _DAEMON_SLACK_SECONDS,
        default_status=dg.DefaultSensorStatus.RUNNING,
    )
    def watch(context: dg.SensorEvaluationContext) -> Iterator[dg.RunRequest | dg.SkipReason]:
        asked = msgspec.json.decode(context.cursor or "{}", type=dict[str, float])
        asked = {org: at for org, at in asked.items() if time.time() - at < _RETRY_SECONDS}
        due = {
            folder.org
            for folder in folders(Home.from_environment(), reader)
            if (folder.org.name not in asked if folder.interrupted() else folder.ready())
        }
        busy = _busy(context, name) if due else set()
        orgs = sorted((org for org in due if org.name not in busy), key=lambda org: org.name)
        if not orgs:
            yield dg.SkipReason("No file is waiting.")
            return
        context.instance.add_dynamic_partitions(PARTITIONS, [org.name for org in orgs])
        context.update_cursor(
            msgspec.json.encode(asked | {org.name: time.time() for org in orgs}).decode()
        )
        for org in orgs:
            # A map that has rested for a whole interval need not wait for the next tick as well.
            with_pass = _pass_is_overdue(org, seconds)
            yield dg.RunRequest(
                partition_key=org.name, asset_selection=None if with_pass else list(taking.keys)
            )

    return watch


def pass_sensor(projection: dg.AssetsDefinition, seconds: int) -> dg.SensorDefinition:
    @dg.sensor(
        name="projection_sensor",
        description=(
            f"Every {seconds} s, runs the pass for each organisation whose log moved, whose "
            "settings changed, or on whose map something has aged."
        ),
        job=dg.define_asset_job(PASS_JOB, [projection], run_tags={OURS_TAG: "pass"}),
        minimum_interval_seconds=max(1, seconds - _DAEMON_SLACK_SECONDS),
        default_status=dg.DefaultSensorStatus.RUNNING,
    )
    def tick(context: dg.SensorEvaluationContext) -> Iterator[dg.RunRequest | dg.SkipReason]:
        home = Home.from_environment()
        note_tick(home, load_settings(home))
        fail_orphans(context.instance, home)
        offer_organisations(context.instance, home)
        busy = _busy(context, "projection_sensor")
        due = [org for org in home.orgs() if org.name not in busy and needs_pass(org)]
        if not due:
            yield dg.SkipReason("Every map is current, or has a pass under way.")
        for org in due:
            yield dg.RunRequest(partition_key=org.name)

    return tick

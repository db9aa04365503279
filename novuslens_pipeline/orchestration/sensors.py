"""The sensors. They ask for a run only when there is work, so an idle home starts none."""

import hashlib
import time
from collections.abc import Callable, Iterator

import dagster as dg
import msgspec

from novuslens_pipeline.base.errors import describe_failure
from novuslens_pipeline.base.home import Home, Org
from novuslens_pipeline.base.settings import load_settings
from novuslens_pipeline.intake.inbox import Folder, folders
from novuslens_pipeline.intake.readers import Reader
from novuslens_pipeline.intake.sender import FOLDER, route_sender
from novuslens_pipeline.intake.taking import take_waiting
from novuslens_pipeline.log.head import read_head
from novuslens_pipeline.orchestration.housekeeping import (
    OURS_TAG,
    fail_orphans,
    offer_organisations,
    purge_idle_ticks,
    unfinished_runs,
    withdraw_unborn,
)
from novuslens_pipeline.orchestration.input_assets import asset_name
from novuslens_pipeline.orchestration.resources import ORG_TAG, PARTITIONS, SENSOR_TAG
from novuslens_pipeline.projection.read_model import published_summary
from novuslens_pipeline.projection.status import needs_pass, note_tick

Requests = Iterator[dg.RunRequest | dg.SkipReason]
# The daemon looks at its sensors every 5 s, so asking for a little less hits the mark.
_DAEMON_SLACK_SECONDS = 2
_EVERY_LOOK = 5 - _DAEMON_SLACK_SECONDS
_LONGEST_RETRY_SECONDS = 600
# Noticing a file, landing it and starting a pass take about this long.
_HEAD_START_SECONDS = 15
PASS_JOB = "novuslens_pass"
_PASS_SENSORS = ("projection_sensor", "arrival_sensor")


class _Attempt(msgspec.Struct, array_like=True):
    """The runs asked for one piece of work, kept in a sensor's cursor while it stays undone."""

    work: str
    first: float
    last: float

    def is_due(self) -> bool:
        """Ever more rarely: each failed run takes disk, and a full disk is a likely cause."""
        pause = min(max((self.last - self.first) / 4, 15), _LONGEST_RETRY_SECONDS)
        return abs(time.time() - self.last) >= pause


def _due(context: dg.SensorEvaluationContext, work: dict[str, str], *sensors: str) -> list[str]:
    """Of the organisations with work, those to ask a run for. Empty work is always new."""
    runs = [record.dagster_run for record in unfinished_runs(context.instance)] if work else []
    busy = {run.tags.get(ORG_TAG) for run in runs if run.tags.get(SENSOR_TAG) in sensors}
    earlier = msgspec.json.decode(context.cursor or "{}", type=dict[str, _Attempt])
    attempts = {org: held for org, held in earlier.items() if held.work == work.get(org)}
    due = [o for o in sorted(work.keys() - busy) if o not in attempts or attempts[o].is_due()]
    now = time.time()
    for org in due:
        if work[org]:
            attempts.setdefault(org, _Attempt(work[org], now, now)).last = now
    if attempts != earlier or due:
        context.update_cursor(msgspec.json.encode(attempts).decode())
    return due


def _request(context: dg.SensorEvaluationContext, orgs: list[str], otherwise: str) -> Requests:
    if not orgs:
        yield dg.SkipReason(otherwise)
        return
    context.instance.add_dynamic_partitions(PARTITIONS, orgs)
    for org in orgs:
        yield dg.RunRequest(partition_key=org)


def _waiting_work(folder: Folder) -> bytes:
    claimed = "".join(claim.name for claim in folder.interrupted())
    return claimed.encode() or b"".join(map(folder.signature, folder.ready()))


def folder_sensor(reader: Reader, taking: dg.AssetsDefinition) -> dg.SensorDefinition:
    name = f"{asset_name(reader)}_sensor"

    @dg.sensor(
        name=name,
        description=f"Watches inbox/<organisation>/{reader.name}/.",
        # Not with the pass: a refused file would mark the whole twin as failed.
        job=dg.define_asset_job(
            f"take_{asset_name(reader)}", [taking], run_tags={OURS_TAG: "folder"}
        ),
        minimum_interval_seconds=_EVERY_LOOK,
        default_status=dg.DefaultSensorStatus.RUNNING,
    )
    def watch(context: dg.SensorEvaluationContext) -> Requests:
        work, remarks = {}, ["No file is waiting."]
        home = Home.from_environment()
        for folder in folders(home, reader):
            try:
                waiting = _waiting_work(folder)
                if waiting and not folder.org.exists() and load_settings(home).is_customer:
                    # Refused here, with a receipt: a run would bring back its partition.
                    list(take_waiting(folder, route_sender(home, FOLDER)))
                elif waiting:
                    work[folder.org.name] = hashlib.sha256(waiting).hexdigest()[:16]
            except OSError as error:
                remarks.append(f"{folder.org.name}: {describe_failure(error)}")
        yield from _request(context, _due(context, work, name), " ".join(remarks))

    return watch


def _orgs_where(home: Home, test: Callable[[Org], bool]) -> Iterator[Org]:
    """One that cannot be looked at is included, so that its own run says what is wrong."""
    for org in home.orgs():
        try:
            chosen = test(org)
        except Exception:
            chosen = True
        if chosen:
            yield org


def _failed_work(org: Org) -> str:
    """Changes with whatever might mend a failed pass, so that it is then tried at once."""
    if not org.failure_file.exists():
        return ""
    files = (org.head_file, org.home.settings_file)
    return repr([file.stat().st_mtime_ns for file in files if file.exists()])


def _has_unseen_batch(org: Org, rest_seconds: int) -> bool:
    if org.failure_file.exists():
        return False
    if not org.read_model_file.exists():
        return True
    published = org.read_model_file.stat().st_mtime
    if time.time() - published < rest_seconds:
        return False
    # Comparing times first saves opening every read model at every look.
    return org.head_file.stat().st_mtime >= published - _HEAD_START_SECONDS and (
        read_head(org).batch > getattr(published_summary(org), "position", 0)
    )


def _is_between_ticks(home: Home, seconds: int) -> bool:
    """Sensors run side by side, and two that looked at once would each ask for the same pass."""
    try:
        since = time.time() - home.heartbeat_file.stat().st_mtime
    except FileNotFoundError:
        return False
    return _EVERY_LOOK < since < seconds - 2 * _DAEMON_SLACK_SECONDS


def pass_sensors(projection: dg.AssetsDefinition, seconds: int) -> list[dg.SensorDefinition]:
    job = dg.define_asset_job(PASS_JOB, [projection], run_tags={OURS_TAG: "pass"})

    @dg.sensor(
        name="projection_sensor",
        description=(
            f"Every {seconds} s, runs the pass for each organisation whose log moved, whose "
            "settings changed, or on whose map something has aged."
        ),
        job=job,
        minimum_interval_seconds=max(1, seconds - _DAEMON_SLACK_SECONDS),
        default_status=dg.DefaultSensorStatus.RUNNING,
    )
    def tick(context: dg.SensorEvaluationContext) -> Requests:
        home = Home.from_environment()
        note_tick(home, load_settings(home))
        fail_orphans(context.instance, home)
        purge_idle_ticks(context.instance)
        offer_organisations(context.instance, home)
        withdraw_unborn(context.instance, home)
        work = {org.name: _failed_work(org) for org in _orgs_where(home, needs_pass)}
        due = _due(context, work, *_PASS_SENSORS)
        yield from _request(context, due, "No pass is due.")

    @dg.sensor(
        name="arrival_sensor",
        description="When a file lands on a map that has rested, runs the pass before the tick.",
        job=job,
        minimum_interval_seconds=_EVERY_LOOK,
        default_status=dg.DefaultSensorStatus.RUNNING,
    )
    def arrival(context: dg.SensorEvaluationContext) -> Requests:
        home, rest = Home.from_environment(), seconds - _HEAD_START_SECONDS
        if not _is_between_ticks(home, seconds):
            yield dg.SkipReason("This is left to projection_sensor.")
            return
        behind = _orgs_where(home, lambda org: _has_unseen_batch(org, rest))
        due = _due(context, {org.name: "arrival" for org in behind}, *_PASS_SENSORS)
        yield from _request(context, due, "No new batch is waiting for a pass.")

    # With ticks this close together, nothing is gained by running ahead of them.
    return [tick, arrival] if seconds > _HEAD_START_SECONDS else [tick]

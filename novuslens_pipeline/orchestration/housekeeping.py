"""Keeping Dagster's view of the installation true: its partitions, and runs that were killed."""

import time
from collections.abc import Sequence

import dagster as dg
from dagster._core.scheduler.instigation import TickStatus

from novuslens_pipeline.base.files import is_locked, locked
from novuslens_pipeline.base.home import Home, Org, is_org_name
from novuslens_pipeline.intake.inbox import holds_files, make_folders
from novuslens_pipeline.orchestration.resources import ORG_TAG, PARTITIONS, run_lock

LOCATION = "novuslens"
OURS_TAG = "novuslens/run"
_WITHDRAWN_TAG = ".dagster/novuslens_partition_withdrawn"
_UNFINISHED = [
    dg.DagsterRunStatus.QUEUED,
    dg.DagsterRunStatus.NOT_STARTED,
    dg.DagsterRunStatus.STARTING,
    dg.DagsterRunStatus.STARTED,
    dg.DagsterRunStatus.CANCELING,
]
# How long a run may be without its lock: while it starts up, and once it has started.
_GRACE_SECONDS = {dg.DagsterRunStatus.STARTING: 90, dg.DagsterRunStatus.NOT_STARTED: 90}
_STARTED_GRACE_SECONDS = 15
_IDLE_TICKS_KEPT_SECONDS = 900


def unfinished_runs(instance: dg.DagsterInstance) -> Sequence[dg.RunRecord]:
    records = instance.get_run_records(dg.RunsFilter(statuses=_UNFINISHED))
    return [record for record in records if is_ours(record.dagster_run)]


def is_ours(run: dg.DagsterRun) -> bool:
    """The instance may be shared with other projects, whose runs are not ours to touch."""
    origin = run.remote_job_origin
    return OURS_TAG in run.tags or (origin is not None and origin.location_name == LOCATION)


def fail_orphans(instance: dg.DagsterInstance, home: Home, *, at_once: bool = False) -> None:
    """A killed run stays unfinished for ever, and would hold its place in the queue.

    `at_once` is for when no daemon is running, so that none of its runs can be starting up.
    """
    for record in unfinished_runs(instance):
        run = record.dagster_run
        lock = run_lock(home, run.run_id)
        grace = _GRACE_SECONDS.get(run.status, _STARTED_GRACE_SECONDS)
        overdue = time.time() - record.update_timestamp.timestamp() > grace
        abandoned = overdue or (at_once and run.remote_job_origin is not None)
        if run.status != dg.DagsterRunStatus.QUEUED and abandoned and not is_locked(lock):
            current = instance.get_run_by_id(run.run_id)
            if current and current.status == run.status:
                instance.report_run_failed(run, "Its process ended. Nothing was half written.")
            lock.unlink(missing_ok=True)


def purge_idle_ticks(instance: dg.DagsterInstance) -> None:
    """Dagster keeps them for a day at least, which at these sensors' pace is some 200 MB."""
    before = time.time() - _IDLE_TICKS_KEPT_SECONDS
    for state in instance.all_instigator_state():
        if state.origin.location_name == LOCATION:
            origin, selector = state.instigator_origin_id, state.selector_id
            instance.purge_ticks(origin, selector, before, [TickStatus.SKIPPED])


def offer_organisations(instance: dg.DagsterInstance, home: Home) -> None:
    """Give every organisation its partition and its watched folders."""
    orgs = home.orgs()
    known = set(instance.get_dynamic_partitions(PARTITIONS))
    instance.add_dynamic_partitions(PARTITIONS, [o.name for o in orgs if o.name not in known])
    for org in orgs:
        make_folders(org)


def withdraw_if_unborn(instance: dg.DagsterInstance, org: Org) -> None:
    """Take back the partition that a refused first file needed. Hold the `partition` lock.

    One with no run since it was added stays: someone in the UI is about to send its first file.
    """
    if org.exists() or holds_files(org):
        return
    runs = [r for r in instance.get_runs(dg.RunsFilter(tags={ORG_TAG: org.name})) if is_ours(r)]
    if runs and all(run.is_finished for run in runs) and _WITHDRAWN_TAG not in runs[0].tags:
        instance.add_run_tags(runs[0].run_id, {_WITHDRAWN_TAG: "true"})
        instance.delete_dynamic_partition(PARTITIONS, org.name)


def withdraw_unborn(instance: dg.DagsterInstance, home: Home) -> None:
    for org in map(home.org, filter(is_org_name, instance.get_dynamic_partitions(PARTITIONS))):
        if not org.exists() and not is_locked(org.lock_file("partition")):
            with locked(org.lock_file("partition")):
                withdraw_if_unborn(instance, org)

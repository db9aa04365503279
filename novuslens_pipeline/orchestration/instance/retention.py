"""Keeping Dagster's history of our runs and ticks to a bounded size. Other projects' is left be."""

import time
from collections.abc import Collection, Sequence
from contextlib import suppress
from pathlib import Path

import dagster as dg
from dagster._core.scheduler.instigation import TickStatus

from novuslens_pipeline.base.files import is_locked
from novuslens_pipeline.base.home import Home
from novuslens_pipeline.orchestration.instance.config import own_dagster_home
from novuslens_pipeline.orchestration.instance.delete_runs import delete_runs
from novuslens_pipeline.orchestration.resources import OURS_TAG, PARTITIONS, run_lock

# Dagster's own retention is in whole days, and a day of idle ticks is some 200 MB.
_TICKS_KEPT_SECONDS = {
    TickStatus.SKIPPED: 900,
    TickStatus.FAILURE: 3600,
    TickStatus.SUCCESS: 86400,
}
# Dagster gives a sensor a minute. What is left over goes at the next look.
_BUDGET_SECONDS = 20
_LEFTOVER_AGE_SECONDS = 600
_PAGE = 500


def purge_ticks(instance: dg.DagsterInstance, location: str, sensors: Collection[str]) -> None:
    """Delete the old ticks of these sensors."""
    for state in instance.all_instigator_state():
        if state.origin.location_name == location and state.instigator_name in sensors:
            origin, selector = state.instigator_origin_id, state.selector_id
            for status, seconds in _TICKS_KEPT_SECONDS.items():
                instance.purge_ticks(origin, selector, time.time() - seconds, [status])


def _runs_behind_statuses(instance: dg.DagsterInstance, assets: Sequence[dg.AssetKey]) -> set[str]:
    """For each asset and organisation: its last materialisation, and a later attempt, if any."""
    storage = instance.event_log_storage
    attempts = storage.get_latest_asset_partition_materialization_attempts_without_materializations
    orgs = set(instance.get_dynamic_partitions(PARTITIONS))
    needed = set()
    for asset in assets:
        # Attempts first: one that succeeds in between is then among the materialisations.
        needed |= {run_id for org, (run_id, _) in attempts(asset).items() if org in orgs}
        event = dg.DagsterEventType.ASSET_MATERIALIZATION
        latest = instance.get_latest_storage_id_by_partition(asset, event)
        ids = [storage_id for org, storage_id in latest.items() if org in orgs]
        for start in range(0, len(ids), _PAGE):
            page = dg.AssetRecordsFilter(asset, storage_ids=ids[start : start + _PAGE])
            needed |= {r.run_id for r in instance.fetch_materializations(page, _PAGE).records}
    return needed


def prune_runs(instance: dg.DagsterInstance, assets: Sequence[dg.AssetKey], kept: int) -> int:
    """Delete all but the newest `kept` finished runs, and those that a status rests on."""
    deadline = time.monotonic() + _BUDGET_SECONDS
    routes = [value for _, values in instance.get_run_tags([OURS_TAG]) for value in values]
    if not routes:
        return 0
    status = dg.DagsterRunStatus
    finished = dg.RunsFilter(
        tags={OURS_TAG: routes}, statuses=[status.SUCCESS, status.FAILURE, status.CANCELED]
    )
    older = instance.get_run_ids(finished)[kept:]
    needed = _runs_behind_statuses(instance, assets) if older else set()
    deleted = 0
    for run_id in reversed(older):
        if run_id not in needed and time.monotonic() < deadline:
            delete_runs(instance, [run_id])
            deleted += 1
    return deleted


def _is_old(file: Path) -> bool:
    with suppress(FileNotFoundError):
        return time.time() - file.stat().st_mtime > _LEFTOVER_AGE_SECONDS
    return False


def sweep_leftovers(instance: dg.DagsterInstance, home: Home) -> None:
    """The locks of killed runs, and the files of deleted ones: viewing one makes its file again."""
    for lock in run_lock(home, "any").parent.glob("*.lock"):
        if _is_old(lock) and not is_locked(lock):
            lock.unlink(missing_ok=True)
    if Path(instance.root_directory).resolve() == own_dagster_home(home).resolve():
        known = {"index", *instance.get_run_ids()}
        for file in own_dagster_home(home).glob("history/runs/*.db*"):
            if file.stem not in known and _is_old(file):
                file.unlink(missing_ok=True)

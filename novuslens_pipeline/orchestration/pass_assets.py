"""The pass, as assets. They share one step, so that a reader sees all of a pass or none of it."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any

import dagster as dg

from novuslens_pipeline.base.errors import describe_failure
from novuslens_pipeline.orchestration.markdown import ROWS_SHOWN, bullets, table
from novuslens_pipeline.orchestration.resources import (
    ORGANISATIONS,
    Caller,
    failure,
    organisation_of,
)
from novuslens_pipeline.projection.publish import PassResult, run_pass
from novuslens_pipeline.projection.read_model import ReadModel, open_read_model
from novuslens_pipeline.queries import views
from novuslens_pipeline.queries.changes import describe_change, read_changes

Metadata = dict[str, Any]


def _canonical_log(model: ReadModel, result: PassResult) -> Metadata:
    """The append-only log. One batch is one accepted file, hash-chained to the batch before."""
    return {"newest batch": model.summary.position, "its hash": model.summary.head_hash}


def _correction_pass(model: ReadModel, result: PassResult) -> Metadata:
    """Folds in new, restated, corrected and retracted records, and ages out the old."""
    first = result.previous.position + 1 if result.previous else 1
    last = result.summary.position
    feeds = [(f["source"], f["input"], f["latest"], f["state"]) for f in views.feeds(model)]
    return {
        "folded in": f"batches {first} to {last}" if first <= last else "no new batch",
        "window in days": model.summary.settings.window_days,
        "feeds": table(("Source", "Input", "Latest", "State"), feeds),
    }


def _read_model(model: ReadModel, result: PassResult) -> Metadata:
    """The published map: a row for each cell, dependency, fact and finding."""
    kinds = model.db.rows("SELECT kind, count(*) FROM cells GROUP BY ALL ORDER BY ALL")
    links = model.db.rows("SELECT evidence, count(*) FROM dependencies GROUP BY ALL ORDER BY ALL")
    return {
        "records as of": views.headline(model)["records_as_of"] or "no records",
        "cells": table(("Kind", "Cells"), kinds),
        "dependencies": table(("Evidence", "Dependencies"), links),
    }


def _critical_path(model: ReadModel, result: PassResult) -> Metadata:
    """The chain of dependencies with the greatest coordination weight."""
    path = model.summary.critical_path
    if not path.cells:
        return {"path": "There are no dependencies between active cells yet."}
    links = [
        (link["from_cell"], link["to_cell"], f"{link['weight']:.2f}", link["evidence"])
        for link in views.path_links(model)
    ]
    shown = " -> ".join(path.cells[:ROWS_SHOWN]) + (" -> ..." if path.cells[ROWS_SHOWN:] else "")
    return {
        "path": shown,
        "standing": path.describe(),
        "weight": round(path.weight, 2),
        "links": table(("Cell", "Depends on", "Weight", "Evidence"), links),
    }


def _key_person_flags(model: ReadModel, result: PassResult) -> Metadata:
    """Small teams on the critical path, in path order. No count is given."""
    flags = [f"{flag.cell}: {flag.summary}" for flag in model.summary.key_person]
    return {
        "flags": bullets(flags, "Nothing is flagged. That is not an all-clear: see the limits."),
        "limits": bullets(model.summary.key_person_notes),
    }


def _snapshot_diff(model: ReadModel, result: PassResult) -> Metadata:
    """What changed from the read model before to this one."""
    diff = read_changes(model, ROWS_SHOWN + 1)
    lines = ["A people export was applied."] if diff["people_export_applied"] else []
    lines += [
        f"{change['kind']} {change['change']}: {change['id']}: {describe_change(change)}"
        for change in diff["changes"]
    ]
    if result.changed:
        return {"changes": bullets(lines, "Nothing changed in this pass.")}
    # The page shows only the newest pass, and an idle one should not hide the last change.
    return {
        "changes": bullets([], "Nothing changed in this pass."),
        "last change": bullets(lines, "None yet."),
    }


_REPORTS: dict[str, Callable[[ReadModel, PassResult], Metadata]] = {
    "canonical_log": _canonical_log,
    "correction_pass": _correction_pass,
    "read_model": _read_model,
    "critical_path": _critical_path,
    "key_person_flags": _key_person_flags,
    "snapshot_diff": _snapshot_diff,
}


def pass_assets(inputs: Sequence[str]) -> dg.AssetsDefinition:
    upstream = [list(inputs), *([name] for name in _REPORTS)]
    specs = [
        dg.AssetSpec(
            name,
            deps=deps,
            description=report.__doc__,
            group_name="twin",
            partitions_def=ORGANISATIONS,
            kinds={"duckdb"},
        )
        for (name, report), deps in zip(_REPORTS.items(), upstream, strict=False)
    ]

    @dg.multi_asset(specs=specs, required_resource_keys={"caller"}, can_subset=True)
    def projection(context: dg.AssetExecutionContext) -> Iterator[dg.MaterializeResult[None]]:
        caller: Caller = context.resources.caller
        selected = [name for name in _REPORTS if dg.AssetKey(name) in context.selected_asset_keys]
        try:
            org = organisation_of(context)
            result = run_pass(org, afresh=caller.afresh)
            with open_read_model(org) as model:
                reports = {name: _REPORTS[name](model, result) for name in selected}
        except Exception as error:
            caller.error = error
        if caller.error:
            raise failure(describe_failure(caller.error))
        for name, metadata in reports.items():
            yield dg.MaterializeResult(asset_key=name, metadata=metadata)

    return projection

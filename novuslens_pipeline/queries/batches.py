"""The log's batches, as users see them. Nothing here gives a batch's size."""

from collections.abc import Sequence
from datetime import datetime
from typing import Any

from novuslens_pipeline.base.home import Org
from novuslens_pipeline.base.times import iso
from novuslens_pipeline.log.batch import Batch
from novuslens_pipeline.log.store import open_log


def retractions(batches: Sequence[Batch]) -> dict[int, dict[str, Any]]:
    return {
        batch.retracts: {
            "batch": batch.number,
            "reason": batch.reason,
            "at": iso(batch.received_at),
            "sender": batch.sender,
        }
        for batch in batches
        if batch.retracts
    }


def list_batches(
    org: Org, *, acts_too: bool = False, as_of: datetime | None = None
) -> list[dict[str, Any]]:
    with open_log(org) as log:
        batches = log.batches[: log.position_at(as_of) if as_of else None]
    taken_back = retractions(batches)
    return [
        {
            "batch": batch.number,
            "input": batch.input,
            "source": batch.source,
            "received_at": iso(batch.received_at),
            "sender": batch.sender,
            "route": batch.route,
            "retracted": batch.number in taken_back,
            "retraction": taken_back.get(batch.number),
            "as_of": iso(batch.as_of) if batch.as_of_stated else None,
            "scope": batch.scope,
            "export_id": batch.export_id,
            "hash": batch.hash,
        }
        for batch in batches
        if batch.is_file or acts_too
    ]

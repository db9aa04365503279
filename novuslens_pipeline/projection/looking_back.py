"""The map as it stood at a time, from the records received by then."""

from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime, timedelta
from typing import Any

from novuslens_pipeline.base.database import Database
from novuslens_pipeline.base.errors import Refusal
from novuslens_pipeline.base.home import Org
from novuslens_pipeline.base.settings import load_settings
from novuslens_pipeline.log.store import open_log
from novuslens_pipeline.projection.changes import read_changes, record_changes
from novuslens_pipeline.projection.project import conclude, gather
from novuslens_pipeline.projection.publishing import write_model
from novuslens_pipeline.projection.read_model import ReadModel


def _project_into(db: Database, name: str, org: Org, moment: datetime) -> None:
    with open_log(org) as log:
        given = gather(log, log.position_at(moment), moment, load_settings(org).for_map())
    db.run(f"ATTACH ':memory:' AS {name}")
    write_model(db, name, conclude(given))


@contextmanager
def model_at(org: Org, moment: datetime, since: datetime | None = None) -> Iterator[ReadModel]:
    """With `since`, its table of changes says what changed from then."""
    if since and since > moment:
        raise Refusal("The start is after the end", "Give an earlier start, or a later end")
    with Database() as db:
        _project_into(db, "model", org, moment)
        db.run("USE model")
        if since:
            compare_with(ReadModel(db), org, since)
        yield ReadModel(db)


def compare_with(model: ReadModel, org: Org, since: datetime) -> None:
    """Hide the model's own last change behind what has changed since then."""
    _project_into(model.db, "earlier", org, since)
    record_changes(model.db, "earlier", "model", into="memory")
    model.db.run("SET search_path = 'memory.main,model.main'")


def changes_between(
    org: Org, start: datetime | None, end: datetime | None, limit: int | None = None
) -> dict[str, Any]:
    """By default the end is now, and the start is just before the last batch up to the end."""
    with open_log(org) as log:
        end = end or log.receipt_time(load_settings(org).clock())
        position = log.position_at(end)
        last = log.batch(position).received_at if position else end
    with model_at(org, end, start or last - timedelta(microseconds=1)) as model:
        return read_changes(model, limit)

"""Opening the published map. It takes no lock: a pass replaces the file whole, by a rename."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cached_property

import duckdb
import msgspec

from novuslens_pipeline.base.database import Database, is_damage
from novuslens_pipeline.base.errors import Refusal
from novuslens_pipeline.base.home import Org, require_known_format
from novuslens_pipeline.model.summary import Summary

# Raise this when the read model's tables change: the next pass then writes them afresh.
LAYOUT = 4


class NoMap(Refusal):
    """There is no read model that can be read. A pass mends that."""


def read_summary(db: Database, name: str) -> Summary:
    return msgspec.json.decode(db.value(f"SELECT summary FROM {name}.about"), type=Summary)


class ReadModel:
    """A read model, attached to `db` as `model` and in use."""

    def __init__(self, db: Database) -> None:
        self.db = db

    @cached_property
    def summary(self) -> Summary:
        return read_summary(self.db, "model")


def attach_published(db: Database, org: Org, name: str) -> None:
    mend = f"Run `lens project --org {org.name}`, or wait for the next pass"
    if not org.require().read_model_file.exists():
        raise NoMap(f"'{org.name}' has no map yet: no pass has run", mend)
    try:
        db.attach(org.read_model_file, name, "READ_ONLY")
        version, layout = db.rows(f"SELECT format, layout FROM {name}.about")[0]
    except duckdb.Error:
        raise NoMap(f"The read model of '{org.name}' is damaged", mend) from None
    require_known_format(version)
    if layout != LAYOUT:
        raise NoMap(f"The read model of '{org.name}' is from another release", mend)


@contextmanager
def open_read_model(org: Org) -> Iterator[ReadModel]:
    # Attached to a fresh connection: connecting by path may give the file from before a rename.
    with Database() as db:
        attach_published(db, org, "model")
        db.run("USE model")
        try:
            yield ReadModel(db)
        except duckdb.Error as error:
            if not is_damage(error):
                raise
            raise NoMap(
                f"The read model of '{org.name}' is damaged",
                f"Run `lens rebuild --org {org.name}`, or wait for the next pass",
            ) from None


def published_summary(org: Org) -> Summary | None:
    with suppress(NoMap), open_read_model(org) as model:
        return model.summary
    return None

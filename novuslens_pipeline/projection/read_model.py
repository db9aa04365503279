"""Opening the published map. It takes no lock: a pass replaces the file whole, by a rename."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import datetime
from functools import cached_property
from typing import Any, TypeVar

import duckdb
import msgspec

from novuslens_pipeline.base.database import Database, is_damage
from novuslens_pipeline.base.errors import Refusal
from novuslens_pipeline.base.home import Org, require_known_format
from novuslens_pipeline.base.times import in_utc
from novuslens_pipeline.model.entity import Backfill, Column, Entity, columns
from novuslens_pipeline.model.summary import Summary
from novuslens_pipeline.model.tables import SQL_TYPES, TABLES
from novuslens_pipeline.model.vocabulary import INCIDENTAL

# Raise this when the read model's tables change: the next pass then writes them afresh.
LAYOUT = 6
_OLDEST_RELEASED_LAYOUT = 3
FACTS_VIEW = """
CREATE VIEW {0}.facts AS
SELECT cell, ltrim(attribute, ':') AS attribute, value, evidence, source, scope, quote, speaker,
       coalesce(happened_at, CASE WHEN dated THEN as_of END) AS date, received_at,
       stale AND happened_at IS NULL AS stale
FROM claims JOIN sources USING (batch)
WHERE stands AND other = '' AND (attribute NOT LIKE ':%' OR attribute = ':allowed')
  AND cell IN (SELECT id FROM cells)"""

Item = TypeVar("Item")
Stored = TypeVar("Stored", bound=Entity)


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

    @property
    def is_from_earlier_release(self) -> bool:
        return bool(self.db.value("SELECT layout FROM model.about") < LAYOUT)

    def query(self, kind: type[Item], sql: str, /, **values: Any) -> list[Item]:
        """A `kind` for each row, with the row's columns as its fields and its times in UTC."""
        return [
            kind(**{name: in_utc(x) if type(x) is datetime else x for name, x in row.items()})
            for row in self.db.dicts(sql, **values)
        ]

    def select(self, entity: type[Stored], clauses: str = "", /, **values: Any) -> list[Stored]:
        """Entities from their own table. `clauses` is what follows its name: WHERE, ORDER BY."""
        names = ", ".join(f'{entity.table}."{column.name}"' for column in columns(entity))
        return self.query(entity, f"SELECT {names} FROM {entity.table} {clauses}", **values)


def lacking(db: Database, name: str) -> set[tuple[str, str]]:
    """The tables' columns that the read model `name` lacks, being from an earlier release."""
    held = db.rows(
        "SELECT table_name, column_name FROM duckdb_columns() WHERE database_name = $name",
        name=f"{name}_as_stored",
    )
    wanted = {(entity.table, column.name) for entity in TABLES for column in columns(entity)}
    return wanted - set(held) if held else set()


def _backfill(column: Column) -> str:
    mark = column.mark(Backfill)
    return mark.sql if mark else str(duckdb.ConstantExpression(column.default))


def _in_todays_shape(db: Database, name: str) -> None:
    """Show an earlier release's read model through views that fill in what it lacks."""
    stored = f"{name}_as_stored"
    db.run(f"ALTER DATABASE {name} SET ALIAS TO {stored}; ATTACH ':memory:' AS {name}")
    missing = lacking(db, name)
    for entity in TABLES:
        new = [column for column in columns(entity) if (entity.table, column.name) in missing]
        filled = [f'({_backfill(c)})::{SQL_TYPES[c.type]} AS "{c.name}"' for c in new]
        rows = f"SELECT {', '.join(['*', *filled])} FROM {stored}.{entity.table}"
        if len(new) == len(columns(entity)):
            rows = f"SELECT {', '.join(filled)} LIMIT 0"
        db.run(f"CREATE VIEW {name}.{entity.table} AS {rows}")
    db.run(
        f"""CREATE VIEW {name}.about AS SELECT * REPLACE (json_merge_patch(summary, json_object(
                'critical_path', json_object('incidental_links', (
                    SELECT count(*)
                    FROM {name}.dependencies,
                         (SELECT summary::JSON->>'$.critical_path.cells[*]' AS path)
                    WHERE role = '{INCIDENTAL}'
                      AND to_cell = path[list_position(path, from_cell) + 1]))))::TEXT AS summary)
            FROM {stored}.about"""
    )
    db.run(f"CREATE VIEW {name}.compared AS FROM {stored}.compared")
    db.run(
        f"""CREATE VIEW {name}.changes AS
            FROM {stored}.changes UNION ALL BY NAME (SELECT false AS aged_out LIMIT 0)"""
    )
    db.run(FACTS_VIEW.format(name))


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
    if not _OLDEST_RELEASED_LAYOUT <= layout <= LAYOUT:
        raise NoMap(f"The read model of '{org.name}' is from another release", mend)
    if layout < LAYOUT:
        _in_todays_shape(db, name)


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

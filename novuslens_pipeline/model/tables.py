"""The tables of the read model, and their columns' types in each engine."""

from collections.abc import Iterable
from datetime import datetime
from typing import TYPE_CHECKING, Any

from novuslens_pipeline.model.cell import Activity, Alias, Cell, OpenIncident, StoredScore
from novuslens_pipeline.model.dependency import MeasuredLink, StoredDependency
from novuslens_pipeline.model.domain import (
    Outage,
    RecoveryTime,
    Stoppage,
    StoredDomain,
    StoredReason,
    Supplier,
)
from novuslens_pipeline.model.entity import Entity, columns
from novuslens_pipeline.model.finding import Decision, StoredFinding
from novuslens_pipeline.model.source import Claim, Feed, ReplacedDocument, Source

if TYPE_CHECKING:
    import polars as pl

TABLES: tuple[type[Entity], ...] = (
    *(Cell, Alias, StoredDependency, MeasuredLink, StoredDomain, StoredScore, Activity),
    *(OpenIncident, StoredFinding, Decision, Claim, Source, Feed, ReplacedDocument),
    *(StoredReason, Outage, Stoppage, RecoveryTime, Supplier),
)
SQL_TYPES: dict[Any, str] = {
    str: "VARCHAR",
    int: "BIGINT",
    float: "DOUBLE",
    bool: "BOOLEAN",
    datetime: "TIMESTAMP",
    list[str]: "VARCHAR[]",
}


def schema(entity: type[Entity]) -> "pl.Schema":
    """The columns of an entity's table, for polars."""
    import polars as pl  # Reading the map has no need of it.

    return pl.Schema({c.name: pl.DataType.from_python(c.type) for c in columns(entity)})


def frame_of(entity: type[Entity], rows: Iterable[object]) -> "pl.DataFrame":
    """A table from objects that have the entity's columns as attributes."""
    import polars as pl

    types = schema(entity)
    values = [[getattr(row, name) for name in types] for row in rows]
    return pl.DataFrame(values, schema=types, orient="row")

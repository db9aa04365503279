"""Dagster's SQLite storage for sensors, made cheap enough for several ticks a second.

Dagster's own makes a new engine for each query, and so compiles each afresh. It also asks, several
times in a tick, whether its old migrations have run. That was most of what idling cost.
"""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Self, cast

from dagster._core.storage.schedules import SqliteScheduleStorage
from dagster._core.storage.sqlite import create_db_conn_string
from dagster._serdes import ConfigurableClassData
from sqlalchemy import Connection, NullPool, create_engine

from novuslens_pipeline.orchestration.instance.sqlite_files import revision


class TickStorage(SqliteScheduleStorage):
    def __init__(self, conn_string: str, inst_data: ConfigurableClassData | None = None) -> None:
        super().__init__(conn_string, inst_data)
        self._engine = create_engine(conn_string, poolclass=NullPool)
        # A migration that has run stays run.
        self._built: set[str] = set()
        self._has_instigators = False

    @classmethod
    def from_config_value(
        cls, inst_data: ConfigurableClassData | None, config_value: Mapping[str, Any]
    ) -> Self:
        folder = config_value["base_dir"]
        if revision(Path(folder, "schedules.db")):
            return cls(create_db_conn_string(folder, "schedules"), inst_data)
        return cast(Self, cls.from_local(inst_data=inst_data, **config_value))

    @contextmanager
    def connect(self) -> Iterator[Connection]:
        with self._engine.begin() as connection:
            yield connection

    def _has_instigators_table(self, conn: Connection) -> bool:
        self._has_instigators = self._has_instigators or super()._has_instigators_table(conn)
        return self._has_instigators

    def has_instigators_table(self) -> bool:
        return self._has_instigators or super().has_instigators_table()

    def has_built_index(self, migration_name: str) -> bool:
        if migration_name not in self._built and super().has_built_index(migration_name):
            self._built.add(migration_name)
        return migration_name in self._built

"""Dagster's SQLite storage for runs, with the same file and tables, and quicker to open."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Self

from dagster._core.storage.runs import SqliteRunStorage
from dagster._core.storage.sqlite import create_db_conn_string
from dagster._serdes import ConfigurableClassData
from sqlalchemy import Connection

from novuslens_pipeline.orchestration.instance.sqlite_files import engine, revision


class RunStorage(SqliteRunStorage):
    @classmethod
    def from_config_value(
        cls, inst_data: ConfigurableClassData | None, config_value: Mapping[str, Any]
    ) -> Self:
        folder = config_value["base_dir"]
        if revision(Path(folder, "runs.db")):
            return cls(create_db_conn_string(folder, "runs"), inst_data)
        return cls.from_local(folder, inst_data)

    @contextmanager
    def connect(self) -> Iterator[Connection]:
        with engine(self._conn_string).begin() as connection:
            yield connection

"""Dagster's SQLite storage for events, with the same files and tables, and less work for each.

Dagster's own opens a connection for each query, and asks after its tables before most of them.
"""

from collections.abc import Callable, Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager, nullcontext
from functools import partial
from pathlib import Path
from typing import Any, Self

import dagster as dg
from dagster._core.storage.event_log import SqliteEventLogStorage
from dagster._core.storage.event_log.sqlite.sqlite_event_log import INDEX_SHARD_NAME
from dagster._serdes import ConfigurableClassData
from sqlalchemy import Connection

from novuslens_pipeline.orchestration.instance.sqlite_files import engine, revision, set_up_like


class EventStorage(SqliteEventLogStorage):
    def __init__(self, base_dir: str, inst_data: ConfigurableClassData | None = None) -> None:
        # What the index was seen to have. A migration that has run stays run.
        self._seen: set[str] = set()
        self._kept: dict[str, Connection] | None = None
        super().__init__(base_dir, inst_data)

    @classmethod
    def from_config_value(
        cls, inst_data: ConfigurableClassData | None, config_value: Mapping[str, Any]
    ) -> Self:
        return cls(inst_data=inst_data, **config_value)

    def _has(self, name: str, look: Callable[[], bool]) -> bool:
        if name not in self._seen and look():
            self._seen.add(name)
        return name in self._seen

    def has_table(self, table_name: str) -> bool:
        return self._has(f"table {table_name}", partial(super().has_table, table_name))

    def has_secondary_index(self, name: str) -> bool:
        return self._has(f"index {name}", partial(super().has_secondary_index, name))

    def _has_asset_key_col_on_connection(self, conn: Connection, column_name: str) -> bool:
        look = partial(super()._has_asset_key_col_on_connection, conn, column_name)
        return self._has(f"column {column_name}", look)

    @contextmanager
    def _connect(self, shard: str) -> Iterator[Connection]:
        with self._db_lock:
            own = engine(self.conn_string_for_shard(shard))
            if shard not in self._initialized_dbs:
                index, file = (Path(self.path_for_shard(s)) for s in (INDEX_SHARD_NAME, shard))
                if not (revision(file) or set_up_like(index, file)):
                    self._initdb(own)
                self._initialized_dbs.add(shard)
            if self._kept is None:
                with own.begin() as connection:
                    yield connection
                return
            if shard not in self._kept:
                self._kept[shard] = own.connect()
                # Synced when it closes. A power cut can lose the run's last events, and no more.
                self._kept[shard].exec_driver_sql("PRAGMA synchronous = NORMAL")
                self._kept[shard].commit()
            with self._kept[shard].begin():
                yield self._kept[shard]

    @contextmanager
    def keeping_connections(self) -> Iterator[None]:
        """One connection to each file, meanwhile. Others see each event at once, as ever."""
        kept = self._kept = {}
        try:
            yield
        finally:
            with self._db_lock:
                self._kept = None
                for connection in kept.values():
                    connection.close()


def for_one_run(instance: dg.DagsterInstance) -> AbstractContextManager[None]:
    """Hold this round a run in our own process. Another deployment's storage is left as it is."""
    storage = instance.event_log_storage
    return storage.keeping_connections() if isinstance(storage, EventStorage) else nullcontext()

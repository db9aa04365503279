"""What our storages for runs, events and ticks share.

Dagster's own make an engine for each query, and so compile each afresh. They also load every
migration each time that they open a file, only to learn that it has been set up.
"""

import sqlite3
from contextlib import closing, suppress
from functools import lru_cache
from pathlib import Path

from dagster._core.storage.sqlite import SQLITE_BUSY_TIMEOUT_SECONDS
from sqlalchemy import Engine, NullPool, create_engine

_SCHEMA = "SELECT sql FROM sqlite_master WHERE name NOT LIKE 'sqlite%' ORDER BY rowid"


@lru_cache(maxsize=8)
def engine(address: str) -> Engine:
    """With no pool it holds no file open, so a run's file can still be deleted."""
    options = {"timeout": SQLITE_BUSY_TIMEOUT_SECONDS, "check_same_thread": False}
    return create_engine(address, poolclass=NullPool, connect_args=options)


def _open(file: Path) -> closing[sqlite3.Connection]:
    return closing(sqlite3.connect(file, SQLITE_BUSY_TIMEOUT_SECONDS, isolation_level=None))


def revision(file: Path) -> str | None:
    """The migration that a file is stamped with. One that is not set up yet has none."""
    if file.exists():
        with suppress(sqlite3.Error), _open(file) as db:
            for (stamp,) in db.execute("SELECT version_num FROM alembic_version").fetchall():
                return str(stamp)
    return None


def set_up_like(model: Path, file: Path) -> bool:
    """Give a new file the tables of another, in one transaction. False if that was not done."""
    if not (stamp := revision(model)):
        return False
    with suppress(sqlite3.Error), _open(model) as source, _open(file) as db:
        db.execute("PRAGMA journal_mode = WAL")
        db.execute("BEGIN IMMEDIATE")
        for (statement,) in source.execute(_SCHEMA).fetchall():
            db.execute(statement)
        db.execute("INSERT INTO alembic_version VALUES (?)", [stamp])
        db.execute("COMMIT")
        return True
    return False

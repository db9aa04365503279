"""The accounts' database. SQLite, since the map and commands use it at the same time."""

import sqlite3
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager

from novuslens_pipeline.base.errors import Refusal
from novuslens_pipeline.base.home import FORMAT_VERSION, Home, require_known_format
from novuslens_pipeline.base.text import printable

Store = sqlite3.Connection
_TABLES = (
    "accounts (name TEXT PRIMARY KEY, password_hash TEXT, subject_hash TEXT UNIQUE)",
    """grants (account TEXT REFERENCES accounts ON DELETE CASCADE, org TEXT, role TEXT,
               PRIMARY KEY (account, org))""",
    """sessions (token_hash TEXT PRIMARY KEY, account TEXT REFERENCES accounts ON DELETE CASCADE,
                 expires REAL)""",
    "failures (name_hash TEXT PRIMARY KEY, count INTEGER, last REAL)",
    "audit (at REAL, who TEXT, act TEXT, org TEXT, detail TEXT)",
)


@contextmanager
def open_store(home: Home, *, write: bool = True) -> Iterator[Store]:
    """One transaction. A read makes no file, and so works on a home that has none."""
    if write:
        home.create()
        if not home.accounts_file.exists():
            home.accounts_file.touch(mode=0o600)
    path = home.accounts_file if home.accounts_file.exists() else ":memory:"
    with closing(sqlite3.connect(path, timeout=30, isolation_level=None)) as store, store:
        try:
            store.execute("PRAGMA foreign_keys = ON")
            store.execute("PRAGMA secure_delete = ON")
            store.execute("BEGIN IMMEDIATE" if write else "BEGIN")
            version = store.execute("PRAGMA user_version").fetchone()[0]
        except sqlite3.DatabaseError as error:
            raise Refusal(
                f"The accounts are locked, damaged or unwritable ({error})",
                f"Check {home.accounts_file.name}, or take it from a good backup",
            ) from None
        require_known_format(version)
        if not version:
            for table in _TABLES:
                store.execute(f"CREATE TABLE {table}")
            store.execute(f"PRAGMA user_version = {FORMAT_VERSION}")
        yield store


def record(store: Store, who: str, act: str, detail: str = "", org: str | None = None) -> None:
    """Add a line to the record of sign-ins and steward acts."""
    line = (time.time(), printable(who), act, org, printable(detail))
    store.execute("INSERT INTO audit VALUES (?, ?, ?, ?, ?)", line)

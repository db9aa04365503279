"""Print one row from a peer's database, with the peer's own DuckDB: ask.py FILE SQL."""

import sys

import duckdb

with duckdb.connect(sys.argv[1], read_only=True) as connection:
    print(*connection.sql(sys.argv[2]).fetchall()[0])

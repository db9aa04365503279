"""Checking the hash chain against the records."""

from collections.abc import Iterator

import polars as pl

from novuslens_pipeline.base.database import Database
from novuslens_pipeline.base.errors import Refusal
from novuslens_pipeline.log.chain import FIRST_LINK, ROWS_AT_ONCE, batch_hash, records_digest
from novuslens_pipeline.log.records import COLUMNS
from novuslens_pipeline.log.store import RESTORE

_UNUSED_IN_A_HEADER = " AND ".join(
    f"{name} IS NULL" for name in COLUMNS if name not in ("kind", "value", "detail")
)


def _records(db: Database, number: int, count: int) -> Iterator[pl.DataFrame]:
    for first in range(1, count, ROWS_AT_ONCE):
        yield db.frame(
            f"""SELECT {", ".join(COLUMNS)} FROM canonical_log
                WHERE batch = $number AND seq >= $first AND seq < $last ORDER BY seq""",
            number=number,
            first=first,
            last=first + ROWS_AT_ONCE,
        )


def verify_chain(db: Database) -> list[str]:
    """Each batch's hash, or a refusal that names the first batch at fault."""
    hashes: list[str] = []
    for number, count, numbered, stored, header in db.rows(
        f"""SELECT batch, count(*),
                  count(DISTINCT seq) = count(*) AND min(seq) = 0 AND max(seq) = count(*) - 1,
                  any_value(value) FILTER (
                      seq = 0 AND kind = 'batch' AND {_UNUSED_IN_A_HEADER}),
                  any_value(detail) FILTER (seq = 0)
           FROM canonical_log GROUP BY batch ORDER BY batch"""
    ):
        if number != len(hashes) + 1:
            raise Refusal(f"batch {len(hashes) + 1} was removed from the log", RESTORE)
        previous = hashes[-1] if hashes else FIRST_LINK
        records = records_digest(_records(db, number, count))
        if not numbered or stored != batch_hash(previous, number, header, records):
            raise Refusal(f"batch {number} was altered or reordered", RESTORE)
        hashes.append(stored)
    return hashes

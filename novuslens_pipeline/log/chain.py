"""The hash that ties a batch to its records and to the batch before."""

import hashlib
from collections.abc import Iterable

import polars as pl

from novuslens_pipeline.log.records import COLUMNS

ROWS_AT_ONCE = 500_000
FIRST_LINK = "0" * 64


def records_digest(frames: Iterable[pl.DataFrame]) -> str:
    """SHA-256 over plain column bytes: the same however the rows are split into frames.

    Each column feeds three streams: which rows are null, each text's length, and the values.
    """
    streams = {name: [hashlib.sha256() for _ in range(3)] for name in COLUMNS}
    for whole in frames:
        for frame in whole.iter_slices(ROWS_AT_ONCE):
            for name, (nulls, lengths, values) in streams.items():
                if name not in frame.columns:
                    nulls.update(b"\x01" * frame.height)
                    continue
                nulls.update(frame[name].is_null().to_numpy().tobytes())
                present = frame[name].drop_nulls().cast(COLUMNS[name])
                if present.dtype == pl.String:
                    lengths.update(present.str.len_bytes().to_numpy().astype("<u4").tobytes())
                    values.update(present.str.join("").cast(pl.Binary).item())
                else:
                    numbers = present.to_physical().to_numpy()
                    values.update(numbers.astype(numbers.dtype.newbyteorder("<")).tobytes())
    return hashlib.sha256(b"".join(s.digest() for c in streams.values() for s in c)).hexdigest()


def batch_hash(previous: str, number: int, header: str, records: str) -> str:
    """The hash that chains a batch to the one before."""
    return hashlib.sha256(f"{previous}\n{number}\n{header}\n{records}".encode()).hexdigest()

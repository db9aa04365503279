"""Comma-separated text with a header row."""

import re

import polars as pl

from novuslens_pipeline.base.errors import Refusal
from novuslens_pipeline.formats.table import ROW, Table


def _as_written(header: str) -> str:
    """polars renames a repeated header. Padding it instead lets the repeat be seen as one."""
    repeat = re.fullmatch(r"(.*)_duplicated_(\d{1,3})", header)
    return repeat[1] + " " * (int(repeat[2]) + 1) if repeat else header


def delimited_table(data: bytes) -> Table:
    try:
        frame = pl.read_csv(data, infer_schema=False).rename(_as_written)
    except pl.exceptions.PolarsError:
        raise Refusal(
            "it is not valid CSV: a quote is left open, or a row is longer than the header",
            "Export it again",
        ) from None
    filled = pl.any_horizontal(pl.exclude(ROW).is_not_null())
    return Table(frame.with_row_index(ROW, 2).filter(filled), tabular=True)

"""JSON Lines as a table, a slice at a time. Flat lines are read by polars, with no Python loop."""

from collections.abc import Iterator

import polars as pl

from novuslens_pipeline.base.errors import Refusal
from novuslens_pipeline.formats.json_text import ROWS_AT_ONCE, decode_piece
from novuslens_pipeline.formats.table import ROW, SLICE_BYTES, WIDEST, Table, table_of

# Below this, polars costs more than it saves.
BY_COLUMNS_BYTES = 2_000_000
# A quote after any of these opens a string or lies within one. Any other ends one.
_KEY = r'([^\\,:{\s]"\s*:\s*)'
_FRACTION = r"(-?(?:0|[1-9]\d*)(?:\.\d+(?:[eE][-+]?\d+)?|[eE][-+]?\d+))"
# Nesting, half of a character, a key that _KEY would miss, and anything but one object.
_NOT_FLAT = r'"\s*:\s*[\[{]|\\u[dD][89a-fA-F]|[\\,:{\s]"\s*:|^[^{]|[^}]$|\}\s*\{'


def numbered(rows: list[tuple[int, object]]) -> Table:
    """Objects, each with the line that it starts on."""
    for line, row in rows:
        if not isinstance(row, dict):
            raise Refusal("this entry is not an object", "Write one {...} on each line", row=line)
    lines = pl.Series(ROW, [line for line, _ in rows], dtype=pl.Int64)
    return Table(table_of([row for _, row in rows]).frame.with_columns(lines), loose=True)


def _by_columns(lines: pl.DataFrame, data: bytes) -> pl.DataFrame | None:
    text = lines["text"]
    if text.str.contains(_NOT_FLAT).any():
        return None
    # polars would respell a fraction, which may be an id, and take a null for a missing key.
    quoted = text
    for value, spelt in ((_FRACTION, '${1}"${2}"'), ("null", r'${1}"\u0000"')):
        if text.str.contains(rf":\s*{value}\s*[,}}]").any():
            quoted = quoted.str.replace_all(_KEY + value, spelt)
    if quoted is not text:
        data = quoted.str.join("\n").cast(pl.Binary).item()
    try:
        names = pl.scan_ndjson(data, infer_schema_length=None).collect_schema().names()
        if not 0 < len(names) <= WIDEST or ROW in names:
            return None
        frame = pl.read_ndjson(data, schema=dict.fromkeys(names, pl.String))
    except pl.exceptions.PolarsError:
        return None
    # A key that is repeated on a line fills one cell. The quick count may take text for a key.
    cells = sum(column.count() for column in frame)
    has_all = cells == data.count(b'":') or cells == text.str.count_matches(_KEY).sum()
    return frame.with_columns(lines[ROW]) if has_all and frame.height == lines.height else None


def json_line_slices(data: bytes) -> Iterator[Table]:
    start, line = 0, 1
    while start < len(data):
        end = data.find(b"\n", start + SLICE_BYTES) + 1 or len(data)
        part = data[start:end]
        text = pl.Series("text", [part]).cast(pl.String).str.split("\n").explode()
        numbers = pl.int_range(line, line + len(text), eager=True).alias(ROW)
        lines = pl.DataFrame([numbers, text.str.strip_chars()]).filter(pl.col("text") != "")
        frame = _by_columns(lines, part) if len(data) >= BY_COLUMNS_BYTES else None
        if frame is not None:
            yield Table(frame, loose=True)
        else:
            for some in lines.iter_slices(ROWS_AT_ONCE):
                yield numbered([(n, decode_piece(n, row.encode())) for n, row in some.iter_rows()])
        start, line = end, line + len(text) - 1

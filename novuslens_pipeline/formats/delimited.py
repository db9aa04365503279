"""CSV, TSV and their kin, a slice at a time. A row's number is the line that it starts on.

polars reads what is regular. From the first slice that is not, Python's `csv` takes over, since it
bears with stray quotes and can say which line is at fault.
"""

import csv
import io
import re
from collections import Counter
from collections.abc import Collection, Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import islice

import polars as pl

from novuslens_pipeline.base.errors import Refusal
from novuslens_pipeline.formats import layout
from novuslens_pipeline.formats.table import ROW, SLICE_BYTES, Table

SEPARATORS = {"comma": ",", "semicolon": ";", "tab": "\t", "pipe": "|"}
_HEAD_BYTES = 1024**2
_ROWS_AT_ONCE = 20_000
_STATED = re.compile(rb'"?sep=([,;\t|])"?[,;\t|]*\r?\n', re.IGNORECASE)
_LONE_RETURN = re.compile(rb"\r(?!\n)")
csv.field_size_limit(SLICE_BYTES)

Record = tuple[int, list[str]]


def _records(
    data: bytes, start: int, line: int, separator: str, *, strict: bool = True
) -> Iterator[Record]:
    stream = io.BytesIO(data)
    stream.seek(start)
    lines = (text.decode(errors="ignore") for text in stream)
    if strict:
        # Padding after a closing quote is no fault.
        lines = (re.sub(rf'(?<=[^"]") +(?=[{separator}\r\n]|$)', "", text) for text in lines)
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=strict)
    at = line
    try:
        for cells in reader:
            yield at, cells
            at = line + reader.line_num
    except csv.Error:
        raise Refusal(
            "it is not valid CSV: a quote is left open or out of place, or the file is cut short",
            "Export it again, whole, or mend the quotes",
            row=at,
        ) from None


def _head(data: bytes, start: int, separator: str) -> list[Record]:
    head: list[Record] = []
    with suppress(Refusal):
        records = _records(data[:_HEAD_BYTES], start, 1 + bool(start), separator, strict=False)
        head.extend(islice((r for r in records if layout.filled(r[1])), layout.HEAD_ROWS))
    return head


def _separator(data: bytes, known: Collection[str]) -> str:
    """The one that shows the most fields' names, and then the most rows of one width."""

    def score(separator: str) -> tuple[int, int, int]:
        rows = [cells for _, cells in _head(data, 0, separator)]
        if not rows:
            return 0, 0, 0
        header = rows[layout.find_header(rows, known)]
        alike = Counter(map(len, rows))[len(header)] if len(header) > 1 else 0
        return layout.recognised(header, known), alike, len(header)

    scores = {separator: score(separator) for separator in SEPARATORS.values()}
    return max(scores, key=scores.__getitem__)


def _by_columns(
    part: bytes, line: int, lines: int, names: list[str], separator: str
) -> pl.DataFrame | None:
    quoted = b'"' in part
    if quoted and (f'{separator} "'.encode() in part or b'\n "' in part):
        return None
    try:
        frame = pl.read_csv(
            part,
            has_header=False,
            separator=separator,
            schema=dict.fromkeys(names, pl.String),
            missing_columns="insert",
        )
    except pl.exceptions.PolarsError:
        return None
    numbers = pl.int_range(line, line + frame.height, eager=True)
    if extra := lines - frame.height:
        breaks = frame.select(pl.sum_horizontal(pl.all().str.count_matches("\n"))).to_series()
        if breaks.sum() != extra:
            return None
        numbers += breaks.cum_sum() - breaks
    return frame.with_columns(numbers.alias(ROW))


def _by_rows(records: Iterator[Record], names: list[str]) -> Iterator[pl.DataFrame]:
    width, schema = len(names), {**dict.fromkeys(names, pl.String), ROW: pl.Int64}
    while some := list(islice(records, _ROWS_AT_ONCE)):
        for line, cells in some:
            if layout.filled(cells[width:]) and not layout.is_summary(cells):
                raise _too_long(line)
        rows = [[*(c or None for c in (cells + [""] * width)[:width]), n] for n, cells in some]
        yield pl.DataFrame(rows, schema=schema, orient="row")


def _too_long(line: int) -> Refusal:
    return Refusal(
        "it is not valid CSV: this row is longer than the header",
        "Put quotes round a value that holds the separator, or give the right --separator",
        row=line,
    )


def _slice_end(data: bytes, start: int) -> int:
    """The end of a line that lies outside quotes, if one is near."""
    end = data.find(b"\n", start + SLICE_BYTES) + 1 or len(data)
    quotes = data.count(b'"', start, end) if data.find(b'"', start, end) >= 0 else 0
    while quotes % 2 and end < min(len(data), start + 2 * SLICE_BYTES):
        last, end = end, data.find(b"\n", end) + 1 or len(data)
        quotes += data.count(b'"', last, end)
    return end


def _frames(
    data: bytes, start: int, line: int, names: list[str], separator: str
) -> Iterator[pl.DataFrame]:
    while start < len(data):
        part = data[start : _slice_end(data, start)]
        lines = part.count(b"\n") + (not part.endswith(b"\n"))
        frame = _by_columns(part, line, lines, names, separator)
        if frame is None:
            yield from _by_rows(_records(data, start, line, separator), names)
            return
        yield frame
        start, line = start + len(part), line + lines


def _refuse_cut_short(data: bytes, rows: list[Record], width: int, separator: str) -> None:
    """A last line that stops early, in a file whose writer gives every row all its cells."""
    last = data[data.rfind(b"\n") + 1 :]
    if not last.strip() or last.count(b'"') % 2:
        return
    line = data.count(b"\n") + 1
    cells = next(_records(last, 0, line, separator, strict=False))[1]
    regular = all(len(others) >= width for at, others in rows if at != line)
    if len(cells) < width and regular and not layout.is_summary(cells):
        raise Refusal(
            "it is cut short: its last row stops early",
            "Export it again, whole; or if that row is right, end it with a line break",
            row=line,
        )


def delimited_slices(data: bytes, separator: str | None, known: Collection[str]) -> Iterator[Table]:
    """`known` holds the keys of headers that the caller would recognise."""
    if b"\r" in data and _LONE_RETURN.search(data):
        data = _LONE_RETURN.sub(b"\n", data.replace(b"\r\r\n", b"\n"))
    stated = _STATED.match(data)
    separator = separator or (stated[1].decode() if stated else _separator(data, known))
    head = _head(data, stated.end() if stated else 0, separator)
    if not head:
        raise Refusal("it has no header row", "Export it again")
    rows = [cells for _, cells in head]
    at = layout.find_header(rows, known)
    line, header = head[at]
    _refuse_cut_short(data, head[at + 1 :], len(header), separator)
    names = layout.header_names(header)
    start, line = 0, line + sum(cell.count("\n") for cell in header) + 1
    if len(head) == at + 1:
        # A quote left open in the header would swallow every row.
        next(r for r in _records(data, 0, 1, separator) if r[0] >= head[at][0])
    for _ in range(line - 1):
        start = data.find(b"\n", start) + 1 or len(data)

    def table(frame: pl.DataFrame, *, last: bool) -> Table:
        found = layout.body(frame, last=last)
        notes = layout.title_notes(rows[:at]) + found.notes
        return replace(found, notes=notes, point_is_decimal=separator == ",")

    frames = _frames(data, start, line, names, separator)
    held = next(frames, pl.DataFrame(schema={**dict.fromkeys(names, pl.String), ROW: pl.Int64}))
    for frame in frames:
        yield table(held, last=False)
        held = frame
    yield table(held, last=True)

"""A long list of JSON objects straight to columns, without a dictionary for each row."""

from contextlib import suppress
from itertools import chain
from operator import attrgetter
from typing import Any

import msgspec
import polars as pl

from novuslens_pipeline.formats.table import ROW, text_column

# Below this, setting up costs more than it saves.
FEWEST_BYTES = 200_000
_MOST_KEYS = 60
_ROWS_SAMPLED = 200
_raw_rows = msgspec.json.Decoder(list[msgspec.Raw])
_raw_members = msgspec.json.Decoder(dict[str, msgspec.Raw])


def _decoded(array: bytes) -> tuple[list[Any], dict[str, str]] | None:
    """The rows, and the key behind each of their attributes."""
    with suppress(ValueError, RecursionError):
        rows = _raw_rows.decode(array)
        # A few rows nearly always show every key. If one is missed, all are looked at.
        for some in (rows[:: len(rows) // _ROWS_SAMPLED + 1], rows):
            found = set[str](chain.from_iterable(map(_raw_members.decode, some)))
            if len(found) > _MOST_KEYS:
                break
            keys = {f"at{number}": key for number, key in enumerate(found)}
            fields = [(name, Any, ...) for name in keys]
            row = msgspec.defstruct(
                "Row", fields, rename=keys, forbid_unknown_fields=True, gc=False
            )
            with suppress(msgspec.ValidationError):
                return msgspec.json.Decoder(list[row], float_hook=str).decode(array), keys  # type: ignore[valid-type]
    return None


def by_columns(array: bytes) -> pl.DataFrame | None:
    """None where the list is short or unusual, and the slower way must judge it."""
    # An escaped colon would spoil the count below.
    has_escape = b"\\" in array and b"\\u003" in array
    if len(array) < FEWEST_BYTES or has_escape or not (decoded := _decoded(array)):
        return None
    rows, keys = decoded
    columns = [text_column(key, list(map(attrgetter(name), rows))) for name, key in keys.items()]
    # Of a key that is given twice only one is kept, and a colon goes missing with the other.
    colons = sum(
        column.count() * (1 + column.name.count(":"))
        + column.str.count_matches(":", literal=True).sum()
        for column in columns
    )
    if not columns or ROW in keys.values() or colons != array.count(b":"):
        return None
    return pl.DataFrame(sorted(columns, key=attrgetter("name")))

"""A long list of JSON objects straight to columns, without a dictionary for each row."""

import re
from operator import attrgetter
from typing import Any

import msgspec
import polars as pl

from novuslens_pipeline.formats.table import ROW, text_column

# Below this, setting up costs more than it saves.
FEWEST_BYTES = 200_000
_MOST_KEYS = 60
_UNKNOWN_KEY = re.compile(r"Object contains unknown field `(.*)` - at")


def _decoded(array: bytes) -> tuple[list[Any], dict[str, str]] | None:
    """The rows, and the key behind each of their attributes. Keys are learnt as they are met."""
    keys: dict[str, str] = {}
    while len(keys) <= _MOST_KEYS:
        try:
            fields = [(name, Any, ...) for name in keys]
            row = msgspec.defstruct(
                "Row", fields, rename=keys, forbid_unknown_fields=True, gc=False
            )
            return msgspec.json.Decoder(list[row], float_hook=str).decode(array), keys  # type: ignore[valid-type]
        except (ValueError, RecursionError) as error:
            if not (unknown := _UNKNOWN_KEY.match(str(error))):
                break
            keys[f"at{len(keys)}"] = unknown[1]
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

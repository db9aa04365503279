"""Checking a large table a slice at a time, with the result that checking it whole would give."""

from collections.abc import Iterable, Iterator
from itertools import chain

from novuslens_pipeline.formats.table import Table, stack
from novuslens_pipeline.inputs.checking import raw_column
from novuslens_pipeline.inputs.coercion import ID_KINDS
from novuslens_pipeline.inputs.fields import Kind, TableSpec
from novuslens_pipeline.inputs.matching import match_columns


def _stands_alone(spec: TableSpec, table: Table, chosen: dict[str, str]) -> bool:
    """True if it holds no date, number or id whose reading depends on the rest of the file."""
    matched = match_columns(spec, table, chosen)
    in_doubt = {
        Kind.TIME: r"^(?:[^0-9]|[0-9]{1,3}[^0-9])",
        Kind.NUMBER: "," if table.point_is_decimal else "[.,]",
        **dict.fromkeys(ID_KINDS, r"^\s*[0-9]+[.,][0-9]"),
    }
    return not any(
        raw_column(table, matched[field.name]).str.contains(in_doubt[field.kind]).any()
        for field in spec.fields
        if matched[field.name] and field.kind in in_doubt
    )


def independent_slices(
    spec: TableSpec, first: Table, more: Iterable[Table], chosen: dict[str, str]
) -> Iterator[Table]:
    """Those that stand alone, and then all the others as one."""
    rest = iter(more)
    second = next(rest, None)
    if second is None:
        yield first
        return
    entangled = []
    for table in chain([first, second], rest):
        if _stands_alone(spec, table, chosen):
            yield table
        else:
            entangled.append(table)
    if entangled:
        yield stack(entangled)

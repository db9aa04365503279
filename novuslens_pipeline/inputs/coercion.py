"""A column of text to its field's type, with the rows that cannot be read."""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Any

import msgspec
import polars as pl

from novuslens_pipeline.base.text import LONGEST_ID
from novuslens_pipeline.formats import values
from novuslens_pipeline.formats.options import Options
from novuslens_pipeline.formats.table import EXPLICIT_NULL, NESTED
from novuslens_pipeline.inputs.fields import Field, Kind
from novuslens_pipeline.twin.vocabulary import CLEARED

_IDS = (Kind.ID, Kind.OWN_ID, Kind.HASHED_ID, Kind.OWNER, Kind.CHOICE)
_A_PERSON = r"^user:|\[email\]"


@dataclass(frozen=True)
class Reading:
    options: Options
    now: datetime


@dataclass(frozen=True)
class Problem:
    where: pl.Series
    cause: str
    mend: str


def names_a_person(owners: pl.Series) -> pl.Series:
    return owners.str.contains(_A_PERSON).fill_null(False)


def _typed(
    field: Field, text: pl.Series, reading: Reading, tabular: bool
) -> tuple[pl.Series, list[Problem]]:
    def unread(typed: pl.Series, cause: str, mend: str) -> Problem:
        return Problem(text.is_not_null() & typed.is_null(), cause, mend)

    if field.kind is Kind.NUMBER:
        numbers = values.numbers(text, reading.options, tabular)
        return numbers, [unread(numbers, "it is not a finite number", "Write it as 4 or 2.5")]
    if field.kind is Kind.SWITCH:
        switches = values.switches(text)
        return switches, [unread(switches, "it is neither true nor false", "Write one of those")]
    if field.kind is Kind.TIME:
        times = values.times(text, reading.options)
        ahead = times > reading.now + timedelta(days=1)
        return times, [
            unread(times, "it is not a date", "Write it as 2026-10-01 or 2026-10-01T09:00:00Z"),
            Problem(ahead, "it is more than a day ahead", "Correct the date, or this clock"),
        ]
    problems = []
    if field.kind in _IDS:
        text = values.folded(text)
    if field.kind in (*_IDS, Kind.LABEL):
        cause = f"it is longer than {LONGEST_ID} characters"
        problems.append(Problem(text.str.len_chars() > LONGEST_ID, cause, "Use a shorter id"))
    if field.kind is Kind.OWN_ID:
        mend = "Give it an id that names no person"
        problems.append(Problem(values.has_email(text), "it is an email address", mend))
    return (text if field.kind in (Kind.HASHED_ID, Kind.LIST) else values.scrubbed(text)), problems


def coerce(
    field: Field, raw: pl.Series, reading: Reading, tabular: bool
) -> tuple[pl.Series, list[Problem]]:
    if raw.null_count() == len(raw) and len(raw) > 1:
        blank, _ = coerce(field, raw.head(1), reading, tabular)
        return blank.new_from_index(0, len(raw)), []
    text = raw.str.strip_chars()
    explicit_null = text == EXPLICIT_NULL
    if tabular and field.kind is not Kind.HASHED_ID:
        explicit_null |= text == "-"
    nested = text.str.starts_with(NESTED) & (field.kind not in (Kind.LIST, Kind.ANY))
    absent = (explicit_null | nested | (text == "")).fill_null(False)
    typed, problems = _typed(
        field, text.set(absent, None) if absent.any() else text, reading, tabular
    )
    if field.clearable:
        typed = typed.set(explicit_null.fill_null(False), CLEARED)
    problems.append(Problem(nested, "it holds a list or an object", "Give one plain value"))
    return typed.alias(field.name), [problem for problem in problems if problem.where.any()]


def list_entries(text: str, tabular: bool) -> Iterator[Any]:
    """A list as JSON has it or, in a table's cell, with `;`, `,`, `|` or lines between entries."""
    entries: Any = re.split(r"[;,|\n]", text) if tabular else [text]
    if text.startswith((NESTED, "[")):
        with suppress(msgspec.DecodeError, RecursionError):
            entries = msgspec.json.decode(text.removeprefix(NESTED))
    for entry in entries if isinstance(entries, list) else [entries]:
        if not isinstance(entry, str) or entry.strip():
            yield entry

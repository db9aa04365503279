"""A ticket or workflow history: which group handled which case, and when."""

from pathlib import Path

import polars as pl

from novuslens_pipeline.base.errors import Refusal
from novuslens_pipeline.base.text import counted
from novuslens_pipeline.formats.options import Options
from novuslens_pipeline.formats.reading import read_table
from novuslens_pipeline.formats.table import EXPLICIT_NULL, ROW, Content, Table, header_key
from novuslens_pipeline.importers.contract import Imported, Importer
from novuslens_pipeline.inputs.checking import raw_column
from novuslens_pipeline.inputs.coercion import DOTTED_ID, PLACEHOLDERS, plain_ids
from novuslens_pipeline.inputs.contract import Note, matched_columns
from novuslens_pipeline.inputs.fields import Field, Kind, TableSpec
from novuslens_pipeline.inputs.matching import match_columns, refuse_people_column, spellings
from novuslens_pipeline.inputs.telemetry import TELEMETRY

_EVENTS = TableSpec(
    "events",
    (
        Field(
            "case",
            Kind.HASHED_ID,
            "The ticket or case.",
            required=True,
            headers=(
                "case:concept:name",
                "case id",
                "ticket id",
                "ticket",
                "incident id",
                "case number",
                "ticket number",
                "issue key",
            ),
        ),
        Field(
            "group",
            Kind.ID,
            "The team that handled it.",
            required=True,
            headers=(
                "org:group",
                "assignment group",
                "assigned group",
                "support group",
                "team",
                "queue",
            ),
        ),
        Field(
            "at",
            Kind.TIME,
            "When.",
            required=True,
            headers=("time:timestamp", "timestamp", "date time", "time", "event time", "date"),
        ),
    ),
)


def _groups(text: pl.Series) -> pl.Series:
    """As the checks will read them, so that a group is declared under the id that its steps get."""
    text = text.str.strip_chars()
    return plain_ids(text, dotted=bool(text.str.contains(DOTTED_ID).any()))


def _with_day(table: Table, at: pl.Series) -> pl.Series:
    """A time of day takes its day from a `Date` column."""
    days = [header for header in table.headers if header_key(header) in ("date", "eventdate")]
    if len(days) != 1 or not at.str.contains(r"^(1899-12-3\d )?\d\d?:\d\d").all():
        return at
    # A workbook gives every day a time, and every time a day.
    day = table.frame[days[0]].str.strip_chars().str.strip_suffix(" 00:00:00")
    return day + " " + at.str.replace(r"^1899-12-3\d ", "")


def _read(path: Path, options: Options) -> Imported:
    table = read_table(path, options, spellings(_EVENTS.fields))
    if not table.frame.height:
        raise Refusal("it holds no events", "Export it again")
    matched = match_columns(_EVENTS, table, options.columns)
    refuse_people_column(matched["group"][0], "group")
    case, group, at = (raw_column(table, headers) for headers in matched.values())
    events = pl.DataFrame(
        {ROW: table.frame[ROW], "case": case, "cell": _groups(group), "at": _with_day(table, at)}
    )
    nobody = ["", "-", EXPLICIT_NULL, *PLACEHOLDERS]
    steps = events.filter(~pl.col("cell").str.to_lowercase().is_in(nobody))
    if not steps.height:
        raise Refusal("no event in it names a group", "Check --column group=HEADER", field="group")
    groups = steps["cell"].unique()
    notes = [Note.open(f"{counted(steps.height, 'event')} in {counted(len(groups), 'group')}")]
    notes += matched_columns("events", {name: found[0] for name, found in matched.items()})
    notes += map(Note.open, table.notes)
    if unassigned := events.height - steps.height:
        notes.append(Note.open(f"passed over: {counted(unassigned, 'event')} with no group"))
    records = Table(steps.with_columns(kind=pl.lit("step")), tabular=True)
    return Imported(
        [(TELEMETRY, Content(tables={"records": records}))], notes, dict.fromkeys(groups, "team")
    )


EVENTLOG = Importer(
    name="eventlog",
    about="A ticket or workflow history (case, group, time). Each change of group is a handoff.",
    becomes=(TELEMETRY,),
    read=_read,
    columns=tuple(described.name for described in _EVENTS.fields),
)

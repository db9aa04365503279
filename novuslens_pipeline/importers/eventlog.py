"""A ticket or workflow history: which group handled which case, and when."""

from dataclasses import replace
from pathlib import Path

import polars as pl

from novuslens_pipeline.base.errors import Refusal
from novuslens_pipeline.base.text import counted
from novuslens_pipeline.formats.options import Options
from novuslens_pipeline.formats.reading import read_table
from novuslens_pipeline.formats.table import EXPLICIT_NULL, ROW, Content, Table
from novuslens_pipeline.importers.contract import Imported, Importer
from novuslens_pipeline.inputs.contract import Note
from novuslens_pipeline.inputs.fields import Field, Kind, TableSpec
from novuslens_pipeline.inputs.matching import match_columns, refuse_people_column
from novuslens_pipeline.inputs.telemetry import TELEMETRY

_EVENTS = TableSpec(
    "events",
    (
        Field(
            "case",
            Kind.HASHED_ID,
            "The ticket or case.",
            required=True,
            headers=("case:concept:name", "case id", "ticket id", "ticket", "incident id"),
        ),
        Field(
            "group",
            Kind.ID,
            "The team that handled it.",
            required=True,
            headers=("org:group", "assignment group", "team", "queue"),
        ),
        Field(
            "at",
            Kind.TIME,
            "When.",
            required=True,
            headers=("time:timestamp", "timestamp", "time", "event time", "date"),
        ),
    ),
)


def _read(path: Path, options: Options) -> Imported:
    table = replace(read_table(path, options), tabular=True)
    case, group, at = (
        found[0] for found in match_columns(_EVENTS, table, options.columns).values()
    )
    refuse_people_column(group, "group")
    events = pl.DataFrame(
        {
            ROW: table.frame[ROW],
            "case": table.frame[case],
            "cell": table.frame[group].str.strip_chars(),
            "at": table.frame[at],
        }
    )
    steps = events.filter(~pl.col("cell").is_in(["", "-", EXPLICIT_NULL]))
    if not steps.height:
        raise Refusal("no event in it names a group", "Check --column group=HEADER", field="group")
    groups = steps["cell"].unique()
    notes = [Note.open(f"{counted(steps.height, 'event')} in {counted(len(groups), 'group')}")]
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

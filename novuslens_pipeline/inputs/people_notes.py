"""What a people export's summary says of the rows that it skipped."""

import polars as pl

from novuslens_pipeline.base.errors import FAULTS_SHOWN
from novuslens_pipeline.formats.table import ROW
from novuslens_pipeline.inputs.checking import Checked
from novuslens_pipeline.inputs.contract import Note


def skipped_notes(unknown: pl.DataFrame, table: Checked) -> list[Note]:
    notes = []
    if unknown.height:
        by_team = unknown.group_by("team", maintain_order=True).agg(pl.col("spelt").first(), ROW)
        for _, spelt, rows in by_team.head(FAULTS_SHOWN).iter_rows():
            shown = ", ".join(f"row {row}" for row in rows[:FAULTS_SHOWN])
            more = " and more" if len(rows) > FAULTS_SHOWN else ""
            text = f"unknown-team '{spelt}': {shown}{more}"
            notes.append(Note(text, text, None))
        why = "unknown-team: rows whose team is not in 'teams' were skipped, and keep their place"
        notes.append(Note(f"{why} ({unknown.height} skipped)", why, f"{why}; see the receipt"))
    for fault in table.faults[:FAULTS_SHOWN]:
        text = f"skipped: row {fault.row}, field '{fault.field}': {fault.cause}"
        notes.append(Note(text, text, None))
    if table.invalid:
        why = "invalid rows were skipped"
        notes.append(Note(f"{why} ({len(table.invalid)} skipped)", why, f"{why}; see the receipt"))
    return notes


def conflict_notes(rows: pl.Series) -> list[Note]:
    why = "people whose rows give them different teams were skipped, and keep their place"
    shown = "skipped: " + ", ".join(f"row {row}" for row in rows.head(FAULTS_SHOWN))
    shown += " and more" * (len(rows) > FAULTS_SHOWN)
    return [
        Note(f"{why} ({len(rows)} rows)", why, f"{why}; see the receipt"),
        Note(shown, shown, None),
    ]

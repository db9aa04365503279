"""Incidents as telemetry: one record for each service that each one affected."""

from collections import Counter
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

import polars as pl

from novuslens_pipeline.base.errors import Refusal
from novuslens_pipeline.base.text import counted, fold
from novuslens_pipeline.formats.options import Options
from novuslens_pipeline.formats.reading import read_documents, read_table, suffix_of
from novuslens_pipeline.formats.table import Content
from novuslens_pipeline.formats.values import times
from novuslens_pipeline.importers.contract import (
    CELL_FLAG,
    ONE_PAGE,
    Imported,
    Importer,
    numbered,
    passed_over,
)
from novuslens_pipeline.importers.incident_lists import (
    COLUMNS,
    Incident,
    from_documents,
    from_table,
)
from novuslens_pipeline.inputs.contract import Note
from novuslens_pipeline.inputs.matching import spellings
from novuslens_pipeline.inputs.telemetry import TELEMETRY


def _documents(path: Path, options: Options) -> list[Any]:
    """Nothing for a table. JSON is not read as one, since its envelope tells of other pages."""
    # `from_documents` applies --where, to the incidents inside the envelope.
    options = replace(options, where={})
    if suffix_of(path) in (".json", ".jsonl", ".ndjson", ".yaml", ".yml"):
        return read_documents(path, options)
    if suffix_of(path) not in (".csv", ".tsv", ".xlsx"):
        with suppress(Refusal):
            return [found for found in read_documents(path, options) if not isinstance(found, str)]
    return []


def _incidents(path: Path, options: Options) -> tuple[list[Incident], list[Note]]:
    if documents := _documents(path, options):
        incidents, has_more = from_documents(documents, options)
        return incidents, [ONE_PAGE] * has_more
    return from_table(read_table(path, options, spellings(COLUMNS.fields)), options)


def _by_service(incidents: list[Incident], options: Options) -> list[tuple[str, str, Incident]]:
    """Each record's id, its cell, and its incident."""
    starts = times(pl.Series([i.at or None for i in incidents], dtype=pl.String), options)
    repeats: Counter[tuple[object, str]] = Counter()
    records = []
    for incident, start in zip(incidents, starts, strict=True):
        for cell in dict.fromkeys(map(fold, incident.services)):
            own_id = fold(incident.id)
            if not own_id:
                # Known by its start, so that it is still the same one once it is resolved.
                repeats[start, cell] += 1
                own_id = f"{start}#{repeats[start, cell]}"
            records.append((f"{own_id}/{cell}", cell, incident))
    # Pages fetched at different times may hold an incident both open and resolved.
    resolved = {key for key, _, incident in records if incident.resolved_at}
    return [record for record in records if record[2].resolved_at or record[0] not in resolved]


def _without_backfilled(incidents: list[Incident], options: Options) -> list[Incident]:
    """One that ends before it starts has no true start. In a table, that is a slip to mend."""
    spans = [(i.at, i.resolved_at) if i.may_be_backfilled else ("", "") for i in incidents]
    starts, ends = (
        times(pl.Series([span[end] or None for span in spans], dtype=pl.String), options)
        for end in (0, 1)
    )
    return [i for i, backwards in zip(incidents, ends < starts, strict=True) if not backwards]


def _read(path: Path, options: Options) -> Imported:
    listed, reading_notes = _incidents(path, options)
    unplanned = [incident for incident in listed if not incident.is_planned]
    unmerged = [incident for incident in unplanned if not incident.is_merged]
    real = _without_backfilled(unmerged, options)
    if not real:
        cause = "it holds only planned maintenance" if listed and not unplanned else None
        raise Refusal(cause or "it holds no incidents", "Export a period that had some")
    fallback = options.fields.get("cell", "").strip()
    taken = [
        incident if incident.services else replace(incident, services=[fallback])
        for incident in real
        if incident.services or fallback
    ]
    if not taken:
        raise Refusal(
            "no incident in it names a service",
            "Give them all to one cell with --cell CELL, or use --column service=HEADER",
            field="service",
        )
    records = _by_service(taken, options)
    cells = counted(len({cell for _, cell, _ in records}), "service")
    notes = [Note.open(f"{counted(len(taken), 'incident')} in {cells}")]
    if still_open := len({i.row for _, _, i in records if not i.resolved_at}):
        why = "no recovery time is known. If the file gives one, use --column resolved_at=HEADER"
        notes.append(Note.open(f"{still_open} not resolved, so {why}"))
    if (unnamed := sum(not incident.services for incident in real)) and fallback:
        notes.append(Note.open(f"given to --cell: {counted(unnamed, 'incident')} with no service"))
    notes += passed_over(len(real) - len(taken), "incident", "with no service (see --cell)")
    notes += passed_over(len(listed) - len(unplanned), "period", "of planned maintenance")
    notes += passed_over(len(unplanned) - len(unmerged), "incident", "merged into another")
    notes += passed_over(len(unmerged) - len(real), "incident", "entered after it was resolved")
    rows = [
        {"id": key, "kind": "incident", "cell": cell, "at": i.at, "resolved_at": i.resolved_at}
        for key, cell, i in records
    ]
    table = replace(numbered(rows, [incident.row for _, _, incident in records]), tabular=True)
    return Imported([(TELEMETRY, Content(tables={"records": table}))], notes + reading_notes)


INCIDENTS = Importer(
    name="incidents",
    about="Incidents from PagerDuty, Statuspage or a table, but not planned maintenance.",
    becomes=(TELEMETRY,),
    read=_read,
    fields=(CELL_FLAG,),
    columns=tuple(described.name for described in COLUMNS.fields),
)

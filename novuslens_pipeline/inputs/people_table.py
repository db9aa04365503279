"""An HR system's table as a people export: who in it is still here, and where its teams go."""

from dataclasses import replace
from datetime import datetime, time
from typing import Any

import polars as pl

from novuslens_pipeline.base.errors import FAULTS_SHOWN, Fault, Refusal
from novuslens_pipeline.base.text import fold
from novuslens_pipeline.formats import values
from novuslens_pipeline.formats.table import EXPLICIT_NULL, ROW, Content, Table, header_key
from novuslens_pipeline.inputs.coercion import PLACEHOLDERS, Reading
from novuslens_pipeline.inputs.contract import Note
from novuslens_pipeline.inputs.fields import Field, Kind, TableSpec
from novuslens_pipeline.inputs.matching import (
    every_header_for,
    match_columns,
    refuse_people_column,
    refuse_unmatched,
)


def _listed(text: str) -> tuple[str, ...]:
    return tuple(" ".join(text.split()).split(", "))


CELL = Field("cell", Kind.ID, "The team's cell.", headers=("cell id",))
STATUS = Field(
    "status",
    Kind.CHOICE,
    "Whether they are still here.",
    headers=_listed(
        """worker status, employee status, employment status, emp status, hr status, staff status,
        assignment status, account status, user status"""
    ),
)
ACTIVE = Field(
    "active",
    Kind.SWITCH,
    "False for someone who is no longer here.",
    headers=_listed("is active, active flag, active status, enabled, account enabled"),
)
INACTIVE = Field(
    "inactive",
    Kind.SWITCH,
    "True for someone who is no longer here.",
    headers=_listed("is inactive, terminated, is terminated, leaver, disabled"),
)
END_DATE = Field(
    "end_date",
    Kind.TIME,
    "Their last day.",
    headers=_listed(
        """termination date, term date, terminated on, date of termination, leaving date,
        date of leaving, date left, exit date, separation date, employment end date,
        last working day, last day of work, last day, ended, ended at"""
    ),
)
MORE_COLUMNS = (CELL, STATUS, ACTIVE, INACTIVE, END_DATE)
_HERE = _listed(
    """active, a, current, employed, enabled, working, aktiv, actif, on leave, leave, loa,
    leave of absence, paid leave, unpaid leave, parental leave, maternity leave, sick leave,
    active on leave, active assignment, probation, notice, on notice, full time, part time,
    permanent, temporary, contractor, intern"""
)
_GONE = _listed(
    """inactive, i, terminated, term, termed, left, leaver, former, ended, exited, resigned,
    retired, separated, dismissed, deceased, withdrawn, offboarded, disabled, deactivated,
    deprovisioned, deleted, not active, inaktiv, inactif"""
)
_NO_END = r"\b(9999|4712|2999)\b|^99991231|^0000-?00|^(1900-01-01|1899-12-3[01])|^2958465$|^0$"
_SAMPLED = 10_000
_A_PHONE = r"^\+?(?:[\s().-]*\d){9,15}$"


def _stated(table: Table, header: str) -> pl.Series:
    text = table.frame[header].str.strip_chars()
    blank = text.str.to_lowercase().is_in(["", "-", EXPLICIT_NULL, *PLACEHOLDERS])
    return text.set(blank.fill_null(False), None)


def _refuse_unread(table: Table, unread: pl.Series, field: Field, cause: str, mend: str) -> None:
    # In our own JSON these are unknown fields: heeded where they are plain, and never refused.
    if table.has_own_headers and unread.any():
        mend += f"; or if the column means something else, give --column {field.name}=-"
        rows = table.frame[ROW].filter(unread).head(FAULTS_SHOWN + 1)
        raise Refusal.of([Fault(cause, mend, field.name, row, "people") for row in rows])


def _marked_gone(table: Table, header: str, field: Field, reading: Reading) -> pl.Series:
    text, options = _stated(table, header), reading.options
    spelt = text.drop_nulls().unique()
    words = dict.fromkeys(map(header_key, _HERE), False) | dict.fromkeys(
        map(header_key, _GONE), True
    )
    said = dict.fromkeys(map(fold, options.active), False)
    said |= dict.fromkeys(map(fold, options.inactive), True)
    meanings = {}
    for word, switch in zip(spelt, values.switches(spelt), strict=True):
        is_switch = field is not STATUS and switch is not None
        usual = switch == (field is INACTIVE) if is_switch else words.get(header_key(fold(word)))
        meanings[word] = said.get(fold(word), usual)
    gone = text.replace_strict(meanings, default=None, return_dtype=pl.Boolean)
    _refuse_unread(
        table,
        text.is_not_null() & gone.is_null(),
        field,
        "it does not plainly say whether this person is still here",
        "Say what it means with --active VALUE or --inactive VALUE",
    )
    return gone


def _ended(table: Table, header: str, reading: Reading, as_of: datetime) -> pl.Series:
    text = _stated(table, header)
    text = text.set(text.str.contains(_NO_END).fill_null(False), None)
    try:
        last_day = values.times(text, reading.options)
    except Refusal as refusal:
        raise Refusal.of([replace(f, field=END_DATE.name) for f in refusal.faults]) from None
    unread = text.is_not_null() & last_day.is_null()
    _refuse_unread(table, unread, END_DATE, "it is not a date", "Write it as 2026-10-01")
    return last_day < datetime.combine(as_of.date(), time())


def _still_here(table: Table, reading: Reading, as_of: datetime) -> tuple[Table, list[Note]]:
    """Every column that speaks of it is heeded: `Status` may say active of a past contract."""
    gone = pl.repeat(False, table.frame.height, eager=True)
    heeded = []
    for field in (STATUS, ACTIVE, INACTIVE, END_DATE):
        for header in every_header_for(field, table, reading.options.columns):
            if field is END_DATE:
                marked = _ended(table, header, reading, as_of)
            else:
                marked = _marked_gone(table, header, field, reading)
            if marked.any():
                gone |= marked.fill_null(False)
                heeded.append(f"'{header}'")
    if not heeded:
        return table, []
    text = f"rows marked inactive or ended, by {' or '.join(heeded)}, count as not named"
    kept = replace(table, frame=table.frame.filter(~gone))
    return kept, [Note(f"{text} ({gone.sum()} of them)", text, text)]


def _own_teams(people: Table, team: str, identity: str, chosen: dict[str, str]) -> Table:
    """Inactive rows count here, so that a team whose people have all left is still listed."""
    found = every_header_for(CELL, people, chosen)
    if not found:
        raise Refusal(
            "nothing says which cell each team belongs to",
            "Give --teams FILE, a table of team and cell; or name a column with --column "
            "cell=HEADER, which may be the team's own",
            field="teams",
        )
    refuse_people_column(found[0], "cell")
    refuse_people_column(team, "team")
    # Teams and cells are stored in the clear, and `Cell` is also a word for a mobile phone.
    some = replace(people, frame=people.frame.gather_every(people.frame.height // _SAMPLED + 1))
    cells = _stated(some, found[0])
    personal = cells.str.contains(_A_PHONE) & ("cell" not in chosen)
    personal |= (cells == _stated(some, identity)) | cells.str.contains("@")
    if personal.sum() * 2 > cells.count():
        raise Refusal(
            "its column holds people's ids, addresses or phone numbers",
            "Give --teams FILE, or name another column with --column cell=HEADER",
            field="cell",
        )
    spelt = pl.DataFrame(
        {ROW: people.frame[ROW], "team": people.frame[team], "cell": people.frame[found[0]]}
    )
    pairs = Table(spelt.group_by("team", "cell").agg(pl.col(ROW).min()).sort(ROW))
    rows = pairs.frame.with_columns(_stated(pairs, "team"), _stated(pairs, "cell"))
    distinct = rows.drop_nulls().unique(["team", "cell"], keep="first", maintain_order=True)
    # Under their own headers, which may be one and the same, for a dry run to show.
    frame = distinct.select(ROW, **{team: "team", found[0]: "cell"})
    return replace(people, frame=frame, chosen={"team": team, "cell": found[0]})


def _teams_beside(teams: Table, team: str, chosen: dict[str, str]) -> Table:
    """Two files are joined on a header that they share, such as a department's id."""
    keys = {header_key(header): header for header in teams.headers}
    own = {name: header for name, header in chosen.items() if name == "cell"}
    if header_key(team) in keys and (teams.has_own_headers or "team" in chosen):
        own["team"] = keys[header_key(team)]
    for name, header in own.items():
        refuse_people_column(header, name)
    return replace(teams, chosen=own)


def arrange(
    spec: TableSpec, content: Content, top: dict[str, Any], reading: Reading
) -> tuple[Content, list[Note]]:
    people, teams = content.tables["people"], content.tables.get("teams")
    chosen = reading.options.columns
    matched = match_columns(spec, people, chosen)
    refuse_unmatched((STATUS, ACTIVE, INACTIVE, END_DATE), people, chosen)
    tables = {}
    if teams is not None:
        team = next(iter(matched["team"]), "team")
        tables["teams"] = _teams_beside(teams, team, chosen)
    elif people.has_own_headers and people.frame.height:
        refuse_unmatched((CELL,), people, chosen)
        tables["teams"] = _own_teams(people, matched["team"][0], matched["employee_id"][0], chosen)
    elif people.has_own_headers:
        raise Refusal("it has no rows", "Export it again")
    tables["people"], notes = _still_here(people, reading, top["as_of"] or reading.now)
    return replace(content, tables=tables), notes

"""The rows of a business impact analysis, typed, with their lists taken apart."""

import re
from dataclasses import dataclass, replace
from itertools import filterfalse

import polars as pl

from novuslens_pipeline.base.text import EMAIL_MARK, fold, scrub
from novuslens_pipeline.drafts.contract import Note, matched_columns
from novuslens_pipeline.drafts.personal_names import reads_as_person
from novuslens_pipeline.formats.durations import with_unit
from novuslens_pipeline.formats.options import Options
from novuslens_pipeline.formats.table import EXPLICIT_NULL, NESTED, ROW, Content, Table
from novuslens_pipeline.formats.values import fold_column, switches
from novuslens_pipeline.importers.bia.columns import (
    HOURS,
    OF_THE_SERVICE,
    SUPPORTS,
    Columns,
    columns_of,
    may_name_people,
)
from novuslens_pipeline.importers.contract import checked_rows
from novuslens_pipeline.model.vocabulary import USER
from novuslens_pipeline.validation.checks import refuse_rows
from novuslens_pipeline.validation.fields import Field, Kind, TableSpec
from novuslens_pipeline.validation.headers import refuse_people
from novuslens_pipeline.validation.lists import Declared, list_entries
from novuslens_pipeline.validation.passed_over import PassedOver
from novuslens_pipeline.validation.unread import note_columns

_TIMES = (*HOURS, OF_THE_SERVICE)
_ROWS = TableSpec(
    "processes",
    (
        Field("id", Kind.OWN_ID, "Its id, or else its name.", required=True),
        Field("name", Kind.TEXT, "What it is called."),
        Field("owner", Kind.LABEL, "The team that runs it."),
        Field("domain", Kind.LIST, "The business services that it is part of."),
        *(Field(name, Kind.HOURS, "A length of time.", least=0) for name in _TIMES),
    ),
)
_UNDECIDED = r"(?i)^\s*(tb[cda]|n/?a|none|unknown|not (set|applicable|defined|assessed))\.?\s*$"
_CRITICAL = r"^((mission|business|time).)?critical$|^(very )?high$|^(vital|essential|important|x)$"
_CRITICAL += r"|^tier.?[01]\b"
_NOT_CRITICAL = r"^(non|not)\b|^noncritical$|^(very )?low$|^(medium|moderate|minor)$|^tier.?[2-9]\b"
_CODE = re.compile(r"([a-z]+)([-_.]?)\d[\w.-]*")
_BULLET = re.compile(r"^[-*\u2022\u00b7]\s+")
_IN_BRACKETS = re.compile(r"\([^()]*\)")
_STAFF = re.compile(
    r"(?i)\b\d+ ?x? ?(\w+ )?(ftes?|staff|people|persons?|employees?|analysts?|operators?|clerks?)\b"
    r"(?! \w)|\b(ftes?|staff|people|headcount)\W+x?\d"
)
_COMMA = "\ue000"
EVERY = re.compile(
    r"(all|every)( (business|critical|important|it))*"
    r"( (process(es)?|activit(y|ies)|functions?|services?|systems?|applications?))?"
)


@dataclass(frozen=True)
class Row:
    number: int
    id: str
    name: str | None
    owner: str | None
    critical: bool | None
    hours: dict[str, float | None]
    domains: list[str]
    relies_on: list[str]
    supports: list[str]


@dataclass(frozen=True)
class Sheet:
    columns: Columns
    rows: list[Row]
    notes: list[Note]


def _codes(entry: str, declared: Declared) -> list[str]:
    """Spaces part ids such as `SVC-01 SVC-02`, and never the words of a name."""
    words = entry.split()
    if declared.get(entry):
        return [entry]
    codes = [found for word in words if (found := _CODE.fullmatch(fold(word)))]
    is_series = len({code[1] for code in codes}) == 1 or all(code[2] for code in codes)
    return words if (len(codes) == len(words) and is_series) else [entry]


def _entries(text: str | None, declared: Declared) -> list[str]:
    if text in (None, EXPLICIT_NULL):
        return []
    kept_whole = _IN_BRACKETS.sub(lambda found: found[0].replace(",", _COMMA), str(text))
    entries = (str(entry) for entry in list_entries(kept_whole, True, declared))
    cleaned = (_BULLET.sub("", " ".join(entry.split())).replace(_COMMA, ",") for entry in entries)
    named = (scrub(entry) for entry in cleaned if not re.match(_UNDECIDED, entry))
    return [code for entry in named for code in _codes(entry, declared)]


def _is_of_people(entry: str) -> bool:
    return EMAIL_MARK in entry or fold(entry).startswith(USER) or bool(_STAFF.search(entry))


def _domains(text: str | None, alone: Declared) -> list[str]:
    """A service's name often has a comma, so one parts only names that also stand alone."""
    if not text:
        return []
    parts = _entries(text, alone) if text.startswith(NESTED) else re.split(r"[;|\n]", text)
    names = []
    for part in (" ".join(scrub(part).split()) for part in parts):
        pieces = [piece.strip() for piece in part.split(",")]
        names += pieces if all(map(alone.get, pieces)) else [part]
    return [name for name in names if name and not re.match(_UNDECIDED, name)]


def _criticality(table: Table, header: str | None) -> list[bool | None]:
    if not header:
        return [None] * table.frame.height
    words = fold_column(table.frame[header]).str.replace(r"^\d\s*[-.:)]\s*(\D)", "${1}")
    read = pl.select(
        pl.when(words.str.contains(_UNDECIDED))
        .then(None)
        .when(words.str.contains(_CRITICAL))
        .then(True)
        .when(words.str.contains(_NOT_CRITICAL))
        .then(False)
        .otherwise(switches(words))
    ).to_series()
    is_blank = words.is_in(["", "-", EXPLICIT_NULL]) | words.str.contains(_UNDECIDED)
    mend = "Write yes or no, or leave the column out with --column critical=-"
    unread = table.frame[ROW].filter(read.is_null() & ~is_blank)
    refuse_rows(unread, "it does not say whether the process is critical", mend, "critical")
    return read.to_list()


def _typed(table: Table, held: dict[str, str], options: Options) -> pl.DataFrame:
    text = {f.name: table.frame[held[f.name]] for f in _ROWS.fields if f.name in held}
    for name in text.keys() & _TIMES:
        text[name] = with_unit(text[name].str.replace(_UNDECIDED, ""), held[name])
    frame = table.frame.select(ROW, **({"id": text.get("name")} | text))
    return checked_rows(_ROWS, replace(table, frame=frame), options)


def _is_a_person(owner: str) -> bool:
    """One word may well be a name too."""
    return reads_as_person(owner if " " in owner else f"{owner} {owner}") or EMAIL_MARK in owner


def _notes(table: Table, columns: Columns, passed: PassedOver) -> list[Note]:
    shown = columns.held | {"depends_on": "' and '".join(map(str.strip, columns.relies_on))}
    noun = "systems" if columns.of_systems else "processes"
    notes = matched_columns(noun, {name: header for name, header in shown.items() if header})
    of_people = list(filter(may_name_people, columns.unread))
    others = table.frame.select(ROW, *(h for h in columns.unread if h not in of_people))
    note_columns(passed, TableSpec(noun, ()), replace(table, frame=others), Options())
    if of_people:
        mend = ". If one names teams, give --column owner=HEADER" * ("owner" not in columns.held)
        notes.append(Note.open(f"passed over: the columns that may name people{mend}"))
    return [*notes, *map(Note.open, table.notes)]


def read_sheet(table: Table, chosen: dict[str, str], options: Options, passed: PassedOver) -> Sheet:
    """The table's rows, or a refusal with their faults."""
    columns = columns_of(table, chosen)
    held = columns.held
    if not any(name in held for name in _TIMES):
        refuse_people(Content(tables={"processes": table}))
    typed, notes = _typed(table, held, options), _notes(table, columns, passed)
    if may_name_people(held.get("owner", "")):
        people = typed["owner"].is_in(list(filter(_is_a_person, typed["owner"].drop_nulls())))
        typed = typed.with_columns(typed["owner"].set(people.fill_null(False), None))
        if people.any():
            notes.append(Note.open("passed over: the owners that read like a person's name"))
    declared = Declared(typed["id"], typed["name"].drop_nulls())
    alone = Declared(name for name in typed["domain"].drop_nulls() if "," not in name)
    critical = _criticality(table, held.get("critical"))
    rows = [
        Row(
            number=row[ROW],
            id=row["id"],
            name=row["name"],
            owner=row["owner"],
            critical=is_critical,
            hours={name: row[name] for name in _TIMES},
            domains=_domains(row["domain"], alone),
            relies_on=[e for header in columns.relies_on for e in _entries(raw[header], declared)],
            supports=_entries(raw.get(held.get(SUPPORTS, "")), declared),
        )
        for row, raw, is_critical in zip(
            typed.to_dicts(), table.frame.to_dicts(), critical, strict=True
        )
    ]
    if any(_is_of_people(entry) for row in rows for entry in row.relies_on):
        notes.append(
            Note.open("passed over: the dependencies that are people, or a number of them")
        )
        rows = [replace(r, relies_on=list(filterfalse(_is_of_people, r.relies_on))) for r in rows]
    return Sheet(columns, rows, notes)

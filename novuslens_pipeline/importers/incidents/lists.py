"""Reading incidents from a table, or from the JSON of PagerDuty, Statuspage and their like."""

import re
from collections.abc import Collection, Iterator
from dataclasses import replace
from functools import partial
from typing import Any

import polars as pl

from novuslens_pipeline.base.errors import Refusal
from novuslens_pipeline.base.text import fold
from novuslens_pipeline.drafts.contract import Note, matched_columns
from novuslens_pipeline.formats.options import NO_COLUMN, Options
from novuslens_pipeline.formats.table import ROW, Content, Table, cell_text, header_key
from novuslens_pipeline.formats.values import PLACEHOLDERS, switches
from novuslens_pipeline.importers.incidents.columns import (
    BUSINESS_SERVICES,
    CHANGED,
    CLOSINGS,
    COLUMNS,
    GRADES,
    GROUPS,
    ITEMS,
    MORE_COLUMNS,
    items_first,
    pass_over_unread,
)
from novuslens_pipeline.importers.incidents.incident import Incident
from novuslens_pipeline.importers.incidents.paging import has_others
from novuslens_pipeline.importers.incidents.states import (
    SERVICENOW_KEYS,
    STATE_KEYS,
    STATES,
    duration_unit,
    state_of,
)
from novuslens_pipeline.importers.shared.decoding import Format, plain_keys
from novuslens_pipeline.importers.shared.namesakes import Namespaces
from novuslens_pipeline.importers.shared.split_times import whole_times
from novuslens_pipeline.validation.coercion import DOTTED_ID, plain_ids
from novuslens_pipeline.validation.fields import Field
from novuslens_pipeline.validation.headers import (
    every_header_for,
    match_columns,
    raw_column,
    refuse_people,
    refuse_people_column,
    spellings,
)
from novuslens_pipeline.validation.passed_over import PassedOver

_FORMAT = Format(
    "a list of incidents",
    "Send PagerDuty's or Statuspage's JSON, or a table with a row for each incident",
)


_LISTS = ("incidents", "scheduledmaintenances", "data", "result")
_CLASSES = ("impact", "type", "kind", "category", "severity", "status", "classification")
_KINDS = (*_CLASSES, "incidenttype", "outagetype", "eventtype", "issuetype")
_PLANNED = re.compile(
    r"(planned|scheduled|under)?maintenance(window)?"
    r"|(planned|scheduled)(outage|downtime|work|change)?"
)
_EXERCISE = re.compile(
    r"(dr|recovery|failover|disasterrecovery)(test|exercise|drill)|exercise|drill"
)
_SWITCHES = ("planned", "maintenance", "ismaintenance", "plannedmaintenance")
_MARKS = (*_KINDS, *_SWITCHES, "scheduledfor", *CHANGED, *GROUPS)
_LABELS = ("name", "summary", "display_value", "title", "id")
_FIELDS = {field.name: field for field in COLUMNS.fields}
_NOTHING = ("", "-", "none", *PLACEHOLDERS)


def _text(value: Any) -> str:
    return "" if value is None else cell_text(value).strip()


def _is_planned(entry: dict[str, Any]) -> bool:
    return (
        bool(_text(entry.get("scheduledfor")))
        or any(_PLANNED.fullmatch(header_key(_text(entry.get(key)))) for key in _KINDS)
        or any(_text(entry.get(key)).lower() in ("true", "yes", "y", "1") for key in _SWITCHES)
    )


def _labels(held: Any) -> Iterator[str]:
    for entry in held if isinstance(held, list) else [held]:
        if isinstance(entry, dict):
            entry = next(filter(None, map(entry.get, _LABELS)), None)
        if isinstance(entry, str | int):
            yield _text(entry)


def _names(held: Any) -> list[str]:
    return [label for label in _labels(held) if label.lower() not in _NOTHING]


def _first(entry: dict[str, Any], keys: tuple[str, ...]) -> str:
    return next((name for key in keys for name in _names(entry.get(key))), "")


def _services(held: Any, group: str, groups: Namespaces) -> list[str]:
    """Statuspage gives each component its own group."""
    return [
        groups.named(name, (isinstance(entry, dict) and _text(entry.get("group_id"))) or group)
        for entry in (held if isinstance(held, list) else [held])
        for name in _names([entry])
    ]


def _is_merged(entry: dict[str, Any]) -> bool:
    reason = entry.get("resolvereason")
    by_pagerduty = isinstance(reason, dict) and reason.get("type") == "merge_resolve_reason"
    return by_pagerduty or _text(entry.get("status")).lower() == "merged"


def _affected(updates: Any) -> Iterator[str]:
    """Statuspage may name components only in an incident's updates."""
    for update in updates if isinstance(updates, list) else ():
        if isinstance(update, dict):
            yield from _names(update.get("affected_components"))


def _named_key(name: str, options: Options, present: Collection[str]) -> str | None:
    """The key that `--column` gives a field: '' for none, and None if it is not given."""
    chosen = options.columns.get(name)
    if chosen is None or chosen == NO_COLUMN:
        return chosen and ""
    refuse_people_column(chosen, name)
    if header_key(chosen) not in present:
        raise Refusal("no column has the header given", f"Check --column {name}=HEADER", field=name)
    return header_key(chosen)


def _with_marks(
    incidents: list[Incident], entries: list[dict[str, Any]], options: Options
) -> tuple[list[Incident], set[str]]:
    """Each incident with what its entry says of how bad it was, and the keys that said so."""
    present = {key for entry in entries for key in entry}
    named = {name: _named_key(name, options, present) for name in MORE_COLUMNS}

    def said(key: str | None) -> list[str]:
        # On Statuspage's scale, `none` is a grade.
        labels = (next(_labels(entry.get(key or "")), "") for entry in entries)
        return [x if x.lower() == "none" or x.lower() not in _NOTHING else "" for x in labels]

    def switched(name: str) -> tuple[list[bool | None], str]:
        key = name if named[name] is None else named[name]
        texts = pl.Series([text or None for text in said(key)], dtype=pl.String)
        marks = switches(texts)
        if marks.count() == texts.count():
            return marks.to_list(), key or ""
        if named[name]:
            row = incidents[(marks.is_null() & texts.is_not_null()).arg_true()[0]].row
            raise Refusal("it is neither true nor false", "Write one of those", field=name, row=row)
        return [None] * len(entries), ""

    held = [key for key in GRADES if key in present] if named["priority"] is None else []
    # A program may write `None` for an empty priority, and then another column has the grade.
    filled = [k for k in held if set(map(fold, said(k))) - {"", "none" * (k != "impact")}]
    key = named["priority"] or next(iter(filled or held), "")
    grades = said(key if named["priority"] or filled else None)
    (outages, outage_key), (exercises, exercise_key) = switched("outage"), switched("exercise")
    marked = [
        replace(
            incident,
            grade=grade,
            graded_by=key and GRADES.get(key, "priority"),
            is_from_jira="issuekey" in present,
            is_outage=outage,
            is_exercise=bool(exercise)
            or any(_EXERCISE.fullmatch(header_key(_text(entry.get(k)))) for k in _KINDS),
            domain=domain,
        )
        for incident, entry, grade, outage, exercise, domain in zip(
            incidents, entries, grades, outages, exercises, said(named["domain"]), strict=True
        )
    ]
    return marked, {key, outage_key, exercise_key}


def _said(entry: dict[str, Any], key: str) -> str:
    value = entry.get(key)
    return _text(value) if isinstance(value, bool | float) else _first(entry, (key,))


def _with_progress(
    incidents: list[Incident], entries: list[dict[str, Any]], options: Options
) -> tuple[list[Incident], set[str]]:
    """Each incident with its state and its duration, and the keys of durations that may count."""
    present = dict.fromkeys(key for entry in entries for key in entry)
    state, duration = (_named_key(name, options, present) for name in ("state", "duration"))
    units = {key: unit for key in present if (unit := duration_unit(key)) is not None}
    # One that gives its unit comes first.
    headers = {key: f"({units[key]})" for key in sorted(units, key=lambda key: not units[key])}
    if duration is not None:
        headers = {duration: headers.get(duration, options.columns["duration"])} if duration else {}
    is_servicenow = bool(SERVICENOW_KEYS & present.keys())
    told, read = [], set()
    for incident, entry in zip(incidents, entries, strict=True):
        said = partial(_said, entry)
        if state != "":
            own = state_of(said, (state,) if state else STATES, is_servicenow)
            incident = replace(incident, state=own)
        # `Downtime` may as well be a yes or a no.
        key = next((key for key in headers if re.search(r"\d", said(key))), None)
        if key and not incident.resolved_at:
            incident = replace(incident, duration=said(key), duration_header=headers[key])
            read.add(key)
        told.append(incident)
    return told, read


def _from_object(
    entry: dict[str, Any], row: int, keys: dict[str, list[str]], groups: Namespaces
) -> Incident:
    naming = [key for key in keys["service"] if _names(entry.get(key))]
    keys = keys | {"service": naming}
    own_id, services, at, resolved_at = (
        next((entry[key] for key in known if entry.get(key) not in (None, "", [], {})), None)
        for known in keys.values()
    )
    if not resolved_at and entry.get("status") == "resolved":
        # Older PagerDuty exports have no resolved_at.
        resolved_at = entry.get("laststatuschangeat") or entry.get("laststatuschangeon")
    first = services[0] if isinstance(services, list) else services
    return Incident(
        row,
        _text(own_id),
        _services(services, _first(entry, GROUPS), groups)
        or list(_affected(entry.get("incidentupdates"))),
        _text(at),
        _text(resolved_at),
        _is_planned(entry),
        _is_merged(entry),
        "incidentupdates" in entry,
        _first(entry, CHANGED),
        isinstance(first, dict),
        has_unread_service=_passes_over_service(naming),
    )


def _passes_over_service(naming: list[str]) -> bool:
    """Whether the first of the keys that name something in a row hides a business service."""
    if not naming or naming[0] in BUSINESS_SERVICES:
        return False
    hidden = (*BUSINESS_SERVICES, "service") if naming[0] in ITEMS else BUSINESS_SERVICES
    return any(key in hidden for key in naming[1:])


def _keys(field: Field, entries: list[dict[str, Any]], options: Options) -> list[str]:
    chosen = options.columns.get(field.name)
    if chosen is None:
        present = {key for entry in entries for key in entry}
        if field.name == "service":
            present -= set(map(header_key, options.columns.values()))
        return items_first([key for key in map(header_key, spellings([field])) if key in present])
    if chosen == NO_COLUMN:
        return []
    refuse_people_column(chosen, field.name)
    if not any(header_key(chosen) in entry for entry in entries):
        mend = f"Check --column {field.name}=KEY"
        raise Refusal("no incident has the key given", mend, field=field.name)
    return [header_key(chosen)]


def _is_wanted(entry: dict[str, Any], options: Options) -> bool:
    return all(
        set(map(fold, wanted)) & set(map(fold, list(_labels(entry.get(header_key(key)))) or [""]))
        for key, wanted in options.where.items()
    )


def _flat(entry: dict[str, Any]) -> dict[str, Any]:
    """JSON:API keeps all but an id under `attributes`."""
    inner = entry.get("attributes")
    return plain_keys(entry) | (plain_keys(inner) if isinstance(inner, dict) else {})


def from_documents(
    documents: list[Any], options: Options, groups: Namespaces, passed: PassedOver
) -> tuple[list[Incident], bool]:
    """The incidents, and whether the pages say that there are others."""
    entries, pages = [], []
    for document in map(plain_keys, _FORMAT.objects(documents)):
        lists = {key: document[key] for key in _LISTS if isinstance(document.get(key), list)}
        if lists:
            pages.append(document)
        elif isinstance(document.get("incident"), dict):
            entries.append(plain_keys(document["incident"]))
        else:
            entries.append(document)
        for key, listed in lists.items():
            mark = {"planned": True} if key == "scheduledmaintenances" else {}
            entries += [_flat(entry) | mark for entry in _FORMAT.objects([listed])]
    refuse_people(Content({"people": entries}))
    keys = {field.name: _keys(field, entries, options) for field in COLUMNS.fields}
    wanted = {row: entry for row, entry in enumerate(entries, 1) if _is_wanted(entry, options)}
    incidents = [_from_object(entry, row, keys, groups) for row, entry in wanted.items()]
    if options.where and not incidents:
        raise Refusal("no incident has the value given", "Check --where KEY=VALUE")
    incidents, marks = _with_marks(incidents, list(wanted.values()), options)
    incidents, durations = _with_progress(incidents, list(wanted.values()), options)
    if incidents and not any(incident.at or incident.is_planned for incident in incidents):
        raise Refusal(
            "nothing in it has a start time, as an incident does",
            f"{_FORMAT.mend}; or name the key that holds it with --column at=KEY",
        )
    passed.count("incident", "that --where leaves out", len(entries) - len(incidents))
    read = {key for known in keys.values() for key in known} | set(map(header_key, options.where))
    stated = {key for entry in entries for key, value in entry.items() if value}
    pass_over_unread(stated - read - marks - durations, "key", passed)
    return incidents, has_others(pages, len(entries))


def _column(raw: pl.Series) -> pl.Series:
    """As text that says the same whether or not a spreadsheet has saved it."""
    text = raw.fill_null("").str.strip_chars()
    text = plain_ids(text, dotted=bool(text.str.contains(DOTTED_ID).any()))
    return text.set(text.str.to_lowercase().is_in(_NOTHING), "")


def _with_one_list(table: Table) -> Table:
    """Jira gives each of an issue's components a column, all under the one header."""
    headers = [header for header in table.headers if header_key(header) == "components"]
    if len(headers) < 2:
        return table
    joined = pl.concat_str(headers, separator=";", ignore_nulls=True)
    return replace(table, frame=table.frame.with_columns(joined).drop(headers[1:]))


def _free_headers(name: str, table: Table, options: Options) -> list[str]:
    """The headers that could hold a field, unless --column names one for it or them for another."""
    if name in options.columns:
        return []
    taken = set(map(header_key, options.columns.values()))
    return [h for h in every_header_for(_FIELDS[name], table, {}) if header_key(h) not in taken]


def _service_headers(table: Table, options: Options) -> list[str]:
    """Those that name a service in some row, in the order in which each row tries them."""
    free = _free_headers("service", table, options)
    filled = [header for header in free if (_column(table.frame[header]) != "").any()]
    order = items_first(list(map(header_key, filled)))
    return sorted(filled, key=lambda header: order.index(header_key(header)))


def _listed(text: str, header: str) -> list[str]:
    # One service's name may have a comma in it, as PagerDuty's often do.
    separator = r"[;,|\n]" if header_key(header).endswith("s") else r"[;|\n]"
    return [name.strip(" []'\"") for name in re.split(separator, text)]


def _other_ends(table: Table, used: list[str], options: Options) -> list[str]:
    """Each row's first time under the headers of an end that are not in use."""
    others = [h for h in _free_headers("resolved_at", table, options) if h not in used]
    columns = [_column(whole_times(table, [header])).to_list() for header in others]
    # `Closed` may as well be a yes or a no.
    return [
        next((column[place] for column in columns if re.search(r"\d\d", column[place])), "")
        for place in range(table.frame.height)
    ]


def from_table(
    table: Table, options: Options, groups: Namespaces, passed: PassedOver
) -> tuple[list[Incident], list[Note]]:
    """An incident for each row, and the summary's lines on how the table was read."""
    refuse_people(Content(tables={"incidents": table}))
    table = _with_one_list(table)
    services = _service_headers(table, options)
    chosen = {"service": services[0]} if services else {}
    matched = match_columns(COLUMNS, table, options.columns | chosen)
    services = services or matched["service"]
    headers = {name: found[0] for name, found in matched.items() if found}
    refuse_people_column(headers.get("service", ""), "service")
    marks = {header_key(h): [h] for h in table.headers if header_key(h) in _MARKS}
    columns = {
        name: _column((whole_times if name in ("at", "resolved_at") else raw_column)(table, found))
        for name, found in (marks | matched).items()
    }
    named = {header: _column(table.frame[header]).to_list() for header in services}
    other_ends = _other_ends(table, matched["resolved_at"], options)
    incidents, fallbacks = [], set()
    for place, row in enumerate(table.frame.select(ROW, **columns).iter_rows(named=True)):
        naming = [header for header in services if named[header][place]]
        fallbacks.update(naming[:1])
        listed = _listed(named[naming[0]][place], naming[0]) if naming else []
        incidents.append(
            Incident(
                row[ROW],
                row["id"],
                _services(listed, _first(row, GROUPS), groups),
                row["at"],
                row["resolved_at"],
                _is_planned(row),
                _is_merged(row),
                changed_at=_first(row, CHANGED),
                has_unread_service=_passes_over_service(list(map(header_key, naming))),
                other_end=other_ends[place],
            )
        )
    telling = {
        *GRADES,
        *_KINDS,
        *MORE_COLUMNS,
        *STATE_KEYS,
        *SERVICENOW_KEYS,
        "issuekey",
        *map(header_key, options.columns.values()),
    }
    told = {
        header_key(h): plain_ids(table.frame[h].str.strip_chars(), dotted=False)
        for h in table.headers
        if header_key(h) in telling
    }
    # As they were written: to `plain_ids`, `1.000` is a 1.
    told |= {
        key: table.frame[h].str.strip_chars()
        for h in table.headers
        if duration_unit(key := header_key(h)) is not None
        or (key and key == header_key(options.columns.get("duration", "")))
    }
    entries = table.frame.select(ROW, **told).to_dicts()
    incidents, keys = _with_marks(incidents, entries, options)
    incidents, durations = _with_progress(incidents, entries, options)
    read = (
        keys
        | durations
        | {header_key(h) for found in (*matched.values(), options.where) for h in found}
    )
    stated = {header_key(h) for h in table.headers if table.frame[h].count()}
    pass_over_unread(stated - read, "column", passed)
    ends = _free_headers("resolved_at", table, options)
    unread_ends = (h for h in ends if header_key(h) in stated - read - set(CLOSINGS))
    if not any(i.other_end and not i.resolved_at for i in incidents):
        passed.name("column", "of ends (--column resolved_at=HEADER reads one)", unread_ends)
    unread = (h for h in services[1:] if h not in fallbacks)
    passed.name("column", "of services (--column service=HEADER reads one)", unread)
    lines = [
        f"service from '{header.strip()}' where '{services[0].strip()}' is blank"
        for header in services[1:]
        if header in fallbacks
    ]
    notes = map(Note.open, (*lines, *table.notes))
    return incidents, [*matched_columns("incidents", headers), *notes]

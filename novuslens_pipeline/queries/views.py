"""The read model as the JSON that `show` gives."""

import re
from collections import defaultdict
from datetime import datetime
from typing import Any

import msgspec

from novuslens_pipeline.base.times import iso
from novuslens_pipeline.model import vocabulary as v
from novuslens_pipeline.projection.read_model import ReadModel

Row = dict[str, Any]
_ALWAYS_TEXT = (v.NAME, v.OWNER, v.PARENT, v.ACCOUNT, v.DOMAIN)
# Only spellings that a number gives back: `007` and `1.10` stay text.
_NUMBER = re.compile(r"-?(0|[1-9][0-9]{0,14})(\.(0|[0-9]{0,9}[1-9]))?")


def typed(attribute: str, value: str) -> Any:
    """A claim's value as JSON has it. The log holds every value as text."""
    if attribute in _ALWAYS_TEXT:
        return value
    if attribute == v.ALLOWED.lstrip(":") and value.startswith("["):
        try:
            return msgspec.json.decode(value)
        except msgspec.DecodeError:
            return value
    if _NUMBER.fullmatch(value) or attribute in (v.TARGET, v.ACHIEVED):
        return int(float(value)) if float(value).is_integer() else float(value)
    return {"true": True, "false": False}.get(value, value)


def query(model: ReadModel, sql: str, /, **values: Any) -> list[Row]:
    """Rows with their times as ISO text."""
    rows = model.db.dicts(sql, **values)
    for row in rows:
        for name, value in row.items():
            if isinstance(value, datetime):
                row[name] = iso(value)
    return rows


def feeds(model: ReadModel) -> list[Row]:
    return query(model, "FROM feeds ORDER BY lower(source), input")


def headline(model: ReadModel) -> Row:
    summary = model.summary
    return {
        "org": summary.org,
        "records_as_of": summary.records_as_of and iso(summary.records_as_of),
        "projected_at": iso(summary.projected_at),
        "critical_path": msgspec.to_builtins(summary.critical_path),
        "key_person": msgspec.to_builtins(summary.key_person),
        "key_person_notes": summary.key_person_notes,
    }


def _facts(model: ReadModel, sql: str) -> dict[str, Row]:
    facts: dict[str, Row] = defaultdict(dict)
    for fact in query(model, sql):
        cell, attribute = fact.pop("cell"), fact.pop("attribute")
        facts[cell][attribute] = fact | {"value": typed(attribute, fact["value"])}
    return facts


def domains(model: ReadModel) -> list[Row]:
    facts = _facts(
        model,
        f"""SELECT cell, '{v.TARGET}' AS attribute, value, evidence, source, scope, quote, speaker,
                   CASE WHEN dated THEN as_of END AS date, stale
            FROM claims JOIN sources USING (batch)
            WHERE stands AND attribute = '{v.DOMAIN_TARGET}'""",
    )
    return [row | {"facts": facts[row["id"]]} for row in model.db.dicts("FROM domains ORDER BY id")]


def cells(model: ReadModel) -> list[Row]:
    facts = _facts(model, "SELECT * EXCLUDE (received_at) FROM facts ORDER BY cell, attribute")
    scores: dict[str, Row] = defaultdict(dict)
    for score in model.db.dicts("FROM scores ORDER BY cell, dimension"):
        cell, dimension = score.pop("cell"), score.pop("dimension")
        scores[cell][dimension] = score
    told: dict[str, Row] = defaultdict(dict)
    for cell, domain, speaker in model.db.rows(
        f"""SELECT cell, other, speaker FROM claims JOIN sources USING (batch)
            WHERE attribute = '{v.DOMAIN}' AND value = '{v.HOLDS}' AND stands AND evidence = 'told'
            ORDER BY ALL"""
    ):
        told[cell][domain] = speaker
    more = {"domains_told_by": told, "facts": facts, "scores": scores}
    return [
        cell | {name: held[cell["id"]] for name, held in more.items()}
        for cell in model.db.dicts("FROM cells ORDER BY id")
    ]


def dependencies(model: ReadModel) -> list[Row]:
    return model.db.dicts(
        """SELECT from_cell AS "from", to_cell AS "to", weight, evidence, handoffs, calls,
                  stated_weight, median_wait_seconds, stale, speaker
           FROM dependencies ORDER BY from_cell, to_cell"""
    )


def findings(
    model: ReadModel,
    *,
    kind: str | None = None,
    status: str | None = None,
    cell: str | None = None,
    limit: int | None = None,
    offset: int = 0,
) -> list[Row]:
    """The weightiest kinds first."""
    rows = query(
        model,
        """SELECT id, kind, cells, status, summary, sources, domain, decided_by, note, decided_at
           FROM findings
           WHERE kind = coalesce($kind, kind) AND status = coalesce($status, status)
             AND ($cell::VARCHAR IS NULL OR list_contains(cells, $cell))
           ORDER BY rank LIMIT $limit OFFSET $offset""",
        kind=kind,
        status=status,
        cell=cell,
        limit=limit,
        offset=offset,
    )
    for row in rows:
        decision = {
            "by": row.pop("decided_by"),
            "note": row.pop("note"),
            "at": row.pop("decided_at"),
        }
        row["decision"] = decision if decision["at"] else None
    return rows


def decisions(model: ReadModel) -> list[Row]:
    """Every decision that was not retracted, newest first."""
    return query(
        model,
        """SELECT finding, kind, cells, decided_by AS "by", decided_at AS "at", note, batch, state
           FROM decisions ORDER BY batch DESC""",
    )


def open_incidents(model: ReadModel, now: datetime | None = None) -> list[Row]:
    """Incidents with no end, the longest first. They run to `now`, or else to the map's time."""
    return query(
        model,
        f"""SELECT cell, began_at, round(epoch($now - began_at) / 3600, 2) AS hours,
                   value::DOUBLE AS {v.TARGET}, open_incidents.source
            FROM open_incidents
            LEFT JOIN (SELECT cell, value FROM facts WHERE attribute = '{v.TARGET}') USING (cell)
            WHERE began_at <= $now ORDER BY began_at, cell""",
        now=now or model.summary.projected_at,
    )


def whole_map(model: ReadModel) -> Row:
    return headline(model) | {
        "cells": cells(model),
        "dependencies": dependencies(model),
        "domains": domains(model),
        "findings": findings(model),
        "feeds": feeds(model),
    }


def names(model: ReadModel, ids: list[str]) -> dict[str, str]:
    known = model.db.rows("SELECT id, name FROM cells WHERE id IN (SELECT unnest($ids))", ids=ids)
    return {cell: cell for cell in ids} | dict(known)


def path_links(model: ReadModel) -> list[Row]:
    """The links of the critical path, in order."""
    path = model.summary.critical_path.cells
    return model.db.dicts(
        """SELECT dependencies.* FROM dependencies JOIN (
               SELECT unnest($starts::VARCHAR[]) AS from_cell, unnest($ends::VARCHAR[]) AS to_cell,
                      unnest(range($links)) AS step) USING (from_cell, to_cell) ORDER BY step""",
        starts=path[:-1],
        ends=path[1:],
        links=max(len(path) - 1, 0),
    )

"""The snapshot diff: what differs between two read models, each with its before and after."""

from typing import Any

import msgspec

from novuslens_pipeline.base.database import Database
from novuslens_pipeline.base.times import iso
from novuslens_pipeline.model.summary import CriticalPath, Summary
from novuslens_pipeline.projection.read_model import ReadModel, read_summary
from novuslens_pipeline.queries.views import typed

# For each kind of thing: its id, and what is compared. {0} is the read model.
_COMPARED = {
    "path": """SELECT 'critical path', summary::JSON->'critical_path' FROM {0}.about
               WHERE json_array_length(summary, '$.critical_path.cells') > 0""",
    "flag": """SELECT flag->>'cell', flag
               FROM (SELECT unnest(summary::JSON->'$.key_person[*]') AS flag FROM {0}.about)""",
    "finding": "SELECT id, struct_pack(kind, status, summary) FROM {0}.findings",
    "document": """SELECT document, struct_pack(title, replaced_by, by_title, reason)
                   FROM {0}.replaced_documents""",
    "score": """SELECT cell || ': ' || dimension,
                       struct_pack(cell, dimension, value, mapping, revision, stale)
                FROM {0}.scores""",
    "feed": "SELECT source || ' (' || input || ')', {{'state': state}} FROM {0}.feeds",
    "cell": """SELECT id, struct_pack(kind, name, status, declared, stale, parent, owner, account,
                                      domains) FROM {0}.cells""",
    "domain": """SELECT id, struct_pack(name, recovery_target_hours, speaker)
                 FROM {0}.domains LEFT JOIN (
                     SELECT cell AS id, speaker FROM {0}.claims JOIN {0}.sources USING (batch)
                     WHERE stands AND attribute = ':domain_recovery_target_hours') USING (id)""",
    "dependency": """SELECT from_cell || ' -> ' || to_cell,
                            {{'from': from_cell, 'to': to_cell, 'weight': weight,
                              'evidence': evidence, 'handoffs': handoffs, 'calls': calls,
                              'speaker': speaker, 'stale': stale}}
                     FROM {0}.dependencies""",
    "fact": """SELECT cell || ': ' || attribute,
                      struct_pack(cell, attribute, value, evidence, source, speaker, stale)
               FROM {0}.facts
               WHERE attribute NOT IN ('name', 'parent', 'owner', 'status', 'account')
                  OR evidence = 'told'""",
}


def _moment(summary: Summary | None) -> dict[str, Any] | None:
    if summary is None:
        return None
    received = summary.records_as_of
    return {"records_as_of": received and iso(received), "projected_at": iso(summary.projected_at)}


def record_changes(db: Database, before: str | None, after: str, into: str = "") -> bool:
    """Write the tables `changes` and `compared`, by default into `after`. True if any differ."""
    into = into or after
    db.run(
        f"""CREATE OR REPLACE TABLE {into}.changes
            (kind VARCHAR, id VARCHAR, before JSON, after JSON, aged_out BOOLEAN)"""
    )
    for kind, query in _COMPARED.items():
        earlier = query.format(before) if before else f"FROM ({query.format(after)}) LIMIT 0"
        db.run(
            f"""INSERT INTO {into}.changes
                SELECT $kind, id, to_json(was.item), to_json(now.item), false
                FROM ({earlier}) AS was(id, item)
                FULL JOIN ({query.format(after)}) AS now(id, item) USING (id)
                WHERE was.item IS DISTINCT FROM now.item""",
            kind=kind,
        )
    was, now = read_summary(db, before) if before else None, read_summary(db, after)
    applied = (now.people_batch or 0) > ((was and was.people_batch) or 0)
    compared = {"from": _moment(was), "to": _moment(now), "people_export_applied": applied}
    db.run(
        f"CREATE OR REPLACE TABLE {into}.compared AS SELECT $compared AS compared",
        compared=msgspec.json.encode(compared).decode(),
    )
    return applied or bool(db.value(f"SELECT count(*) FROM {into}.changes"))


def _side(kind: str, text: str | None) -> Any:
    item = text and msgspec.json.decode(text)
    if item and kind == "fact":
        item["value"] = typed(item["attribute"], item["value"])
    return item


def read_changes(model: ReadModel, limit: int | None = None) -> dict[str, Any]:
    rows = model.db.rows(
        """SELECT kind, id, before, after, aged_out FROM changes
           ORDER BY list_position($kinds, kind), id LIMIT $limit""",
        kinds=list(_COMPARED),
        limit=limit,
    )
    changes = [
        {
            "kind": kind,
            "id": name,
            "change": "added" if before is None else "removed" if after is None else "changed",
            "before": _side(kind, before),
            "after": _side(kind, after),
        }
        | ({"aged_out": aged_out} if kind == "finding" else {})
        for kind, name, before, after, aged_out in rows
    ]
    compared = msgspec.json.decode(model.db.value("FROM compared"))
    total = model.db.value("SELECT count(*) FROM changes")
    return {"org": model.summary.org, **compared, "total": total, "changes": changes}


def _plain(value: Any) -> str:
    if isinstance(value, list):
        return ", ".join(map(str, value)) or "none"
    if isinstance(value, float):
        return f"{value:.2f}".removesuffix(".00")
    if isinstance(value, bool):
        return "yes" if value else "no"
    return "none" if value is None else str(value)


def describe_change(change: dict[str, Any]) -> str:
    """One change in words, for a terminal or a page."""
    before, after = change["before"], change["after"]
    item = after or before
    if change["kind"] == "path":
        paths = [
            f"{' -> '.join(path.cells)} ({path.describe()})"
            for path in (msgspec.convert(side, CriticalPath) for side in (before, after) if side)
        ]
        return paths[0] if len(paths) == 1 else f"was {paths[0]}; now {paths[1]}"
    if change["kind"] == "document":
        return f"replaced by {item['replaced_by']}: {item['reason']}" if after else "counts again"
    if change.get("aged_out"):
        return f"aged out, not cleared: {item['summary']}"
    if before and after and before.get("summary") != after.get("summary"):
        return f"{after['summary']} (Before: {before['summary']})"
    if before and after:
        return "; ".join(
            f"{name}: {_plain(before[name])} -> {_plain(value)}"
            for name, value in after.items()
            if before[name] != value
        )
    if "summary" in item:
        return str(item["summary"])
    named = ("from", "to", "cell", "attribute", "dimension")
    return ", ".join(
        f"{name}: {_plain(value)}"
        for name, value in item.items()
        if name not in named and (value or name == "value") and name != "declared"
    )

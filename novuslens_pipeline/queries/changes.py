"""The last change to the map, and each change in a line."""

from typing import Any

import msgspec
from msgspec import UNSET

from novuslens_pipeline.model.change import CHANGE_KINDS, Change, Comparison, Diff
from novuslens_pipeline.model.summary import CriticalPath
from novuslens_pipeline.projection.read_model import ReadModel
from novuslens_pipeline.queries.views import typed


def _side(kind: str, text: str | None) -> Any:
    item = text and msgspec.json.decode(text)
    if item and kind == "fact":
        item["value"] = typed(item["attribute"], item["value"])
    return item


def read_changes(model: ReadModel, limit: int | None = None) -> Diff:
    """The changes that the model holds, the weightiest kinds first."""
    rows = model.db.rows(
        """SELECT kind, id, before, after, aged_out FROM changes
           ORDER BY list_position($kinds, kind), id LIMIT $limit""",
        kinds=list(CHANGE_KINDS),
        limit=limit,
    )
    changes = [
        Change(
            kind=kind,
            id=name,
            change="added" if before is None else "removed" if after is None else "changed",
            before=_side(kind, before),
            after=_side(kind, after),
            aged_out=bool(aged_out) if kind == "finding" else UNSET,
        )
        for kind, name, before, after, aged_out in rows
    ]
    compared = msgspec.json.decode(model.db.value("FROM compared"), type=Comparison)
    total = model.db.value("SELECT count(*) FROM changes")
    return Diff(
        **msgspec.structs.asdict(compared), org=model.summary.org, total=total, changes=changes
    )


def _plain(value: Any) -> str:
    if isinstance(value, list):
        return ", ".join(map(str, value)) or "none"
    if isinstance(value, float):
        return f"{value:.2f}".removesuffix(".00")
    if isinstance(value, bool):
        return "yes" if value else "no"
    return "none" if value is None else str(value)


def describe_change(change: Change) -> str:
    """One change in words, for a terminal or a page."""
    before, after = change.before, change.after
    item = after or before or {}
    if change.kind == "path":
        paths = [
            f"{' -> '.join(path.cells)} ({path.describe()})"
            for path in (msgspec.convert(side, CriticalPath) for side in (before, after) if side)
        ]
        return paths[0] if len(paths) == 1 else f"was {paths[0]}; now {paths[1]}"
    if change.kind == "document":
        return f"replaced by {item['replaced_by']}: {item['reason']}" if after else "counts again"
    if change.aged_out:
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

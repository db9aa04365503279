"""Every record about one id, with what became of it. Never people."""

from collections.abc import Iterator
from typing import Any

import msgspec
import polars as pl

from novuslens_pipeline.base.errors import Unknown
from novuslens_pipeline.base.home import Org
from novuslens_pipeline.base.settings import load_settings
from novuslens_pipeline.base.text import fold
from novuslens_pipeline.base.times import iso
from novuslens_pipeline.log import records as r
from novuslens_pipeline.log.batch import Batch, unretracted
from novuslens_pipeline.log.store import open_log
from novuslens_pipeline.projection.correction_pass import Folded, among, catch_up, corrections
from novuslens_pipeline.projection.gathering import gather_aliases
from novuslens_pipeline.projection.record_fields import record_fields, record_summary
from novuslens_pipeline.projection.score_moves import Move, score_moves
from novuslens_pipeline.twin import vocabulary as v
from novuslens_pipeline.twin.versions import content_hash, settle

Entry = dict[str, Any]
_SHOWN_KINDS = (r.CLAIM, r.TEXT, r.MAPPING, r.SCORE, r.DECISION, *r.TELEMETRY_KINDS)


def _provenance(batch: Batch) -> Entry:
    return {
        "batch": batch.number,
        "input": batch.input,
        "source": batch.source,
        "date": iso(batch.as_of) if batch.as_of_stated else None,
        "scope": batch.scope,
        "speaker": batch.speaker,
        "received_at": iso(batch.received_at),
        "sender": batch.sender,
    }


def _about(folded: Folded, name: str, ids: list[str], limit: int | None) -> pl.DataFrame:
    """The newest `limit` records, of which claims go last: telemetry would crowd them out."""
    own = [b for b in folded.batches if b.origin in (f"document:{name}", f"interview:{name}")]
    concerns = f"""(cell IN $ids OR other IN $ids OR key = $name OR {among(own)}
                    OR (attribute IN ('{v.OWNER}', '{v.PARENT}') AND value IN $ids))"""
    return folded.db.frame(
        f"""SELECT * REPLACE (if(kind = '{r.CLAIM}', batch, id_high)::UBIGINT AS id_high,
                              if(kind = '{r.CLAIM}', seq, id_low)::UBIGINT AS id_low)
            FROM canonical_log WHERE kind IN {_SHOWN_KINDS} AND (
                {concerns} OR (batch, seq) IN (SELECT batch, seq FROM amended WHERE {concerns}))
            ORDER BY {r.IS_TELEMETRY}, batch DESC, happened_at DESC, seq LIMIT $limit""",
        ids=ids,
        name=name,
        limit=limit,
    )


def _with_other_versions(folded: Folded, found: pl.DataFrame) -> pl.DataFrame:
    """A later version may name another cell, and still belongs to this record's story."""
    is_telemetry = pl.col("kind").is_in(r.TELEMETRY_KINDS)
    folded.db.keep("found", found.filter(is_telemetry).select(r.IDENTITY))
    versions = folded.db.frame(
        f"FROM canonical_log SEMI JOIN found USING (id_high, id_low) WHERE {r.IS_TELEMETRY}"
    )
    return pl.concat([found.filter(~is_telemetry), versions]).sort("batch", "happened_at", "seq")


def _fates(
    folded: Folded, rows: pl.DataFrame, by_hand: pl.DataFrame
) -> dict[tuple[int, int], Entry]:
    dates = folded.db.frame("SELECT batch, as_of FROM live")
    versions = rows.filter(pl.col("id_high").is_not_null()).join(dates, on="batch").sort("batch")
    settled = settle(versions, by_hand)
    status = dict.fromkeys(settled.as_sent.select("batch", "seq").rows(), "recorded")
    status |= dict.fromkeys(settled.amended.select("batch", "seq").rows(), "corrected")
    counting = set(settled.counted.select(r.IDENTITY).rows())
    frozen = {
        (high, low): n
        for high, low, n in by_hand.sort("batch", descending=True)
        .select(*r.IDENTITY, "batch")
        .rows()
    }
    newest: dict[tuple[int, int], Entry] = {}
    fates = {}
    for row in versions.with_columns(content=content_hash()).to_dicts():
        identity, place = (row["id_high"], row["id_low"]), (row["batch"], row["seq"])
        held = newest.setdefault(identity, row)
        fate = {"status": status.get(place, "superseded" if identity in counting else "withdrawn")}
        if held is not row:
            applies = (
                row["as_of"] >= held["as_of"]
                and not held["batch"] < frozen.get(identity, 0) < row["batch"]
            )
            if row["content"] == held["content"]:
                fate = {"status": "repeat"}
            elif applies:
                fate = {
                    "status": status.get(place, "recorded"),
                    "kind": r.CORRECTION,
                    "reason": "restated",
                }
            else:
                fate = {"status": "not applied"}
            newest[identity] = row if applies else held
        fates[place] = fate
    return fates


def _entries(folded: Folded, rows: pl.DataFrame) -> Iterator[Entry]:
    by_hand = pl.concat([corrections(folded, of_claims=kind) for kind in (True, False)])
    fates = _fates(folded, rows, by_hand)
    every = folded.db.frame(f"FROM canonical_log WHERE kind = '{r.CORRECTION}'")
    of_rows = every.join(rows, on=r.IDENTITY, how="semi")
    targets = {(row["id_high"], row["id_low"]): row for row in rows.to_dicts()}
    kept = unretracted(folded.batches)
    enders = {b.replaces: ("replaced", b) for b in kept}
    enders |= {b.retracts: ("retracted", b) for b in kept}
    ended = {}
    for row in (*rows.to_dicts(), *of_rows.to_dicts()):
        batch = folded.batches[row["batch"] - 1]
        fields = record_fields(row, batch, targets.get((row["id_high"], row["id_low"])))
        entry: Entry = {"record_id": r.record_id(batch, row["seq"]), "status": "recorded"}
        entry |= fields | _provenance(batch) | fates.get((row["batch"], row["seq"]), {})
        entry["summary"] = (
            "restated as " if entry["kind"] != fields["kind"] else ""
        ) + record_summary(fields)
        if batch.number in enders:
            how, ender = ended[batch.number] = enders[batch.number]
            entry |= {"status": how, "reason": ender.reason}
        yield entry
    for number, (how, ender) in ended.items():
        by = f" by {ender.source}" if how == "replaced" else ""
        summary = f"batch {number} ({folded.batches[number - 1].source}) {how}{by}: {ender.reason}"
        yield {
            "record_id": r.record_id(ender, 0),
            "status": "recorded",
            "kind": "retraction",
            "retracts": number,
            "reason": ender.reason,
            **_provenance(ender),
            "summary": summary,
        }


def _move_entry(move: Move) -> Entry:
    moment, batch, before, after = move
    known = after or before
    assert known
    why = f"after batch {batch.number}" if batch else "as figures aged"
    why += f", revision {known.revision}"
    values = [f"{found.value:g}" if found else "none" for found in (before, after)]
    stale = ", stale" if after and after.stale else ""
    return {
        "record_id": None,
        "status": "derived",
        "kind": "score-move",
        **msgspec.to_builtins(known),
        "value": after and after.value,
        "before": before and before.value,
        "batch": batch and batch.number,
        "source": known.mapping,
        "received_at": iso(moment),
        "summary": f"{known.dimension} {' -> '.join(values)}{stale} {why}",
    }


def history(org: Org, name: str, limit: int | None = None) -> Entry:
    """`name` is a cell, a domain, or a document, interview, mapping or telemetry id."""
    settings, name = load_settings(org), fold(name)
    with open_log(org) as log:
        folded = catch_up(log)
        aliases = gather_aliases(folded)
        cell = aliases.get(name, name)
        ids = [cell, *(alias for alias, meant in aliases.items() if meant == cell)]
        found = _about(folded, name, ids, limit and limit + 1)
        if not found.height:
            # The id is not repeated: somebody may have typed a person's.
            raise Unknown(
                f"'{org.name}' has no record about that id",
                "Give a cell, document, interview or telemetry id. People have no history",
            )
        entries = list(_entries(folded, _with_other_versions(folded, found[:limit])))
        moves = score_moves(folded, cell, aliases, settings.clock(), settings.for_map())
        # An acquisition's own move is already there, as its record.
        entries += [_move_entry(m) for m in moves if not (m[1] and r.SCORE in m[1].kinds)]
    entries.sort(key=lambda entry: (entry["received_at"][:19], entry["batch"] or 0))
    complete = not limit or found.height <= limit
    return {"org": org.name, "id": cell, "complete": complete, "records": entries}

"""Corrections by hand. No message repeats a target: somebody may have typed an employee id."""

import re
from dataclasses import dataclass, replace
from typing import Any

import msgspec
import polars as pl

from novuslens_pipeline.base.errors import FAULTS_SHOWN, Fault, Refusal
from novuslens_pipeline.base.text import counted, fold, listing, scrub
from novuslens_pipeline.drafts.claimed_people import known_employees, possible_ids
from novuslens_pipeline.drafts.contract import IngestContext, Input, LogContext, Plan, Submission
from novuslens_pipeline.formats.table import NESTED, ROW
from novuslens_pipeline.inputs.correction.replacement import (
    Record,
    claim_changes,
    telemetry_changes,
)
from novuslens_pipeline.inputs.telemetry import identities
from novuslens_pipeline.log.records import (
    COLUMNS,
    IDENTITY,
    IS_TELEMETRY,
    RECORD_ID_SQL,
    encode,
    fields_schema,
)
from novuslens_pipeline.model.records import CLAIM, CORRECTION, TELEMETRY_KINDS
from novuslens_pipeline.model.vocabulary import DEPENDS_ON, DOMAIN_OWNER, OWNER
from novuslens_pipeline.projection.fold import LogState, among, corrections
from novuslens_pipeline.twin.evidence import FACT
from novuslens_pipeline.twin.versions import Amendment, settle
from novuslens_pipeline.validation.fields import LINK_FIELDS, SOURCE, Field, Kind, TableSpec
from novuslens_pipeline.validation.note import Note

_RECORD_ID = re.compile(r"([1-9][0-9]{0,8})-[0-9a-f]{14}")
CORRECTIONS = TableSpec(
    "corrections",
    (
        Field("target", Kind.HASHED_ID, "A telemetry id, or a record id from `history`.", True),
        Field("reason", Kind.TEXT, "Why. It stays in the history.", required=True),
        Field("replacement", Kind.ANY, "The fields that change. Without it, it is withdrawn."),
    ),
)


def _identity(record: Record) -> tuple[int, int]:
    return record["id_high"], record["id_low"]


def _by_record_id(state: LogState, target: str, source: str) -> Record | None:
    match = _RECORD_ID.fullmatch(target)
    for batch in (b for b in state.live if match and b.number == int(match[1])):
        for record in state.db.dicts(
            f"""FROM canonical_log WHERE {among([batch])} AND (kind = '{CLAIM}' OR {IS_TELEMETRY})
                AND {RECORD_ID_SQL} = $target""",
            hash=batch.hash,
            target=target,
        ):
            if fold(batch.source) != fold(source):
                raise _other_source(batch.source)
            if record["kind"] == CLAIM:
                record.update(id_high=record["batch"], id_low=record["seq"])
            return record
    return None


def _other_source(source: str) -> Refusal:
    return Refusal(
        f"it is a record of another source, '{source}'", "Correct it in a file with that source"
    )


def _unknown(state: LogState, target: str) -> Refusal:
    elsewhere = state.db.value(
        f"SELECT min(source) FROM {state.counted} WHERE {IS_TELEMETRY} AND key = $target",
        target=target,
    )
    if elsewhere:
        return _other_source(elsewhere)
    return Refusal(
        "it is unknown: no record in force has that id",
        "Find the id with `lens history`. A person is never a target: send a people export",
    )


def _held(state: LogState, origin: str, wanted: list[Record]) -> dict[tuple[int, int], Record]:
    """Each wanted record as it stands or, for withdrawn telemetry, as it would come back."""
    ids = pl.DataFrame(wanted, schema={name: COLUMNS[name] for name in IDENTITY})
    listed = state.db.table_of(ids)
    feed = among([b for b in state.holding(*TELEMETRY_KINDS) if b.origin == origin])
    versions = state.db.frame(
        f"""SELECT canonical_log.*, as_of
            FROM canonical_log JOIN {state.live_batches} USING (batch)
            SEMI JOIN {listed} USING (id_high, id_low) WHERE {feed}"""
    )
    by_hand = corrections(state, of_claims=False)
    rows = settle(versions, by_hand, withdrawn_too=True).counted.to_dicts()
    rows += state.db.dicts(
        f"""FROM amended SEMI JOIN {state.live_batches} USING (batch)
            SEMI JOIN {listed} USING (id_high, id_low) WHERE kind = '{CLAIM}'"""
    )
    return {_identity(row): row for row in rows}


def _link_attributes(state: LogState, link: Record) -> list[Record]:
    """The attribute claims sent with a link. One that was withdrawn by itself has no value."""
    if (link["kind"], link["attribute"]) != (CLAIM, DEPENDS_ON):
        return []
    return state.db.dicts(
        f"""WITH sent AS (FROM canonical_log WHERE batch = $batch),
                 counted AS (FROM {state.counted} WHERE batch = $batch)
            SELECT own.* REPLACE (own.batch AS id_high, own.seq AS id_low,
                   if($seq IN (SELECT seq FROM counted), counted.value, own.value) AS value)
            FROM sent AS own JOIN sent AS link USING (cell, other)
            LEFT JOIN counted ON counted.seq = own.seq
            WHERE link.seq = $seq AND own.attribute IN $attributes ORDER BY own.seq""",
        batch=link["batch"],
        seq=link["seq"],
        attributes=list(LINK_FIELDS),
    )


def _repeat_notes(state: LogState, fixed: list[tuple[str, Record, bool]]) -> list[Note]:
    """An export repeats its claims each month, and a correction reaches only one of them.

    `fixed` has each claim's target, its record, and whether it is withdrawn.
    """
    if not fixed:
        return []
    said: dict[tuple[str, ...], list[Record]] = {}
    places = {(record["batch"], record["seq"]) for _, record, _ in fixed}
    for claim in state.db.dicts(
        f"""FROM {state.counted} WHERE {among(state.holding(CLAIM))} AND kind = '{CLAIM}'
            AND cell IN (SELECT unnest($cells)) ORDER BY batch""",
        cells=[record["cell"] for _, record, _ in fixed],
    ):
        if (claim["batch"], claim["seq"]) not in places:
            said.setdefault((claim["origin"], *(claim[name] for name in FACT)), []).append(claim)
    notes = []
    for target, record, withdrawn in fixed:
        own = state.batches[record["batch"] - 1]
        counting = [
            str(claim["batch"])
            for claim in said.get((own.origin, *(record[name] for name in FACT)), [])
            if (claim["as_of"], claim["batch"]) > (own.as_of, own.number)
            or (withdrawn and claim["value"] == record["value"])
        ]
        if counting:
            text = f"this source also states it in batch {listing(counting)}, which still counts"
            notes.append(Note.open(f"{target}: {text}"))
    return notes[:FAULTS_SHOWN]


@dataclass(frozen=True)
class _Draft:
    rows: pl.DataFrame
    source: str
    ingest: IngestContext
    declares = ()

    @property
    def digest(self) -> str:
        return repr(self.rows.select(*IDENTITY, "reason", "replacement").rows())

    def _changes(
        self, records: list[Record], text: str | None, log: LogContext
    ) -> list[Record | None]:
        """What changes in a target, and in the link attributes after it. None withdraws one."""
        if text is None:
            return [None] * len(records)
        try:
            replacement = msgspec.json.decode(text.removeprefix(NESTED), type=dict[str, Any])
        except msgspec.DecodeError:
            raise Refusal("it is not an object", 'Write it as {"field": value}') from None
        if records[0]["kind"] != CLAIM:
            return [telemetry_changes(records[0], replacement, self.source, self.ingest)]
        changes = claim_changes(records[0], records[1:], replacement, self.ingest)
        owned = (each for each in changes if each and each["attribute"] in (OWNER, DOMAIN_OWNER))
        for owner in (each["value"] for each in owned):
            ids = set() if owner in log.known else possible_ids(owner)
            if known_employees(ids, self.ingest.org, log):
                raise Refusal("the owner is a person", "Name their team")
        return changes

    def _targets(self, log: LogContext, faults: list[Fault]) -> list[tuple[Record, Record]]:
        state, rows, found = log.state, self.rows.to_dicts(), []
        by_id = _held(state, log.batch.origin, rows)
        for row in rows:
            try:
                record = by_id.get(_identity(row))
                record = record or _by_record_id(state, row["target"], self.source)
                if not record:
                    raise _unknown(state, row["target"])
                found.append((row, record))
            except Refusal as refusal:
                faults += [replace(f, field="target", row=row[ROW]) for f in refusal.faults]
        held = _held(state, log.batch.origin, [record for _, record in found])
        return [(row, held.get(_identity(r), r)) for row, r in found]

    def plan(self, log: LogContext) -> Plan:
        faults: list[Fault] = []
        records, fixed_claims, withdrawn = [], [], 0
        # A second row about one record is checked against what the first made of it.
        amended: dict[tuple[int, int], Record] = {}
        for row, held in self._targets(log, faults):
            affected = [
                amended.get(_identity(r), r) for r in (held, *_link_attributes(log.state, held))
            ]
            try:
                changes = self._changes(affected, row["replacement"], log)
            except Refusal as refusal:
                for fault in refusal.faults:
                    field = ": ".join(filter(None, ("replacement", fault.field)))
                    faults.append(replace(fault, field=field, row=row[ROW]))
                continue
            withdrawn += changes[0] is None
            if held["kind"] == CLAIM:
                fixed_claims.append((row["target"], affected[0], changes[0] is None))
            for record, change in zip(affected, changes, strict=True):
                amended[_identity(record)] = record | (change or {})
                records.append(
                    {name: record[name] for name in IDENTITY}
                    | {
                        "of": CLAIM if record["kind"] == CLAIM else "telemetry",
                        "target": scrub(row["target"]),
                        "amendment": msgspec.json.encode(Amendment(row["reason"], change)).decode(),
                    }
                )
        if faults:
            ordered = sorted(faults, key=lambda fault: fault.row or 0)
            raise Refusal.of([replace(fault, table="corrections") for fault in ordered])
        note = f"{counted(self.rows.height - withdrawn, 'record')} corrected, {withdrawn} withdrawn"
        seal = self.ingest.seal
        frame = encode(CORRECTION, pl.DataFrame(records, schema=fields_schema(CORRECTION)))
        notes = [Note.open(note), *_repeat_notes(log.state, fixed_claims)]
        return Plan([frame], notes, {"seal": seal.name} if seal else {})


def _draft(submission: Submission, ingest: IngestContext) -> _Draft:
    rows, source = submission.tables["corrections"].rows, submission.top["source"]
    return _Draft(rows.with_columns(identities(rows["target"], source, ingest)), source, ingest)


CORRECTION_INPUT = Input(
    name="correction",
    about="Corrects or withdraws single records of one source. The originals stay in history.",
    voice="rule",
    fields=(replace(SOURCE, about="The source whose records these are.", required=True),),
    tables=(CORRECTIONS,),
    draft=_draft,
    rerun=(
        ("With `replacement`", "Those fields change, and every conclusion is checked again"),
        ("Without `replacement`", "The record is withdrawn"),
        (
            "The record was corrected before",
            "This one applies on top; it brings a withdrawn one back",
        ),
        ("The target is unknown, from another source, or a person", "Refused"),
        ("The same file as this source's last", "Nothing is written"),
    ),
    example={
        "source": "tickets",
        "corrections": [
            {
                "target": "t-1",
                "reason": "the clock was wrong",
                "replacement": {"wait_seconds": 600},
            },
            {"target": "t-2", "reason": "it was a load test"},
        ],
    },
)

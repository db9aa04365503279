"""Batches that come from a command and not from a file."""

from typing import Any

import msgspec
import polars as pl

from novuslens_pipeline.base.errors import Refusal
from novuslens_pipeline.base.home import Org
from novuslens_pipeline.base.settings import load_settings
from novuslens_pipeline.base.text import fold, listing, scrub
from novuslens_pipeline.base.times import brief, iso
from novuslens_pipeline.ingest.sender import Sender
from novuslens_pipeline.log.batch import Batch, in_force, unretracted
from novuslens_pipeline.log.records import encode, fields_schema
from novuslens_pipeline.log.store import Log, open_log
from novuslens_pipeline.model.cell import StoredScore
from novuslens_pipeline.model.finding import StoredFinding
from novuslens_pipeline.model.records import CORRECTION, DECISION, SCORE, TEAM
from novuslens_pipeline.projection.build import build_findings, build_graph
from novuslens_pipeline.projection.fold import among, catch_up
from novuslens_pipeline.projection.load import gather_aliases, load_log
from novuslens_pipeline.projection.read_model import open_read_model
from novuslens_pipeline.projection.scoring import adopted, gather_scores
from novuslens_pipeline.queries.decisions import finding_mark
from novuslens_pipeline.twin.findings.registry import RULES
from novuslens_pipeline.twin.scores import Mapping


class OutOfDate(Refusal):
    """What a form's author saw is no longer what the log says."""


def act(log: Log, name: str, sender: Sender, **header: Any) -> Batch:
    """The header of a batch that records an operator's action."""
    now = log.receipt_time(load_settings(log.org).clock())
    return Batch(
        input=name,
        voice="act",
        source=name,
        received_at=now,
        as_of=now,
        sender=sender.name,
        route=sender.route,
        **header,
    )


def _consequences(log: Log, target: Batch) -> list[str]:
    """What a retraction, now in the log, does besides."""
    live, notes = in_force(log.batches), []
    if target.replaces and log.batch(target.replaces) in live:
        notes.append(f"'{log.batch(target.replaces).source}', which it replaced, counts again.")
    corrected_in = [
        str(batch.number)
        for batch in live
        if CORRECTION in batch.kinds
        and batch.number > target.number
        and fold(batch.source) == fold(target.source)
    ]
    if corrected_in and target.voice not in ("rule", "act"):
        notes.append(
            f"Any corrections to its records go with it (see batch {listing(corrected_in)}). "
            "If you send the file again, send those again too."
        )
    return notes


def retract(org: Org, number: int, reason: str, sender: Sender) -> tuple[Batch, list[str]]:
    """Returns the batch that was taken back, and what else follows from that."""
    if not reason.strip():
        raise Refusal("A retraction needs a reason", "Say why with --reason")
    with open_log(org) as log:
        if not 1 <= number <= log.position:
            raise Refusal(
                f"'{org.name}' has no batch {number}",
                f"Find it with `lens batches --org {org.name}`",
            )
        target, kept = log.batch(number), unretracted(log.batches)
        if target.retracts:
            raise Refusal(
                f"Batch {number} is itself a retraction",
                f"To undo it, send batch {target.retracts} again",
            )
        if target not in kept:
            raise Refusal(f"Batch {number} is already retracted", "Send it again to undo that")
        newest_people = max((batch.number for batch in kept if TEAM in batch.kinds), default=0)
        if TEAM in target.kinds and newest_people > number:
            raise Refusal(
                f"Batch {newest_people} is a later people export, and was worked out from this one",
                f"People exports are retracted newest first: retract batch {newest_people}",
            )
        log.append(act(log, "retraction", sender, retracts=number, reason=scrub(reason.strip())))
        return target, _consequences(log, target)


def acquire(org: Org, sender: Sender) -> list[tuple[Mapping, StoredScore | None]]:
    """Adopt each mapping's last-sent revision, and record the score that it gives."""
    settings = load_settings(org)
    with open_log(org) as log:
        batch = act(log, "acquisition", sender)
        state = catch_up(log)
        aliases = gather_aliases(state)
        rules = adopted(state, aliases, msgspec.structs.replace(batch, number=log.position + 1))
        found = gather_scores(state, rules, aliases, settings.clock(), settings.for_map())
        scores = {score.mapping: score for score in found}
        scored = [(rule.mapping, scores.get(rule.mapping.id)) for rule in rules]
        records = [m.as_fields() | {"score": score and score.value} for m, score in scored]
        if records:
            log.append(batch, [encode(SCORE, pl.DataFrame(records, schema=fields_schema(SCORE)))])
    return scored


def _published_finding(org: Org, finding_id: str) -> tuple[StoredFinding | None, int]:
    with open_read_model(org) as model:
        rows = model.select(StoredFinding, "WHERE id = $id", id=finding_id)
        return (rows[0] if rows else None), model.summary.position


def _finding_now(log: Log, finding_id: str) -> StoredFinding | None:
    """Worked out afresh only if the log holds more than the map does, decisions aside."""
    finding, position = _published_finding(log.org, finding_id)
    if all(batch.kinds == (DECISION,) for batch in log.batches[position:]):
        return finding
    settings = load_settings(log.org)
    loaded = load_log(log, log.position, settings.clock(), settings.for_map())
    found = build_findings(loaded, build_graph(loaded)).findings.filter(id=finding_id)
    return next((StoredFinding(**row) for row in found.to_dicts()), None)


def _changes_since(log: Log, finding: StoredFinding, saw: str) -> list[str]:
    cause, _, position = saw.partition(".")
    seen = int(position) if position.isdecimal() and len(position) < 12 else 0
    changes = []
    if cause != finding.cause:
        changes.append(f"It now reads: {finding.summary.rstrip('.')}")
    later = [b for b in in_force(log.batches) if b.number > seen and DECISION in b.kinds]
    for number, note in log.db.rows(
        f"""SELECT batch, detail FROM canonical_log
            WHERE {among(later)} AND kind = '{DECISION}' AND key = $id ORDER BY batch""",
        id=finding.id,
    ):
        batch = log.batch(number)
        changes.append(f'{batch.sender} decided on {brief(iso(batch.received_at))}: "{note}"')
    return changes


class FindingChanged(OutOfDate):
    """`mark` is for a form that shows these changes."""

    def __init__(self, changes: list[str], mark: str) -> None:
        said = "Your decision was not recorded: the finding changed after you opened the page"
        super().__init__(". ".join([said, *changes]), "If yours still holds, record it again")
        self.mark = mark


def resolve(org: Org, finding_id: str, note: str, sender: Sender, saw: str | None = None) -> None:
    """Decide on the finding as it was published or, given `saw`, only if it is still as seen."""
    if not note.strip():
        raise Refusal("A decision needs a note", "Say what was decided")
    finding_id = fold(finding_id)
    with open_log(org) as log:
        finding = _finding_now(log, finding_id) if saw else _published_finding(org, finding_id)[0]
        if not finding and saw:
            raise OutOfDate(
                "Your decision was not recorded: the finding has gone since you opened the page",
                "See Changes for why",
            )
        if not finding:
            raise Refusal(
                f"'{org.name}' has no such finding, or its cause has gone",
                f"List them with `lens findings --org {org.name}`",
            )
        if saw and (changes := _changes_since(log, finding, saw)):
            raise FindingChanged(changes, finding_mark(finding.cause, log.position))
        first, second = [*finding.cells, None, None][:2]
        record = {
            "finding": finding_id,
            "about": finding.kind,
            "cause": finding.cause,
            "size": finding.size,
            "cell": finding.domain or first,
            "other": second if RULES[finding.kind].follows_a_link else None,
            "note": scrub(note.strip()),
        }
        frame = pl.DataFrame([record], schema=fields_schema(DECISION))
        log.append(act(log, "decision", sender), [encode(DECISION, frame)])

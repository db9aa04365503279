"""Batches that come from a command and not from a file."""

from typing import Any

import msgspec
import polars as pl

from novuslens_pipeline.base.errors import Refusal
from novuslens_pipeline.base.home import Org
from novuslens_pipeline.base.settings import load_settings
from novuslens_pipeline.base.text import fold, listing, scrub
from novuslens_pipeline.intake.sender import Sender
from novuslens_pipeline.log.batch import Batch, in_force, unretracted
from novuslens_pipeline.log.records import CORRECTION, DECISION, SCORE, TEAM, as_records
from novuslens_pipeline.log.store import Log, open_log
from novuslens_pipeline.projection.correction_pass import catch_up
from novuslens_pipeline.projection.gathering import gather_aliases, resolve_aliases
from novuslens_pipeline.projection.read_model import open_read_model
from novuslens_pipeline.projection.scoring import adopted, gather_scores
from novuslens_pipeline.twin.scores import Mapping, Score


def act(log: Log, name: str, sender: Sender, **header: Any) -> Batch:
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


def acquire(org: Org, sender: Sender) -> list[tuple[Mapping, Score | None]]:
    """Adopt each mapping's last-sent revision, and record the score that it gives."""
    settings = load_settings(org)
    with open_log(org) as log:
        batch = act(log, "acquisition", sender)
        folded = catch_up(log)
        aliases = gather_aliases(folded)
        resolve_aliases(folded, aliases)
        rules = adopted(folded, aliases, msgspec.structs.replace(batch, number=log.position + 1))
        found = gather_scores(folded, rules, aliases, settings.clock(), settings.for_map())
        scores = {score.mapping: score for score in found}
        scored = [(rule.mapping, scores.get(rule.mapping.id)) for rule in rules]
        records = [m.as_record() | {"number": score and score.value} for m, score in scored]
        if records:
            log.append(batch, [as_records(pl.DataFrame(records, infer_schema_length=None), SCORE)])
    return scored


def resolve(org: Org, finding_id: str, note: str, sender: Sender) -> None:
    """The decision is about the finding as it was published, which is what its maker saw."""
    if not note.strip():
        raise Refusal("A decision needs a note", "Say what was decided")
    with open_read_model(org) as model:
        record = model.db.frame(
            """SELECT id AS key, kind AS attribute, cause AS value, size AS number,
                      coalesce(domain, cells[1]) AS cell, $note AS detail,
                      if(kind IN $of_a_link, cells[2], NULL) AS other
               FROM findings WHERE id = $id""",
            id=fold(finding_id),
            of_a_link=["slow-handoff", "undeclared-dependency", "depends-on-closed"],
            note=scrub(note.strip()),
        )
    if not record.height:
        raise Refusal(
            f"'{org.name}' has no such finding, or its cause has gone",
            f"List them with `lens findings --org {org.name}`",
        )
    with open_log(org) as log:
        log.append(act(log, "decision", sender), [as_records(record, DECISION)])

"""Batches that come from a command and not from a file."""

from typing import Any

from novuslens_pipeline.base.errors import Refusal
from novuslens_pipeline.base.home import Org
from novuslens_pipeline.base.settings import load_settings
from novuslens_pipeline.base.text import scrub
from novuslens_pipeline.intake.sender import Sender
from novuslens_pipeline.log.batch import Batch, unretracted
from novuslens_pipeline.log.records import TEAM
from novuslens_pipeline.log.store import Log, open_log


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


def retract(org: Org, number: int, reason: str, sender: Sender) -> Batch:
    """Returns the batch that was taken back."""
    if not reason.strip():
        raise Refusal("A retraction needs a reason", "Say why with --reason")
    with open_log(org) as log:
        if not 1 <= number <= log.position or not log.batch(number).is_file:
            raise Refusal(
                f"'{org.name}' has no file with batch number {number}",
                f"Find it with `lens batches --org {org.name}`",
            )
        target, kept = log.batch(number), unretracted(log.batches)
        if target not in kept:
            raise Refusal(
                f"Batch {number} is already retracted", "Send the file again to undo that"
            )
        newest_people = max((batch.number for batch in kept if TEAM in batch.kinds), default=0)
        if TEAM in target.kinds and newest_people > number:
            raise Refusal(
                f"Batch {newest_people} is a later people export, and was worked out from this one",
                f"People exports are retracted newest first: retract batch {newest_people}",
            )
        log.append(act(log, "retraction", sender, retracts=number, reason=scrub(reason.strip())))
        return target

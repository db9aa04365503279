"""Running a pass: from the log to a published read model, all of it or none."""

import os
import time
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime

import duckdb
import msgspec

from novuslens_pipeline.base.database import Database
from novuslens_pipeline.base.errors import describe_failure, is_interruption
from novuslens_pipeline.base.files import locked, move_into_place, write_atomically
from novuslens_pipeline.base.home import FORMAT_VERSION, Org
from novuslens_pipeline.base.settings import load_settings
from novuslens_pipeline.log.store import connect, open_log
from novuslens_pipeline.log.verify import verify_chain
from novuslens_pipeline.model.summary import Summary
from novuslens_pipeline.projection.ageing import mark_aged_out
from novuslens_pipeline.projection.build import Twin, conclude, gather
from novuslens_pipeline.projection.diff import record_changes
from novuslens_pipeline.projection.fold import discard_derived
from novuslens_pipeline.projection.read_model import (
    LAYOUT,
    NoMap,
    attach_published,
    published_summary,
)

_FACTS = """
CREATE VIEW {0}.facts AS
SELECT cell, ltrim(attribute, ':') AS attribute, value, evidence, source, scope, quote, speaker,
       coalesce(happened_at, CASE WHEN dated THEN as_of END) AS date, received_at,
       stale AND happened_at IS NULL AS stale
FROM claims JOIN sources USING (batch)
WHERE stands AND other = '' AND (attribute NOT LIKE ':%' OR attribute = ':allowed')
  AND cell IN (SELECT id FROM cells)"""


@dataclass(frozen=True)
class PassResult:
    summary: Summary
    previous: Summary | None
    changed: bool


def write_model(db: Database, name: str, twin: Twin, written_at: int = 0) -> None:
    for table, frame in twin.tables.items():
        db.run_with(frame, f"CREATE TABLE {name}.{table} AS FROM given")
    db.run(
        f"""CREATE TABLE {name}.about AS SELECT $format AS format, $layout AS layout,
            $written_at AS written_at, $summary AS summary""",
        format=FORMAT_VERSION,
        layout=LAYOUT,
        written_at=written_at,
        summary=msgspec.json.encode(twin.summary).decode(),
    )
    db.run(_FACTS.format(name))


def _publish(org: Org, twin: Twin, *, compare: bool) -> bool:
    draft = org.path / "read_model.draft"
    leftovers = (draft, draft.with_name(f"{draft.name}.wal"))
    written_at = int(time.time()) - 1
    try:
        for leftover in leftovers:
            leftover.unlink(missing_ok=True)
        with Database() as db:
            db.attach(draft, "model", "BLOCK_SIZE 16384, RECOVERY_MODE 'no_wal_writes'")
            # The file is soon replaced, so packing its text would cost more than it saves.
            db.run("SET disabled_compression_methods = 'dict_fsst,zstd'")
            write_model(db, "model", twin, written_at)
            if compare:
                attach_published(db, org, "earlier")
            changed = record_changes(db, "earlier" if compare else None, "model")
            if compare:
                mark_aged_out(db, org, "earlier", "model", "model")
            if compare and not changed:
                # `diff` shows the last change, however many idle passes have followed it.
                for table in ("changes", "compared"):
                    db.run(f"CREATE OR REPLACE TABLE model.{table} AS FROM earlier.{table}")
            db.run("CHECKPOINT model")
        # Any later write to the file moves its time off this one, which shows the damage.
        os.utime(draft, (written_at, written_at))
        move_into_place(draft, org.read_model_file)
    finally:
        for leftover in leftovers:
            leftover.unlink(missing_ok=True)
    return changed


def _run_pass(org: Org, afresh: bool) -> PassResult:
    settings = load_settings(org)
    previous = published_summary(org)
    with open_log(org) as log:
        if previous:
            log.require_holds(previous.position, previous.head_hash)
        if afresh:
            discard_derived(log.db)
        now: datetime = settings.clock()
        given = gather(log, log.position, now, settings.for_map())
    twin = conclude(given)
    if previous:
        with suppress(NoMap, duckdb.Error):
            changed = _publish(org, twin, compare=True)
            return PassResult(twin.summary, previous, changed)
    changed = _publish(org, twin, compare=False)
    return PassResult(twin.summary, None, changed)


def run_pass(org: Org, *, afresh: bool = False) -> PassResult:
    """With `afresh`, everything derived is thrown away first. A failure leaves the last map."""
    with locked(org.require().lock_file("pass")):
        try:
            result = _run_pass(org, afresh)
        except Exception as error:
            if not is_interruption(error):
                with suppress(OSError):
                    write_atomically(org.failure_file, describe_failure(error).encode())
            raise
        org.failure_file.unlink(missing_ok=True)
        return result


def verify(org: Org) -> list[str]:
    """The hash of every batch, once the chain and both notes of its head agree."""
    published = published_summary(org)
    with locked(org.lock_file("log")), connect(org.log_file) as db:
        hashes = verify_chain(db)
    with open_log(org) as log:
        if published:
            log.require_holds(published.position, published.head_hash)
    return hashes

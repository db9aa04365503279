"""The Agents page's writes, as the worker process runs them."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import msgspec

from novuslens_pipeline.base.errors import Refusal
from novuslens_pipeline.base.home import Org
from novuslens_pipeline.base.settings import load_settings
from novuslens_pipeline.base.times import iso
from novuslens_pipeline.drafts.kind_changes import CHANGES_KIND
from novuslens_pipeline.formats.options import Options
from novuslens_pipeline.importers.agent_card import AGENT_CARD
from novuslens_pipeline.ingest.ingest import Delivery, Receipt, land
from novuslens_pipeline.ingest.readers import READERS, Reader
from novuslens_pipeline.ingest.sender import Sender
from novuslens_pipeline.inputs.agents import AGENTS
from novuslens_pipeline.log.store import open_log
from novuslens_pipeline.projection.fold import catch_up
from novuslens_pipeline.ingest.agent_changes import AgentRecord, amendment
from novuslens_pipeline.web.outcomes import Outcome, Upload

ASKS_FIRST = 409


@dataclass(frozen=True)
class Write:
    org: Org
    sender: Sender
    # Committed with the batch, so that if the worker dies we can tell whether it landed.
    id: str

    def landed_as(self) -> int | None:
        """The number of its batch, if it is in the log."""
        with open_log(self.org) as log:
            return next((batch.number for batch in log.batches if batch.delivery == self.id), None)

    def delivery(self, reader: Reader, path: Path, flags: dict[str, Any]) -> Delivery:
        """This write, as a file that is sent."""
        return Delivery(
            self.org, reader, path, self.sender, reader.options(flags, path.parent), id=self.id
        )


@contextmanager
def _as_file(upload: Upload) -> Iterator[Path]:
    with TemporaryDirectory() as folder:
        path = Path(folder, upload.name)
        path.write_bytes(upload.content)
        yield path


def _send(delivery: Delivery) -> Receipt:
    from novuslens_pipeline.orchestration.running import send  # Only the worker loads Dagster.

    return send(delivery)


def _is_card(path: Path) -> bool:
    with suppress(Refusal):
        return bool(READERS[AGENT_CARD.name].read(path, Options()).parts)
    return False


def _preview(delivery: Delivery) -> Receipt | None:
    with suppress(Refusal):
        return land(replace(delivery, dry_run=True))
    return None


def _reader(write: Write, name: str, path: Path, flags: dict[str, Any]) -> Reader:
    """A card is known by its content. A file that also reads as an inventory is one."""
    if name != AGENTS.name or not _is_card(path):
        return READERS[name]
    with suppress(Refusal):
        if _preview(write.delivery(READERS[name], path, flags)):
            return READERS[name]
    return READERS[AGENT_CARD.name]


def send_upload(
    write: Write, name: str, upload: Upload, flags: dict[str, Any], agreed: str | None
) -> Outcome:
    """Asks before it changes a cell's kind, unless that very change is `agreed`, or it is None."""
    with _as_file(upload) as path:
        delivery = write.delivery(_reader(write, name, path, flags), path, flags)
        preview = None if agreed is None else _preview(delivery)
        lines = preview.lines("page") if preview else []
        question = " ".join(line for line in lines if line.startswith(CHANGES_KIND))
        if question and question != agreed:
            said = "Nothing has been written yet. This file would change what a cell is."
            return Outcome([said], ASKS_FIRST, {"question": question})
        return Outcome(_send(delivery).lines("page"))


def change_agent(write: Write, agent: str, change: dict[str, Any], saw: str) -> Outcome:
    """Re-scope, retire or bring back one agent. A program may leave `saw` blank."""
    with open_log(write.org) as log:
        folded = catch_up(log)
        record = AgentRecord.read(folded, agent)
    if saw:
        record.require_as_seen(saw)
    inventory = record.inventory(change)
    # A file may be dated up to a day ahead, and would then outrank a change made now.
    newest = max(batch.as_of for batch in folded.live if batch.source == record.source)
    if newest > load_settings(write.org).clock():
        inventory["as_of"] = iso(newest)
    with _as_file(Upload("change.json", msgspec.json.encode(inventory))) as path:
        try:
            batch = _send(write.delivery(amendment(record), path, {})).batch
        except Refusal as refusal:
            refusal.file = None
            raise
    if not batch:
        return Outcome([f"{record.name} is as it was: that change had been made already."])
    now = change.get("status", "re-scoped")
    return Outcome([f"{record.name} is now {now}: see batch {batch}."])

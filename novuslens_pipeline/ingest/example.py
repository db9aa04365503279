"""The example organisation, with its dates moved so that it never ages out."""

import json
import re
from collections.abc import Iterator
from datetime import date, datetime
from pathlib import Path
from tempfile import TemporaryDirectory

from novuslens_pipeline.base.home import EXAMPLES, Home
from novuslens_pipeline.base.settings import load_settings
from novuslens_pipeline.drafts.contract import Input
from novuslens_pipeline.ingest.ingest import Delivery
from novuslens_pipeline.ingest.readers import READERS
from novuslens_pipeline.ingest.sender import Sender
from novuslens_pipeline.queries.batches import list_batches

EXAMPLE_ORG = "harbour"
# The day that the files are written for.
WRITTEN_ON = date(2026, 10, 1)
_FILES = (
    ("org-chart", "org-chart.json"),
    ("estate", "estate.json"),
    ("estate", "estate-legacy.json"),
    ("taxonomy", "taxonomy.json"),
    ("agents", "agents.json"),
    ("document", "document-recovery-plan.json"),
    ("document", "document-closure.json"),
    ("interview", "interview.json"),
    ("calibration", "calibration.json"),
    ("telemetry", "telemetry-operations.json"),
    ("telemetry", "telemetry-tickets.json"),
    ("telemetry", "telemetry-gateway.json"),
    ("people", "people-september.json"),
)


def following_the_clock(text: str, now: datetime) -> str:
    """JSON text with its dates moved as if it had been written today."""
    shift = now.date() - WRITTEN_ON
    return re.sub(
        r'(?<=")\d{4}-\d\d-\d\d', lambda day: str(date.fromisoformat(day[0]) + shift), text
    )


def example_file(target: Input, now: datetime) -> str:
    """An input's own small example, with one record on each line."""
    parts = []
    for name, value in target.example.items():
        rows = ",\n    ".join(map(json.dumps, value)) if isinstance(value, list) else None
        parts.append(f'  "{name}": ' + (f"[\n    {rows}\n  ]" if rows else json.dumps(value)))
    return following_the_clock("{\n" + ",\n".join(parts) + "\n}", now)


def example_deliveries(home: Home, sender: Sender) -> Iterator[Delivery]:
    """The example's files, in the order in which to send them."""
    org = home.org(EXAMPLE_ORG)
    now = load_settings(org).clock()
    sent_before = {batch.input for batch in list_batches(org)} if org.exists() else set()
    with TemporaryDirectory() as folder:
        for name, file in _FILES:
            # Their ids are taken, and on a later day their dates would be other content.
            if name in sent_before and name in ("document", "interview"):
                continue
            path = EXAMPLES / EXAMPLE_ORG / file
            text = path.read_text("utf-8")
            if (moved := following_the_clock(text, now)) != text:
                path = Path(folder, file)
                path.write_text(moved, "utf-8")
            yield Delivery(org, READERS[name], path, sender)

"""The example organisation, with its dates moved so that it never ages out."""

import re
from collections.abc import Iterator
from datetime import date, datetime
from pathlib import Path
from tempfile import TemporaryDirectory

from novuslens_pipeline.base.home import EXAMPLES, Home
from novuslens_pipeline.base.settings import load_settings
from novuslens_pipeline.intake.landing import Delivery
from novuslens_pipeline.intake.readers import READERS
from novuslens_pipeline.intake.sender import Sender

EXAMPLE_ORG = "harbour"
# The day that the files are written for.
WRITTEN_ON = date(2026, 10, 1)
_FILES = (
    ("org-chart", "org-chart.json"),
    ("estate", "estate.json"),
    ("taxonomy", "taxonomy.json"),
    ("telemetry", "telemetry-tickets.json"),
    ("telemetry", "telemetry-gateway.json"),
    ("people", "people-september.json"),
)


def following_the_clock(text: str, now: datetime) -> str:
    shift = now.date() - WRITTEN_ON
    return re.sub(
        r'(?<=")\d{4}-\d\d-\d\d', lambda day: str(date.fromisoformat(day[0]) + shift), text
    )


def example_deliveries(home: Home, sender: Sender) -> Iterator[Delivery]:
    org = home.org(EXAMPLE_ORG)
    now = load_settings(org).clock()
    with TemporaryDirectory() as folder:
        for name, file in _FILES:
            path = EXAMPLES / EXAMPLE_ORG / file
            text = path.read_text("utf-8")
            if (moved := following_the_clock(text, now)) != text:
                path = Path(folder, file)
                path.write_text(moved, "utf-8")
            yield Delivery(org, READERS[name], path, sender)

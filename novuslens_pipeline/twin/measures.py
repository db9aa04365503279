"""What the telemetry in the window amounts to. Aliases are already resolved."""

from dataclasses import dataclass
from datetime import datetime

import polars as pl


@dataclass(frozen=True)
class Measures:
    # from_cell, to_cell, source, handoffs, calls, latest
    links: pl.DataFrame
    # from_cell, to_cell, waits, median_wait_seconds
    waits: pl.DataFrame
    # cell, hours, batch, happened_at: each cell's longest resolved outage or exercise
    recoveries: pl.DataFrame
    # cell, domain, began_at, ended_at, source. Neither tickets nor exercises.
    outages: pl.DataFrame
    # cell, action, happened_at, source
    activity: pl.DataFrame
    # cell, source, is_incident: every cell that a record names
    named: pl.DataFrame
    # When the oldest record that counts will stop counting.
    changes_at: datetime | None

"""Which findings went only because their evidence aged."""

import msgspec

from novuslens_pipeline.base.database import Database
from novuslens_pipeline.base.home import Org
from novuslens_pipeline.log.store import open_log
from novuslens_pipeline.projection.build import conclude, gather
from novuslens_pipeline.projection.read_model import read_summary

_WINDOWS = ("window_days", "incident_window_days", "retention_days")


def mark_aged_out(db: Database, org: Org, before: str, after: str, into: str) -> None:
    """Mark each finding that has gone, but would stand on today's records had no time passed."""
    gone = db.column(f"SELECT id FROM {into}.changes WHERE kind = 'finding' AND after IS NULL")
    was, now = read_summary(db, before), read_summary(db, after)
    windows = {name: getattr(was.settings, name) for name in _WINDOWS}
    settings = msgspec.structs.replace(now.settings, **windows)
    has_aged = was.changes_at is not None and was.changes_at <= now.projected_at
    if not gone or not (has_aged or settings != now.settings):
        return
    if (now.position, settings) != (was.position, was.settings):
        with open_log(org) as log:
            unaged = gather(log, now.position, was.projected_at, settings)
        gone = conclude(unaged).tables["findings"]["id"].to_list()
    db.run(
        f"""UPDATE {into}.changes SET aged_out = true
            WHERE kind = 'finding' AND after IS NULL AND id IN (SELECT unnest($gone::VARCHAR[]))""",
        gone=gone,
    )

"""Whether the published map is current. It waits for no writer."""

import time
from collections.abc import Callable
from contextlib import nullcontext, suppress
from typing import Any

from novuslens_pipeline.base.errors import Refusal
from novuslens_pipeline.base.files import write_atomically
from novuslens_pipeline.base.home import Home, Org
from novuslens_pipeline.base.settings import Settings, load_settings
from novuslens_pipeline.base.times import iso
from novuslens_pipeline.log.head import read_head
from novuslens_pipeline.projection.read_model import NoMap, ReadModel, open_read_model
from novuslens_pipeline.projection.views import feeds
from novuslens_pipeline.twin.feeds import STOPPED
from novuslens_pipeline.twin.summary import Summary

HEARTBEAT_SLACK_SECONDS = 20


def note_tick(home: Home, settings: Settings) -> None:
    """Passes count as running until two ticks have been missed."""
    until = time.time() + 2 * settings.projection_seconds + HEARTBEAT_SLACK_SECONDS
    home.create()
    write_atomically(home.heartbeat_file, str(until).encode())


def passes_running(home: Home) -> bool:
    try:
        return time.time() < float(home.heartbeat_file.read_bytes())
    except (OSError, ValueError):
        return False


def why_pending(org: Org, summary: Summary, settings: Settings) -> str | None:
    head = read_head(org)
    if head.writing or head.batch > summary.position:
        return "the log is ahead of the map"
    if summary.settings != settings.for_map():
        return "a setting has changed since the last pass"
    now = settings.clock()
    if summary.changes_at and now >= summary.changes_at:
        return "something on the map has aged since the last pass"
    if now.date() < summary.projected_at.date():
        return "the clock is earlier than the last pass"
    return None


def sound_summary(org: Org) -> Summary | None:
    """None unless the read model opens, and is as its pass left it."""
    with suppress(Refusal, OSError), open_read_model(org) as model:
        if org.read_model_file.stat().st_mtime == model.db.value("SELECT written_at FROM about"):
            return model.summary
    return None


def needs_pass(org: Org, read: Callable[[Org], Summary | None] = sound_summary) -> bool:
    if org.failure_file.exists() or not (summary := read(org)):
        return True
    with suppress(Refusal, OSError):
        settings = load_settings(org)
        return settings.project_always or bool(why_pending(org, summary, settings))
    return True


def status(
    org: Org, shown: ReadModel | None = None, *, looking_back: bool = False
) -> dict[str, Any]:
    """Of the published map, or of the one `shown`: a pass may have been published since."""
    summary, all_feeds, why = None, [], None
    try:
        with nullcontext(shown) if shown else open_read_model(org) as model:
            summary = model.summary
            all_feeds = feeds(model)
        why = None if looking_back else why_pending(org, summary, load_settings(org))
    except NoMap as missing:
        why = missing.faults[0].cause
    state = "past" if looking_back else "pending" if why else "current"
    with suppress(FileNotFoundError):
        if not looking_back:
            state, why = "failed", org.failure_file.read_text()
    oldest = summary.oldest_source if summary else None
    return {
        "org": org.name,
        "state": state,
        "why": why,
        "records_as_of": iso(summary.records_as_of) if summary and summary.records_as_of else None,
        "projected_at": iso(summary.projected_at) if summary else None,
        "batch": summary.position if summary else None,
        "oldest_source": oldest and {"source": oldest.source, "as_of": iso(oldest.as_of)},
        "stopped_feeds": [feed for feed in all_feeds if feed["state"] in STOPPED],
        "quiet_feeds": [feed for feed in all_feeds if feed["state"] == "quiet"],
        "passes_running": passes_running(org.home),
    }

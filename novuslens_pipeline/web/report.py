"""The board report: one file that needs nothing else, and holds no time of its own making."""

import base64
import hashlib
from collections.abc import Sequence
from datetime import datetime

from novuslens_pipeline.base.errors import Refusal
from novuslens_pipeline.base.home import Org
from novuslens_pipeline.base.settings import load_settings
from novuslens_pipeline.base.times import iso
from novuslens_pipeline.projection.read_model import ReadModel, open_read_model
from novuslens_pipeline.queries import views
from novuslens_pipeline.queries.as_of import changes_between, compare_with, model_at
from novuslens_pipeline.queries.changes import read_changes
from novuslens_pipeline.queries.coverage import disputed_targets, not_covered, verify_next
from novuslens_pipeline.queries.status import status
from novuslens_pipeline.twin.findings.registry import FINDING_KINDS
from novuslens_pipeline.web.change_wording import CHANGES_READ, change_sections
from novuslens_pipeline.web.headline import count_findings, path_steps
from novuslens_pipeline.web.open_incidents import open_incidents
from novuslens_pipeline.web.printed_path import printed_path
from novuslens_pipeline.web.templating import render, styles

# Of each kind of finding, and of each kind of change.
TARGETS_LISTED = 100
FINDINGS_LISTED = 20
CHANGES_LISTED = 10
_TARGET_KINDS = ("target-unsupported", "target-missed")
_STYLES = ("base.css", "drawing.css", "report.css")


def report_policy() -> str:
    digest = base64.b64encode(hashlib.sha256(styles(*_STYLES).encode()).digest()).decode()
    return f"default-src 'none'; style-src 'sha256-{digest}'; img-src data:; base-uri 'none'"


def _by_kind(
    model: ReadModel, kinds: Sequence[str], state: str | None, most: int
) -> list[views.Row]:
    count = "SELECT kind, count(*) FROM findings WHERE status = coalesce($s, status) GROUP BY kind"
    totals = dict(model.db.rows(count, s=state))
    return [
        {"kind": kind, "total": totals[kind]}
        | {"listed": views.findings(model, kind=kind, status=state, limit=most)}
        for kind in kinds
        if kind in totals
    ]


def report(org: Org, as_of: datetime | None, since: datetime | None) -> str:
    """The whole file. A time still to come makes it, or its changes, a forecast."""
    if since and as_of and since > as_of:
        raise Refusal("--since is after --as-of", "Swap the two times")
    now = load_settings(org).clock()
    with model_at(org, as_of) if as_of else open_read_model(org) as model:
        summary, diff = model.summary, None
        if since and since > now and not as_of:
            # Nothing has changed since a time still to come, but things will age until then.
            diff = changes_between(org, now, since, CHANGES_READ)
        elif since:
            compare_with(model, org, since)
            diff = read_changes(model, CHANGES_READ)
        other_kinds = [kind for kind in FINDING_KINDS if kind not in _TARGET_KINDS]
        resolved = _by_kind(model, other_kinds, "resolved", FINDINGS_LISTED)
        return render(
            "report.html",
            org=org.name,
            styles=styles(*_STYLES),
            policy=report_policy(),
            summary=summary,
            head=views.headline(model),
            as_of=as_of and iso(as_of),
            since=since and iso(since),
            is_forecast=bool(as_of and as_of > now),
            since_is_ahead=bool(since and since > now),
            status=None if as_of else status(org),
            has_targets=bool(
                model.db.rows("FROM claims WHERE attribute LIKE '%recovery_target_hours' LIMIT 1")
            ),
            # A decision does not make a target achievable, so resolved ones are given too.
            targets=_by_kind(model, _TARGET_KINDS, None, TARGETS_LISTED),
            others=_by_kind(model, other_kinds, "open", FINDINGS_LISTED),
            resolved=resolved,
            resolved_targets=count_findings(model, "resolved") - sum(k["total"] for k in resolved),
            disputed_targets=disputed_targets(model),
            incidents=open_incidents(model, as_of or now),
            flagged=list(views.names(model, [flag.cell for flag in summary.key_person]).values()),
            steps=path_steps(model),
            figures=printed_path(model),
            diff=diff,
            sections=diff and change_sections(model, diff["changes"], CHANGES_LISTED),
            doubts=verify_next(model),
            gaps=not_covered(model),
            feeds=views.feeds(model),
        )

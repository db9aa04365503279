"""The board report: one file that needs nothing else, and holds no time of its own making."""

import base64
import hashlib
from datetime import datetime

from novuslens_pipeline.base.errors import Refusal
from novuslens_pipeline.base.home import Org
from novuslens_pipeline.base.settings import load_settings
from novuslens_pipeline.projection.read_model import open_read_model
from novuslens_pipeline.queries import views
from novuslens_pipeline.queries.as_of import changes_between, compare_with, model_at
from novuslens_pipeline.queries.changes import read_changes
from novuslens_pipeline.queries.coverage import (
    disputed_targets,
    has_targets,
    not_covered,
    verify_next,
)
from novuslens_pipeline.queries.headline import count_findings, findings_by_kind, path_steps
from novuslens_pipeline.queries.open_incidents import open_incidents
from novuslens_pipeline.queries.status import status
from novuslens_pipeline.twin.findings.registry import FINDING_KINDS
from novuslens_pipeline.web.change_wording import CHANGES_READ, change_sections
from novuslens_pipeline.web.printed_path import printed_path
from novuslens_pipeline.web.templating import render, styles

# Of each kind of finding, and of each kind of change.
TARGETS_LISTED = 100
FINDINGS_LISTED = 20
CHANGES_LISTED = 10
_TARGET_KINDS = ("target-unsupported", "target-missed")
_STYLES = ("base.css", "drawing.css", "report.css")


def report_policy() -> str:
    """A content security policy that lets in nothing but the report's own styles."""
    digest = base64.b64encode(hashlib.sha256(styles(*_STYLES).encode()).digest()).decode()
    return f"default-src 'none'; style-src 'sha256-{digest}'; img-src data:; base-uri 'none'"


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
        resolved = findings_by_kind(model, other_kinds, "resolved", FINDINGS_LISTED)
        return render(
            "report.html",
            org=org.name,
            styles=styles(*_STYLES),
            policy=report_policy(),
            summary=summary,
            as_of=as_of,
            since=since,
            is_forecast=bool(as_of and as_of > now),
            since_is_ahead=bool(since and since > now),
            status=None if as_of else status(org),
            has_targets=has_targets(model),
            # A decision does not make a target achievable, so resolved ones are given too.
            targets=findings_by_kind(model, _TARGET_KINDS, None, TARGETS_LISTED),
            others=findings_by_kind(model, other_kinds, "open", FINDINGS_LISTED),
            resolved=resolved,
            resolved_targets=count_findings(model, "resolved") - sum(k.total for k in resolved),
            disputed_targets=disputed_targets(model),
            incidents=open_incidents(model, as_of or now),
            flagged=list(views.names(model, [flag.cell for flag in summary.key_person]).values()),
            steps=path_steps(model),
            figures=printed_path(model),
            diff=diff,
            sections=diff and change_sections(model, diff.changes, CHANGES_LISTED),
            to_verify=verify_next(model),
            gaps=not_covered(model),
            feeds=views.feeds(model),
        )

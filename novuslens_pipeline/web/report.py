"""The board report: one file that needs nothing else, and holds no time of its own making."""

import base64
import hashlib
from datetime import datetime

from novuslens_pipeline.base.errors import Refusal
from novuslens_pipeline.base.home import Org
from novuslens_pipeline.base.times import iso
from novuslens_pipeline.projection import views
from novuslens_pipeline.projection.changes import read_changes
from novuslens_pipeline.projection.doubts import not_covered, verify_next
from novuslens_pipeline.projection.looking_back import compare_with, model_at
from novuslens_pipeline.projection.read_model import open_read_model
from novuslens_pipeline.projection.scopes import DRAWN_CELLS, PATH, choose_part
from novuslens_pipeline.projection.status import status
from novuslens_pipeline.web.drawing import draw
from novuslens_pipeline.web.headline import path_steps
from novuslens_pipeline.web.templating import render, styles

LISTED = 100
# Past this, a drawing of the path would leave some of it out.
LONGEST_DRAWN_PATH = DRAWN_CELLS
_TARGET_KINDS = ("target-unsupported", "target-missed")
_STYLES = ("base.css", "drawing.css", "report.css")


def report_policy() -> str:
    digest = base64.b64encode(hashlib.sha256(styles(*_STYLES).encode()).digest()).decode()
    return f"default-src 'none'; style-src 'sha256-{digest}'; img-src data:; base-uri 'none'"


def report(org: Org, as_of: datetime | None, since: datetime | None) -> str:
    if since and as_of and since > as_of:
        raise Refusal("--since is after --as-of", "Swap the two times")
    with model_at(org, as_of) if as_of else open_read_model(org) as model:
        if since:
            compare_with(model, org, since)
        summary = model.summary
        open_counts = dict(
            model.db.rows("SELECT kind, count(*) FROM findings WHERE status = 'open' GROUP BY kind")
        )
        targets = [f for kind in _TARGET_KINDS for f in views.findings(model, kind=kind)]
        others = [f for f in views.findings(model, status="open") if f["kind"] not in _TARGET_KINDS]
        drawn = 0 < len(summary.critical_path.cells) <= LONGEST_DRAWN_PATH
        part = choose_part(model, PATH) if drawn else None
        return render(
            "report.html",
            org=org.name,
            styles=styles(*_STYLES),
            policy=report_policy(),
            summary=summary,
            head=views.headline(model),
            as_of=as_of and iso(as_of),
            since=since and iso(since),
            status=None if as_of else status(org),
            has_targets=bool(
                model.db.rows("FROM claims WHERE attribute LIKE '%recovery_target_hours' LIMIT 1")
            ),
            targets=targets,
            others=others,
            open_count=sum(open_counts.values()),
            steps=path_steps(model),
            part=part,
            drawing=part and draw(part, summary),
            diff=read_changes(model, LISTED) if since else None,
            doubts=verify_next(model),
            gaps=not_covered(model),
            feeds=views.feeds(model),
            listed=LISTED,
        )

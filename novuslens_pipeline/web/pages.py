"""The pages around the map."""

from contextlib import suppress

from starlette.responses import HTMLResponse, RedirectResponse, Response

from novuslens_pipeline.base.errors import Refusal, Unknown
from novuslens_pipeline.base.home import Org
from novuslens_pipeline.base.times import iso
from novuslens_pipeline.intake.acts import resolve
from novuslens_pipeline.projection import views
from novuslens_pipeline.projection.changes import read_changes
from novuslens_pipeline.projection.doubts import not_covered, verify_next
from novuslens_pipeline.projection.history import history
from novuslens_pipeline.projection.impact import most_relied_on
from novuslens_pipeline.projection.looking_back import changes_between
from novuslens_pipeline.projection.read_model import open_read_model, published_summary
from novuslens_pipeline.projection.status import status
from novuslens_pipeline.twin.vocabulary import FINDING_KINDS
from novuslens_pipeline.web.exports import MEDIA_TYPES, export
from novuslens_pipeline.web.report import report, report_policy
from novuslens_pipeline.web.visit import Visit
from novuslens_pipeline.web.wording import CHANGES_READ, change_sections

FINDINGS_A_PAGE = 100
CHANGES_SHOWN = 60
RECORDS_SHOWN = 40
RANKED_SHOWN = 15


def index(visit: Visit) -> Response:
    orgs = [status(org) | {"summary": published_summary(org)} for org in visit.orgs()]
    return visit.page("index.html", orgs=orgs)


def findings(visit: Visit) -> Response:
    kind = visit.asked("kind") if visit.asked("kind") in FINDING_KINDS else None
    shown = visit.asked("status") if visit.asked("status") in ("resolved", "all") else "open"
    asked_page = visit.asked("page") or ""
    page = int(asked_page) if asked_page.isdecimal() and len(asked_page) < 7 else 0
    with visit.model() as model:
        rows = views.findings(
            model,
            kind=kind,
            status=None if shown == "all" else shown,
            limit=FINDINGS_A_PAGE + 1,
            offset=page * FINDINGS_A_PAGE,
        )
        counts = model.db.rows(
            "SELECT kind, count(*) FILTER ($shown IN (status, 'all')) FROM findings GROUP BY kind",
            shown=shown,
        )
        return visit.org_page(
            "findings.html",
            model,
            findings=rows[:FINDINGS_A_PAGE],
            names=views.names(model, sorted({cell for row in rows for cell in row["cells"]})),
            more=len(rows) > FINDINGS_A_PAGE,
            counts=sorted(counts, key=lambda row: FINDING_KINDS.index(row[0])),
            kind=kind,
            shown=shown,
            page=page,
        )


def pass_now(org: Org) -> None:
    from novuslens_pipeline.orchestration.running import project  # Only a write needs Dagster.

    # The write has landed either way, and the records-as-of line reports a failed pass.
    with suppress(Refusal):
        project(org)


def resolve_finding(visit: Visit) -> Response:
    finding = visit.request.path_params["finding"]
    resolve(visit.org, finding, visit.posted("note"), visit.sender)
    pass_now(visit.org)
    return RedirectResponse(visit.linker()("/findings", status="resolved"), 303)


def changes(visit: Visit) -> Response:
    start, end = visit.time("from"), visit.time("to") or visit.time("as_of")
    with visit.model() as model:
        if start or end:
            diff = changes_between(visit.org, start, end, CHANGES_READ)
        else:
            diff = read_changes(model, CHANGES_READ)
        times = {"start": start and iso(start), "end": end and iso(end)}
        sections = change_sections(model, diff["changes"], CHANGES_SHOWN)
        return visit.org_page("changes.html", model, diff=diff, sections=sections, **times)


def questions(visit: Visit) -> Response:
    with visit.model() as model:
        return visit.org_page(
            "questions.html",
            model,
            ranked=most_relied_on(model, RANKED_SHOWN)["most_relied_on"],
            doubts=verify_next(model),
            gaps=not_covered(model),
            feeds=views.feeds(model),
        )


def history_page(visit: Visit) -> Response:
    as_of, found = visit.time("as_of"), None
    with suppress(Unknown):
        found = history(visit.org, visit.asked("id") or "", RECORDS_SHOWN, as_of)
    records = found["records"] if found else []
    with open_read_model(visit.org) as model:
        return visit.org_page("history.html", model, found=found, records=records[::-1])


def report_page(visit: Visit) -> Response:
    text = report(visit.org, visit.time("as_of"), visit.time("since"))
    policy = f"{report_policy()}; frame-ancestors 'none'"
    return HTMLResponse(text, headers={"Content-Security-Policy": policy})


def export_file(visit: Visit) -> Response:
    kind, table = visit.request.path_params["format"], visit.asked("table")
    with visit.model() as model:
        text = export(model, kind, table, visit.asked("scope"))
    name = "-".join(filter(None, (visit.org.name, table)))
    headers = {"Content-Disposition": f'attachment; filename="{name}.{kind}"'}
    return Response(text, media_type=MEDIA_TYPES[kind], headers=headers)

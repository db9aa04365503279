"""The pages around the map."""

from contextlib import suppress

from starlette.responses import HTMLResponse, Response

from novuslens_pipeline.base.errors import Unknown
from novuslens_pipeline.base.times import iso
from novuslens_pipeline.projection.read_model import published_summary
from novuslens_pipeline.queries import views
from novuslens_pipeline.queries.as_of import changes_between
from novuslens_pipeline.queries.batches import list_batches
from novuslens_pipeline.queries.changes import read_changes
from novuslens_pipeline.queries.coverage import not_covered, verify_next
from novuslens_pipeline.queries.history import history
from novuslens_pipeline.queries.impact import most_relied_on
from novuslens_pipeline.queries.status import status
from novuslens_pipeline.web.exports import MEDIA_TYPES, export
from novuslens_pipeline.web.report import report, report_policy
from novuslens_pipeline.web.request_context import RequestContext
from novuslens_pipeline.web.change_wording import CHANGES_READ, change_sections

BATCHES_A_PAGE = 100
CHANGES_SHOWN = 60
RECORDS_SHOWN = 40
RANKED_SHOWN = 15


def index(context: RequestContext) -> Response:
    orgs = [status(org) | {"summary": published_summary(org)} for org in context.orgs()]
    return context.page("index.html", orgs=orgs)


def changes_page(context: RequestContext) -> Response:
    start, end = context.time("from"), context.time("to") or context.time("as_of")
    with context.model() as model:
        if start or end:
            diff = changes_between(context.org, start, end, CHANGES_READ)
        else:
            diff = read_changes(model, CHANGES_READ)
        times = {"start": start and iso(start), "end": end and iso(end)}
        ahead = context.is_forecast("from", "to", "as_of")
        sections = change_sections(model, diff["changes"], CHANGES_SHOWN)
        return context.org_page(
            "changes.html", model, diff=diff, sections=sections, ahead=ahead, **times
        )


def questions_page(context: RequestContext) -> Response:
    with context.model() as model:
        return context.org_page(
            "questions.html",
            model,
            ranked=most_relied_on(model, RANKED_SHOWN)["most_relied_on"],
            to_verify=verify_next(model),
            gaps=not_covered(model),
            feeds=views.feeds(model),
        )


def history_page(context: RequestContext) -> Response:
    as_of, page, found = context.time("as_of"), context.page_number(), None
    with suppress(Unknown):
        name = context.asked("id") or ""
        found = history(context.org, name, RECORDS_SHOWN, as_of, page * RECORDS_SHOWN)
    records = found["records"] if found else []
    with context.model() as model:
        return context.org_page("history.html", model, found=found, records=records[::-1], page=page)


def batches_page(context: RequestContext) -> Response:
    """Who sent each file or made each decision, newest first."""
    page, as_of = context.page_number(), context.time("as_of")
    with context.model_if_any() as model:
        rows = list_batches(context.org, acts_too=True, as_of=as_of)[::-1][page * BATCHES_A_PAGE :]
        return context.org_page(
            "batches.html",
            model,
            batches=rows[:BATCHES_A_PAGE],
            more=len(rows) > BATCHES_A_PAGE,
            page=page,
        )


def report_page(context: RequestContext) -> Response:
    text = report(context.org, context.time("as_of"), context.time("since"))
    policy = f"{report_policy()}; frame-ancestors 'none'"
    return HTMLResponse(text, headers={"Content-Security-Policy": policy})


def export_file(context: RequestContext) -> Response:
    kind, table = context.request.path_params["format"], context.asked("table")
    with context.model() as model:
        lose = context.request.query_params.getlist("lose")
        scope, only = context.asked("scope"), context.asked("kind")
        ahead = context.is_forecast("as_of")
        text = export(model, kind, table, scope, only=only, lose=lose, is_forecast=ahead)
    name = "-".join(filter(None, (context.org.name, table)))
    headers = {"Content-Disposition": f'attachment; filename="{name}.{kind}"'}
    return Response(text, media_type=MEDIA_TYPES[kind], headers=headers)

"""The reads as JSON, in the shapes that the commands give with `--json`."""

from collections.abc import Sequence

from starlette.responses import Response

from novuslens_pipeline.base.errors import Refusal
from novuslens_pipeline.projection.read_model import open_read_model
from novuslens_pipeline.queries import views
from novuslens_pipeline.queries.as_of import changes_between
from novuslens_pipeline.queries.batches import list_batches
from novuslens_pipeline.queries.changes import read_changes
from novuslens_pipeline.queries.coverage import verify_next
from novuslens_pipeline.queries.history import history
from novuslens_pipeline.queries.impact import RANKED_SHOWN, impact, most_relied_on
from novuslens_pipeline.queries.status import passes_running, status
from novuslens_pipeline.twin.findings.registry import FINDING_KINDS
from novuslens_pipeline.web.request_context import RequestContext, json_response


def get_orgs(context: RequestContext) -> Response:
    orgs = [status(org) for org in context.orgs()]
    return json_response({"passes_running": passes_running(context.home), "orgs": orgs})


def get_map(context: RequestContext) -> Response:
    with context.model() as model:
        response = json_response(views.whole_map(model))
        state = status(context.org, model, looking_back=bool(context.time("as_of")))
    response.headers["NovusLens-State"] = (
        "forecast" if context.is_forecast("as_of") else state["state"]
    )
    return response


def get_status(context: RequestContext) -> Response:
    return json_response(status(context.org))


def get_diff(context: RequestContext) -> Response:
    start, end = context.time("from"), context.time("to")
    if start or end:
        return json_response(changes_between(context.org, start, end))
    with open_read_model(context.org) as model:
        return json_response(read_changes(model))


def _one_of(context: RequestContext, name: str, choices: Sequence[str]) -> str | None:
    asked = context.asked(name)
    if asked and asked not in choices:
        # It is not repeated: somebody may have typed a person's id.
        raise Refusal(f"There is no such {name}", f"Use one of: {', '.join(choices)}")
    return asked


def get_findings(context: RequestContext) -> Response:
    kind = _one_of(context, "kind", FINDING_KINDS)
    shown = _one_of(context, "status", ("open", "resolved", "all"))
    with context.model() as model:
        found = views.findings(model, kind=kind, status=None if shown == "all" else shown)
    return json_response(found)


def get_impact(context: RequestContext) -> Response:
    cells = context.request.query_params.getlist("cell")
    with context.model() as model:
        return json_response(impact(model, cells) if cells else most_relied_on(model, RANKED_SHOWN))


def get_verify_next(context: RequestContext) -> Response:
    with context.model() as model:
        return json_response(verify_next(model))


def get_history(context: RequestContext) -> Response:
    return json_response(history(context.org, context.asked("id") or ""))


def get_batches(context: RequestContext) -> Response:
    return json_response(list_batches(context.org))

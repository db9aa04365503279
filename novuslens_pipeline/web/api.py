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


def get_orgs(visit: RequestContext) -> Response:
    orgs = [status(org) for org in visit.orgs()]
    return json_response({"passes_running": passes_running(visit.home), "orgs": orgs})


def get_map(visit: RequestContext) -> Response:
    with visit.model() as model:
        response = json_response(views.whole_map(model))
        state = status(visit.org, model, looking_back=bool(visit.time("as_of")))
    response.headers["NovusLens-State"] = (
        "forecast" if visit.is_forecast("as_of") else state["state"]
    )
    return response


def get_status(visit: RequestContext) -> Response:
    return json_response(status(visit.org))


def get_diff(visit: RequestContext) -> Response:
    start, end = visit.time("from"), visit.time("to")
    if start or end:
        return json_response(changes_between(visit.org, start, end))
    with open_read_model(visit.org) as model:
        return json_response(read_changes(model))


def _one_of(visit: RequestContext, name: str, choices: Sequence[str]) -> str | None:
    asked = visit.asked(name)
    if asked and asked not in choices:
        # It is not repeated: somebody may have typed a person's id.
        raise Refusal(f"There is no such {name}", f"Use one of: {', '.join(choices)}")
    return asked


def get_findings(visit: RequestContext) -> Response:
    kind = _one_of(visit, "kind", FINDING_KINDS)
    shown = _one_of(visit, "status", ("open", "resolved", "all"))
    with visit.model() as model:
        found = views.findings(model, kind=kind, status=None if shown == "all" else shown)
    return json_response(found)


def get_impact(visit: RequestContext) -> Response:
    cells = visit.request.query_params.getlist("cell")
    with visit.model() as model:
        return json_response(impact(model, cells) if cells else most_relied_on(model, RANKED_SHOWN))


def get_verify_next(visit: RequestContext) -> Response:
    with visit.model() as model:
        return json_response(verify_next(model))


def get_history(visit: RequestContext) -> Response:
    return json_response(history(visit.org, visit.asked("id") or ""))


def get_batches(visit: RequestContext) -> Response:
    return json_response(list_batches(visit.org))

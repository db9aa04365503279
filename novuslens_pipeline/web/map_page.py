"""The map's own page. Its whole state is in the address."""

from starlette.responses import Response

from novuslens_pipeline.projection.read_model import ReadModel
from novuslens_pipeline.queries import details, scopes, views
from novuslens_pipeline.queries.impact import find_cell
from novuslens_pipeline.queries.search import search
from novuslens_pipeline.web.headline import count_findings, path_steps, varied_findings
from novuslens_pipeline.web.map_view import KINDS, MOST_LOST, MapView
from novuslens_pipeline.web.open_incidents import open_incidents
from novuslens_pipeline.web.request_context import RequestContext

FINDINGS_SHOWN = 6
REACHED_LISTED = 40


def _named(model: ReadModel, loss: views.Row) -> views.Row:
    listed = loss["affected"][:REACHED_LISTED]
    on_routes = {cell for item in listed for cell in item["route"]}
    return loss | {"listed": listed, "names": views.names(model, [*on_routes, *loss["lost"]])}


def _selected_link(visit: RequestContext, model: ReadModel) -> views.Row | None:
    start, end = (find_cell(model, visit.asked(name) or "") for name in ("from", "to"))
    return details.link_details(model, start, end) if start and end else None


def map_page(visit: RequestContext) -> Response:
    with visit.model() as model:
        asked_lost = visit.request.query_params.getlist("lose")[:MOST_LOST]
        found_lost = [find_cell(model, name) for name in asked_lost]
        lost = list(dict.fromkeys(cell for cell in found_lost if cell))
        cell = find_cell(model, visit.asked("cell") or "")
        link = _selected_link(visit, model)
        asked_scope = scopes.find_scope(model, visit.asked("scope") or "")
        kind = visit.asked("kind") if visit.asked("kind") in KINDS else None
        as_table = visit.asked("view") == "table"
        view = MapView(model, kind, lost, as_table=as_table)
        opening = view.opening_scope()
        part = view.part(asked_scope or opening)
        chosen = cell or (link and link["from_cell"])
        is_hidden = chosen and all(each["id"] != chosen for each in part.cells)
        if is_hidden and opening == scopes.PATH and not (asked_scope or kind):
            # A link from another page may name a cell that the opening view leaves out.
            asked_scope = scopes.find_scope(model, f"near:{chosen}")
            part = view.part(asked_scope or opening)
        unknown = {
            "cell": visit.asked("cell") and not cell,
            "dependency": visit.asked("from") and not link,
            "scope": visit.asked("scope") and not asked_scope,
            "cell to lose": None in found_lost,
        }
        state = {
            "scope": asked_scope and asked_scope.key,
            "kind": kind,
            "view": "table" if as_table else None,
            "lose": lost,
        }
        selection = (
            {"cell": cell}
            if cell or not link
            else {"from": link["from_cell"], "to": link["to_cell"]}
        )
        sought = visit.asked("q")
        return visit.org_page(
            "map.html",
            model,
            link=visit.linker(**state),
            state=state,
            selection=selection,
            summary=model.summary,
            steps=path_steps(model),
            part=part,
            reached=set(view.reached),
            names={each["id"]: each["name"] for each in part.cells},
            drawing=None if as_table else view.drawing(part),
            is_empty=not model.db.rows("FROM cells LIMIT 1"),
            unknown=[name for name, is_unknown in unknown.items() if is_unknown],
            choices=scopes.scope_choices(model),
            kinds=KINDS,
            cell=details.cell_details(model, cell) if cell else None,
            edge=link,
            loss=view.loss and _named(model, view.loss),
            matches=search(model, sought) if sought else None,
            incidents=open_incidents(model, visit.time("as_of") or visit.settings.clock()),
            findings=varied_findings(model, FINDINGS_SHOWN),
            open_count=count_findings(model, "open"),
            resolved_count=count_findings(model, "resolved"),
        )

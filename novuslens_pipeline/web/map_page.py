"""The map's own page. Its whole state is in the address."""

from starlette.responses import Response

from novuslens_pipeline.base.text import fold
from novuslens_pipeline.projection import details, scopes, views
from novuslens_pipeline.projection.groups import drawn_part
from novuslens_pipeline.projection.impact import find_cell, impact
from novuslens_pipeline.projection.read_model import ReadModel
from novuslens_pipeline.web.drawing import draw
from novuslens_pipeline.web.headline import path_steps, varied_findings
from novuslens_pipeline.web.visit import Visit

KINDS = ("team", "service", "supplier", "agent", "unknown")
TABLE_ROWS = 500
FINDINGS_SHOWN = 6
MOST_LOST = 50
REACHED_LISTED = 40


def _named(model: ReadModel, loss: views.Row) -> views.Row:
    listed = loss["affected"][:REACHED_LISTED]
    on_routes = {cell for item in listed for cell in item["route"]}
    return loss | {"listed": listed, "names": views.names(model, [*on_routes, *loss["lost"]])}


def _selected_link(visit: Visit, model: ReadModel) -> views.Row | None:
    start, end = (find_cell(model, visit.asked(name) or "") for name in ("from", "to"))
    return details.link_details(model, start, end) if start and end else None


def map_page(visit: Visit) -> Response:
    with visit.model() as model:
        asked_lost = visit.request.query_params.getlist("lose")[:MOST_LOST]
        found_lost = [find_cell(model, name) for name in asked_lost]
        lost = list(dict.fromkeys(cell for cell in found_lost if cell))
        loss = impact(model, lost) if lost else None
        reached = [cell["id"] for cell in loss["affected"]] if loss else []
        cell = find_cell(model, visit.asked("cell") or "")
        link = _selected_link(visit, model)
        asked_scope = scopes.find_scope(model, visit.asked("scope") or "")
        kind = visit.asked("kind") if visit.asked("kind") in KINDS else None
        as_table = visit.asked("view") == "table"
        opening = scopes.WHOLE if scopes.is_small(model) else scopes.LOST if lost else scopes.PATH
        if as_table or (opening == scopes.PATH and not model.summary.critical_path.cells):
            opening = scopes.WHOLE

        def choose(scope: scopes.Scope) -> scopes.Part:
            if not (as_table or kind or lost):
                return drawn_part(model, scope)
            first = [*lost, *reached] if scope != scopes.PATH else []
            listed = TABLE_ROWS if as_table else None
            return scopes.choose_part(model, scope, first=first, kind=kind, listed=listed)

        part = choose(asked_scope or opening)
        chosen = cell or (link and link["from_cell"])
        is_hidden = chosen and all(each["id"] != chosen for each in part.cells)
        if is_hidden and opening == scopes.PATH and not (asked_scope or kind):
            # A link from another page may name a cell that the opening view leaves out.
            asked_scope = scopes.find_scope(model, f"near:{chosen}")
            part = choose(asked_scope or opening)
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
        sought = visit.asked("q")
        return visit.org_page(
            "map.html",
            model,
            link=visit.linker(**state),
            state=state,
            summary=model.summary,
            steps=path_steps(model),
            part=part,
            reached=set(reached),
            names={each["id"]: each["name"] for each in part.cells},
            drawing=None if as_table else draw(part, model.summary, set(lost), set(reached)),
            is_empty=not model.db.rows("FROM cells LIMIT 1"),
            unknown=[name for name, is_unknown in unknown.items() if is_unknown],
            choices=scopes.scope_choices(model),
            kinds=KINDS,
            cell=details.cell_details(model, cell) if cell else None,
            edge=link,
            loss=loss and _named(model, loss),
            matches=details.search(model, fold(sought)) if sought else None,
            findings=varied_findings(model, FINDINGS_SHOWN),
            open_count=model.db.value("SELECT count(*) FROM findings WHERE status = 'open'"),
        )

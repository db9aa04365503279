"""The map's server."""

import sys

import uvicorn
from starlette.applications import Starlette
from starlette.concurrency import run_in_threadpool
from starlette.exceptions import HTTPException
from starlette.middleware import Middleware
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Mount, Route
from starlette.staticfiles import StaticFiles

from novuslens_pipeline.base.errors import Refusal, Unknown, describe_failure
from novuslens_pipeline.base.home import Home, is_org_name
from novuslens_pipeline.base.settings import load_settings
from novuslens_pipeline.projection.read_model import NoMap
from novuslens_pipeline.web.guards import Guards
from novuslens_pipeline.web.routes import ENDPOINTS, Endpoint
from novuslens_pipeline.web.templating import STATIC
from novuslens_pipeline.web.visit import Visit, json_response

_NOT_FOUND = "There is no such organisation or page."


def _problem(visit: Visit, code: int, text: str) -> Response:
    if visit.request.url.path.startswith("/api/"):
        return json_response({"error": text}, code)
    return visit.page("problem.html", code, text=text)


def _answer(endpoint: Endpoint, visit: Visit) -> Response:
    name = visit.request.path_params.get("org")
    try:
        if name is not None and not (is_org_name(name.lower()) and visit.org.exists()):
            return _problem(visit, 404, _NOT_FOUND)
        return endpoint.handle(visit)
    except NoMap as missing:
        if endpoint.method == "GET" and endpoint.path.startswith("/orgs/"):
            return visit.org_page("no_map.html", None, text=str(missing))
        return _problem(visit, 503, str(missing))
    except Refusal as refusal:
        return _problem(visit, 404 if isinstance(refusal, Unknown) else 400, str(refusal))
    except Exception as error:
        print(describe_failure(error), file=sys.stderr, flush=True)
        return _problem(visit, 500, "Something went wrong. The server's log says where.")


def _route(home: Home, endpoint: Endpoint) -> Route:
    async def handle(request: Request) -> Response:
        visit = Visit(request, home)
        if request.method == "POST":
            visit.form = await request.form(max_files=0, max_fields=20)
        return await run_in_threadpool(_answer, endpoint, visit)

    return Route(endpoint.path, handle, methods=[endpoint.method])


def build_app(home: Home) -> Starlette:
    def refused(request: Request, error: Exception) -> Response:
        code = error.status_code if isinstance(error, HTTPException) else 500
        text = _NOT_FOUND if code == 404 else "That request cannot be answered."
        return _problem(Visit(request, home), code, text)

    routes = [_route(home, endpoint) for endpoint in ENDPOINTS]
    return Starlette(
        routes=[*routes, Mount("/static", StaticFiles(directory=STATIC))],
        middleware=[Middleware(Guards)],
        exception_handlers={HTTPException: refused},
    )


def serve() -> None:
    home = Home.from_environment()
    # No access log: an address may hold whatever somebody typed into the search box.
    uvicorn.run(
        build_app(home),
        host="127.0.0.1",
        port=load_settings(home).map_port,
        access_log=False,
        log_level="warning",
        server_header=False,
        timeout_graceful_shutdown=3,
    )

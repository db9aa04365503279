"""Every route, with what it takes to be let through."""

from collections.abc import Callable
from dataclasses import dataclass

from starlette.responses import Response

from novuslens_pipeline.access.policy import Need
from novuslens_pipeline.web import api, pages, signing_in
from novuslens_pipeline.web.agents_page import agents_page, change_agents
from novuslens_pipeline.web.findings_page import findings_page, resolve_finding
from novuslens_pipeline.web.map_page import map_page
from novuslens_pipeline.web.request_context import RequestContext


@dataclass(frozen=True)
class Endpoint:
    method: str
    path: str
    handle: Callable[[RequestContext], Response]
    need: Need
    # Of a POST: the page that says why it was refused.
    form_page: str = "/"


ENDPOINTS = (
    Endpoint("GET", "/", pages.index, Need.SIGN_IN),
    Endpoint("GET", "/login", signing_in.sign_in_page, Need.NOTHING),
    Endpoint("POST", "/login", signing_in.sign_in, Need.NOTHING, "/login"),
    Endpoint("GET", "/login/openid", signing_in.begin_openid, Need.NOTHING),
    Endpoint("GET", signing_in.CALLBACK, signing_in.finish_openid, Need.NOTHING),
    Endpoint("POST", "/logout", signing_in.sign_out, Need.NOTHING),
    Endpoint("GET", "/password", signing_in.password_page, Need.SIGN_IN),
    Endpoint("POST", "/password", signing_in.change_password, Need.SIGN_IN, "/password"),
    Endpoint("GET", "/orgs/{org}/agents", agents_page, Need.VIEWER),
    Endpoint("POST", "/orgs/{org}/agents", change_agents, Need.OPERATOR, "/orgs/{org}/agents"),
    Endpoint("GET", "/orgs/{org}", map_page, Need.VIEWER),
    Endpoint("GET", "/orgs/{org}/findings", findings_page, Need.VIEWER),
    Endpoint(
        "POST",
        "/orgs/{org}/findings/{finding}/resolve",
        resolve_finding,
        Need.OPERATOR,
        "/orgs/{org}/findings",
    ),
    Endpoint("GET", "/orgs/{org}/changes", pages.changes, Need.VIEWER),
    Endpoint("GET", "/orgs/{org}/questions", pages.questions, Need.VIEWER),
    Endpoint("GET", "/orgs/{org}/history", pages.history_page, Need.VIEWER),
    Endpoint("GET", "/orgs/{org}/batches", pages.batches_page, Need.VIEWER),
    Endpoint("GET", "/orgs/{org}/report", pages.report_page, Need.VIEWER),
    Endpoint("GET", "/orgs/{org}/export/{format}", pages.export_file, Need.VIEWER),
    Endpoint("GET", "/api/orgs", api.get_orgs, Need.SIGN_IN),
    Endpoint("GET", "/api/orgs/{org}", api.get_map, Need.VIEWER),
    Endpoint("GET", "/api/orgs/{org}/status", api.get_status, Need.VIEWER),
    Endpoint("GET", "/api/orgs/{org}/diff", api.get_diff, Need.VIEWER),
    Endpoint("GET", "/api/orgs/{org}/findings", api.get_findings, Need.VIEWER),
    Endpoint("GET", "/api/orgs/{org}/impact", api.get_impact, Need.VIEWER),
    Endpoint("GET", "/api/orgs/{org}/verify-next", api.get_verify_next, Need.VIEWER),
    Endpoint("GET", "/api/orgs/{org}/history", api.get_history, Need.VIEWER),
    Endpoint("GET", "/api/orgs/{org}/batches", api.get_batches, Need.VIEWER),
)

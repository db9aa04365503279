"""Every route."""

from collections.abc import Callable
from dataclasses import dataclass

from starlette.responses import Response

from novuslens_pipeline.web import api, pages
from novuslens_pipeline.web.map_page import map_page
from novuslens_pipeline.web.visit import Visit


@dataclass(frozen=True)
class Endpoint:
    method: str
    path: str
    handle: Callable[[Visit], Response]


ENDPOINTS = (
    Endpoint("GET", "/", pages.index),
    Endpoint("GET", "/orgs/{org}", map_page),
    Endpoint("GET", "/orgs/{org}/findings", pages.findings),
    Endpoint("POST", "/orgs/{org}/findings/{finding}/resolve", pages.resolve_finding),
    Endpoint("GET", "/orgs/{org}/changes", pages.changes),
    Endpoint("GET", "/orgs/{org}/questions", pages.questions),
    Endpoint("GET", "/orgs/{org}/history", pages.history_page),
    Endpoint("GET", "/orgs/{org}/report", pages.report_page),
    Endpoint("GET", "/orgs/{org}/export/{format}", pages.export_file),
    Endpoint("GET", "/api/orgs", api.get_orgs),
    Endpoint("GET", "/api/orgs/{org}", api.get_map),
    Endpoint("GET", "/api/orgs/{org}/status", api.get_status),
    Endpoint("GET", "/api/orgs/{org}/diff", api.get_diff),
    Endpoint("GET", "/api/orgs/{org}/findings", api.get_findings),
    Endpoint("GET", "/api/orgs/{org}/impact", api.get_impact),
    Endpoint("GET", "/api/orgs/{org}/verify-next", api.get_verify_next),
    Endpoint("GET", "/api/orgs/{org}/history", api.get_history),
    Endpoint("GET", "/api/orgs/{org}/batches", api.get_batches),
)

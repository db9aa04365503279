"""One request, as a handler sees it."""

from collections.abc import Callable
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any
from urllib.parse import urlencode

import msgspec
from starlette.datastructures import FormData
from starlette.requests import Request
from starlette.responses import HTMLResponse, Response

from novuslens_pipeline.access.policy import Identity
from novuslens_pipeline.base.home import Home, Org
from novuslens_pipeline.base.settings import Settings
from novuslens_pipeline.base.times import iso, parse_time
from novuslens_pipeline.intake.sender import MAP, Sender
from novuslens_pipeline.projection.looking_back import model_at
from novuslens_pipeline.projection.read_model import ReadModel, open_read_model
from novuslens_pipeline.projection.status import status
from novuslens_pipeline.web.templating import render

SESSION_COOKIE = "novuslens_session"


@dataclass
class Visit:
    request: Request
    home: Home
    settings: Settings
    identity: Identity | None = None
    form: FormData = field(default_factory=FormData)

    @property
    def org(self) -> Org:
        return self.home.org(self.request.path_params["org"])

    @property
    def sender(self) -> Sender:
        assert self.identity
        return Sender(self.identity.name, MAP)

    @property
    def token(self) -> str | None:
        """A browser's cookie or, for a script, the token that `lens login` saved."""
        scheme, _, token = self.request.headers.get("authorization", "").partition(" ")
        return token if scheme.lower() == "bearer" else self.request.cookies.get(SESSION_COOKIE)

    def orgs(self) -> list[Org]:
        return self.identity.visible(self.home) if self.identity else []

    def asked(self, name: str) -> str | None:
        return self.request.query_params.get(name, "").strip() or None

    def posted(self, name: str) -> str:
        value = self.form.get(name, "")
        return value if isinstance(value, str) else ""

    def time(self, name: str) -> datetime | None:
        text = self.asked(name)
        # A plus sign in a query is a space, which would drop the zone's meaning.
        text = text and (text[:16] + text[16:].replace(" ", "+"))
        return parse_time(text, f"'{name}'") if text else None

    def model(self) -> AbstractContextManager[ReadModel]:
        as_of = self.time("as_of")
        return model_at(self.org, as_of) if as_of else open_read_model(self.org)

    def linker(self, **kept: Any) -> Callable[..., str]:
        """Makes addresses within this organisation, which carry `kept` unless told otherwise."""
        as_of = self.time("as_of")

        def link(page: str = "", **changed: Any) -> str:
            query = {"as_of": as_of and iso(as_of)} | ({} if page else kept) | changed
            text = urlencode({name: x for name, x in query.items() if x}, doseq=True, safe=":")
            return f"/orgs/{self.org.name}{page}" + (f"?{text}" if text else "")

        return link

    def page(self, template: str, code: int = 200, /, **values: Any) -> Response:
        return HTMLResponse(
            render(
                template, account=self.identity, is_customer=self.settings.is_customer, **values
            ),
            code,
        )

    def org_page(
        self, template: str, model: ReadModel | None, code: int = 200, /, **values: Any
    ) -> Response:
        """A page under the records-as-of line, which speaks of the model that the page shows."""
        as_of = self.time("as_of")
        common = {
            "org": self.org.name,
            "as_of": as_of and iso(as_of),
            "status": status(self.org, model, looking_back=bool(as_of)),
            "link": self.linker(),
            "may_write": not as_of
            and self.identity
            and self.identity.has("operator", self.org.name),
            "tab_link": self.linker(),
        }
        return self.page(template, code, **(common | values))


def json_response(value: Any, code: int = 200) -> Response:
    return Response(msgspec.json.encode(value), code, media_type="application/json")

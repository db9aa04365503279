"""What every request must pass, and what every response carries."""

from urllib.parse import urlsplit

from starlette.datastructures import Headers, MutableHeaders
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from novuslens_pipeline.base.settings import LOOPBACK_NAMES

_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; "
        "connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
    ),
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    # A map from a cache would be an old map shown as current.
    "Cache-Control": "no-store",
}


def _host_name(host: str) -> str | None:
    try:
        return None if "@" in host or "/" in host else urlsplit(f"//{host}").hostname
    except ValueError:
        return None


def _is_cross_site(headers: Headers, public_url: str | None) -> bool:
    """A browser always says where a write comes from. A script says nothing, and has no cookies."""
    if headers.get("sec-fetch-site", "none") not in ("same-origin", "none"):
        return True
    # A proxy may put its own Host in place of the one that the browser asked for.
    origin = headers.get("origin")
    return origin not in (None, public_url) and str(origin).partition("://")[2] != headers["host"]


class Guards:
    """Refuses a foreign host name or a write from another site, and sets our headers."""

    def __init__(self, app: ASGIApp, public_url: str | None = None) -> None:
        self.app = app
        self.public_url = public_url and public_url.lower()
        self.hosts = list(LOOPBACK_NAMES)
        if public_url:
            self.hosts.append(urlsplit(public_url).hostname or "localhost")

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                for name, value in _HEADERS.items():
                    headers.setdefault(name, value)
            await send(message)

        app = self.app
        if scope["type"] == "http":
            headers = Headers(scope=scope)
            # Otherwise any web site could read the map, by pointing its own name at loopback.
            if _host_name(headers.get("host", "")) not in self.hosts:
                app = PlainTextResponse("This server does not answer to that host name.", 400)
            elif scope["method"] not in ("GET", "HEAD") and _is_cross_site(
                headers, self.public_url
            ):
                app = PlainTextResponse("A write from another site is refused.", 403)
        await app(scope, receive, with_headers)

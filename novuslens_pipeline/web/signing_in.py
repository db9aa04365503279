"""Signing in to the map, with a local account or OpenID Connect."""

import re

from starlette.responses import RedirectResponse, Response

from novuslens_pipeline.access import sessions
from novuslens_pipeline.access.openid import Provider
from novuslens_pipeline.base.errors import Unknown
from novuslens_pipeline.intake.sender import MAP
from novuslens_pipeline.web.visit import SESSION_COOKIE, Visit

CALLBACK = "/login/openid/callback"
_BEGUN_COOKIE = "novuslens_sign_in"
_BEGUN_SECONDS = 600


def _within_the_map(address: str | None) -> str:
    return (
        address if address and re.fullmatch(r"/orgs/[\w-]+(/[a-z]+)?", address, re.ASCII) else "/"
    )


def _set_cookie(
    visit: Visit, response: Response, name: str, value: str, seconds: float
) -> Response:
    secure = visit.settings.map_url.startswith("https:")
    response.set_cookie(name, value, int(seconds), httponly=True, samesite="lax", secure=secure)
    return response


def _entered(visit: Visit, token: str, address: str | None) -> Response:
    sessions.sign_out(visit.home, visit.token)
    response = RedirectResponse(_within_the_map(address), 303)
    response.delete_cookie(_BEGUN_COOKIE)
    return _set_cookie(
        visit, response, SESSION_COOKIE, token, visit.settings.session_hours * 3600 + 1
    )


def sign_in_page(visit: Visit, refusal: sessions.SignInRefused | None = None) -> Response:
    if not visit.settings.is_customer:
        return RedirectResponse("/", 303)
    code = 429 if isinstance(refusal, sessions.TooManyTries) else 401 if refusal else 200
    return visit.page(
        "sign_in.html",
        code,
        refusal=refusal and str(refusal),
        next=_within_the_map(visit.asked("next") or visit.posted("next") or visit.request.url.path),
        openid_at=visit.settings.oidc_issuer and visit.settings.map_url,
    )


def sign_in(visit: Visit) -> Response:
    token = sessions.sign_in(visit.home, visit.posted("name"), visit.posted("password"), MAP)
    return _entered(visit, token, visit.posted("next"))


def _provider(visit: Visit) -> Provider:
    if not (visit.settings.is_customer and visit.settings.oidc_issuer):
        raise Unknown("OpenID Connect is not set up here", "Use a local account")
    return Provider(visit.settings, visit.settings.map_url + CALLBACK)


def begin_openid(visit: Visit) -> Response:
    address, kept = _provider(visit).begin()
    kept += _within_the_map(visit.asked("next")).replace("/", "~")
    return _set_cookie(visit, RedirectResponse(address, 303), _BEGUN_COOKIE, kept, _BEGUN_SECONDS)


def finish_openid(visit: Visit) -> Response:
    kept, _, address = visit.request.cookies.get(_BEGUN_COOKIE, "").partition("~")
    subject = _provider(visit).subject(kept, visit.asked("state") or "", visit.asked("code") or "")
    token = sessions.sign_in_subject(visit.home, subject)
    return _entered(visit, token, "/" + address.replace("~", "/"))


def sign_out(visit: Visit) -> Response:
    sessions.sign_out(visit.home, visit.token)
    response = RedirectResponse("/login", 303)
    response.delete_cookie(SESSION_COOKIE)
    return response

"""OpenID Connect: the authorization code flow, with PKCE."""

import secrets
from typing import Any
from urllib.parse import urlsplit

import requests
from authlib.common.errors import AuthlibBaseError
from authlib.integrations.requests_client import OAuth2Session
from authlib.oidc.core import CodeIDToken
from joserfc import jwt
from joserfc.errors import ExpiredTokenError, JoseError
from joserfc.jwk import KeySet
from joserfc.jws import JWSRegistry

from novuslens_pipeline.access.sessions import SignInRefused
from novuslens_pipeline.base.settings import LOOPBACK_NAMES, Settings

TIMEOUT_SECONDS = 10
CLOCK_SLACK_SECONDS = 30
# Never `none`, nor those that sign with the client's own secret.
_ALGORITHMS = ["RS256", "RS384", "RS512", "PS256", "PS384", "PS512", "ES256", "ES384", "ES512"]
_ADDRESSES = ("authorization_endpoint", "token_endpoint", "jwks_uri")
_AGAIN = "Start again from the sign-in page"


class _Headers(JWSRegistry):
    """RFC 7515, section 4: a field that we do not know is ignored, unless `crit` names it."""

    # The library's 512 bytes leave no room for a vendor's fields, or for a certificate chain.
    max_header_length = 16_384

    def __init__(self) -> None:
        super().__init__(algorithms=_ALGORITHMS, strict_check_header=False)


def _safe(address: str) -> str:
    parts = urlsplit(address)
    if parts.scheme != "https" and not (
        parts.scheme == "http" and parts.hostname in LOOPBACK_NAMES
    ):
        raise SignInRefused("The OpenID provider does not use https", "Correct oidc_issuer")
    return address


def _fetch(address: str) -> Any:
    try:
        response = requests.get(_safe(address), timeout=TIMEOUT_SECONDS, allow_redirects=False)
        response.raise_for_status()
        return response.json()
    except requests.RequestException:
        raise SignInRefused(
            "The OpenID provider did not answer", "Try again, or have oidc_issuer checked"
        ) from None


class Provider:
    """The OpenID Connect provider that the settings name."""

    def __init__(self, settings: Settings, callback: str) -> None:
        issuer = (settings.oidc_issuer or "").rstrip("/")
        self.about = _fetch(f"{issuer}/.well-known/openid-configuration")
        if not isinstance(self.about, dict) or str(self.about.get("issuer")).rstrip("/") != issuer:
            raise SignInRefused("The OpenID provider names another issuer", "Correct oidc_issuer")
        if not all(isinstance(self.about.get(name), str) for name in _ADDRESSES):
            raise SignInRefused("The OpenID provider offers no code flow", "Correct oidc_issuer")
        if not settings.oidc_client_id:
            raise SignInRefused("OpenID Connect is only half set up", "Set oidc_client_id")
        self.client_id = settings.oidc_client_id
        self.client = OAuth2Session(
            settings.oidc_client_id,
            settings.oidc_client_secret,
            scope="openid",
            redirect_uri=callback,
            code_challenge_method="S256",
            default_timeout=TIMEOUT_SECONDS,
        )

    def begin(self) -> tuple[str, str]:
        """Where to send the browser, and what it must bring back to show that it is the same."""
        state, nonce, verifier = (secrets.token_urlsafe(36) for _ in range(3))
        address, _ = self.client.create_authorization_url(
            _safe(self.about["authorization_endpoint"]), state, verifier, nonce=nonce
        )
        return address, f"{state}.{nonce}.{verifier}"

    def subject(self, kept: str, state: str, code: str) -> str:
        """Check the provider's answer, and give the subject that it vouches for."""
        parts = kept.split(".")
        if (
            len(parts) != 3
            or not state
            or not secrets.compare_digest(parts[0].encode(), state.encode())
        ):
            raise SignInRefused(
                "That sign-in was not begun in this browser, or took too long", _AGAIN
            )
        try:
            tokens = self.client.fetch_token(
                _safe(self.about["token_endpoint"]),
                grant_type="authorization_code",
                code=code,
                code_verifier=parts[2],
            )
            keys = KeySet.import_key_set(_fetch(self.about["jwks_uri"]))
            token = jwt.decode(tokens["id_token"], keys, _ALGORITHMS, _Headers())
            claims = CodeIDToken(
                token.claims,
                token.header,
                {
                    "iss": {"essential": True, "value": self.about["issuer"]},
                    "aud": {"essential": True, "value": self.client_id},
                },
                {
                    "nonce": parts[1],
                    "client_id": self.client_id,
                    "access_token": tokens.get("access_token"),
                },
            )
            claims.validate(leeway=CLOCK_SLACK_SECONDS)
        except ExpiredTokenError:
            raise SignInRefused("The provider's token has expired", _AGAIN) from None
        except (AuthlibBaseError, JoseError, requests.RequestException, KeyError, ValueError):
            raise SignInRefused("The provider did not vouch for that sign-in", _AGAIN) from None
        return str(claims["sub"])

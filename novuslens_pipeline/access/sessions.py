"""Signing in and out."""

import math
import secrets
import time

from novuslens_pipeline.access.hashing import password_fits, token_hash
from novuslens_pipeline.access.policy import Identity
from novuslens_pipeline.access.store import Store, open_store, record
from novuslens_pipeline.base.errors import Refusal
from novuslens_pipeline.base.home import Home
from novuslens_pipeline.base.settings import load_settings

FREE_FAILURES = 5
LONGEST_WAIT_SECONDS = 900
_FAILURES_KEPT_SECONDS = 86400


class SignInRefused(Refusal):
    """No session was begun."""


class TooManyTries(SignInRefused):
    """The name must wait before it tries again."""


def identity_of(store: Store, name: str) -> Identity:
    """An account's name and roles."""
    roles = store.execute("SELECT org, role FROM grants WHERE account = ? ORDER BY org", (name,))
    return Identity(name, dict(roles.fetchall()))


def signed_in(home: Home, token: str | None) -> Identity | None:
    """Roles are read afresh each time, so a change reaches sessions that are already open."""
    if not token:
        return None
    with open_store(home, write=False) as store:
        found = store.execute(
            "SELECT account FROM sessions WHERE token_hash = ? AND expires > ?",
            (token_hash(token), time.time()),
        ).fetchone()
        return identity_of(store, found[0]) if found else None


def _begin(store: Store, home: Home, name: str, how: str) -> str:
    token, now = secrets.token_urlsafe(32), time.time()
    expires = now + load_settings(home).session_hours * 3600
    store.execute("DELETE FROM sessions WHERE expires < ?", (now,))
    store.execute("INSERT INTO sessions VALUES (?, ?, ?)", (token_hash(token), name, expires))
    record(store, name, "signed in", how)
    return token


def _count_a_try(store: Store, name: str) -> None:
    """Counted before the password is checked, so that tries made at once are slowed too."""
    key, now = token_hash(name), time.time()
    store.execute("DELETE FROM failures WHERE last < ?", (now - _FAILURES_KEPT_SECONDS,))
    held = store.execute("SELECT count, last FROM failures WHERE name_hash = ?", (key,)).fetchone()
    count, last = held or (0, now)
    if count >= FREE_FAILURES:
        wait = last + min(5 * 2 ** (count - FREE_FAILURES), LONGEST_WAIT_SECONDS) - now
        if wait > 0:
            raise TooManyTries("Too many failed sign-ins", f"Try again in {math.ceil(wait)} s")
    store.execute("INSERT OR REPLACE INTO failures VALUES (?, ?, ?)", (key, count + 1, now))


def sign_in(home: Home, name: str, password: str, route: str) -> str:
    """Begin a session from a password, and give its token."""
    name = name.strip().lower().encode(errors="replace").decode()
    query = "SELECT password_hash FROM accounts WHERE name = ?"
    with open_store(home) as store:
        _count_a_try(store, name)
        account = store.execute(query, (name,)).fetchone()
    fits = password_fits(account and account[0], password)
    with open_store(home) as store:
        # The password may have been changed, or the account removed, while it was being checked.
        if fits and store.execute(query, (name,)).fetchone() == account:
            store.execute("DELETE FROM failures WHERE name_hash = ?", (token_hash(name),))
            return _begin(store, home, name, f"{route}, by password")
        # What was typed as an unknown name may be an email, or a password.
        record(store, name if account else "(unknown)", "failed to sign in", route)
    raise SignInRefused("The name or the password is wrong", "Try again, or ask a steward")


def confirm_password(home: Home, name: str, password: str) -> None:
    """Slowed as a sign-in is, or a session left open would be a place to guess from."""
    with open_store(home) as store:
        _count_a_try(store, name)
        held = store.execute(
            "SELECT password_hash FROM accounts WHERE name = ?", (name,)
        ).fetchone()
    if not password_fits(held and held[0], password):
        with open_store(home) as store:
            record(store, name, "failed to change a password", name)
        raise Refusal("The current password is wrong", "Try again, or ask a steward to set one")


def sign_in_subject(home: Home, subject: str) -> str:
    """For somebody whom the OpenID provider has vouched for."""
    with open_store(home) as store:
        query = "SELECT name FROM accounts WHERE subject_hash = ?"
        if account := store.execute(query, (token_hash(subject),)).fetchone():
            return _begin(store, home, account[0], "map, by OpenID Connect")
        record(store, "(unknown)", "failed to sign in", "map, by OpenID Connect")
    # Some providers make up a subject for each application, which a steward cannot look up.
    raise SignInRefused(
        "Your provider knows you, but you have no account here",
        f"Ask a steward for one, and give them your subject, '{subject}'",
    )


def sign_out(home: Home, token: str | None) -> None:
    """End the session, if there is one."""
    if identity := signed_in(home, token):
        with open_store(home) as store:
            store.execute("DELETE FROM sessions WHERE token_hash = ?", (token_hash(token or ""),))
            record(store, identity.name, "signed out")

"""The one place where a command is let through. One that the table lacks is refused."""

import hashlib
import os
from contextlib import suppress
from functools import wraps
from pathlib import Path
from typing import Any

import click

from novuslens_pipeline.access.policy import (
    Forbidden,
    Identity,
    Need,
    NotSignedIn,
    developer,
    require,
)
from novuslens_pipeline.base.errors import Refusal
from novuslens_pipeline.base.home import Home, user_folder
from novuslens_pipeline.base.settings import load_settings
from novuslens_pipeline.base.text import printable
from novuslens_pipeline.ingest.sender import COMMAND, Sender, system_user

_READS = ("show", "diff", "findings", "impact", "history", "batches", "report", "export")
_WRITES = ("connectors", "import", "acquire", "project", "retract", "findings resolve")
NEEDS = {
    **dict.fromkeys(("example", "schema", "login", "logout", "up", "demo"), Need.NOTHING),
    **dict.fromkeys(("status", "orgs list", "accounts password"), Need.SIGN_IN),
    **dict.fromkeys((*_READS, "verify"), Need.VIEWER),
    **dict.fromkeys((*_WRITES, "rebuild"), Need.OPERATOR),
    **{f"accounts {name}": Need.STEWARD for name in ("add", "list", "grant", "revoke", "remove")},
    **dict.fromkeys(("accounts subject", "accounts audit", "orgs remove"), Need.STEWARD),
    **dict.fromkeys(("orgs create", "backup", "restore"), Need.STEWARD_OF_ALL),
}
# While a home has no account, nobody could sign in to do these.
_OPEN_AT_FIRST = ("accounts add", "restore")
_IDENTITY = "novuslens.identity"


def session_file(home: Home) -> Path:
    """In the user's own folder: several people may share a home, each under their own name."""
    return user_folder() / hashlib.sha256(os.fsencode(home.path)).hexdigest()[:24]


def session_token(home: Home) -> str | None:
    with suppress(OSError, UnicodeDecodeError):
        return session_file(home).read_text().strip()
    return None


def _admit_customer(home: Home, name: str, given: dict[str, Any]) -> Identity | None:
    from novuslens_pipeline.access.accounts import has_accounts
    from novuslens_pipeline.access.sessions import signed_in

    if given.get("actor") is not None:
        raise Refusal("--actor is refused in the customer profile", "Sign in with `lens login`")
    if name == "demo" or given.get("demo"):
        raise Refusal(
            "The demo is refused in the customer profile",
            "Use `lens orgs create` and your own files, or try it in a development home",
        )
    identity = signed_in(home, session_token(home))
    if identity or has_accounts(home):
        require(identity, NEEDS[name], given.get("org"))
    elif NEEDS[name] is not Need.NOTHING and name not in _OPEN_AT_FIRST:
        raise NotSignedIn(
            "There is no account yet. Make the first with "
            "`lens accounts add NAME --role steward --password-stdin`, then `lens login NAME`"
        )
    if name not in ("example", "schema", "logout"):
        home.remember_customer()
    return identity


def _admit(name: str, given: dict[str, Any]) -> Identity | None:
    if name not in NEEDS:
        raise Forbidden("Nobody is allowed that command", "Report this")
    home = Home.from_environment()
    if load_settings(home).is_customer:
        return _admit_customer(home, name, given)
    return developer(printable(given.get("actor") or system_user()))


def guarded(command: click.Command, name: str) -> click.Command:
    """Puts the gate before this command, and before each of its subcommands."""
    for own_name, subcommand in getattr(command, "commands", {}).items():
        guarded(subcommand, f"{name} {own_name}")
    callback = command.callback
    if callback is None or hasattr(callback, "is_guarded"):
        return command

    @wraps(callback)
    def through_the_gate(**given: Any) -> Any:
        context = click.get_current_context()
        if not context.invoked_subcommand:
            context.meta[_IDENTITY] = _admit(name, given)
        given.pop("actor", None)
        return callback(**given)

    through_the_gate.is_guarded = True  # type: ignore[attr-defined]
    command.callback = through_the_gate
    return command


def admitted() -> Identity | None:
    identity: Identity | None = click.get_current_context().meta[_IDENTITY]
    return identity


def actor() -> Identity:
    identity = admitted()
    assert identity
    return identity


def sender() -> Sender:
    return Sender(actor().name, COMMAND)

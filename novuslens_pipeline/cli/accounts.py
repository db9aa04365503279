"""`login`, `logout` and `accounts`."""

import sys

import click

from novuslens_pipeline.access import accounts
from novuslens_pipeline.access.policy import EVERY_ORG, ROLES, Identity, Need
from novuslens_pipeline.access.sessions import sign_in, sign_out
from novuslens_pipeline.api.session import session_file, session_token
from novuslens_pipeline.base.errors import Refusal
from novuslens_pipeline.base.files import write_atomically
from novuslens_pipeline.base.home import Home
from novuslens_pipeline.base.settings import load_settings
from novuslens_pipeline.base.times import brief
from novuslens_pipeline.cli.common import json_option, print_json, print_table, say
from novuslens_pipeline.cli.gate import session

_name_argument = click.argument("name")
_role_option = click.option("--role", required=True, type=click.Choice(ROLES), help="The role.")
_stdin_option = click.option(
    "--password-stdin", is_flag=True, help="Read the password from standard input, and do not ask."
)
_orgs_option = click.option(
    "--org",
    "orgs",
    multiple=True,
    metavar="ORG",
    callback=lambda ctx, param, names: [Home.from_environment().org(name).name for name in names],
    help="In this organisation; may be repeated. Default: in all.",
)


def _actor() -> Identity:
    return session().require(Need.SIGN_IN)


def _password(from_stdin: bool, prompt: str = "Password", *, is_new: bool) -> str:
    if from_stdin:
        return sys.stdin.readline().rstrip("\r\n")
    return str(click.prompt(prompt, hide_input=True, confirmation_prompt=is_new, err=True))


def _note_unmade(orgs: list[str]) -> None:
    for name in orgs:
        if not session().home.org(name).exists():
            say(f"There is no organisation '{name}' yet. If that is a slip, revoke the role.")


@click.command("login")
@_name_argument
@_stdin_option
def login_command(name: str, password_stdin: bool) -> None:
    """Sign in, for the commands that follow."""
    home = session().home
    token = sign_in(home, name, _password(password_stdin, is_new=False), "command")
    sign_out(home, session_token(home))
    session_file(home).parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    write_atomically(session_file(home), token.encode(), mode=0o600)
    say(f"Signed in as {name.lower()}, for {load_settings(home).session_hours:g} hours.")
    say(f"The session's token is in {session_file(home)}", dim=True)


@click.command("logout")
def logout_command() -> None:
    """End the session."""
    home = session().home
    sign_out(home, session_token(home))
    session_file(home).unlink(missing_ok=True)
    say("Signed out.")


@click.group("accounts")
def accounts_command() -> None:
    """Manage who may sign in, and their roles."""


@accounts_command.command("add")
@_name_argument
@_role_option
@_orgs_option
@_stdin_option
@click.option("--subject", help="Their `sub` at the OpenID provider, in place of a password.")
def add(name: str, role: str, orgs: list[str], password_stdin: bool, subject: str | None) -> None:
    """Add an account. The first must be a steward of all, and needs no sign-in."""
    password = None if subject and not password_stdin else _password(password_stdin, is_new=True)
    home, actor = session().home, session().admit(Need.STEWARD, open_at_first=True)
    accounts.add_account(home, actor, name, role, orgs, password=password, subject=subject)
    say(f"Added {name.lower()}: {role} in {', '.join(orgs) or 'all organisations'}.")
    _note_unmade(orgs)


@accounts_command.command("list")
@json_option
def list_accounts(as_json: bool) -> None:
    """The accounts, and their roles."""
    listed = accounts.list_accounts(session().home, _actor())
    if as_json:
        print_json(listed)
        return
    rows = []
    for account in listed:
        roles = [f"{r} in {'all' if o == EVERY_ORG else o}" for o, r in account.roles.items()]
        rows.append((account.name, ", ".join(account.sign_in), ", ".join(roles)))
    print_table(("Account", "Signs in by", "Roles"), rows)


@accounts_command.command("grant")
@_name_argument
@_role_option
@_orgs_option
def grant(name: str, role: str, orgs: list[str]) -> None:
    """Give an account a role, in place of the one that it had there."""
    accounts.grant(session().home, _actor(), name, role, orgs)
    say(f"{name.lower()} is now {role} in {', '.join(orgs) or 'all organisations'}.")
    _note_unmade(orgs)


@accounts_command.command("revoke")
@_name_argument
@_orgs_option
def revoke(name: str, orgs: list[str]) -> None:
    """Take a role away."""
    accounts.revoke(session().home, _actor(), name, orgs)
    say("Revoked.")


@accounts_command.command("remove")
@_name_argument
def remove(name: str) -> None:
    """Remove an account, and end its sessions."""
    accounts.remove_account(session().home, _actor(), name)
    say(f"Removed {name.lower()}.")


@accounts_command.command("password")
@_name_argument
@_stdin_option
def password(name: str, password_stdin: bool) -> None:
    """Set a password, and end the account's sessions.

    Your own needs the current one first: with --password-stdin, on the line before the new one.
    """
    home = session().home
    own = accounts.is_own(home, _actor(), name)
    current = _password(password_stdin, "Current password", is_new=False) if own else ""
    new = _password(password_stdin, "New password", is_new=True)
    if own and not new:
        raise Refusal("Your own password takes two lines", "Give the current one, then the new one")
    accounts.set_password(home, _actor(), name, new, current)
    say("Changed. Its sessions have ended.")


@accounts_command.command("subject")
@_name_argument
@click.option("--subject", metavar="SUB", help="Their `sub` at the OpenID provider.")
@click.option("--remove", "removing", is_flag=True, help="Take the account's subject away.")
def set_subject(name: str, subject: str | None, removing: bool) -> None:
    """Let an account sign in by OpenID Connect, and end its sessions. Its password stays."""
    if removing == (subject is not None):
        raise click.UsageError("Give either --subject or --remove.")
    accounts.set_subject(session().home, _actor(), name, subject)
    can = "no longer signs" if removing else "now signs"
    say(f"{name.lower()} {can} in by OpenID Connect. Its sessions have ended.")


@accounts_command.command("audit")
@json_option
def audit(as_json: bool) -> None:
    """The record of sign-ins and steward acts, oldest first."""
    lines = accounts.audit_record(session().home, _actor())
    if as_json:
        print_json(lines)
        return
    rows = [(brief(line.at), line.who, line.act, line.detail) for line in lines]
    print_table(("When", "Who", "What", ""), rows)

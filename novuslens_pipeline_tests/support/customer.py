"""A customer's installation, with its commands run in this process."""

import json

from argon2 import PasswordHasher, profiles
from click.testing import CliRunner

from novuslens_pipeline.access.sessions import sign_in
from novuslens_pipeline.api.session import session_file
from novuslens_pipeline.cli import lens

PASSWORD = "a long password"


def run(*arguments, expect=0, typed=PASSWORD):
    result = CliRunner().invoke(lens, list(map(str, arguments)), input=f"{typed}\n")
    assert "unexpected" not in result.output and expect in (None, result.exit_code), result.output
    return result


def read(*arguments):
    return json.loads(run(*arguments, "--json").stdout)


def refusal(*arguments, typed=PASSWORD):
    return run(*arguments, expect=1, typed=typed).stderr


def add_account(name, role, *orgs, subject=None):
    how = ["--subject", subject] if subject else ["--password-stdin"]
    run("accounts", "add", name, "--role", role, *how, *(f"--org={org}" for org in orgs))


def login(name):
    run("login", name, "--password-stdin")


def token_of(home, name):
    return sign_in(home, name, PASSWORD, "command")


def bearing(token):
    return {"Authorization": f"Bearer {token}"} if token else {}


def use_token(home, token):
    session_file(home).write_text(token or "")


def cheapen_hashes(monkeypatch):
    cheap = PasswordHasher.from_parameters(profiles.CHEAPEST)
    monkeypatch.setattr("argon2.PasswordHasher", lambda: cheap)


def turn_customer(monkeypatch):
    """From here on `steward-1`, a steward of all, is signed in."""
    cheapen_hashes(monkeypatch)
    monkeypatch.delenv("NOVUSLENS_NOW", raising=False)
    monkeypatch.setenv("NOVUSLENS_PROFILE", "customer")
    add_account("steward-1", "steward")
    login("steward-1")
    monkeypatch.delenv("NOVUSLENS_PROFILE")

"""`orgs`, `backup` and `restore`."""

from pathlib import Path

import click

from novuslens_pipeline.base.home import Home, Org
from novuslens_pipeline.base.text import counted
from novuslens_pipeline.cli.common import (
    actor_option,
    json_option,
    print_json,
    progress,
    say,
    to_org,
)
from novuslens_pipeline.cli.gate import actor, admitted

_org_argument = click.argument("org", callback=to_org)


@click.group("orgs")
def orgs_command() -> None:
    """Create, list and remove organisations."""


@orgs_command.command("create")
@_org_argument
@actor_option
def create(org: Org) -> None:
    """Create an empty organisation."""
    from novuslens_pipeline.stewardship.organisations import create_org

    create_org(org, actor().name)
    say(f"Created '{org.name}'. Its watched folders are in {org.inbox}")


@orgs_command.command("list")
@json_option
def list_orgs(as_json: bool) -> None:
    """The organisations that you have a role in."""
    names = [org.name for org in actor().visible(Home.from_environment())]
    if as_json:
        print_json(names)
    else:
        click.echo("\n".join(names) or "There is none.")


@orgs_command.command("remove")
@_org_argument
@click.option("--confirm", required=True, metavar="ORG", help="Its name again.")
@actor_option
def remove(org: Org, confirm: str) -> None:
    """Delete an organisation: its log, map, folders and Dagster runs."""
    with progress(f"Removing {org.name}"):
        from novuslens_pipeline.stewardship.organisations import remove_org

        remove_org(org, confirm, actor().name)
    say(f"Removed '{org.name}'. Backups and reports made earlier still hold it.")


@click.command("backup")
@click.option("--out", required=True, metavar="FILE", type=Path, help="The file to write.")
@click.option("--with-salt", is_flag=True, help="Put the salt in it too.")
@actor_option
def backup_command(out: Path, with_salt: bool) -> None:
    """Copy every organisation's log, the accounts and the settings. It may be running."""
    from novuslens_pipeline.stewardship.backup import back_up

    home = Home.from_environment()
    with progress("Backing up"):
        made = back_up(home, out, actor().name, with_salt=with_salt)
    say(f"Wrote {out}: {counted(len(made.orgs), 'organisation')}.")
    if made.with_salt:
        say("It holds the salt: whoever has this file can test guesses at who is in which team.")
    elif home.salt_file.exists():
        say(f"It does not hold the salt. Keep a copy of {home.salt_file} apart from it.")
    else:
        say("It does not hold the salt: none has been needed yet.")


@click.command("restore")
@click.argument("file", type=Path)
@actor_option
def restore_command(file: Path) -> None:
    """Verify a backup, and put it into a home that holds no data."""
    from novuslens_pipeline.cli.maintenance import run_pass
    from novuslens_pipeline.stewardship.restore import restore

    home, identity = Home.from_environment(), admitted()
    with progress("Restoring"):
        made, kept = restore(home, file, identity.name if identity else "(no account yet)")
    say(f"Verified and restored {counted(len(made.orgs), 'organisation')} into {home.path}")
    for name in kept:
        say(f"This home's own {name} was kept. The backup's is beside it, as {name}.from-backup")
    if any(head.seal for head in made.orgs.values()) and not home.salt_file.exists():
        say(f"It held no salt: people files are refused until that is put back as {home.salt_file}")
    for org in home.orgs():
        run_pass(org, quiet=True)

"""Employee ids where a people export should have a team or a cell. Some HR systems name each team
by its manager's id."""

import polars as pl

from novuslens_pipeline.base.database import Database
from novuslens_pipeline.sealed.salt import Seal
from novuslens_pipeline.twin.vocabulary import USER, WITHHELD


def with_stand_ins(teams: pl.DataFrame, employee_ids: pl.Series, seal: Seal) -> pl.DataFrame:
    """Adds each team's `stand_in`, and whether its name and its cell are ids of this file."""
    named = pl.concat([teams["team"], teams["cell"]]).implode()
    ids = employee_ids.filter(employee_ids.is_in(named)).implode()
    return teams.with_columns(
        stand_in=WITHHELD + seal.fingerprints(teams["team"], "team").str.head(32),
        team_is_id=pl.col("team").is_in(ids) | pl.col("team").str.starts_with(USER),
        # Two kinds of id may well share a number, as with employee 100 and unit 100.
        cell_is_id=pl.col("cell").is_in(ids) & ~pl.col("cell").str.contains(r"^\d+$"),
    )


def stored_names(teams: pl.DataFrame, db: Database) -> dict[str, str]:
    """The teams that go by their stand-in. Each keeps the name that it was first stored under,
    so that it is the same team whether or not a later file holds that employee."""
    stored = db.frame("SELECT DISTINCT team FROM team_cells")["team"].implode()
    is_new_id = pl.col("team_is_id") & ~pl.col("team").is_in(stored)
    sealed = teams.filter(pl.col("stand_in").is_in(stored) | is_new_id)
    return dict(sealed.select("team", "stand_in").rows())


def shown_name(stored: str) -> str:
    return WITHHELD if stored.startswith(WITHHELD) else stored

"""Who is in which team, by fingerprint, and what an export changes about that."""

from collections.abc import Sequence
from dataclasses import dataclass

import polars as pl

from novuslens_pipeline.base.database import Database
from novuslens_pipeline.log.batch import Batch
from novuslens_pipeline.log.records import IDENTITY, MEMBER, WITHDRAWAL

MEMBERSHIP_COLUMNS = "id_high UBIGINT, id_low UBIGINT, team VARCHAR, cell VARCHAR, batch INTEGER"


def places_people(batch: Batch) -> bool:
    return MEMBER in batch.kinds or WITHDRAWAL in batch.kinds


def fold_membership(db: Database, batches: Sequence[Batch], *, afresh: bool) -> None:
    """Apply these exports in order: each person's newest record is their place."""
    if afresh:
        db.run("DELETE FROM membership")
    for batch in filter(places_people, batches):
        db.run(
            f"""DELETE FROM membership USING canonical_log AS named
                WHERE named.batch = $batch AND named.kind IN ('{MEMBER}', '{WITHDRAWAL}')
                  AND named.id_high = membership.id_high AND named.id_low = membership.id_low""",
            batch=batch.number,
        )
        db.run(
            f"""INSERT INTO membership SELECT id_high, id_low, other, cell, batch
                FROM canonical_log WHERE batch = $batch AND kind = '{MEMBER}'""",
            batch=batch.number,
        )


@dataclass(frozen=True)
class Change:
    placed: int
    moved: int
    stayed: int
    withdrawn: pl.DataFrame
    # How many the listed teams held before this export.
    held_by_listed_teams: int
    # Teams that the export leaves out, which still place people in its cells: (team, cell).
    unlisted_teams: list[tuple[str, str]]


def compare_export(
    db: Database, teams: pl.DataFrame, members: pl.DataFrame, skipped: pl.DataFrame, complete: bool
) -> Change:
    """`members` are named in a listed team; `skipped` are named too, but keep their place."""
    before = db.frame("SELECT id_high, id_low, team, cell FROM membership").join(
        members.select(*IDENTITY, new_team="team"), on=IDENTITY, how="left"
    )
    listed = pl.col("team").is_in(teams["team"].implode())
    remaining = before.filter(pl.col("new_team").is_null())
    stayed = int((before["team"] == before["new_team"]).sum())
    known = before.height - remaining.height
    withdrawn = remaining.filter(listed & complete).join(skipped, on=IDENTITY, how="anti")
    unlisted = remaining.filter(~listed & pl.col("cell").is_in(teams["cell"].implode()))
    return Change(
        placed=members.height - known,
        moved=known - stayed,
        stayed=stayed,
        withdrawn=withdrawn.select(*IDENTITY, "cell", other="team").sort(IDENTITY),
        held_by_listed_teams=before.select(listed.sum()).item(),
        unlisted_teams=unlisted.select("team", "cell").unique().sort("team", "cell").rows(),
    )

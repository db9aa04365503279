"""Key-person flags: small teams on the critical path. No count comes in, so none can go out."""

from collections.abc import Callable
from dataclasses import dataclass

import polars as pl

from novuslens_pipeline.base.settings import MapSettings
from novuslens_pipeline.model import vocabulary as v
from novuslens_pipeline.model.summary import CriticalPath, Flag
from novuslens_pipeline.sealed.key_person import KeyPersonCheck

PHRASE = "small team on a load-bearing path"


@dataclass(frozen=True)
class KeyPersonResult:
    flags: list[Flag]
    notes: list[str]


def owned_on_path(path: CriticalPath, cells: pl.DataFrame) -> dict[str, str]:
    owned = cells.filter(
        pl.col("id").is_in(path.cells)
        & pl.col("kind").is_in(["service", "agent"])
        & pl.col("owner").is_not_null()
    )
    return dict(owned.select("id", "owner").iter_rows())


def _flags(
    path: CriticalPath, cells: pl.DataFrame, is_small: Callable[[str], bool], flag_owners: bool
) -> list[Flag]:
    owners = owned_on_path(path, cells) if flag_owners else {}
    small: dict[str, list[str]] = {}
    for cell in path.cells:
        if is_small(cell):
            small.setdefault(cell, [])
        if cell in owners and is_small(owners[cell]):
            small.setdefault(owners[cell], []).append(cell)
    involved = cells.filter(pl.col("id").is_in([*small, *owners]))
    names = dict(involved.select("id", "name").iter_rows())
    caveat = "" if path.evidence == v.EVIDENCE[-1] else " (the path is not wholly measured)"

    def summary(cell: str, owns: list[str]) -> str:
        role = f", which owns {', '.join(names[c] for c in owns)} on the path," if owns else ""
        return f"{names.get(cell, cell)}{role} is a {PHRASE}{caveat}"

    return [Flag(cell, summary(cell, owns), owns) for cell, owns in small.items()]


def check_key_persons(
    path: CriticalPath, cells: pl.DataFrame, people: KeyPersonCheck, settings: MapSettings
) -> KeyPersonResult:
    """The flags, and what the check could not see, so that no flags never reads as an all-clear."""
    notes = []
    if people.newest_batch is None:
        notes.append("No people export has come, so no team could be checked.")
    elif not people.anyone_mapped:
        notes.append("No people export is recent enough to check with: send a new one.")
    if not path.cells:
        notes.append("There is no critical path to check yet.")
    if not settings.flag_owners and owned_on_path(path, cells):
        notes.append(
            "The path holds owned services, and flag_owners is off: their owners were not checked."
        )
    notes.append("Only cells on the critical path that a people export maps are checked.")
    return KeyPersonResult(_flags(path, cells, people.is_small, settings.flag_owners), notes)

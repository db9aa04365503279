"""Key-person flags: small teams on the critical path. No count comes in, so none can go out."""

from collections.abc import Callable

import polars as pl

from novuslens_pipeline.model import vocabulary as v
from novuslens_pipeline.model.summary import CriticalPath, Flag

PHRASE = "small team on a load-bearing path"


def owned_on_path(path: CriticalPath, cells: pl.DataFrame) -> dict[str, str]:
    owned = cells.filter(
        pl.col("id").is_in(path.cells)
        & pl.col("kind").is_in(["service", "agent"])
        & pl.col("owner").is_not_null()
    )
    return dict(owned.select("id", "owner").iter_rows())


def key_person_flags(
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


def key_person_notes(
    path: CriticalPath,
    cells: pl.DataFrame,
    *,
    people_came: bool,
    anyone_mapped: bool,
    flag_owners: bool,
) -> list[str]:
    """What the check could not see, so that no flags never reads as an all-clear."""
    notes = []
    if not people_came:
        notes.append("No people export has come, so no team could be checked.")
    elif not anyone_mapped:
        notes.append("No people export is recent enough to check with: send a new one.")
    if not path.cells:
        notes.append("There is no critical path to check yet.")
    if not flag_owners and owned_on_path(path, cells):
        notes.append(
            "The path holds owned services, and flag_owners is off: their owners were not checked."
        )
    return [*notes, "Only cells on the critical path that a people export maps are checked."]

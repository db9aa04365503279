"""Loops of parents. An org chart with one is refused, but other sources can close one too."""

import polars as pl


def loops_of_parents(standing: pl.DataFrame) -> list[list[str]]:
    """Each loop's cells, from the one whose parent gives way: the weakest claim, then the oldest.

    `standing` holds the parent claims that stand.
    """
    inner = standing.filter(pl.col("cell").is_in(standing["value"].implode()))
    parents = dict(inner.sort("level", "since", "since_batch", "cell")["cell", "value"].rows())
    strength = {cell: place for place, cell in enumerate(parents)}
    loops = []
    for start in strength:
        trail, cell = [], start
        while cell in parents:
            trail.append(cell)
            cell = parents.pop(cell)
        if cell in trail:
            loop = trail[trail.index(cell) :]
            weakest = loop.index(min(loop, key=strength.__getitem__))
            loops.append(loop[weakest:] + loop[:weakest])
    return loops

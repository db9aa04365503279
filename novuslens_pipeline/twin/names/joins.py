"""Following aliases and joins to the cell that each id means."""

from collections.abc import Iterable, Iterator, Mapping


def _way(means: Mapping[str, str], start: str) -> Iterator[str]:
    """An id, the id that it means, and so on."""
    passed = set()
    while start not in passed:
        yield start
        passed.add(start)
        start = means.get(start, start)


def followed(
    aliases: Mapping[str, str], newest_first: Iterable[tuple[str, str]]
) -> tuple[dict[str, str], dict[str, str]]:
    """The cell at the end of each id's chain, and the joins that hold.

    A join outranks an alias. An older join gives way to a newer one of the same name, and to
    newer ones with which it would form a loop.
    """
    means, holding = dict(aliases), dict[str, str]()
    for name, cell in newest_first:
        if name not in holding and name not in _way(means, cell):
            means[name] = holding[name] = cell
    ends = {
        name: [*_way(means, cell)][-1] if cell in means else cell for name, cell in means.items()
    }
    return ends, holding

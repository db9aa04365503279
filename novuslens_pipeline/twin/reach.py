"""What relies on what, directly or not. Cells are numbers here, and `dependents[n]` rely on n."""

from collections import deque
from collections.abc import Callable, Iterable, Mapping, Sequence

# A route is named in full up to this length. Past it, naming every route would be quadratic.
LONGEST_ROUTE = 24
_CELLS_AT_ONCE = 8192
Dependents = Sequence[Sequence[int]]


def dependents_of(count: int, links: Iterable[tuple[int, int]]) -> list[list[int]]:
    dependents: list[list[int]] = [[] for _ in range(count)]
    for start, end in links:
        dependents[end].append(start)
    return dependents


def route(start: int, end: int, next_step: Callable[[int], int]) -> tuple[list[int], bool]:
    """The cells from start to end, and whether some were left out before the last."""
    cells = [start]
    while cells[-1] != end and len(cells) < LONGEST_ROUTE:
        cells.append(next_step(cells[-1]))
    if cells[-1] == end:
        return cells, False
    return [*cells, end], next_step(cells[-1]) != end


def worst_relied_on(
    dependents: Dependents, worst_first: Iterable[int], spare: Mapping[int, int]
) -> list[dict[int, int]]:
    """For each cell, the two worst cells that it reaches, each with the next step towards it.

    A cell reaches itself, so the second is the worst of the others. A cell that holds two
    already has passed two on to all that rely on it, so each link is followed at most twice.
    The numbers in `spare` are groups of alternatives, which do without so many of their worst.
    """
    reached: list[dict[int, int]] = [{} for _ in dependents]
    done_without: dict[int, set[int]] = {group: set() for group in spare}
    for culprit in worst_first:
        if len(reached[culprit]) == 2:
            continue
        reached[culprit][culprit] = culprit
        queue = deque([culprit])
        while queue:
            cell = queue.popleft()
            for dependent in dependents[cell]:
                if dependent in spare:
                    if len(done_without[dependent]) < spare[dependent]:
                        done_without[dependent].add(cell)
                    if cell in done_without[dependent]:
                        continue
                held = reached[dependent]
                if len(held) < 2 and culprit not in held:
                    held[culprit] = reached[cell][culprit] if cell in spare else cell
                    queue.append(dependent)
    return reached


def affected_by(dependents: Dependents, lost: Sequence[int]) -> dict[int, tuple[int, int]]:
    """Each cell that losing these reaches, nearest first: (its next step, the lost cell)."""
    reached = {cell: (cell, cell) for cell in lost}
    queue = deque(reached)
    while queue:
        cell = queue.popleft()
        for dependent in dependents[cell]:
            if dependent not in reached:
                reached[dependent] = (cell, reached[cell][1])
                queue.append(dependent)
    return reached


def riding_on(dependents: Dependents, loops: Sequence[int]) -> list[int]:
    """How many other cells rely on each. `loops` gives each cell its loop's number."""
    count = max(loops, default=-1) + 1
    feeds: list[list[int]] = [[] for _ in range(count)]
    for cell, others in enumerate(dependents):
        for other in others:
            if loops[other] != loops[cell]:
                feeds[loops[other]].append(loops[cell])
    waiting = [0] * count
    for targets in feeds:
        for target in targets:
            waiting[target] += 1
    order = [loop for loop in range(count) if not waiting[loop]]
    for loop in order:
        for target in feeds[loop]:
            waiting[target] -= 1
            if not waiting[target]:
                order.append(target)
    totals = [0] * count
    # Sets of cells as bits, a slice at a time, so that memory stays in line with the map.
    # Taken in order, a slice can reach no earlier loop.
    place = {loop: index for index, loop in enumerate(order)}
    placed = sorted(loops, key=place.__getitem__)
    for first in range(0, len(placed), _CELLS_AT_ONCE):
        bits = [0] * count
        for offset, loop in enumerate(placed[first : first + _CELLS_AT_ONCE]):
            bits[loop] |= 1 << offset
        for loop in order[place[placed[first]] :]:
            if held := bits[loop]:
                totals[loop] += held.bit_count()
                for target in feeds[loop]:
                    bits[target] |= held
                bits[loop] = 0
    return [totals[loop] - 1 for loop in loops]

"""Exhaustive search inside one small loop, remembering each (node, nodes visited) it has met."""

from typing import NamedTuple

from .graph import NO_NODE

# A loop this large is searched only if it is sparse; the limit also caps recursion.
MOST_NODES = 32
ALWAYS_SEARCHED_NODES = 12
STEPS_PER_SPARSE_NODE = 500


class Route(NamedTuple):
    """The best way on from one member: through `members`, then out of the loop."""

    weight: int
    tied: bool
    members: list[int]


class _OutOfStepsError(Exception):
    pass


def best_routes(
    links: list[list[tuple[int, int]]], exits: list[tuple[int, bool]], step_limit: int
) -> tuple[list[Route] | None, int]:
    """The best route from each member (None if steps ran out), and the steps taken.

    Members are numbered from 0. `links[member]` holds (target, weight) pairs, and
    `exits[member]` the weight of the best way out from there and whether that is tied.
    """
    size = len(links)
    if size > ALWAYS_SEARCHED_NODES:
        step_limit = min(step_limit, size * STEPS_PER_SPARSE_NODE)
    known: list[dict[int, tuple[int, bool, int]]] = [{} for _ in links]
    steps = 0

    def explore(member: int, visited: int) -> tuple[int, bool, int]:
        nonlocal steps
        steps += len(links[member])
        if steps > step_limit:
            raise _OutOfStepsError
        best, tied = exits[member]
        following = NO_NODE
        for target, weight in links[member]:
            extended = visited | 1 << target
            if extended != visited:
                onward = known[target].get(extended) or explore(target, extended)
                total = weight + onward[0]
                if total > best:
                    best, tied, following = total, onward[1], target
                elif total == best:
                    tied = True
        outcome = known[member][visited] = (best, tied, following)
        return outcome

    routes = []
    for start in range(size):
        visited, members = 1 << start, [start]
        try:
            weight, tied, following = explore(start, visited)
        except _OutOfStepsError:
            return None, steps
        while following != NO_NODE:
            members.append(following)
            visited |= 1 << following
            following = known[following][visited][2]
        routes.append(Route(weight, tied, members))
    return routes, steps

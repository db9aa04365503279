"""Chooses which links of a good chain to keep while the solver reworks the rest."""

import heapq
from collections.abc import Iterator
from itertools import count, pairwise

from .core import Core

SIZES = (40, 70, 100)
# A prime above any core's size, so that successive centres are scattered and none repeats early.
CENTRE_STRIDE = 1_000_003


def links_to_keep(core: Core) -> Iterator[list[int]]:
    """Without end: the links of the core's best path that are not near some node."""
    graph = core.graph
    for turn in count():
        near = _nodes_near(core, turn * CENTRE_STRIDE % graph.node_count, SIZES[turn % len(SIZES)])
        yield [
            graph.first_link[source] + graph.successors(source).index(target)
            for source, target in pairwise(core.best_path)
            if source not in near and target not in near
        ]


def _nodes_near(core: Core, centre: int, size: int) -> set[int]:
    """Grow outwards through the least linked nodes first, as everything is near a hub."""
    graph = core.graph
    near: set[int] = set()
    waiting = [(0, centre)]
    while waiting and len(near) < size:
        distance, node = heapq.heappop(waiting)
        if node not in near:
            near.add(node)
            neighbours = graph.successors(node) + graph.reverse.successors(node)
            for neighbour in neighbours:
                heapq.heappush(waiting, (distance + len(neighbours), neighbour))
    return near

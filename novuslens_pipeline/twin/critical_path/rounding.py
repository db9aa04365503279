"""Turns a relaxed tour, with its fractions and stray loops, into a real chain."""

import numpy as np

from .core import Core
from .graph import NO_NODE, Floats, Graph, finishing_order


def rounded_path(core: Core, values: Floats, reduced_costs: Floats) -> list[int]:
    """Walk depth first along the links the relaxation likes, then take the best path that fits."""
    graph = core.graph
    link_count = len(graph.sources)
    liking = values[:link_count].copy()
    starts = values[link_count : link_count + graph.node_count]
    start = int(starts.argmax())
    _splice_loops(graph, liking, start)
    preferred = np.lexsort((-reduced_costs[:link_count], -liking, graph.sources))
    order = finishing_order(
        graph.first_link, graph.targets[preferred].tolist(), [start, *range(graph.node_count)]
    )
    return _best_path_within(core, order)


def _splice_loops(graph: Graph, liking: Floats, start: int) -> None:
    """Where links a->b and c->d are in different pieces, prefer a->d and c->b, to join them."""
    chosen = np.flatnonzero(liking > 0.51)
    after = dict(zip(graph.sources[chosen].tolist(), graph.targets[chosen].tolist(), strict=True))
    before = {target: source for source, target in after.items()}
    placed: set[int] = set()
    for first in [start, *(node for node in after if node not in before), *after]:
        piece, node = [], first
        while node != NO_NODE and node not in placed:
            placed.add(node)
            piece.append(node)
            node = after.get(node, NO_NODE)
        if not piece or node != first:
            continue
        in_loop = set(piece)
        splices = []
        for inner in piece:
            for link in graph.links_from(inner):
                rejoin = graph.target_of[link]
                outer = before.get(rejoin, NO_NODE)
                if outer in placed and outer not in in_loop:
                    entry = graph.weight_between(outer, after[inner])
                    if entry:
                        lost = graph.weight_between(outer, rejoin)
                        lost += graph.weight_between(inner, after[inner])
                        splices.append((entry + graph.weight_of[link] - lost, inner, outer))
        if splices:
            _, inner, outer = max(splices)
            after[inner], after[outer] = after[outer], after[inner]
            for source in (inner, outer):
                before[after[source]] = source
                for link in graph.links_from(source):
                    liking[link] = graph.target_of[link] == after[source]


def _best_path_within(core: Core, order: list[int]) -> list[int]:
    """The heaviest path whose every link leads to a node earlier in `order`."""
    graph = core.graph
    best = [-1] * graph.node_count
    following = [NO_NODE] * graph.node_count
    for node in order:
        weight = core.tails[node].weight
        for link in graph.links_from(node):
            target = graph.target_of[link]
            if best[target] >= 0 and graph.weight_of[link] + best[target] > weight:
                weight, following[node] = graph.weight_of[link] + best[target], target
        best[node] = weight
    path = [max(order, key=lambda node: core.heads[node].weight + best[node])]
    while following[path[-1]] != NO_NODE:
        path.append(following[path[-1]])
    return path

"""A directed graph in compressed rows, and the walks over it. Nothing here recurses."""

from collections.abc import Iterable
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

Ints = NDArray[np.int64]
Floats = NDArray[np.float64]
Flags = NDArray[np.bool_]

NO_NODE = -1


class Graph:
    """Links sorted by source and then target, so the caller's order leaves no trace.

    The links out of `node` are numbered from `first_link[node]` up to `first_link[node + 1]`.
    The lists are for Python loops, where they are faster than arrays and sums cannot overflow.
    """

    def __init__(self, node_count: int, sources: Ints, targets: Ints, weights: Ints) -> None:
        order = np.argsort(sources * node_count + targets)
        self.node_count = node_count
        self.sources, self.targets, self.weights = sources[order], targets[order], weights[order]
        self.first_link: list[int] = np.searchsorted(
            self.sources, np.arange(node_count + 1)
        ).tolist()
        self.target_of: list[int] = self.targets.tolist()
        self.weight_of: list[int] = self.weights.tolist()

    @cached_property
    def reverse(self) -> "Graph":
        return Graph(self.node_count, self.targets, self.sources, self.weights)

    @cached_property
    def _first_links(self) -> Ints:
        return np.array(self.first_link)

    def among(self, nodes: Ints) -> "Graph":
        """The links between `nodes`, with `nodes[i]` renumbered as i."""
        counts = self._first_links[nodes + 1] - self._first_links[nodes]
        sources = np.repeat(np.arange(len(nodes)), counts)
        offsets = self._first_links[nodes] - (counts.cumsum() - counts)
        links = np.arange(len(sources)) + offsets[sources]
        index_of = np.full(self.node_count, NO_NODE)
        index_of[nodes] = np.arange(len(nodes))
        targets = index_of[self.targets[links]]
        kept = targets != NO_NODE
        return Graph(len(nodes), sources[kept], targets[kept], self.weights[links[kept]])

    def links_from(self, node: int) -> range:
        return range(self.first_link[node], self.first_link[node + 1])

    def successors(self, node: int) -> list[int]:
        return self.target_of[self.first_link[node] : self.first_link[node + 1]]

    def weight_between(self, source: int, target: int) -> int:
        """The weight of the link, or 0 if there is none."""
        for link in self.links_from(source):
            if self.target_of[link] == target:
                return self.weight_of[link]
        return 0

    def reachable_from(self, roots: list[int]) -> Flags:
        reached = np.zeros(self.node_count, dtype=np.bool_)
        reached[finishing_order(self.first_link, self.target_of, roots)] = True
        return reached


def strong_components(graph: Graph) -> list[list[int]]:
    """Groups of nodes that all reach one another, each after every group it reaches (Tarjan)."""
    finished = graph.node_count + 1
    lowest = [0] * graph.node_count  # the earliest unfinished node that each is known to reach
    unfinished: list[int] = []
    components: list[list[int]] = []
    for root in range(graph.node_count):
        if lowest[root]:
            continue
        unfinished.append(root)
        lowest[root] = 1
        trail = [(root, 1, iter(graph.successors(root)))]
        while trail:
            node, height, successors = trail[-1]
            for target in successors:
                reach = lowest[target]
                if not reach:
                    unfinished.append(target)
                    lowest[target] = len(unfinished)
                    trail.append((target, len(unfinished), iter(graph.successors(target))))
                    break
                if reach < lowest[node]:
                    lowest[node] = reach
            else:
                trail.pop()
                if lowest[node] == height:
                    members = unfinished[height - 1 :]
                    del unfinished[height - 1 :]
                    for member in members:
                        lowest[member] = finished
                    components.append(members)
                elif lowest[node] < lowest[trail[-1][0]]:
                    lowest[trail[-1][0]] = lowest[node]
    return components


def finishing_order(first_link: list[int], target_of: list[int], roots: Iterable[int]) -> list[int]:
    """Nodes as a depth-first walk leaves them. Links to earlier nodes cannot form a loop."""
    seen = [False] * len(first_link)
    order: list[int] = []
    trail = [(NO_NODE, iter(roots))]
    while trail:
        for node in trail[-1][1]:
            if not seen[node]:
                seen[node] = True
                trail.append((node, iter(target_of[first_link[node] : first_link[node + 1]])))
                break
        else:
            order.append(trail.pop()[0])
    return order[:-1]

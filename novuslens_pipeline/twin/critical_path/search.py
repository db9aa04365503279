"""The order of the search: sweep the map, then hand the solver whatever is still in doubt."""

from itertools import pairwise

import numpy as np

from .budget import Budget
from .chain import Chain, Leader
from .core import Core
from .graph import Graph, Ints, strong_components
from .sweep import Sweep


def heaviest_chain(node_count: int, sources: Ints, targets: Ints, weights: Ints) -> Chain:
    """The heaviest simple path, or the best found within a fixed amount of work.

    Nodes are numbered from 0. Links are distinct pairs without self-links, in any order, and
    weights are positive integers.
    """
    return search(node_count, sources, targets, weights, Budget())


def search(node_count: int, sources: Ints, targets: Ints, weights: Ints, budget: Budget) -> Chain:
    if len(sources) == 0:
        return Chain([], 0, exact=True, upper_bound=0, tied=False)
    # Counting in the common divisor lets bounds round down to a weight that a chain could have.
    unit = int(np.gcd.reduce(weights))
    graph = Graph(
        node_count,
        sources.astype(np.int64),
        targets.astype(np.int64),
        weights.astype(np.int64) // unit,
    )
    onward = Sweep(graph, strong_components(graph), budget)
    leader, bound = onward.leader(), max(onward.bound)
    if onward.tangles:
        _reopen_ring(graph, leader)
        if bound >= leader.weight_of_interest:
            bound = _solve_tangles(onward, leader, bound, budget)
    return Chain(
        leader.nodes,
        leader.weight * unit,
        exact=bound == leader.weight,
        upper_bound=bound * unit,
        tied=leader.tied,
    )


def _reopen_ring(graph: Graph, leader: Leader) -> None:
    """If a link closes the chain into a ring, try opening that at its lightest other link."""
    nodes = leader.nodes
    closing = graph.weight_between(nodes[-1], nodes[0])
    if closing:
        weights = [graph.weight_between(*link) for link in pairwise(nodes)]
        lightest = min(weights)
        start = weights.index(lightest) + 1
        weight = leader.weight + closing - lightest
        leader.offer(nodes[start:] + nodes[:start], weight, weights.count(lightest) > 1)


def _solve_tangles(onward: Sweep, leader: Leader, bound: int, budget: Budget) -> int:
    graph = onward.graph
    largest = max(onward.tangles, key=len)
    if len(largest) > budget.solver_links:
        return bound
    backward = Sweep(graph.reverse, onward.components[::-1], budget)
    rival = backward.leader()
    leader.offer(rival.nodes[::-1], rival.weight, rival.tied)
    bound = min(bound, max(backward.bound))
    core = Core(onward, backward, leader)
    if core.graph.node_count == 0:
        return leader.weight
    if bound < leader.weight_of_interest or len(core.graph.sources) > budget.solver_links:
        return bound
    # Imported late: most maps never need HiGHS, and loading it slows every command.
    from .branching import branch_and_cut

    return branch_and_cut(core, bound, budget)

"""Bounds and visiting orders for loops too large for exhaustive search.

A chain enters and leaves each node at most once. Charge any price for entering a node, and let
each node keep the best profit (weight less price) of its links: no chain can then outweigh all
prices plus all profits. Raising the price of contested nodes tightens that bound, and steers a
greedy walk away from nodes that others need more.
"""

from typing import NamedTuple

import numpy as np

from .graph import Graph, Ints, finishing_order

# Prices are finer than weights, or they could not tell equally heavy links apart.
PRICE_STEPS_PER_WEIGHT = 256


class LoopPlan(NamedTuple):
    order: list[int]  # following only links to earlier members gives good chains
    bound: int  # no chain within the loop weighs more


def plan_loop(members: list[int], inner: Graph, rounds: int) -> LoopPlan:
    """Plan a loop whose own links are `inner`, where node i stands for `members[i]`."""
    scale = PRICE_STEPS_PER_WEIGHT if int(inner.weights.max()) < 2**50 else 1
    weights = inner.weights * scale
    first_links = np.array(inner.first_link[:-1])
    prices = _prices(inner, weights, first_links, rounds)
    heaviest_in = np.zeros(inner.node_count, dtype=np.int64)
    np.maximum.at(heaviest_in, inner.targets, weights)

    def bound_at(prices: Ints) -> int:
        profits = np.maximum.reduceat(weights - prices[inner.targets], first_links).clip(0)
        total: int = sum(profits.tolist()) + sum(prices.tolist())
        # The first node is never entered and the last is never left.
        return (total - int(prices.min()) - int(profits.min())) // scale

    bound = min(map(bound_at, (prices, heaviest_in, np.zeros_like(prices))))
    preferred = np.lexsort((prices[inner.targets] - weights, inner.sources))
    cheapest_to_start_at = int(heaviest_in.argmin())
    order = finishing_order(
        inner.first_link, inner.targets[preferred].tolist(), [cheapest_to_start_at]
    )
    return LoopPlan([members[index] for index in order], bound)


def _prices(inner: Graph, weights: Ints, first_links: Ints, rounds: int) -> Ints:
    prices = np.zeros(inner.node_count, dtype=np.int64)
    ceiling = int(weights.max())
    step = int(np.sort(weights)[len(weights) // 2]) // 6
    for _ in range(rounds):
        profits = weights - prices[inner.targets]
        best = np.maximum.reduceat(profits, first_links).clip(1)
        wanted = np.flatnonzero(profits == best[inner.sources])
        one_per_source = wanted[np.diff(inner.sources[wanted], prepend=-1) > 0]
        demand = np.bincount(inner.targets[one_per_source], minlength=inner.node_count)
        prices = (prices + step * (demand.clip(max=4) - 1)).clip(0, ceiling)
        step -= step // 8
    return prices

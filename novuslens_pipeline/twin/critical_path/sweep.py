"""One pass from the ends of the map to its starts, finding the best chain from every node.

It is exact except in tangles: loops that exhaustive search cannot finish. There it finds a good
chain and a bound.
"""

from itertools import accumulate

import numpy as np

from .budget import Budget
from .chain import Leader
from .graph import NO_NODE, Graph, finishing_order
from .pricing import plan_loop
from .small_loops import MOST_NODES, best_routes

# Below this size, pricing costs more in array set-up than it gains.
FEWEST_NODES_PRICED = 200


class Sweep:
    def __init__(self, graph: Graph, components: list[list[int]], budget: Budget) -> None:
        """`components` lists each strong component after all those that it reaches."""
        self.graph, self.components = graph, components
        # Of the chains from each node: the best found, whether it has an equal, and a bound.
        # Until a node is reached these are so low that links to it are never chosen.
        unreached = -int(graph.weights.max()) - 1
        self.weight = [unreached] * graph.node_count
        self.tied = [False] * graph.node_count
        self.bound = [unreached] * graph.node_count
        # A bound on what a chain gains after it leaves each node's component.
        self.exit_bound = [0] * graph.node_count
        self.tangles: list[list[int]] = []
        self._following = [NO_NODE] * graph.node_count
        # In a small loop the way on depends on where the chain came in, so it is kept whole.
        self._routes: dict[int, list[int]] = {}
        self._budget = budget
        self._steps_left = budget.exhaustive_steps
        for members in components:
            if len(members) == 1:
                self._settle(members[0])
            elif not self._search_loop(members):
                self._estimate_tangle(members)

    def chain_from(self, node: int) -> list[int]:
        nodes: list[int] = []
        while node != NO_NODE:
            nodes += self._routes.get(node) or [node]
            node = self._following[nodes[-1]]
        return nodes

    def leader(self) -> Leader:
        weight = max(self.weight)
        start = self.weight.index(weight)
        tied = self.tied[start] or self.weight.count(weight) > 1
        return Leader(self.chain_from(start), weight, tied)

    def _best_step(self, node: int) -> tuple[int, bool, int]:
        """Weight, tie and bound over links to settled nodes; notes which link is best."""
        graph, weights, bounds = self.graph, self.weight, self.bound
        target_of, weight_of = graph.target_of, graph.weight_of
        best, tied, bound, following = 0, False, 0, NO_NODE
        tangled = bool(self.tangles)
        for link in range(graph.first_link[node], graph.first_link[node + 1]):
            target, weight = target_of[link], weight_of[link]
            total = weight + weights[target]
            if total > best:
                best, tied, following = total, self.tied[target], target
            elif total == best:
                tied = True
            if tangled and weight + bounds[target] > bound:
                bound = weight + bounds[target]
        self._following[node] = following
        return best, tied, max(best, bound)

    def _settle(self, node: int) -> None:
        self.weight[node], self.tied[node], self.bound[node] = self._best_step(node)
        self.exit_bound[node] = self.bound[node]

    def _inner_links(self, members: list[int]) -> list[list[tuple[int, int]]]:
        graph = self.graph
        index_of = {node: index for index, node in enumerate(members)}
        return [
            [
                (index_of[graph.target_of[link]], graph.weight_of[link])
                for link in graph.links_from(node)
                if graph.target_of[link] in index_of
            ]
            for node in members
        ]

    def _search_loop(self, members: list[int]) -> bool:
        self._steps_left += len(members) * self._budget.exhaustive_steps_per_node
        if len(members) > MOST_NODES or self._steps_left <= 0:
            return False
        exits = [self._best_step(node) for node in members]
        routes, steps = best_routes(
            self._inner_links(members),
            [(weight, tied) for weight, tied, _ in exits],
            min(self._steps_left, self._budget.exhaustive_steps_per_loop),
        )
        self._steps_left -= steps
        if routes is None:
            return False
        doubt = max(bound - weight for weight, _, bound in exits)
        exit_bound = max(bound for _, _, bound in exits)
        for node, route in zip(members, routes, strict=True):
            self.weight[node], self.tied[node] = route.weight, route.tied
            self.bound[node], self.exit_bound[node] = route.weight + doubt, exit_bound
            self._routes[node] = [members[index] for index in route.members]
        return True

    def _estimate_tangle(self, members: list[int]) -> None:
        self.tangles.append(members)
        if len(members) < FEWEST_NODES_PRICED:
            order, inner_bound = self._plan_plainly(members)
        else:
            order, inner_bound = plan_loop(
                members, self.graph.among(np.array(members)), self._budget.pricing_rounds
            )
        exit_bound = self._exit_bound(members)
        for node in order:
            self.weight[node], self.tied[node], _ = self._best_step(node)
        for node in members:
            self.bound[node], self.exit_bound[node] = inner_bound + exit_bound, exit_bound

    def _exit_bound(self, members: list[int]) -> int:
        graph, bounds = self.graph, self.bound
        return max(
            0,
            *(
                graph.weight_of[link] + bounds[graph.target_of[link]]
                for node in members
                for link in graph.links_from(node)
            ),
        )

    def _plan_plainly(self, members: list[int]) -> tuple[list[int], int]:
        links = [sorted(row, key=lambda link: -link[1]) for row in self._inner_links(members)]
        first_link = [0, *accumulate(map(len, links))]
        order = finishing_order(first_link, [target for row in links for target, _ in row], [0])
        heaviest_out = [row[0][1] for row in links]
        return [members[index] for index in order], sum(heaviest_out) - min(heaviest_out)

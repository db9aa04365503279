"""Limits on a search. All count work, so a slow machine gets the same answer as a fast one."""

from dataclasses import dataclass, replace


@dataclass(frozen=True)
class Budget:
    # Links tried by exhaustive search: to begin with, more for each node in a loop, and the most
    # in one loop. Twelve nodes, all linked both ways, take 12 * 2**11 * 11 = 270,336.
    exhaustive_steps: int = 600_000
    exhaustive_steps_per_node: int = 18
    exhaustive_steps_per_loop: int = 300_000
    # Rounds of pricing, which tightens the bound on loops too large for exhaustive search.
    pricing_rounds: int = 30
    # The most links that the solver is given.
    solver_links: int = 60_000
    # Solver work is roughly matrix entries touched: see Relaxation.work.
    solver_work: int = 360_000_000
    # The part of it that may go on looking for a tie once the weight is proven.
    tie_work: int = 80_000_000

    def for_links(self, count: int) -> "Budget":
        """On a very large map, the rest of the pass has already used most of the time."""
        share = max(1, count // 50_000)
        return replace(self, solver_work=self.solver_work // share, tie_work=self.tie_work // share)

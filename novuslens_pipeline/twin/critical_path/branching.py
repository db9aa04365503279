"""Branch and cut over the core: improves the leader, and proves it when the budget allows.

HiGHS's own integer search is not used: its limits count seconds or whole nodes, and its proofs
hold only within tolerances.
"""

import heapq
from itertools import count
from typing import NamedTuple

import numpy as np

from .budget import Budget
from .core import Core
from .cuts import NEGLIGIBLE, cut_off_groups
from .neighbourhoods import links_to_keep
from .relaxation import Outcome, Relaxation
from .rounding import rounded_path

WORK_PER_CUT_STEP = 40
# Rounds of cuts on a fractional tour before branching instead.
ROUNDS_AT_ROOT = 40
ROUNDS_IN_BRANCH = 2
SOLVES_BETWEEN_DROPS = 20
# If this much of the work leaves this wide a gap, the rest goes on the chain and not the proof.
PERCENT_BEFORE_REWORK = 40
PERCENT_GAP_TO_REWORK = 1
FEWEST_REWORKS = 50


class Branch(NamedTuple):
    """The tours with some columns fixed. Sorts highest bound first, then newest first."""

    negated_bound: int
    negated_age: int
    fixed: dict[int, int]


def branch_and_cut(core: Core, bound: int, budget: Budget) -> int:
    """Offer chains to the core's leader, and return a bound on all chains, at most `bound`."""
    return _Search(core, budget).run(bound)


class _Search:
    def __init__(self, core: Core, budget: Budget) -> None:
        self.core, self.leader, self.budget = core, core.leader, budget
        self.relaxation = Relaxation(core)
        self.ages = count()
        self.solves = 0
        self.final_limit = budget.solver_work

    def run(self, bound: int) -> int:
        work = self.budget.solver_work
        waiting = [self._branch(bound, {})]
        self._explore(waiting, work * PERCENT_BEFORE_REWORK // 100)
        gap = self._highest(waiting) - self.leader.weight
        if self.core.best_path and gap * 100 > self.leader.weight * PERCENT_GAP_TO_REWORK:
            self._rework(self._highest(waiting), work)
        self._explore(waiting, work)
        return self._highest(waiting)

    def _branch(self, bound: int, fixed: dict[int, int]) -> Branch:
        return Branch(-bound, -next(self.ages), fixed)

    def _highest(self, waiting: list[Branch]) -> int:
        return max(self.leader.weight, -waiting[0].negated_bound if waiting else 0)

    def _explore(self, waiting: list[Branch], work_limit: int, whole: bool = True) -> None:
        """Work through a heap of branches, leaving in it those that are not ruled out."""
        while waiting and -waiting[0].negated_bound >= self.leader.weight_of_interest:
            if whole and self._highest(waiting) == self.leader.weight:
                tie_limit = self.relaxation.work + self.budget.tie_work
                self.final_limit = min(self.final_limit, tie_limit)
            if not self._dive(waiting, min(work_limit, self.final_limit)):
                return

    def _rework(self, bound: int, work_limit: int) -> None:
        """With a proof out of reach, improve the chain by solving one part of it at a time."""
        for kept in links_to_keep(self.core):
            before = self.relaxation.work
            limit = min(work_limit, before + work_limit // FEWEST_REWORKS)
            self._explore([self._branch(bound, dict.fromkeys(kept, 1))], limit, whole=False)
            if self.relaxation.work == before or self.leader.weight == bound:
                return

    def _dive(self, waiting: list[Branch], work_limit: int) -> bool:
        """Follow the most promising branch to its end. False if work ran out first."""
        relaxation = self.relaxation
        negated_bound, _, fixed = heapq.heappop(waiting)
        bound = -negated_bound
        relaxation.fix(fixed)
        rounds_left = ROUNDS_IN_BRANCH if fixed else ROUNDS_AT_ROOT
        while True:
            outcome = relaxation.solve(work_limit)
            if outcome is Outcome.INFEASIBLE:
                return True
            if outcome is Outcome.GAVE_UP:
                heapq.heappush(waiting, self._branch(bound, fixed))
                return False
            bound = min(bound, relaxation.proven_bound())
            if bound >= self.leader.weight_of_interest:
                self.core.offer(
                    rounded_path(self.core, relaxation.values, relaxation.reduced_costs)
                )
            if bound < self.leader.weight_of_interest:
                return True

            self.solves += 1
            if self.solves % SOLVES_BETWEEN_DROPS == 0:
                relaxation.drop_idle_cuts()
            column = self._fractional_column()
            if (column is None or rounds_left > 0) and self._add_cuts():
                rounds_left -= 1
            elif column is None:
                # A whole tour. Once it is offered, only its rivals are of interest.
                self.core.offer(self._current_path())
                relaxation.forbid_current_tour()
            else:
                heapq.heappush(waiting, self._branch(bound, {**fixed, column: 0}))
                fixed = {**fixed, column: 1}
                relaxation.fix(fixed)
                rounds_left = ROUNDS_IN_BRANCH

    def _add_cuts(self) -> bool:
        relaxation = self.relaxation
        flows, visits = np.split(relaxation.values, [relaxation.link_count])
        groups, steps = cut_off_groups(relaxation.sources, relaxation.targets, flows, visits)
        relaxation.work += steps * WORK_PER_CUT_STEP
        if groups:
            relaxation.require_entry(groups)
        return bool(groups)

    def _fractional_column(self) -> int | None:
        values = self.relaxation.values
        doubt = np.minimum(values, 1 - values)
        column = int(doubt.argmax())
        return column if doubt[column] > NEGLIGIBLE else None

    def _current_path(self) -> list[int]:
        relaxation = self.relaxation
        used = relaxation.values[: relaxation.link_count] > 0.5
        after = dict(
            zip(relaxation.sources[used].tolist(), relaxation.targets[used].tolist(), strict=True)
        )
        path = [after[relaxation.depot]]
        while after[path[-1]] != relaxation.depot:
            path.append(after[path[-1]])
        return path

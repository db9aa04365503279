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
from .relaxation import Outcome, Relaxation
from .rounding import rounded_path

WORK_PER_CUT_STEP = 40
# Rounds of cuts on a fractional tour before branching instead.
ROUNDS_AT_ROOT = 40
ROUNDS_IN_BRANCH = 3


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
        self.work_limit = budget.solver_work
        self.waiting: list[Branch] = []
        self.ages = count()

    def run(self, bound: int) -> int:
        self._postpone(bound, {})
        while self.waiting and -self.waiting[0].negated_bound >= self.leader.weight_of_interest:
            branch = heapq.heappop(self.waiting)
            if not self._dive(-branch.negated_bound, branch.fixed):
                break
        return max([self.leader.weight, *(-branch.negated_bound for branch in self.waiting)])

    def _postpone(self, bound: int, fixed: dict[int, int]) -> None:
        heapq.heappush(self.waiting, Branch(-bound, -next(self.ages), fixed))

    def _dive(self, bound: int, fixed: dict[int, int]) -> bool:
        """Follow one line of branches to its end. False if work ran out first."""
        relaxation = self.relaxation
        relaxation.fix(fixed)
        rounds_left = ROUNDS_IN_BRANCH if fixed else ROUNDS_AT_ROOT
        while True:
            self._limit_work_once_proven(bound)
            outcome = relaxation.solve(self.work_limit)
            if outcome is Outcome.INFEASIBLE:
                return True
            if outcome is Outcome.GAVE_UP:
                self._postpone(bound, fixed)
                return False
            bound = min(bound, relaxation.proven_bound())
            if bound >= self.leader.weight_of_interest:
                self.core.offer(
                    rounded_path(self.core, relaxation.values, relaxation.reduced_costs)
                )
            if bound < self.leader.weight_of_interest:
                return True

            column = self._fractional_column()
            if (column is None or rounds_left > 0) and self._add_cuts():
                rounds_left -= 1
            elif column is None:
                # A whole tour. Once it is offered, only its rivals are of interest.
                self.core.offer(self._current_path())
                relaxation.forbid_current_tour()
            else:
                self._postpone(bound, {**fixed, column: 0})
                fixed = {**fixed, column: 1}
                relaxation.fix(fixed)
                rounds_left = ROUNDS_IN_BRANCH

    def _limit_work_once_proven(self, bound: int) -> None:
        highest = max(bound, -self.waiting[0].negated_bound) if self.waiting else bound
        if highest <= self.leader.weight:
            self.work_limit = min(self.work_limit, self.relaxation.work + self.budget.tie_work)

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

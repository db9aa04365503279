"""The result of a search, and the best chain seen while it runs."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Chain:
    """A path that visits no node twice, and what is known of its rivals."""

    nodes: list[int]  # in order, empty when there are no links
    weight: int
    exact: bool  # true only when proven best
    upper_bound: int  # never below the true optimum; == weight when exact
    tied: bool  # true only when another chain is known to weigh the same


@dataclass
class Leader:
    """The heaviest chain so far. Of equals, the first one offered stays."""

    nodes: list[int]
    weight: int
    tied: bool

    def offer(self, nodes: list[int], weight: int, tied: bool = False) -> None:
        if weight > self.weight:
            self.nodes, self.weight, self.tied = nodes, weight, tied
        elif weight == self.weight and (tied or nodes != self.nodes):
            self.tied = True

    @property
    def weight_of_interest(self) -> int:
        """The least that another chain must weigh to change the answer."""
        return self.weight + 1 if self.tied else self.weight

"""Losses over time, replayed through the network. Times are whole microseconds."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import chain
from operator import itemgetter
from typing import NamedTuple

from novuslens_pipeline.twin.stopping.network import Network
from novuslens_pipeline.twin.stopping.single_points import set_bits

HOUR = 3_600_000_000
# Start, end and causes. A cause is a loss's place, or `~place` where it only forced a failover.
_Stretch = tuple[int, int, frozenset[int]]
# A set of stretches, as a bit for each: far cheaper to pass along links than a set.
_Stretches = int
_START = itemgetter(0)


class Loss(NamedTuple):
    """A cell, or a domain itself, that is down for a time."""

    node: int
    start: int
    end: int


@dataclass(frozen=True)
class Downtime:
    """An unbroken stretch for which a domain is stopped."""

    start: int
    end: int
    # Places among the losses: those that stopped it, and those that only forced a failover.
    stopped_by: list[int]
    paused_by: list[int]


def _joined(stretches: Iterable[_Stretch]) -> list[_Stretch]:
    joined: list[_Stretch] = []
    for stretch in sorted(stretches, key=_START):
        if joined and stretch[0] <= joined[-1][1]:
            start, end, causes = joined[-1]
            joined[-1] = (start, max(end, stretch[1]), causes | stretch[2])
        else:
            joined.append(stretch)
    return joined


def _overlapping(stretches: Iterable[_Stretch]) -> list[_Stretch]:
    """Those that overlap another."""
    kept, last_end, waiting = list[_Stretch](), None, None
    for stretch in sorted(stretches, key=_START):
        if last_end is not None and stretch[0] < last_end:
            kept += [waiting, stretch] if waiting else [stretch]
            last_end, waiting = max(last_end, stretch[1]), None
        else:
            last_end, waiting = stretch[1], stretch
    return kept


class _Replay:
    def __init__(self, network: Network, losses: Sequence[Loss]) -> None:
        self.network, self.losses = network, losses
        by_node: dict[int, list[_Stretch]] = {}
        for place, (node, start, end) in enumerate(losses):
            if end > start:
                by_node.setdefault(node, []).append((start, end, frozenset([place])))
        self._stretches, self._bit = list[_Stretch](), dict[_Stretch, int]()
        self.lost = {node: self._packed(stretches) for node, stretches in by_node.items()}
        self._joined: dict[_Stretches, list[_Stretch]] = {}
        self._forced: dict[tuple[int, frozenset[int]], frozenset[int]] = {}
        # (group, moment): failovers that this run has made, and those that it must not make.
        self.failovers, self.mistaken = set[tuple[int, int]](), set[tuple[int, int]]()

    def _packed(self, stretches: Iterable[_Stretch]) -> _Stretches:
        bits = 0
        for stretch in stretches:
            if (bit := self._bit.get(stretch)) is None:
                bit = self._bit[stretch] = len(self._stretches)
                self._stretches.append(stretch)
            bits |= 1 << bit
        return bits

    def joined(self, stretches: _Stretches) -> list[_Stretch]:
        if stretches not in self._joined:
            self._joined[stretches] = _joined(map(self._stretches.__getitem__, set_bits(stretches)))
        return self._joined[stretches]

    def _exhausted(self, members: list[list[_Stretch]], spare: int) -> Iterable[_Stretch]:
        """While more members are down than the group can spare."""
        if len(members) <= spare:
            return
        # A group can spare at least one member, so a stretch alone never exhausts it.
        together = _overlapping(chain.from_iterable(members))
        edges = [edge for s in together for edge in ((s[0], 1, s), (s[1], 0, s))]
        down, since = list[_Stretch](), 0
        for moment, begins, stretch in sorted(edges):
            if len(down) > spare and moment > since:
                causes = {cause for each in down for cause in each[2]}
                yield since, moment, frozenset(c for c in causes if self._bears(c, since, moment))
            since = moment
            down.append(stretch) if begins else down.remove(stretch)

    def _bears(self, cause: int, start: int, end: int) -> bool:
        loss = self.losses[max(cause, ~cause)]
        return loss.start < end and (cause < 0 or loss.end > start)

    def _forcing(self, start: int, causes: frozenset[int]) -> frozenset[int]:
        """The causes that began a stretch, as causes of a failover."""
        if (forced := self._forced.get((start, causes))) is None:
            places = (max(cause, ~cause) for cause in causes)
            forced = frozenset(~place for place in places if self.losses[place].start == start)
            self._forced[start, causes] = forced
        return forced

    def _in_group(self, node: int, stopped: list[_Stretches]) -> _Stretches:
        group, members = self.network.groups[node], [self.joined(s) for s in stopped if s]
        down = list(self._exhausted(members, group.spare))
        pause = round(group.failover_hours * HOUR)
        for start, _, causes in (s for each in members for s in each) if pause else ():
            if (node, start) not in self.mistaken:
                self.failovers.add((node, start))
                down.append((start, start + pause, self._forcing(start, causes)))
        return self._packed(down)

    def run(self) -> list[_Stretches]:
        """In a loop, a member may seem to stop when it turns out to have been down already.

        Such a failover is left out of the next run. Only earlier moments decide it, so each run
        is right for longer than the one before.
        """
        while True:
            self.failovers.clear()
            stopped = self.network.spread(self.lost, self._in_group)
            if not self.network.has_loop_through_group:
                return stopped
            made = self.failovers | self.mistaken
            true = {
                (node, stretch[0])
                for node in {node for node, _ in made}
                for member in self.network.inputs[node]
                for stretch in self.joined(stopped[member])
            }
            if made - true == self.mistaken:
                return stopped
            self.mistaken = made - true


def replay(network: Network, losses: Sequence[Loss]) -> dict[str, list[Downtime]]:
    """When each domain is stopped. A member that stops costs its group a whole failover."""
    replayed = _Replay(network, losses)
    stopped = replayed.run()
    return {
        domain: [
            Downtime(
                start,
                end,
                sorted(cause for cause in causes if cause >= 0),
                sorted(~cause for cause in causes if cause < 0 and ~cause not in causes),
            )
            for start, end, causes in replayed.joined(stopped[node])
        ]
        for domain, node in network.domains.items()
    }


def pauses(network: Network, lost: Iterable[int]) -> dict[str, float]:
    """The hours of failover that a lasting loss costs each domain that it does not stop."""
    longest = max((group.failover_hours for group in network.groups.values()), default=0)
    if not longest:
        return {}
    # Every failover begins with the loss, so only a stopped domain outlasts the longest.
    end = round(longest * HOUR) + 1
    down = replay(network, [Loss(node, 0, end) for node in lost])
    return {name: each[0].end / HOUR for name, each in down.items() if each and each[0].end < end}

"""A domain's verdict, as the first of its reasons."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain
from operator import attrgetter
from typing import NamedTuple

from novuslens_pipeline.base.text import counted, hours, in_words
from novuslens_pipeline.model import vocabulary as v
from novuslens_pipeline.model.domain import Reason, RecoveryTime, Stoppage, StoredDomain
from novuslens_pipeline.twin.stopping.network import Group

SLOW_CELLS_NAMED = 5
_TOOK = {"target": "has a recovery target of", "tested": "was tested at", "achieved": "has taken"}


@dataclass(frozen=True)
class Failover:
    """A group of alternatives that pauses its cell, and how we know for how long."""

    group: Group
    evidence: str
    source: str


@dataclass(frozen=True)
class Grounds:
    """What verdicts rest on."""

    # By cell.
    names: Mapping[str, str]
    kinds: Mapping[str, str]
    times: Mapping[str, RecoveryTime]
    failovers: Mapping[str, Sequence[Failover]]
    # By domain: the cells that it names and the map lacks, and the stoppage that is still open.
    absent: Mapping[str, Sequence[str]]
    still_open: Mapping[str, Stoppage]

    @cached_property
    def waits(self) -> "dict[str, list[_Wait]]":
        """By cell. Many domains share each."""
        waits = {cell: [_Wait(time.hours, time)] for cell, time in self.times.items()}
        for cell, failovers in self.failovers.items():
            waits.setdefault(cell, []).extend(_Wait(f.group.failover_hours, f) for f in failovers)
        return waits

    def listed(self, cells: Sequence[str]) -> str:
        return in_words([self.names[cell] for cell in cells])


class _Wait(NamedTuple):
    """How long a single point, or a failover on the way, would keep the domain down."""

    hours: float
    time: RecoveryTime | Failover

    @property
    def cell(self) -> str:
        return self.time.group.cell if isinstance(self.time, Failover) else self.time.cell

    def words(self, grounds: Grounds) -> str:
        name = grounds.names[self.cell]
        if isinstance(self.time, Failover):
            return f"{name} takes {hours(self.hours)} to fail over"
        back = " to recover" if self.time.basis == "achieved" else ""
        return f"{name} alone would stop it, and {_TOOK[self.time.basis]} {hours(self.hours)}{back}"


def _waits(domain: StoredDomain, grounds: Grounds) -> list[_Wait]:
    """The longest first. Only a single point's failover pauses the domain."""
    waits = chain.from_iterable(filter(None, map(grounds.waits.get, domain.single_points)))
    return sorted(waits, key=attrgetter("hours"), reverse=True)


def _limit(domain: StoredDomain, tolerance: float) -> str:
    if domain.tolerance_is_recovery_target:
        return f"its recovery target of {hours(tolerance)}, which stands in for a tolerance"
    return f"its tolerance of {hours(tolerance)}"


def _breach(longest: Stoppage, limit: str, grounds: Grounds) -> Reason:
    stopped, paused = longest.stopped_by, longest.paused_by
    causes = []
    if stopped:
        causes.append(f"{'outages' if stopped[1:] else 'an outage'} of {grounds.listed(stopped)}")
    if paused:
        causes.append(f"the failover from {grounds.listed(paused)}")
    day = f"{longest.began_at.day} {longest.began_at:%B %Y}"
    since, length = f"since {day}, {longest.began_at:%H:%M} UTC", hours(longest.hours)
    # On the day the map may have had more cover, so only the domain's own outage is a plain fact.
    replayed = f"On today's map, {' and '.join(causes)}"
    has, stops = ("have", "stop") if stopped[1:] or causes[1:] else ("has", "stops")
    if longest.is_open:
        # It is worded without its length, so that the words do not change by the minute.
        lead = f"{replayed} {has} stopped it" if causes else "It has been stopped"
        summary = f"{lead} {since}. That outage is still open, and is past {limit}."
    elif causes:
        summary = f"{replayed} on {day} {stops} it for {length}, past {limit}."
    else:
        summary = f"It was stopped for {length} on {day}, past {limit}."
    return Reason(summary, stopped + paused, longest.sources, v.BREACHED, "measured")


def _weakest(waits: Sequence[_Wait]) -> str | None:
    return min({wait.time.evidence for wait in waits}, key=v.EVIDENCE.index, default=None)


def _sources(waits: Sequence[_Wait]) -> list[str]:
    return sorted({wait.time.source for wait in waits})


def _risks(slow: list[_Wait], limit: str, grounds: Grounds) -> Iterator[Reason]:
    for wait in slow[:SLOW_CELLS_NAMED]:
        summary = f"{wait.words(grounds)}, past {limit}."
        yield Reason(summary, [wait.cell], [wait.time.source], v.AT_RISK, wait.time.evidence)
    if rest := slow[SLOW_CELLS_NAMED:]:
        cells = list(dict.fromkeys(wait.cell for wait in rest))
        summary = f"{grounds.listed(cells)} would also keep it down past {limit}."
        yield Reason(summary, cells, _sources(rest), v.AT_RISK, _weakest(rest))


def _gaps(domain: StoredDomain, grounds: Grounds) -> Iterator[Reason]:
    if domain.tolerance_hours is None:
        yield Reason("No record says how long an outage it can bear.", [], [], v.UNKNOWN, None)
    if absent := grounds.absent.get(domain.id):
        summary = (
            f"It is said to rely on {in_words(absent)}, which no record describes, so what that "
            "relies on and how soon it would be back are not known."
        )
        yield Reason(summary, [], [], v.UNKNOWN, None)
    elif not domain.single_points:
        lacks = "None of its cells is both active and essential to it."
        summary = lacks if domain.cells else "No record says what it relies on."
        yield Reason(summary, [], [], v.UNKNOWN, None)
    untimed = [
        cell
        for cell in domain.single_points
        if cell not in grounds.times and grounds.kinds[cell] not in v.UNTIMED_KINDS
    ]
    if untimed:
        summary = (
            f"No recovery time is known for {counted(len(untimed), 'single point')}: "
            f"{grounds.listed(untimed)}."
        )
        yield Reason(summary, untimed, [], v.UNKNOWN, None)


def _within(waits: list[_Wait], limit: str, grounds: Grounds) -> Reason:
    if not waits:
        summary = f"Only teams and processes would stop it alone, and no outage has passed {limit}."
        return Reason(summary, [], [], v.WITHIN, None)
    summary = (
        f"Every single point would be back within {limit}. The slowest is "
        f"{grounds.names[waits[0].cell]}, at {hours(waits[0].hours)}."
    )
    return Reason(summary, [waits[0].cell], _sources(waits), v.WITHIN, _weakest(waits))


def _down_now(stoppage: Stoppage, grounds: Grounds) -> str:
    began, cells = stoppage.began_at, stoppage.stopped_by + stoppage.paused_by
    of = f" of {grounds.listed(cells)}" if cells else ""
    return f"An open outage{of} has stopped it since {began.day} {began:%B %Y, %H:%M} UTC."


def _against(domain: StoredDomain, longest: Stoppage | None, grounds: Grounds) -> list[Reason]:
    tolerance, gaps = domain.tolerance_hours, list(_gaps(domain, grounds))
    if tolerance is None:
        return gaps
    limit, waits = _limit(domain, tolerance), _waits(domain, grounds)
    found = [_breach(longest, limit, grounds)] if longest and longest.hours > tolerance else []
    # The outage that breached it is also what its cell achieved, and is said once.
    told = {(cell, longest.hours) for cell in longest.stopped_by} if longest and found else set()
    slow = [w for w in waits if w.hours > tolerance and (w.cell, w.hours) not in told]
    return [*found, *_risks(slow, limit, grounds), *gaps] or [_within(waits, limit, grounds)]


def reasons(domain: StoredDomain, longest: Stoppage | None, grounds: Grounds) -> list[Reason]:
    """All that stands against a domain, the worst first; or else why it is within tolerance."""
    first, *rest = _against(domain, longest, grounds)
    kinds = map(grounds.kinds.__getitem__, domain.relies_on)
    if first.verdict == v.WITHIN and all(kind == "process" for kind in kinds):
        first.summary += " No record names a system, site or supplier that it relies on."
    # Whatever the verdict, a reader of the first reason alone must learn that it is down now.
    down = grounds.still_open.get(domain.id)
    if down and not (down is longest and first.verdict == v.BREACHED):
        first.summary += f" {_down_now(down, grounds)}"
        first.sources = sorted({*first.sources, *down.sources})
    return [first, *rest]

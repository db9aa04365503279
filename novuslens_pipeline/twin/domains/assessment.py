"""Every domain assessed, from the graph and what was measured."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from datetime import datetime, timedelta

import polars as pl
import rustworkx
from msgspec.structs import asdict

from novuslens_pipeline.model import vocabulary as v
from novuslens_pipeline.model.domain import (
    Outage,
    RecoveryTime,
    Stoppage,
    StoredDomain,
    StoredReason,
    Supplier,
)
from novuslens_pipeline.twin.domains.recovery import recovery_times
from novuslens_pipeline.twin.domains.stoppages import stoppages
from novuslens_pipeline.twin.domains.suppliers import suppliers
from novuslens_pipeline.twin.domains.verdicts import Failover, Grounds, reasons
from novuslens_pipeline.twin.evidence import Evidence
from novuslens_pipeline.twin.graph import Graph, essential_cells, needs
from novuslens_pipeline.twin.measures import Measures
from novuslens_pipeline.twin.stopping.network import Group, Network
from novuslens_pipeline.twin.stopping.single_points import weak_points

# While a domain is stopped, the length of its outage is brought up to date this often.
OPEN_OUTAGE_REFRESH = timedelta(minutes=10)


@dataclass(frozen=True)
class Assessment:
    # Of the cells that a domain or a group of alternatives relies on.
    network: Network
    domains: list[StoredDomain]
    reasons: list[StoredReason]
    stoppages: list[Stoppage]
    recovery_times: pl.DataFrame
    suppliers: list[Supplier]
    # The deepest causes of false redundancy, with the groups that each defeats.
    defeats: dict[str, list[Group]]
    changes_at: datetime | None


def _relied_on(graph: Graph, starts: list[list[str]]) -> list[list[str]]:
    """For each list of cells, the active ones and all that they rely on, in id order."""
    if not any(starts):
        return [[] for _ in starts]
    number, count = {cell: at for at, cell in enumerate(graph.active)}, len(graph.active)
    links = graph.live.filter(pl.col("role") != v.INCIDENTAL).select("start", "end").rows()
    links += [(at, number[c]) for at, own in enumerate(starts, count) for c in own if c in number]
    reach = rustworkx.PyDiGraph[None, None]()
    reach.add_nodes_from([None] * (count + len(starts)))
    reach.extend_from_edge_list(links)
    reached = (sorted(rustworkx.descendants(reach, at)) for at, _ in enumerate(starts, count))
    return [[graph.active[at] for at in each] for each in reached]


def _failovers(evidence: Evidence, groups: Iterable[Group]) -> dict[str, list[Failover]]:
    stated = evidence.standing(":failover_hours").select(
        "cell", "other", "value", "level", "source"
    )
    said = {(cell, end, float(value)): how for cell, end, value, *how in stated.iter_rows()}
    found: dict[str, list[Failover]] = {}
    for group in (group for group in groups if group.failover_hours):
        claims = (said.get((group.cell, end, group.failover_hours)) for end in group.members)
        level, source = max(filter(None, claims))
        found.setdefault(group.cell, []).append(Failover(group, v.EVIDENCE[level], source))
    return found


def _off_the_map(graph: Graph, evidence: Evidence) -> dict[str, list[str]]:
    """For each domain, the essential cells that it names and that no other file does."""
    optional = evidence.standing(v.SERVES_ESSENTIALLY).filter(value=v.ENDS)
    absent = (
        evidence.standing(v.DOMAIN)
        .filter(value=v.HOLDS)
        .join(graph.cells, left_on="cell", right_on="id", how="anti")
        .join(optional, on=["cell", "other"], how="anti")
    )
    return dict(absent.group_by("other").agg(pl.col("cell").sort()).iter_rows())


def _next_changes(
    domains: list[StoredDomain], stopped: list[Stoppage], outages: list[Outage], now: datetime
) -> Iterator[datetime]:
    """When an answer may change with the clock alone."""
    tolerances = {domain.id: domain.tolerance_hours for domain in domains}
    for stoppage in (each for each in stopped if each.is_open):
        yield now + OPEN_OUTAGE_REFRESH
        tolerance = tolerances[stoppage.domain]
        if tolerance is not None and 0 <= tolerance - stoppage.hours < 1:
            yield stoppage.began_at + timedelta(hours=tolerance, seconds=1)
    yield from (outage.began_at for outage in outages if domains and outage.began_at > now)


def assess(
    graph: Graph, evidence: Evidence, measures: Measures, sources: pl.DataFrame, now: datetime
) -> Assessment:
    """What would stop each domain, what has stopped it, and its verdict."""
    domains = [StoredDomain(**row) for row in graph.domains.iter_rows(named=True)]
    with_groups = graph.live.drop_nulls("group")["from_cell"].to_list()
    *relied_on, under_groups = _relied_on(graph, [*(d.cells for d in domains), with_groups])
    absent = _off_the_map(graph, evidence)
    cells = sorted({*under_groups}.union(*relied_on, *absent.values()))
    links = graph.working.filter(pl.col("from_cell").is_in(cells))
    own = {name: [*ids, *absent.get(name, ())] for name, ids in essential_cells(graph).items()}
    network = Network(cells, needs(links), own)

    outages = [Outage(*row) for row in measures.outages.iter_rows()] if domains else []
    stopped = stoppages(network, outages, graph.names, now)
    longest = {each.domain: each for each in sorted(stopped, key=lambda each: each.hours)}
    times = recovery_times(evidence, measures, sources)
    timed = times.filter(pl.col("cell").is_in(cells)).iter_rows()
    grounds = Grounds(
        graph.names,
        graph.kinds,
        {row[0]: RecoveryTime(*row) for row in timed},
        _failovers(evidence, network.groups.values()),
        absent,
        {each.domain: each for each in stopped if each.is_open},
    )
    (points, defeats), all_reasons = weak_points(network), list[StoredReason]()
    for domain, relies_on in zip(domains, relied_on, strict=True):
        domain.relies_on = relies_on
        domain.single_points = points[domain.id]
        for cell in absent.get(domain.id, ()):
            domain.single_points.remove(cell)
        if worst := longest.get(domain.id):
            domain.longest_outage_hours, domain.longest_outage_is_open = worst.hours, worst.is_open
        found = reasons(domain, worst, grounds)
        domain.verdict, domain.evidence = found[0].verdict, found[0].evidence
        all_reasons += [
            StoredReason(**asdict(r), domain=domain.id, rank=at) for at, r in enumerate(found)
        ]
    return Assessment(
        network=network,
        domains=domains,
        reasons=all_reasons,
        stoppages=stopped,
        recovery_times=times,
        suppliers=suppliers(graph, evidence, domains),
        defeats=defeats,
        changes_at=min(_next_changes(domains, stopped, outages, now), default=None),
    )

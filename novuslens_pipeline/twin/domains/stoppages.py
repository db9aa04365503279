"""The window's outages, replayed through today's map."""

from collections.abc import Sequence
from datetime import datetime, timedelta

from novuslens_pipeline.model.domain import Outage, Stoppage
from novuslens_pipeline.twin.stopping.network import Network
from novuslens_pipeline.twin.stopping.replay import HOUR, Loss, replay

_TICK = timedelta(microseconds=1)


def _nodes(network: Network, outage: Outage, cells: dict[str, str]) -> list[int]:
    """An incident's cell means a domain where no cell has that id, or it names the domain alone."""
    is_cell = (
        outage.cell in cells or outage.cell in network.number
    ) and outage.cell != outage.domain
    named = network.number if is_cell else network.domains
    nodes = named.get(outage.cell), network.domains.get(outage.domain or "")
    return sorted({node for node in nodes if node is not None})


def stoppages(
    network: Network, outages: Sequence[Outage], cells: dict[str, str], now: datetime
) -> list[Stoppage]:
    """Each stretch up to `now` for which a domain was stopped. `cells` are all on the map."""
    hits = [(node, outage) for outage in outages for node in _nodes(network, outage, cells)]
    # An open outage runs just past now, which is how a stretch is known to be open.
    losses = [
        Loss(node, (o.began_at - now) // _TICK, (o.ended_at - now) // _TICK if o.ended_at else 1)
        for node, o in hits
    ]

    def named(places: list[int]) -> list[str]:
        lost = (hits[place][1] for place in places)
        return list(dict.fromkeys(o.cell for o in lost if o.cell in cells and o.cell != o.domain))

    return [
        Stoppage(
            domain=domain,
            began_at=now + down.start * _TICK,
            ended_at=now + min(down.end, 0) * _TICK,
            hours=round((min(down.end, 0) - down.start) / HOUR, 6),
            is_open=down.end > 0,
            stopped_by=named(sorted(down.stopped_by, key=lambda place: losses[place].start)),
            paused_by=named(down.paused_by),
            sources=sorted({hits[p][1].source for p in down.stopped_by + down.paused_by}),
        )
        for domain, stretches in replay(network, losses).items()
        for down in stretches
        if down.start <= 0
    ]

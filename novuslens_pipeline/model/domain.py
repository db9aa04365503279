"""Domains: the things that the organisation does for its customers, and their verdicts."""

from datetime import datetime
from typing import Annotated

from msgspec import field

from novuslens_pipeline.model import vocabulary as v
from novuslens_pipeline.model.cell import Fact
from novuslens_pipeline.model.entity import ComparedUnless, Entity, Omit

_DETAIL = Omit.DIFF | Omit.EXPORT


class Domain(Entity):
    """A business service, the cells that serve it, and whether it would be back in time."""

    table = "domains"
    id: Annotated[str, Omit.DIFF]
    name: str
    cells: Annotated[list[str], Omit.DIFF]
    recovery_target_hours: float | None
    facts: Annotated[dict[str, Fact], Omit.TABLE] = field(default_factory=dict)
    critical: bool = False
    owner: str | None = None
    tolerance_hours: float | None = None
    # No tolerance is stated, and `tolerance_hours` is the recovery target, which stands in.
    tolerance_is_recovery_target: bool = False
    recovery_point_hours: float | None = None
    # Those of its cells that it runs on without.
    supporting_cells: Annotated[list[str], _DETAIL] = field(default_factory=list)
    verdict: str = v.UNKNOWN
    evidence: str | None = None
    longest_outage_hours: Annotated[float, ComparedUnless("longest_outage_is_open")] = 0.0
    longest_outage_is_open: bool = False
    single_points: list[str] = field(default_factory=list)


class StoredDomain(Domain):
    # Who told us its target, where nothing stronger says so.
    speaker: str | None = None
    relies_on: Annotated[list[str], _DETAIL] = field(default_factory=list)


class Reason(Entity):
    """One ground for a domain's verdict. `verdict` is the one that it would give by itself."""

    table = "reasons"
    summary: str
    cells: list[str]
    sources: list[str]
    verdict: str
    evidence: str | None


class StoredReason(Reason):
    domain: str
    rank: int


class Outage(Entity):
    """An outage in the window, of a cell or of a domain itself. An open one has no end."""

    table = "outages"
    cell: str
    domain: str | None
    began_at: datetime
    ended_at: datetime | None
    source: str


class Stoppage(Entity):
    """An unbroken stretch for which the replay has a domain stopped."""

    table = "stoppages"
    domain: str
    began_at: datetime
    # The map's own time, while it is open.
    ended_at: datetime
    hours: float
    is_open: bool
    # Whose outages stopped it, and whose cost it only a failover. Neither: it was itself reported.
    stopped_by: list[str]
    paused_by: list[str]
    sources: list[str]


class RecoveryTime(Entity):
    """The longest of a cell's target, tested and achieved times. `basis` is which of those."""

    table = "recovery_times"
    cell: str
    hours: float
    basis: str
    evidence: str
    source: str


class Supplier(Entity):
    """A supplier against the domains. `supports` are those that rely on it but would run on."""

    table = "suppliers"
    id: Annotated[str, Omit.DIFF]
    name: Annotated[str, Omit.DIFF]
    stops: list[str]
    supports: list[str]
    rank: int
    # The direct suppliers that it stands behind.
    through: list[str]
    facts: Annotated[dict[str, Fact], Omit.TABLE] = field(default_factory=dict)

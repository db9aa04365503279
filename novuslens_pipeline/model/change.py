"""What changed from one map to another."""

from datetime import datetime
from typing import Any

from msgspec import UNSET, Struct, UnsetType, field

from novuslens_pipeline.model.cell import Cell, StoredFact, StoredScore
from novuslens_pipeline.model.dependency import Dependency
from novuslens_pipeline.model.domain import StoredDomain
from novuslens_pipeline.model.entity import Entity
from novuslens_pipeline.model.finding import StoredFinding
from novuslens_pipeline.model.scenario import Scenario
from novuslens_pipeline.model.source import Feed, ReplacedDocument

# For each kind of change: the entity, SQL for its id, and which of its rows are compared.
COMPARED: dict[str, tuple[type[Entity], str, str]] = {
    "finding": (StoredFinding, "id", "true"),
    "document": (ReplacedDocument, "document", "true"),
    "score": (StoredScore, "cell || ': ' || dimension", "true"),
    "feed": (Feed, "source || ' (' || input || ')'", "true"),
    "cell": (Cell, "id", "true"),
    "domain": (StoredDomain, "id", "true"),
    "scenario": (Scenario, "id", "true"),
    "dependency": (Dependency, "from_cell || ' -> ' || to_cell", "true"),
    "fact": (
        StoredFact,
        "cell || ': ' || attribute",
        "attribute NOT IN ('name', 'parent', 'owner', 'status', 'account') OR evidence = 'told'",
    ),
}
# In the order in which a diff gives them.
CHANGE_KINDS = ("path", "flag", *COMPARED)


class Change(Struct):
    """One thing that was added, changed or removed, with its compared fields on each side."""

    kind: str
    id: str
    change: str
    before: dict[str, Any] | None
    after: dict[str, Any] | None
    # Of a finding: it went only because its evidence aged.
    aged_out: bool | UnsetType = UNSET


class Moment(Struct):
    records_as_of: datetime | None
    projected_at: datetime


class Comparison(Struct):
    start: Moment | None = field(name="from")
    end: Moment = field(name="to")
    people_export_applied: bool = False


class Diff(Comparison, kw_only=True):
    """The changes between two maps. `changes` may hold only the first of `total`."""

    org: str
    total: int
    changes: list[Change]

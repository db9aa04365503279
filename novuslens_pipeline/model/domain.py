"""Domains: the things that the organisation does for its customers."""

from typing import Annotated

from msgspec import field

from novuslens_pipeline.model.cell import Fact
from novuslens_pipeline.model.entity import Entity, Omit


class Domain(Entity):
    """A business service, and the cells that serve it."""

    table = "domains"
    id: Annotated[str, Omit.DIFF]
    name: str
    cells: Annotated[list[str], Omit.DIFF]
    recovery_target_hours: float | None
    facts: Annotated[dict[str, Fact], Omit.TABLE] = field(default_factory=dict)


class StoredDomain(Domain):
    # Who told us its target, where nothing stronger says so.
    speaker: str | None = None

"""Findings, and the decisions made on them."""

from datetime import datetime
from typing import Annotated

from novuslens_pipeline.model.entity import Entity, Omit

_DETAIL = Omit.DIFF | Omit.EXPORT


class Resolution(Entity):
    """The decision that stands on a finding."""

    by: str
    note: str
    at: datetime


class Finding(Entity):
    """Something in the records that needs a decision."""

    table = "findings"
    id: Annotated[str, Omit.DIFF]
    kind: str
    status: str
    cells: Annotated[list[str], Omit.DIFF]
    summary: str
    sources: Annotated[list[str], Omit.DIFF]
    domain: Annotated[str | None, _DETAIL]
    decision: Annotated[Resolution | None, Omit.TABLE] = None


class StoredFinding(Finding):
    rank: Annotated[int, _DETAIL] = 0
    # A decision keeps these two, and lapses when the cause changes or the size has doubled.
    cause: Annotated[str, _DETAIL] = ""
    size: Annotated[float | None, _DETAIL] = None
    decided_by: Annotated[str | None, _DETAIL] = None
    note: Annotated[str | None, _DETAIL] = None
    decided_at: Annotated[datetime | None, _DETAIL] = None


class Decision(Entity):
    """A decision, whatever became of it. `state` is standing, replaced, lapsed or gone."""

    table = "decisions"
    batch: int
    finding: str
    kind: str
    cells: list[str]
    decided_by: str
    decided_at: datetime
    note: str
    state: str

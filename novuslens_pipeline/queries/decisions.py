"""Findings counted by kind, and the decisions that are shown beside them."""

from functools import cached_property

from novuslens_pipeline.model.finding import Decision
from novuslens_pipeline.projection.read_model import ReadModel
from novuslens_pipeline.queries import views


def finding_mark(cause: str, position: int) -> str:
    """What a form carries: the cause that its author saw, and how far the log had come."""
    return f"{cause}.{position}"


def counts_by_kind(model: ReadModel, status: str | None) -> dict[str, int]:
    """For each kind that is raised, weightiest first, how many findings have this status."""
    return dict(
        model.db.rows(
            """SELECT kind, count(*) FILTER (status = coalesce($status, status))
               FROM findings GROUP BY kind ORDER BY min(rank)""",
            status=status,
        )
    )


class Decisions:
    """The decisions on one map's findings. Nothing is read until it is asked for."""

    def __init__(self, model: ReadModel) -> None:
        self._model = model

    @cached_property
    def _causes(self) -> dict[str, str]:
        return dict(self._model.db.rows("SELECT id, cause FROM findings"))

    @cached_property
    def _all(self) -> list[Decision]:
        return views.decisions(self._model)

    def mark(self, finding: str) -> str:
        """What the finding's form carries, to say what its author saw."""
        return finding_mark(self._causes[finding], self._model.summary.position)

    def earlier(self, finding: str) -> list[Decision]:
        """The decisions on it that no longer stand, newest first."""
        return [each for each in self._all if each.finding == finding and each.state != "standing"]

    def gone(self) -> list[Decision]:
        """Every decision on a finding that is no longer raised, newest first."""
        return [each for each in self._all if each.finding not in self._causes]

"""The decisions that a page shows beside its findings."""

from functools import cached_property

from novuslens_pipeline.ingest.operator_actions import finding_mark
from novuslens_pipeline.projection.read_model import ReadModel
from novuslens_pipeline.queries import views


class Decisions:
    """Read from the page's own model, and only if the page lists a finding."""

    def __init__(self, model: ReadModel) -> None:
        self._model = model

    @cached_property
    def _causes(self) -> dict[str, str]:
        return dict(self._model.db.rows("SELECT id, cause FROM findings"))

    @cached_property
    def _all(self) -> list[views.Row]:
        return views.decisions(self._model)

    def mark(self, finding: str) -> str:
        """What the finding's form carries, to say what its author saw."""
        return finding_mark(self._causes[finding], self._model.summary.position)

    def earlier(self, finding: str) -> list[views.Row]:
        """The decisions on it that no longer stand, newest first."""
        return [d for d in self._all if d["finding"] == finding and d["state"] != "standing"]

    def gone(self) -> list[views.Row]:
        """Every decision on a finding that is no longer raised, newest first."""
        return [decision for decision in self._all if decision["finding"] not in self._causes]

"""What an address asks to see of the map. The page and its SVG export draw the same."""

from collections.abc import Sequence
from dataclasses import replace

from novuslens_pipeline.projection.read_model import ReadModel
from novuslens_pipeline.queries import scopes
from novuslens_pipeline.queries.groups import drawn_part
from novuslens_pipeline.queries.impact import OWNED_BY, impact
from novuslens_pipeline.web.drawing import Drawing, draw

KINDS = ("team", "service", "supplier", "agent", "unknown")
TABLE_ROWS = 500
MOST_LOST = 50


class MapView:
    """The map under a kind filter and a what-if, either of which may be absent."""

    def __init__(
        self, model: ReadModel, kind: str | None, lose: Sequence[str], *, as_table: bool = False
    ) -> None:
        self.model, self.kind, self.as_table = model, kind, as_table
        self.loss = impact(model, lose) if lose else None
        self.lost: list[str] = self.loss["lost"] if self.loss else []
        self._affected = self.loss["affected"] if self.loss else []
        self.reached: list[str] = [cell["id"] for cell in self._affected]

    def opening_scope(self) -> scopes.Scope:
        """The scope to show when none is asked for."""
        if self.as_table or scopes.is_small(self.model):
            return scopes.WHOLE
        if self.lost:
            return scopes.LOST
        return scopes.PATH if self.model.summary.critical_path.cells else scopes.WHOLE

    def part(self, scope: scopes.Scope) -> scopes.Part:
        """The cells and links of that scope which the view keeps."""
        if not (self.as_table or self.kind or self.lost):
            return drawn_part(self.model, scope)
        part = scopes.choose_part(
            self.model,
            scope,
            first=[*self.lost, *self.reached] if scope != scopes.PATH else [],
            kind=self.kind,
            listed=TABLE_ROWS if self.as_table else None,
        )
        shown = {cell["id"] for cell in part.cells}
        linked = {(link["from_cell"], link["to_cell"]) for link in part.links}
        owned = [tuple(cell["route"][:2]) for cell in self._affected if cell["how"] == OWNED_BY]
        return replace(
            part, ownership=[pair for pair in owned if shown >= set(pair) and pair not in linked]
        )

    def drawing(self, part: scopes.Part) -> Drawing:
        """That part, with what is lost and reached marked."""
        return draw(part, self.model.summary, set(self.lost), set(self.reached))

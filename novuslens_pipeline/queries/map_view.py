"""What an address asks to see of the map. The page and its SVG export draw the same."""

from collections.abc import Sequence
from dataclasses import replace

from novuslens_pipeline.projection.read_model import ReadModel
from novuslens_pipeline.queries import scopes, views
from novuslens_pipeline.queries.groups import drawn_part
from novuslens_pipeline.queries.impact import OWNED_BY, impact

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
        self.lost = self.loss.lost if self.loss else []
        self._affected = self.loss.affected if self.loss else []
        self.reached = [cell.id for cell in self._affected]

    def names_on_routes(self, most: int) -> dict[str, str]:
        """The names of what is lost, and of all on the way to it from the first `most` reached."""
        on_routes = {cell for item in self._affected[:most] for cell in item.route}
        return views.names(self.model, [*on_routes, *self.lost])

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
        shown = {cell.id for cell in part.cells}
        linked = {(link.from_cell, link.to_cell) for link in part.links}
        owned = [(c.route[0], c.route[1]) for c in self._affected if c.how == OWNED_BY]
        return replace(
            part, ownership=[pair for pair in owned if shown >= set(pair) and pair not in linked]
        )

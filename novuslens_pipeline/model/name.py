"""Names that no export declares as cells, and the cells that they may mean."""

from msgspec import Struct

# The surest first.
CONFIDENCES = CERTAIN, LIKELY, POSSIBLE = "certain", "likely", "possible"


class Suggestion(Struct):
    """A cell that a name may mean. `name` and `kind` are the cell's."""

    cell: str
    confidence: str
    why: str
    name: str
    kind: str


class LooseName(Struct):
    """`name` is as it is compared, and `written` as a source spelt it, where that was kept."""

    name: str
    sources: list[str]
    suggestions: list[Suggestion]
    written: str
    # What its use shows it to be: a team, a supplier, or a service (anything but a team).
    kind: str | None

    @property
    def confidence(self) -> str | None:
        """That of its best suggestion."""
        return self.suggestions[0].confidence if self.suggestions else None


class Join(Struct):
    """An operator's word, in `batch`, that a name means a cell."""

    name: str
    cell: str
    cell_name: str
    batch: int


class Names(Struct):
    org: str
    names: list[LooseName]
    joined: list[Join]

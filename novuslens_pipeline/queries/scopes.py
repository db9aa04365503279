"""Choosing the part of a map that is small enough to read, and saying what that leaves out."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import pairwise

from novuslens_pipeline.base.text import fold
from novuslens_pipeline.projection.read_model import ReadModel
from novuslens_pipeline.queries.impact import find_cell
from novuslens_pipeline.queries.views import Row, names

WHOLE_MAP_UP_TO = 60
DRAWN_CELLS = 60
DRAWN_LINKS = 140
# Around a long path, a few heavy neighbours tell more than many.
AROUND_THE_PATH = 14
_LINKED = "SELECT unnest([from_cell, to_cell]) AS id, weight FROM dependencies"
# Each gives `id` and `weight`: the cells in scope, of which the heaviest are kept.
_MEMBERS = {
    # A lost team may own much and depend on nothing.
    "all": f"{_LINKED} UNION ALL SELECT id, 0 FROM first",
    "every": f"{_LINKED} UNION ALL SELECT id, 0 FROM cells",
    "path": """SELECT unnest([from_cell, to_cell]) AS id, weight FROM dependencies
               WHERE from_cell IN (FROM first) OR to_cell IN (FROM first)""",
    "near": """SELECT unnest([from_cell, to_cell]) AS id, weight FROM dependencies
               WHERE $subject IN (from_cell, to_cell) UNION ALL SELECT $subject, 0""",
    "unit": f"""WITH RECURSIVE held AS (SELECT id, unnest([parent, owner]) AS holder FROM cells),
                under(id) AS (
                    SELECT $subject UNION SELECT held.id FROM held JOIN under ON holder = under.id)
                SELECT id, weight FROM under LEFT JOIN ({_LINKED}) USING (id)""",
    "domain": f"""SELECT id, weight FROM cells LEFT JOIN ({_LINKED}) USING (id)
                  WHERE list_contains(domains, $subject)""",
    "lost": "SELECT id, 0 AS weight FROM first",
}


@dataclass(frozen=True)
class Scope:
    kind: str
    title: str
    subject: str | None = None

    @property
    def key(self) -> str:
        return f"{self.kind}:{self.subject}" if self.subject else self.kind


@dataclass(frozen=True)
class Part:
    scope: Scope
    cells: list[Row]
    links: list[Row]
    left_out: list[str] = field(default_factory=list)
    # More cells are in scope than it holds.
    overflows: bool = False
    grouped: bool = False
    # A cell and its owner, where a what-if passes from the one to the other.
    ownership: list[tuple[str, str]] = field(default_factory=list)

    @property
    def title(self) -> str:
        unsaid = self.grouped and self.scope != UNITS
        return self.scope.title + ", unit by unit" * unsaid


WHOLE = Scope("all", "The whole map")
UNITS = Scope("units", "The whole map, unit by unit")
PATH = Scope("path", "The critical path and its heaviest neighbours")
LOST = Scope("lost", "What the loss reaches")


def find_scope(model: ReadModel, key: str) -> Scope | None:
    """`all`, `units`, `path`, `unit:ID`, `domain:ID` or `near:ID`. None if it names nothing."""
    kind, _, subject = key.partition(":")
    if kind == "domain":
        name = model.db.value("SELECT name FROM domains WHERE id = $id", id=fold(subject))
        return Scope(kind, f"The domain {name}", fold(subject)) if name else None
    if kind in ("unit", "near") and (cell := find_cell(model, subject)):
        name = model.db.value("SELECT name FROM cells WHERE id = $id", id=cell)
        title = f"{name}, and all under it" if kind == "unit" else f"{name}, and its neighbours"
        return Scope(kind, title, cell)
    return {"all": WHOLE, "units": UNITS, "path": PATH}.get(key)


def is_small(model: ReadModel) -> bool:
    return bool(model.db.value(f"SELECT count(DISTINCT id) FROM ({_LINKED})") <= WHOLE_MAP_UP_TO)


def left_out(counts: list[tuple[int, str, str]]) -> list[str]:
    return [
        f"{count:,} {noun}{'s' * (count > 1)} {where}" for count, noun, where in counts if count
    ]


def thinned(links: list[Row], most: int) -> list[Row]:
    """The first `most`, but each cell's first link goes before them: none may look unconnected."""
    reached: set[str] = set()
    urgent, rest = list[Row](), list[Row]()
    for link in links:
        ends = {link["from_cell"], link["to_cell"]}
        (urgent if link["on_path"] or not ends <= reached else rest).append(link)
        reached |= ends
    return [*urgent, *rest][:most]


def with_names(model: ReadModel, cells: list[Row]) -> list[Row]:
    """Adds the names of each one's owner, parent and domains."""
    named = names(model, [c[key] for c in cells for key in ("owner", "parent") if c[key]])
    domains = dict(model.db.rows("SELECT id, name FROM domains"))
    return [
        cell
        | {"owner_name": named.get(cell["owner"]), "parent_name": named.get(cell["parent"])}
        | {"domain_names": [domains.get(domain, domain) for domain in cell["domains"]]}
        for cell in cells
    ]


def _cells(
    model: ReadModel, members: str, scope: Scope, first: Sequence[str], kind: str | None, most: int
) -> list[Row]:
    subject = {"subject": scope.subject} if "$subject" in members else {}
    return model.db.dicts(
        f"""WITH first AS (SELECT unnest($first::VARCHAR[]) AS id),
                 placed AS (SELECT unnest($first::VARCHAR[]) AS id,
                                   unnest(range(len($first::VARCHAR[]))) AS place),
                 members AS (SELECT id, sum(weight) AS weight FROM ({members}) GROUP BY id)
            SELECT cells.*, count(*) OVER () AS total
            FROM members JOIN cells USING (id) LEFT JOIN placed USING (id)
            WHERE kind = coalesce($kind, kind)
            ORDER BY place NULLS LAST, round(weight, 6) DESC NULLS LAST, id LIMIT {most}""",
        first=list(dict.fromkeys(first)),
        kind=kind,
        **subject,
    )


def choose_part(
    model: ReadModel,
    scope: Scope,
    *,
    first: Sequence[str] = (),
    kind: str | None = None,
    listed: int | None = None,
    neighbours: int = AROUND_THE_PATH,
) -> Part:
    """`first` are kept before any others. With `listed`, it is for a table of that many rows."""
    path = model.summary.critical_path.cells
    scope = WHOLE if scope == UNITS else scope
    first = [*([scope.subject] if scope.kind == "near" and scope.subject else []), *first]
    first += [] if scope == LOST else path
    most = listed or DRAWN_CELLS
    if scope == PATH and not listed:
        most = min(most, len(path) + neighbours)
    unlinked_too = scope == WHOLE and (listed or not model.db.rows("FROM dependencies LIMIT 1"))
    cells = _cells(
        model, _MEMBERS["every" if unlinked_too else scope.kind], scope, first, kind, most
    )
    ids = [cell["id"] for cell in cells]
    drawn = set(ids)
    links = model.db.dicts(
        f"""SELECT *, count(*) OVER () AS total,
                   list_contains($steps::VARCHAR[][], [from_cell, to_cell]) AS on_path
            FROM dependencies
            WHERE from_cell IN (SELECT unnest($ids::VARCHAR[]))
              AND to_cell IN (SELECT unnest($ids::VARCHAR[]))
            ORDER BY NOT on_path, $subject IN (from_cell, to_cell) IS NOT TRUE, weight DESC,
                     from_cell, to_cell
            LIMIT {listed or DRAWN_CELLS**2}""",
        ids=ids,
        steps=[list(step) for step in pairwise(path) if drawn.issuperset(step)],
        subject=scope.subject,
    )
    links = thinned(links, listed or min(DRAWN_LINKS, 2 * len(ids) + 12))
    in_scope = cells[0]["total"] if cells else 0
    outside = model.db.value("SELECT count(*) FROM cells") - in_scope
    why = "with no known dependency" if scope == WHOLE and not kind else "outside this view"
    counts = [
        (in_scope - len(cells), "lighter cell", "in this view"),
        (outside, "cell", why),
        (links[0]["total"] - len(links) if links else 0, "lighter link", "between those shown"),
    ]
    return Part(
        scope,
        with_names(model, sorted(cells, key=lambda cell: cell["id"])),
        sorted(links, key=lambda link: (link["from_cell"], link["to_cell"])),
        left_out(counts),
        overflows=in_scope > len(cells),
    )


def scope_choices(model: ReadModel) -> dict[str, list[tuple[str, str]]]:
    """The largest units and domains. Any other is reached from its own cell."""
    return {
        "Domains": model.db.rows(
            """FROM (SELECT 'domain:' || id, name FROM domains
                     ORDER BY len(cells) DESC, id LIMIT 100)
               ORDER BY lower(name)"""
        ),
        "Units": model.db.rows(
            """FROM (SELECT 'unit:' || id, name FROM cells JOIN (
                         SELECT unnest([parent, owner]) AS id FROM cells) USING (id)
                     GROUP BY ALL ORDER BY count(*) DESC, 1 LIMIT 100)
               ORDER BY lower(name)"""
        ),
    }

"""A part of the map as shapes, for `shapes.svg` to write out."""

import math
import textwrap
import unicodedata
from collections.abc import Collection
from dataclasses import dataclass
from itertools import pairwise

from novuslens_pipeline.projection.scopes import Part
from novuslens_pipeline.projection.views import Row
from novuslens_pipeline.twin.summary import Summary
from novuslens_pipeline.web.layout import LONGEST_STRAIGHT_PATH, Line, lay_out

LINE_CHARACTERS = 15
LINE_HEIGHT = 15
CHARACTER_WIDTH = 7.2
BOLD_WIDTH = 1.1
# In a larger neighbourhood, the links between neighbours are drawn faintly.
CROWD = 12


@dataclass(frozen=True)
class Box:
    cell: Row
    x: float
    y: float
    width: float
    height: float
    lines: list[str]
    # In words, so that no state is told by colour alone.
    tag: str | None
    step: int | None
    classes: list[str]

    @property
    def outline(self) -> str:
        return outline(self.cell["kind"], self.width, self.height)


@dataclass(frozen=True)
class Arrow:
    link: Row
    curve: str
    head: str
    classes: list[str]


@dataclass(frozen=True)
class Drawing:
    width: float
    height: float
    boxes: list[Box]
    arrows: list[Arrow]


def outline(kind: str, width: float, height: float) -> str:
    """A path around the origin. Each kind of cell has its own shape."""
    x, y, cut = width / 2, height / 2, min(10, height / 3)
    if kind == "team":
        r = min(y, 18)
        arc = f"a{r:g},{r:g} 0 0 1"
        across, down = f"{width - 2 * r:g}", f"{height - 2 * r:g}"
        return (
            f"M{r - x:g},{-y:g}h{across}{arc} {r:g},{r:g}v{down}{arc} {-r:g},{r:g}"
            f"h-{across}{arc} {-r:g},{-r:g}v-{down}{arc} {r:g},{-r:g}z"
        )
    corners = {
        "supplier": [(cut - x, -y), (x - cut, -y), (x, 0), (x - cut, y), (cut - x, y), (-x, 0)],
        "agent": [(cut - x, -y), (x, -y), (x - cut, y), (-x, y)],
        "unknown": [(-x, -y), (x, -y), (x - cut, 0), (x, y), (-x, y), (cut - x, 0)],
    }.get(kind, [(-x, -y), (x, -y), (x, y), (-x, y)])
    return "M" + "L".join(f"{a:g},{b:g}" for a, b in corners) + "z"


def _label(name: str) -> list[str]:
    if len(name) > 3 * LINE_CHARACTERS:
        # Long generated names tend to differ at the end.
        name = f"{name[: LINE_CHARACTERS + 4]}…{name[-LINE_CHARACTERS - 6 :]}"
    return textwrap.wrap(name, LINE_CHARACTERS) or [""]


def _text_width(text: str) -> float:
    widths = (
        1.9 if unicodedata.east_asian_width(c) in "WF" else 1.25 if c.isupper() else 1 for c in text
    )
    return sum(widths) * CHARACTER_WIDTH


def _arrow(link: Row, line: Line, classes: list[str]) -> Arrow:
    (x, y), (tip_x, tip_y) = line.points[-1], line.tip
    angle, spread = math.atan2(tip_y - y, tip_x - x), 5.5 if "on-path" in classes else 3.8
    side_x, side_y = spread * math.sin(angle), -spread * math.cos(angle)
    first, *rest = (f"{a:g},{b:g}" for a, b in line.points)
    head = f"M{tip_x},{tip_y}L{x + side_x:.1f},{y + side_y:.1f}L{x - side_x:.1f},{y - side_y:.1f}z"
    return Arrow(link, f"M{first}C{' '.join(rest)}", head, classes)


def draw(
    part: Part, summary: Summary, lost: Collection[str] = (), reached: Collection[str] = ()
) -> Drawing:
    path = summary.critical_path.cells
    steps, path_links = {cell: n for n, cell in enumerate(path, 1)}, set(pairwise(path))
    small = {flag.cell for flag in summary.key_person}
    # Graphviz breaks loops in the order that it meets them, so the path goes first.
    cells = sorted(part.cells, key=lambda cell: steps.get(cell["id"], len(path) + 1))
    links = sorted(part.links, key=lambda k: (k["from_cell"], k["to_cell"]) not in path_links)
    states = [
        {
            "lost": cell["id"] in lost,
            "reached": cell["id"] in reached,
            "small team": cell["id"] in small,
            cell["status"]: cell["status"] != "active",
            "undeclared": not cell["declared"],
            "stale": cell["stale"],
        }
        for cell in cells
    ]
    tags = [[name for name, applies in state.items() if applies] for state in states]
    labels = [_label(cell["name"]) for cell in cells]
    sizes = tuple(
        (
            round(
                max(50, *map(_text_width, [*label, ", ".join(tag)]))
                * (BOLD_WIDTH if cell["id"] in steps else 1)
                + 26
            ),
            LINE_HEIGHT * (len(label) + bool(tag)) + 16,
        )
        for cell, label, tag in zip(cells, labels, tags, strict=True)
    )
    number = {cell["id"]: index for index, cell in enumerate(cells)}
    ends = [(link["from_cell"], link["to_cell"]) for link in links]
    drawn_steps = sum(cell["id"] in steps for cell in cells)
    path_is_drawn = len(path_links.intersection(ends)) == drawn_steps - 1
    folded = path_is_drawn and drawn_steps > LONGEST_STRAIGHT_PATH
    numbered = tuple((number[a], number[b], (a, b) in path_links) for a, b in ends)
    layout = lay_out(sizes, numbered, drawn_steps if folded else 0)

    crowded = part.scope.kind == "near" and len(cells) > CROWD

    def classes(*ids: str, on_path: bool) -> list[str]:
        spared = bool(lost) and not all(each in lost or each in reached for each in ids)
        aside = not on_path and (folded or (crowded and part.scope.subject not in ids))
        return ["on-path"] * on_path + ["spared"] * spared + ["aside"] * aside

    boxes = [
        Box(
            cell,
            *centre,
            *size,
            lines=label,
            tag=", ".join(tag) or None,
            step=steps.get(cell["id"]),
            classes=[
                cell["kind"],
                *["subject"] * (part.scope.kind == "near" and cell["id"] == part.scope.subject),
                *(name.replace(" ", "-") for name in tag),
                *classes(cell["id"], on_path=cell["id"] in steps),
            ],
        )
        for cell, centre, size, label, tag in zip(
            cells, layout.centres, sizes, labels, tags, strict=True
        )
    ]
    arrows = [
        _arrow(link, line, [link["evidence"], *classes(*pair, on_path=pair in path_links)])
        for link, line, pair in zip(links, layout.lines, ends, strict=True)
    ]
    return Drawing(layout.width, layout.height, boxes, arrows[::-1])

"""Where the boxes and lines go. Graphviz sees only sizes and numbers, never a user's text."""

import threading
from dataclasses import dataclass
from functools import lru_cache

import pygraphviz

Point = tuple[float, float]
POINTS_AN_INCH = 72
MARGIN = 18
# A drawing wider than this is tried the other way round, since a page scrolls best downwards.
COMFORTABLE_WIDTH = 1400
_graphviz = threading.Lock()


@dataclass(frozen=True)
class Line:
    # A start, then three points for each Bezier curve.
    points: list[Point]
    tip: Point


@dataclass(frozen=True)
class Layout:
    width: float
    height: float
    centres: list[Point]
    lines: list[Line]


def _lay_out(
    sizes: tuple[Point, ...], links: tuple[tuple[int, int, bool], ...], direction: str
) -> Layout:
    graph = pygraphviz.AGraph(directed=True, strict=False)
    spacing = (0.2, 0.42) if direction == "TB" else (0.14, 0.7)
    graph.graph_attr.update(
        rankdir=direction, nodesep=spacing[0], ranksep=spacing[1], nslimit=8, mclimit=2
    )
    graph.node_attr.update(shape="box", fixedsize="true", label="")
    for number, (width, height) in enumerate(sizes):
        graph.add_node(number, width=width / POINTS_AN_INCH, height=height / POINTS_AN_INCH)
    for start, end, on_path in links:
        # The path is kept straight, and flows one way even where it lies in a loop.
        graph.add_edge(start, end, weight=40 if on_path else 1, arrowsize=0.9)
        if on_path:
            graph.get_node(start).attr["group"] = graph.get_node(end).attr["group"] = "path"
    graph.layout("dot")
    left, _, right, top = map(float, graph.graph_attr["bb"].split(","))

    def point(text: str) -> Point:
        x, y = map(float, text.split(",")[-2:])
        return round(x - left + MARGIN, 1), round(top - y + MARGIN, 1)

    lines = []
    for start, end, _ in links:
        tip, *points = map(point, graph.get_edge(start, end).attr["pos"].split())
        lines.append(Line(points, tip))
    centres = [point(graph.get_node(number).attr["pos"]) for number in range(len(sizes))]
    return Layout(round(right - left + 2 * MARGIN), round(top + 2 * MARGIN), centres, lines)


@lru_cache(maxsize=64)
def lay_out(sizes: tuple[Point, ...], links: tuple[tuple[int, int, bool], ...]) -> Layout:
    """Links are (start, end, on the critical path)."""
    with _graphviz:  # Graphviz keeps global state.
        layouts = [_lay_out(sizes, links, "TB")]
        if layouts[0].width > COMFORTABLE_WIDTH:
            layouts.append(_lay_out(sizes, links, "LR"))
    return min(layouts, key=lambda layout: layout.width)

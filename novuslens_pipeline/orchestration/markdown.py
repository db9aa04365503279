"""Users' text for the Dagster UI, which renders Markdown."""

import re
from collections.abc import Iterable, Sequence

import dagster as dg

from novuslens_pipeline.base.text import printable

ROWS_SHOWN = 50


def literal(text: object) -> str:
    """Text that Markdown shows as it is."""
    return re.sub(r"([\\`*_\[\]<>|~&#!$]|:(?=//)|(?<=www)\.)", r"\\\1", printable(str(text)))


def bullets(lines: Sequence[str], otherwise: str = "") -> dg.MarkdownMetadataValue:
    """A list of the first lines, or `otherwise` if there are none."""
    shown = [f"- {literal(line)}" for line in lines[:ROWS_SHOWN]]
    more = ["- and more: see the map"] if len(lines) > ROWS_SHOWN else []
    return dg.MetadataValue.md("\n".join(shown + more) or otherwise)


def table(headers: Sequence[str], rows: Iterable[Sequence[object]]) -> dg.MarkdownMetadataValue:
    """A table of the first rows."""
    lines = [" | ".join(map(literal, row)) for row in rows]
    head = [" | ".join(headers), " | ".join("---" for _ in headers)]
    return dg.MetadataValue.md("\n".join(f"| {line} |" for line in head + lines[:ROWS_SHOWN]))

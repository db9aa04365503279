"""Markdown and plain text as headings, paragraphs and tables."""

import re
from dataclasses import dataclass, field
from typing import Any

from novuslens_pipeline.base.errors import Refusal
from novuslens_pipeline.formats.yaml_text import yaml_documents

_BULLET = re.compile(r"\s*(?:[-*\u2022\u25aa\u25e6\u2013\x7f\uf0b7]|\d{1,2}[.)])\s+")
_COLUMN_GAP = re.compile(r"\t+|\s{3,}|\s*\|\s*")
_FRONT_MATTER = re.compile(r"\A---[ \t]*\n(.*?)\n(?:---|\.\.\.)[ \t]*(?:\n|\Z)", re.DOTALL)
_LONGEST_HEADING_WORDS = 6


@dataclass(frozen=True)
class Heading:
    level: int
    text: str


@dataclass(frozen=True)
class Paragraph:
    lines: list[str]
    # How deep in a list it is. Running text is 0.
    depth: int = 0

    @property
    def text(self) -> str:
        return " ".join(self.lines)


@dataclass(frozen=True)
class Grid:
    rows: list[list[str]]


Block = Heading | Paragraph | Grid


@dataclass(frozen=True)
class Prose:
    blocks: list[Block]
    # Every value that the front matter gives each key: site generators put up with repeats.
    front: dict[str, list[Any]] = field(default_factory=dict)


def split_front_matter(text: str) -> tuple[dict[str, list[Any]], str]:
    text = text.replace("\r\n", "\n").replace("\r", "\n").lstrip("\n")
    found = _FRONT_MATTER.match(text)
    if not found:
        return {}, text
    front: dict[str, list[Any]] = {}
    for entry in re.split(r"\n(?=[^\s#-])", found[1]):
        try:
            documents = yaml_documents(entry.encode())
        except Refusal:
            raise Refusal("its front matter is not valid YAML", "Mend it") from None
        for document in documents:
            for key, value in document.items() if isinstance(document, dict) else ():
                front.setdefault(key, []).append(value)
    return front, text[found.end() :]


def _inline_lines(children: list[Any]) -> list[str]:
    """Struck-out words are left out: their author took them back."""
    parts, struck = [], 0
    for child in children:
        struck += {"s_open": 1, "s_close": -1}.get(child.type, 0)
        if child.type.endswith("break") or child.content.lower().startswith("<br"):
            parts.append("\n")
        elif child.type in ("text", "code_inline") and not struck:
            parts.append(child.content)
    return [line.strip() for line in "".join(parts).split("\n") if line.strip()]


def markdown_blocks(text: str) -> list[Block]:
    """Code and comments are left out."""
    from markdown_it import MarkdownIt

    blocks: list[Block] = []
    depth, opened = 0, ""
    for token in MarkdownIt("commonmark").enable(["table", "strikethrough"]).parse(text):
        depth += {"list_item_open": 1, "list_item_close": -1}.get(token.type, 0)
        if token.type == "table_open":
            blocks.append(grid := Grid([]))
        elif token.type == "tr_open":
            grid.rows.append([])
        elif token.type == "inline":
            lines = _inline_lines(token.children or [])
            if opened in ("th", "td"):
                grid.rows[-1].append("; ".join(lines))
            elif opened == "p":
                blocks.append(Paragraph(lines, depth))
            else:
                blocks.append(Heading(int(opened[1]), " ".join(lines)))
        opened = token.tag
    return blocks


def _looks_like_heading(line: str) -> bool:
    words = line.split()
    return len(words) <= _LONGEST_HEADING_WORDS and not re.search(r"[.,;!?]$|[:=]\s*\S", line)


def text_blocks(text: str) -> list[Block]:
    """Text with no markup: bullets make a list, and wide gaps a table."""
    blocks: list[Block] = []
    fresh = True
    for raw in text.splitlines():
        line, last = raw.strip(), blocks[-1] if blocks else None
        columns = [column for column in _COLUMN_GAP.split(line) if column]
        if not re.search(r"\w", line):
            fresh = True
            continue
        if bullet := _BULLET.match(raw):
            blocks.append(Paragraph([raw[bullet.end() :].strip()], 1))
        elif len(columns) > 1 and not columns[0].endswith((":", ".")):
            if isinstance(last, Grid) and len(last.rows[-1]) == len(columns):
                last.rows.append(columns)
            else:
                blocks.append(Grid([columns]))
        elif isinstance(last, Paragraph) and not fresh and (not last.depth or line[0].islower()):
            ended = last.lines[-1].endswith(".") or ":" in last.lines[-1]
            if ended and _looks_like_heading(line) and line[0].isupper():
                blocks.append(Heading(1, line))
            else:
                last.lines.append(" ".join(line.split()))
        elif _looks_like_heading(line) and not line[0].isdigit():
            blocks.append(Heading(1, line))
        else:
            blocks.append(Paragraph([" ".join(line.split())]))
        fresh = False
    return blocks

"""A document's file as prose: Markdown, text, PDF or DOCX."""

import io
import logging
import re
import zipfile
from pathlib import Path
from typing import Any

from novuslens_pipeline.base.errors import Refusal
from novuslens_pipeline.formats.options import Options
from novuslens_pipeline.formats.prose import (
    Block,
    Grid,
    Heading,
    Paragraph,
    Prose,
    markdown_blocks,
    split_front_matter,
    text_blocks,
)
from novuslens_pipeline.formats.source import LARGEST_FILE, read_bytes, read_utf8, too_large

_MARKDOWN = (".md", ".markdown", ".mdx")
_TEXT = (".txt", ".text", ".rst")
_NOT_READ = (".doc", ".odt", ".rtf", ".pages", ".html", ".htm")


def is_prose(path: Path) -> bool:
    return path.suffix.lower() in (*_MARKDOWN, *_TEXT, *_NOT_READ, ".pdf", ".docx")


def _pdf(data: bytes) -> list[Block]:
    import pypdf

    # Its warnings quote the file.
    logging.getLogger("pypdf").setLevel(logging.CRITICAL + 1)
    reader = pypdf.PdfReader(io.BytesIO(data))
    if reader.is_encrypted and not reader.decrypt(""):
        raise Refusal("it is locked with a password", "Save a copy without one")
    pages = [
        page.extract_text(extraction_mode="layout") for page in reader.pages if "/Contents" in page
    ]
    if not "".join(pages).strip():
        raise Refusal("it holds no text, as with a scan", "Run text recognition on it first")
    return text_blocks("\n\n".join(pages))


def _word_lines(paragraph: Any) -> list[str]:
    """With tracked insertions, and without what is deleted or struck out."""
    struck = "w:rPr/w:strike[not(@w:val='0' or @w:val='false')]"
    kept = f"[not(ancestor::w:del or ancestor::w:moveFrom or {struck})]"
    text = "".join(run.text for run in paragraph._p.xpath(f".//w:r{kept}"))
    return [" ".join(line.split()) for line in text.splitlines() if line.strip()]


def _word_row(cells: Any) -> list[str]:
    """A merged cell comes once for each column that it spans, and fills only the first."""
    return [
        ""
        if at and cell._tc is cells[at - 1]._tc
        else "; ".join(line for paragraph in cell.paragraphs for line in _word_lines(paragraph))
        for at, cell in enumerate(cells)
    ]


def _open_content_controls(body: Any) -> None:
    """A template's fields wrap what is typed in them, or a prompt if nothing has been."""
    for control in reversed(body.xpath(".//w:sdt")):
        if control.find("{*}sdtPr/{*}showingPlcHdr") is not None:
            for text in control.iterfind(".//{*}t"):
                text.text = ""
        for inner in control.findall("{*}sdtContent/*"):
            control.addprevious(inner)
        control.getparent().remove(control)


def _word_block(item: Any) -> Block:
    if hasattr(item, "rows"):
        return Grid([_word_row(row.cells) for row in item.rows])
    style, lines = (item.style.name or "") if item.style else "", _word_lines(item)
    if heading := re.fullmatch(r"Heading (\d)|Title", style):
        return Heading(int(heading[1] or 0), " ".join(lines))
    levels = item._p.xpath("./w:pPr/w:numPr/w:ilvl/@w:val")
    return Paragraph(lines, int(levels[0]) + 1 if levels else int(style.startswith("List")))


def _docx(data: bytes) -> list[Block]:
    import docx

    if sum(part.file_size for part in zipfile.ZipFile(io.BytesIO(data)).infolist()) > LARGEST_FILE:
        raise too_large()
    document = docx.Document(io.BytesIO(data))
    _open_content_controls(document.element.body)
    return [_word_block(item) for item in document.iter_inner_content()]


def read_prose(path: Path, options: Options) -> Prose:
    suffix = path.suffix.lower()
    if suffix in _NOT_READ:
        raise Refusal(f"{suffix} files are not read", "Save it as DOCX, PDF, Markdown or text")
    if suffix in (*_MARKDOWN, *_TEXT):
        front, text = split_front_matter(read_utf8(path, options.encoding).decode())
        return Prose(markdown_blocks(text) if suffix in _MARKDOWN else text_blocks(text), front)
    data = read_bytes(path)
    try:
        return Prose(_pdf(data) if suffix == ".pdf" else _docx(data))
    except Refusal:
        raise
    except Exception:
        # Both libraries meet a damaged file with errors of every kind.
        cause = f"it is damaged, locked, or not a {suffix[1:].upper()} file"
        raise Refusal(cause, "Save it again, without a password") from None

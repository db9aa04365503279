"""Which input or format a file is. Every reader tries it, so a new one needs no entry here."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from novuslens_pipeline.base.errors import Refusal
from novuslens_pipeline.formats.options import Options
from novuslens_pipeline.formats.prose_files import is_prose
from novuslens_pipeline.formats.table import Table
from novuslens_pipeline.ingest.readers import READERS, Reader
from novuslens_pipeline.ingest.review.columns import first_rows, layout_of
from novuslens_pipeline.ingest.upload import Upload, in_memory
from novuslens_pipeline.inputs.document import DOCUMENT
from novuslens_pipeline.inputs.people.export import PEOPLE
from novuslens_pipeline.validation.coercion import ParseContext
from novuslens_pipeline.validation.matches_seen import Seen, matches_seen

_WHOLE_BYTES = 200_000
_SAMPLED_ROWS = 200


@dataclass(frozen=True)
class Suggestion:
    # The readers that the file may be for, the likeliest first.
    readers: list[str]
    # What any reader made of its columns, with none chosen.
    seen: Seen


def _tried(reader: Reader, path: Path, parsing: ParseContext) -> tuple[int, Seen]:
    """How far the reader gets: 0 if it cannot open the file, 1 to its rows, 2 past the checks."""
    reached = 0
    # A reader that trips over another's format has only shown that the file is not its own.
    with matches_seen() as seen, suppress(Exception):
        parts = reader.load(path, parsing.options).parts
        if reader.is_import:
            return 2 * bool(parts), seen
        target, content = parts[0]
        main = content.tables.get(target.tables[0].name)
        reached = int(main is not None and not main.has_own_headers)
        target.check(target.arranged(content, parsing)[0], parsing, {})
        reached = 2 if main is not None and main.frame.height else 0
    return reached, seen


@contextmanager
def _sample(path: Path, tables: list[Table]) -> Iterator[Path]:
    """The first rows of a large sheet, so that it is not read once for each reader."""
    if path.is_dir() or path.stat().st_size < _WHOLE_BYTES or not (tables and tables[0].tabular):
        yield path
        return
    rows = tables[0].frame.select(tables[0].headers).head(_SAMPLED_ROWS)
    with in_memory([Upload("sample.csv", rows.write_csv().encode())]) as sample:
        yield sample


def suggest(path: Path, parsing: ParseContext) -> Suggestion:
    """Readers are ranked by how many of the file's columns they know, and whether they take it."""
    tables = first_rows(path, Options())
    headers = {header for table in tables for header in table.headers}
    scores: dict[str, float] = {}
    every: Seen = []
    with _sample(path, tables) as sample:
        for name, reader in READERS.items():
            if path.is_dir() and not reader.takes_folders:
                continue
            reached, seen = _tried(reader, sample if reader.columns else path, parsing)
            every += seen
            known = len(headers.intersection(h for _, found in seen for h in found))
            if reached and not seen:
                # It knows the file by its shape, which says more than any header.
                scores[name] = len(headers) + reached + reader.is_import + (not reader.columns)
            elif reached or known > 1:
                scores[name] = known + 0.75 * reached - 0.1 * reader.is_import
    # A people export is refused until it is told where its teams go, and must not go elsewhere.
    if layout_of(tables, every).lists_people and PEOPLE.name in scores:
        scores[PEOPLE.name] += 1.5
    with suppress(Refusal):
        if (
            not scores
            and path.is_file()
            and is_prose(path)
            and not any(t.headers[1:] for t in tables)
        ):
            scores[DOCUMENT.name] = 1
    return Suggestion(sorted(scores, key=lambda name: -scores[name]), every)

"""Refusals: errors that a user can mend. A message never quotes a value from a people file."""

import errno
import traceback
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from novuslens_pipeline.base.text import printable

FAULTS_SHOWN = 20


@dataclass(frozen=True)
class Fault:
    cause: str
    mend: str
    field: str | None = None
    row: int | None = None
    table: str | None = None
    # The file at fault, when a folder was sent. It is shown only where rows are.
    inner_file: str | None = None

    def describe(self, *, rows: bool) -> str:
        place = [self.table] if self.table else []
        if rows and self.inner_file:
            place.insert(0, self.inner_file)
        if rows and self.row is not None:
            place.append(f"row {self.row}")
        if self.field:
            place.append(f"field '{self.field}'")
        prefix = f"{', '.join(place)}: " if place else ""
        return printable(f"{prefix}{self.cause}. {self.mend}.")


class Refusal(Exception):
    """Nothing was written, and here is why."""

    def __init__(
        self, cause: str, mend: str, *, field: str | None = None, row: int | None = None
    ) -> None:
        super().__init__()
        self.faults = [Fault(cause, mend, field, row)]
        self.file: str | None = None

    @classmethod
    def of(cls, faults: Sequence[Fault]) -> "Refusal":
        refusal = cls("", "")
        refusal.faults = list(faults)
        return refusal

    def about(self, file: str) -> "Refusal":
        """This refusal, now naming the file that was sent."""
        self.file = file
        return self

    def within(self, inner_file: str, **changes: Any) -> "Refusal":
        """The same faults, placed in a side file or in one file of a folder."""
        return Refusal.of([replace(f, inner_file=inner_file, **changes) for f in self.faults])

    def describe(self, *, rows: bool) -> str:
        """Without rows, like faults collapse: how many there are would count people."""
        lines = list(dict.fromkeys(fault.describe(rows=rows) for fault in self.faults))
        if len(lines) > FAULTS_SHOWN:
            lines = [*lines[:FAULTS_SHOWN], "There are more faults after these."]
        if self.file is None:
            return "\n".join(lines)
        head = f"{printable(self.file)} was refused, and nothing was added to the log:"
        return "\n  ".join([head, *lines])

    def __str__(self) -> str:
        return self.describe(rows=False)


class Unknown(Refusal):
    """What was asked for is not there."""


class SchemaRefusal(Refusal):
    """The rows do not fit the input's schema."""


def is_interruption(error: BaseException) -> bool:
    """DuckDB swallows a Ctrl-C that comes during a query, and raises its own error."""
    in_query = isinstance(error, RuntimeError) and error.args == ("Query interrupted",)
    return in_query or isinstance(error, KeyboardInterrupt)


def describe_failure(error: BaseException) -> str:
    """Say what went wrong without the error's own text, which may quote a file's values."""
    if isinstance(error, Refusal):
        return str(error)
    if is_interruption(error):
        return "It was interrupted. Nothing is half written."
    full = isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT)
    if full or any(words in str(error) for words in ("No space left on device", "disk is full")):
        return "The disk is full. Free some space, then try again."
    if "Corrupt database file" in str(error):
        return "The log's file is damaged. Put the organisation back from a backup."
    if isinstance(error, OSError) and error.strerror:
        where = f" ({printable(str(error.filename))})" if error.filename else ""
        return f"{error.strerror}{where}. Mend that, then try again."
    ours = [
        f"{Path(frame.filename).name} line {frame.lineno}"
        for frame in traceback.extract_tb(error.__traceback__)
        if "novuslens_pipeline" in frame.filename
    ]
    return (
        f"NovusLens met an unexpected {type(error).__name__} in {', '.join(ours[-3:])}. "
        "Its text is withheld, as it could quote a person. Run `lens verify`, and report this."
    )

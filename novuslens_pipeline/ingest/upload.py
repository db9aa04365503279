"""A file that is held in memory, as one from a form is."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory


@dataclass(frozen=True)
class Upload:
    """A file's content, and a name whose ending says how to read it."""

    name: str
    content: bytes

    @contextmanager
    def as_file(self) -> Iterator[Path]:
        """On disk, in a folder of its own, for as long as it takes to read."""
        with TemporaryDirectory() as folder:
            path = Path(folder, Path(self.name).name)
            path.write_bytes(self.content)
            yield path

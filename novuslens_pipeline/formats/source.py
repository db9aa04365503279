"""A file's bytes: unpacked, within the size limit, and as UTF-8."""

import gzip
import hashlib
import io
import zlib
from collections import deque
from collections.abc import Iterator
from pathlib import Path

from novuslens_pipeline.base.errors import Refusal
from novuslens_pipeline.formats.encoding import as_utf8

LARGEST_FILE = 2 * 1024**3
# The most that one packed byte can stand for.
_DEFLATE_RATIO = 1032


def too_large(*, unpacked: bool = False) -> Refusal:
    cause = "it is larger than 2 GiB" + " once unpacked" * unpacked
    return Refusal(cause, "Split it into smaller files")


def _stored_bytes(path: Path) -> bytes:
    if path.is_dir():
        raise Refusal("it is a folder", "Name one file")
    try:
        if path.stat().st_size > LARGEST_FILE:
            raise too_large()
        if not path.is_file():
            raise Refusal("it is not an ordinary file", "Save it as a file, and name that")
        return path.read_bytes()
    except (FileNotFoundError, NotADirectoryError):
        raise Refusal("there is no such file", "Check the path") from None
    except PermissionError:
        raise Refusal("it may not be read", "Give this user read access to it") from None


def _unpacked(packed: bytes) -> Iterator[bytes]:
    size, source = 0, io.BytesIO(packed)
    # The recorded size is noise in a file cut short, so it counts only if the pace so far agrees.
    says_too_large = int.from_bytes(packed[-4:], "little") > LARGEST_FILE
    try:
        with gzip.GzipFile(fileobj=source) as stream:
            while block := stream.read(1 << 20):
                size += len(block)
                on_course = (
                    size * 16 > LARGEST_FILE and size * len(packed) > LARGEST_FILE * source.tell()
                )
                if size > LARGEST_FILE or (says_too_large and on_course):
                    raise too_large(unpacked=True)
                yield block
    except (EOFError, OSError, zlib.error):
        raise Refusal("its gzip data is cut short or damaged", "Copy it again, whole") from None


def read_bytes(path: Path) -> bytes:
    """The file's content, unpacked if it is gzip."""
    data = _stored_bytes(path)
    if not data.startswith(b"\x1f\x8b"):
        return data
    if len(data) * _DEFLATE_RATIO > LARGEST_FILE:
        # Measured before any of it is kept.
        deque(_unpacked(data), maxlen=0)
    whole = io.BytesIO()
    whole.writelines(_unpacked(data))
    return whole.getvalue()


def text_of(data: bytes, encoding: str | None) -> tuple[bytes, tuple[str, ...]]:
    data, notes = as_utf8(data, encoding)
    if not data or data.isspace():
        raise Refusal("it is empty", "Export it again")
    return data, notes


def read_utf8(path: Path, encoding: str | None = None) -> bytes:
    return text_of(read_bytes(path), encoding)[0]


def is_blank(path: Path) -> bool:
    return path.is_file() and path.stat().st_size < 4096 and not read_bytes(path).strip()


def file_digest(path: Path) -> str:
    with path.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()

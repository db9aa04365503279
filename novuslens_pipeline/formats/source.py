"""A file's bytes, as UTF-8."""

import codecs
import hashlib
from pathlib import Path

from novuslens_pipeline.base.errors import Refusal

LARGEST_FILE = 2 * 1024**3


def too_large() -> Refusal:
    return Refusal("it is larger than 2 GiB", "Split it into smaller files")


def read_bytes(path: Path) -> bytes:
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


def read_utf8(path: Path) -> bytes:
    data = read_bytes(path).removeprefix(codecs.BOM_UTF8)
    if not data or data.isspace():
        raise Refusal("it is empty", "Export it again")
    if not data.isascii():
        try:
            data.decode()
        except UnicodeDecodeError:
            raise Refusal("it is not UTF-8 text", "Save it as UTF-8") from None
    return data


def is_blank(path: Path) -> bool:
    return path.is_file() and path.stat().st_size < 4096 and not read_bytes(path).strip()


def file_digest(path: Path) -> str:
    with path.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()

"""Writing files so that a crash leaves the old content or the new, never a part."""

import os
import shutil
import stat
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from filelock import BaseFileLock


def _sync(path: Path) -> None:
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)


def move_into_place(draft: Path, path: Path) -> None:
    _sync(draft)
    draft.replace(path)
    _sync(path.parent)


def write_atomically(path: Path, content: bytes, mode: int = 0o644) -> None:
    draft = path.with_name(f".{os.urandom(6).hex()}.draft")
    try:
        with open(os.open(draft, os.O_WRONLY | os.O_CREAT | os.O_EXCL, mode), "wb") as stream:
            stream.write(content)
        move_into_place(draft, path)
    finally:
        draft.unlink(missing_ok=True)


def make_writable(path: Path) -> None:
    """A copy of a read-only folder is read-only too, and cannot be moved or emptied as it is."""
    with suppress(OSError):
        mode = path.lstat().st_mode
        if stat.S_ISDIR(mode) and mode & stat.S_IRWXU != stat.S_IRWXU:
            path.chmod(mode | stat.S_IRWXU)


def remove_tree(path: Path) -> None:
    for parent, folders, _ in os.walk(path):
        for name in folders:
            make_writable(Path(parent, name))
    shutil.rmtree(path)


def _lock(path: Path) -> "BaseFileLock":
    from filelock import FileLock  # Slow to import, and most reads take no lock.

    path.parent.mkdir(parents=True, exist_ok=True)
    return FileLock(path)


@contextmanager
def locked(path: Path) -> Iterator[None]:
    """Wait for our turn. The system frees the lock when its holder dies."""
    with _lock(path):
        yield


def is_locked(path: Path) -> bool:
    if not path.exists():
        return False
    try:
        with _lock(path).acquire(blocking=False):
            return False
    except TimeoutError:
        return True

"""Writing files so that a crash leaves the old content or the new, never a part."""

import os
import shutil
import stat
import time
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from filelock import BaseFileLock

# No writer that is still alive leaves its draft untouched for so long.
ABANDONED_AFTER_SECONDS = 3600


def _sync(path: Path) -> None:
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)


def move_into_place(draft: Path, path: Path) -> None:
    """Rename a finished draft over `path`, and sync both to disk."""
    _sync(draft)
    draft.replace(path)
    _sync(path.parent)


def draft_beside(path: Path) -> Path:
    """A hidden name under which to write what will become `path`."""
    return path.with_name(f".{os.urandom(6).hex()}.draft")


def delete_abandoned_drafts(folder: Path) -> None:
    """Delete what writers that were killed had begun in this folder."""
    with suppress(OSError):
        for draft in folder.glob(f".{'[0-9a-f]' * 12}.draft"):
            with suppress(OSError):
                if time.time() - draft.lstat().st_mtime >= ABANDONED_AFTER_SECONDS:
                    draft.unlink()


def write_atomically(path: Path, content: bytes, mode: int = 0o644) -> None:
    """Replace a file's content in one step."""
    draft = draft_beside(path)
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
    """Delete a folder, even if folders in it are read-only."""
    for parent, folders, _ in os.walk(path):
        for name in folders:
            make_writable(Path(parent, name))
    shutil.rmtree(path)


def real_path(path: Path) -> Path:
    """The path with its links followed. Unlike `resolve`, it does not raise on a loop of links."""
    return Path(os.path.realpath(path))


def locked(path: Path) -> "BaseFileLock":
    """A lock that `with` waits for. The system frees it when its holder dies."""
    from filelock import FileLock  # Slow to import, and most reads take no lock.

    path.parent.mkdir(parents=True, exist_ok=True)
    return FileLock(path)


def is_locked(path: Path) -> bool:
    """Whether somebody holds the lock now."""
    if not path.exists():
        return False
    try:
        with locked(path).acquire(blocking=False):
            return False
    except TimeoutError:
        return True

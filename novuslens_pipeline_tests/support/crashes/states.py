"""A folder's whole content at one instant, which is what a kill at that instant leaves."""

import os
import shutil
import stat
from contextlib import suppress
from typing import NamedTuple


class Entry(NamedTuple):
    # None for a folder.
    content: bytes | None
    stat: os.stat_result


def copy_of(root, earlier):
    """Every file and folder by its name. Content that `earlier` holds too is shared with it."""
    state, folders = {}, [""]
    for folder in folders:
        for name in sorted(os.listdir(f"{root}/{folder}")):
            name, content = folder + name, None
            # SQLite writes these through memory, and makes them afresh after a crash.
            if name.endswith("-shm"):
                continue
            found = os.lstat(f"{root}/{name}")
            if stat.S_ISDIR(found.st_mode):
                folders.append(f"{name}/")
            else:
                with open(f"{root}/{name}", "rb", buffering=0) as file:
                    content = file.readall()
                if name in earlier and earlier[name].content == content:
                    content = earlier[name].content
            state[name] = Entry(content, found)
    return state


def contents(state):
    return {name: entry.content for name, entry in state.items()}


def lay_out(state, root):
    """Make `root` hold exactly this, with its modes, its times and its hard links."""
    with suppress(FileNotFoundError):
        shutil.rmtree(root)
    root.mkdir()
    by_inode = {}
    for name, (content, found) in state.items():
        path = root / name
        if content is None:
            path.mkdir(stat.S_IMODE(found.st_mode))
        elif by_inode.setdefault(found.st_ino, path) != path:
            path.hardlink_to(by_inode[found.st_ino])
        else:
            path.write_bytes(content)
            path.chmod(stat.S_IMODE(found.st_mode))
            os.utime(path, ns=(found.st_atime_ns, found.st_mtime_ns))
    # An outbox knows a map by its change time, which no copy can be given.
    for outbox in root.glob("home/orgs/*/outbox.json"):
        with suppress(KeyError):
            model = outbox.with_name("read_model.duckdb")
            then = state[str(model.relative_to(root))].stat.st_ctime_ns
            now = model.stat().st_ctime_ns
            outbox.write_bytes(outbox.read_bytes().replace(b"%d" % then, b"%d" % now))

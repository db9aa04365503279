"""A note of the log's newest batch, kept beside it, that readers see without taking the lock."""

import msgspec

from novuslens_pipeline.base.files import write_atomically
from novuslens_pipeline.base.home import Org


class Head(msgspec.Struct, frozen=True):
    batch: int = 0
    hash: str = ""
    seal: str | None = None
    # Set before an append and cleared after it: left set by a crash, it means "look in the log".
    writing: bool = False


def read_head(org: Org) -> Head:
    try:
        return msgspec.json.decode(org.head_file.read_bytes(), type=Head)
    except (FileNotFoundError, msgspec.DecodeError):
        return Head(writing=org.exists())


def write_head(org: Org, head: Head) -> None:
    write_atomically(org.head_file, msgspec.json.encode(head))

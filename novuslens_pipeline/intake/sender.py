"""Who a batch is recorded as coming from."""

import getpass
import os
from dataclasses import dataclass

from novuslens_pipeline.base.text import printable


@dataclass(frozen=True)
class Sender:
    name: str
    route: str


def local_sender(route: str, actor: str | None = None) -> Sender:
    try:
        name = actor or getpass.getuser()
    except (KeyError, OSError):
        name = f"uid {os.getuid()}"
    return Sender(printable(name), route)

"""Runs one of `up`'s servers, and ends it when `up` is gone, even if `up` was killed."""

import os
import signal
import sys
import threading
import time
from pkgutil import resolve_name

from novuslens_pipeline.base.home import Home
from novuslens_pipeline.orchestration.instance.programs import DAEMON

GRACE_SECONDS = 15


def _end_with_parent() -> None:
    # Only the parent holds the other end of this pipe.
    os.read(sys.stdin.fileno(), 1)
    os.kill(os.getpid(), signal.SIGINT)
    time.sleep(GRACE_SECONDS)
    os.killpg(0, signal.SIGKILL)


def run(function: str) -> None:
    """Call a function, named as `module:name`."""
    try:
        resolve_name(function)()
    finally:
        if function == DAEMON:
            # A killed `up` cannot do it, and `status` would go on saying that passes are running.
            Home.from_environment().heartbeat_file.unlink(missing_ok=True)


if __name__ == "__main__":
    signal.signal(signal.SIGINT, signal.default_int_handler)
    threading.Thread(target=_end_with_parent, daemon=True).start()
    run(sys.argv.pop(1))

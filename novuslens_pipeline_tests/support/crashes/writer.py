"""A process that makes real writes, and is held still after each call that touches a file."""

import os
import select
import socket
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

from novuslens_pipeline_tests.support.installation import PATIENCE_SECONDS


class Point(NamedTuple):
    """A call that has just been made, with the one or two names that it touched."""

    number: int
    call: str
    names: list[str]

    def __str__(self):
        return f"point {self.number}, after {self.call} of {' from '.join(self.names)}"


class Writer:
    def __init__(self, root, process, server):
        self.root, self.process, self._server = root, process, server

    def points(self, write):
        """Make the write with this name. At each point that is yielded, the writer stands still."""
        self.process.stdin.write(f"{write}\n".encode())
        number = 0
        while True:
            ready, _, _ = select.select(
                [self._server, self.process.stdout], [], [], PATIENCE_SECONDS
            )
            if self._server not in ready:
                assert ready and self.process.stdout.readline() == b"done\n", f"{write} failed"
                return
            with self._server.accept()[0] as line:
                call, *paths = line.recv(2**14).decode().split("\n")
                line.send(b".")
                line.recv(1)
                number += 1
                yield Point(number, call, [os.path.relpath(p, self.root) for p in paths if p])


@contextmanager
def writer_on(root, code):
    """One process serves many writes, since importing costs more than any of them."""
    with (
        TemporaryDirectory() as folder,
        socket.socket(socket.AF_UNIX, socket.SOCK_SEQPACKET) as server,
    ):
        library, source = f"{folder}/pause.so", Path(__file__).with_name("pause.c")
        subprocess.run(["cc", "-shared", "-fPIC", "-o", library, source, "-ldl"], check=True)
        server.bind(f"{folder}/socket")
        server.listen(64)
        watching = {"CRASH_ROOT": f"{root}/", "CRASH_SOCKET": server.getsockname()}
        watching["PYTHONPATH"] = f"{code}:{Path(__file__).parents[3]}"
        with subprocess.Popen(
            [sys.executable, "-P", "-m", f"{__package__}.writes", root],
            env=os.environ | watching | {"LD_PRELOAD": library, "TMPDIR": f"{root}/tmp"},
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            bufsize=0,
        ) as process:
            try:
                yield Writer(root, process, server)
            finally:
                process.kill()

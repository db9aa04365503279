"""`up`: the servers as child processes, started again if one dies, and stopped together."""

import os
import signal
import socket
import subprocess
import sys
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from threading import Event

from novuslens_pipeline.base.errors import Refusal
from novuslens_pipeline.base.files import is_locked, locked, write_atomically
from novuslens_pipeline.base.home import Home
from novuslens_pipeline.base.settings import load_settings
from novuslens_pipeline.orchestration import child
from novuslens_pipeline.orchestration.housekeeping import (
    LOCATION,
    fail_orphans,
    offer_organisations,
)
from novuslens_pipeline.orchestration.instance import dagster_home, open_instance
from novuslens_pipeline.orchestration.resources import STARTED_IN
from novuslens_pipeline.projection.status import note_tick

LOOPBACK = "127.0.0.1"
RESTART_PAUSE_SECONDS = 3
LARGEST_LOG_BYTES = 5_000_000
_WORKSPACE = f"""\
load_from:
  - python_module: {{module_name: novuslens_pipeline.definitions, location_name: {LOCATION}}}
"""


@dataclass
class Server:
    name: str
    # The function to run, as `module:name`, and its arguments.
    command: list[str]
    port: int | None = None
    process: subprocess.Popen[bytes] | None = None
    started_at: float = 0.0

    def log_file(self, home: Home) -> Path:
        return home.path / "logs" / f"{self.name.lower().replace(' ', '-')}.log"

    def start(self, home: Home) -> None:
        log = self.log_file(home)
        log.parent.mkdir(exist_ok=True)
        paths = {"NOVUSLENS_HOME": str(home.path), "DAGSTER_HOME": str(dagster_home(home))}
        paths[STARTED_IN] = os.getcwd()
        self.started_at = time.monotonic()
        with log.open("ab") as output:
            self.process = subprocess.Popen(
                [sys.executable, "-m", child.__name__, *self.command],
                stdin=subprocess.PIPE,
                stdout=output,
                stderr=output,
                cwd=log.parent,
                env=os.environ | paths,
                start_new_session=True,
            )

    def ask_to_stop(self) -> None:
        if self.process and self.process.stdin:
            self.process.stdin.close()

    def finish(self) -> None:
        """Wait for it, then end whatever it left behind in its process group."""
        if self.process:
            self.ask_to_stop()
            with suppress(subprocess.TimeoutExpired):
                self.process.wait(child.GRACE_SECONDS)
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(self.process.pid, signal.SIGKILL)
            self.process.wait()
            self.process = None


def _answers(port: int) -> bool:
    with suppress(OSError), socket.create_connection((LOOPBACK, port), timeout=1):
        return True
    return False


def require_free(port: int, setting: str) -> None:
    try:
        socket.create_server((LOOPBACK, port)).close()
    except OSError:
        raise Refusal(
            f"Port {port} is in use", f"Stop what uses it, or set NOVUSLENS_{setting.upper()}"
        ) from None


def dagster_servers(home: Home, *, with_ui: bool) -> list[Server]:
    shared = ["--workspace", str(home.path / "dagster-workspace.yaml"), "--log-level", "warning"]
    shared += ["--code-server-log-level", "warning"]
    servers = [Server("Dagster daemon", ["dagster._daemon.cli:main", "run", *shared])]
    if with_ui:
        port = load_settings(home).dagster_port
        require_free(port, "dagster_port")
        command = ["dagster_webserver.cli:main", "--host", LOOPBACK, "--port", str(port), *shared]
        servers.insert(0, Server("Dagster UI", command, port))
    return servers


def require_not_running(home: Home) -> None:
    if is_locked(home.lock_file("up")):
        raise Refusal(f"`lens up` is already running on {home.path}", "Use that one, or stop it")


def _keep_running(home: Home, server: Server, say: Callable[[str], None]) -> None:
    if server.process and server.process.poll() is not None:
        say(f"The {server.name} stopped, and is started again. See {server.log_file(home)}")
        server.finish()
    with suppress(OSError):
        if not server.process and time.monotonic() - server.started_at > RESTART_PAUSE_SECONDS:
            server.start(home)
        if server.log_file(home).stat().st_size > LARGEST_LOG_BYTES:
            os.truncate(server.log_file(home), 0)


def supervise(home: Home, servers: list[Server], say: Callable[[str], None]) -> None:
    """Returns once interrupted, with every child stopped."""
    stop = Event()
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, lambda *_: stop.set())
    with locked(home.lock_file("up")):
        with open_instance(home) as instance:
            fail_orphans(instance, home, at_once=True)
            offer_organisations(instance, home)
        write_atomically(home.path / "dagster-workspace.yaml", _WORKSPACE.encode())
        home.inbox.mkdir(exist_ok=True)
        unannounced = [server for server in servers if server.port]
        try:
            for server in servers:
                server.start(home)
            note_tick(home, load_settings(home))
            while not stop.wait(0.25):
                for server in servers:
                    _keep_running(home, server, say)
                if unannounced and all(_answers(server.port or 0) for server in unannounced):
                    for server in unannounced:
                        say(f"{server.name}: http://{LOOPBACK}:{server.port}")
                    say(f"Watched folders: {home.inbox}/<organisation>/<input>/\nCtrl-C stops.")
                    unannounced = []
        finally:
            for server in servers:
                server.ask_to_stop()
            for server in servers:
                server.finish()
            home.heartbeat_file.unlink(missing_ok=True)

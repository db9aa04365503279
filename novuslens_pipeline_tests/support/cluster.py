"""The deployment in `deployment/`, with its own PostgreSQL and Redis, all on loopback."""

import os
import pwd
import shutil
import signal
import subprocess
import sys
from contextlib import suppress
from pathlib import Path
from tempfile import mkdtemp

from novuslens_pipeline_tests.support.installation import Installation, answers, free_ports

SHIPPED = Path(__file__).parents[2] / "deployment"


def find_server(name):
    """Debian keeps PostgreSQL's programs off PATH."""
    debian = sorted(Path("/usr/lib/postgresql").glob("*/bin"), reverse=True)
    return shutil.which(name, path=os.pathsep.join([*map(str, debian), os.environ["PATH"]]))


def missing_servers():
    return [name for name in ("initdb", "postgres", "redis-server") if not find_server(name)]


class Cluster(Installation):
    def __init__(self, folder, **settings):
        self.dagster_home = Path(folder) / "their-dagster"
        super().__init__(folder, dagster_home=self.dagster_home, **settings)
        shutil.copytree(SHIPPED, self.dagster_home)
        self.postgres_port, self.redis_port, self.code_port = free_ports(3)
        database = f"dagster@127.0.0.1:{self.postgres_port}/postgres"
        self.addresses = {
            "DAGSTER_POSTGRES_URL": f"postgresql+psycopg2://{database}",
            "DAGSTER_REDIS_URL": f"redis://127.0.0.1:{self.redis_port}/0",
            "DAGSTER_CODE_PORT": str(self.code_port),
        }
        self.env = {k: v for k, v in self.env.items() if not k.startswith("CELERY_")}
        self.env |= self.addresses
        self.env["PATH"] = f"{Path(sys.executable).parent}{os.pathsep}{self.env['PATH']}"
        self.parts = {}
        # Not under pytest's folder, which is closed to the user that PostgreSQL may run as.
        self.database = Path(mkdtemp(prefix="novuslens-postgres-"))

    def _spawn(self, name, command, **more):
        with (self.folder / f"{name}.log").open("wb") as output:
            self.parts[name] = subprocess.Popen(
                list(map(str, command)),
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=output,
                start_new_session=True,
                **{"cwd": self.folder} | more,
            )
        return self.parts[name]

    def _logs(self):
        logs = self.folder.glob("*.log")
        return "\n".join(f"{log.name}:\n{log.read_text()[-3000:]}" for log in logs)

    def wait_for(self, look, what, pause=0.5):
        def look_while_all_live():
            dead = [name for name, part in self.parts.items() if part.poll() is not None]
            assert not dead, f"{dead} stopped.\n{self._logs()}"
            return look()

        return super().wait_for(look_while_all_live, what, pause)

    def start_servers(self):
        redis = [find_server("redis-server"), "--bind", "127.0.0.1", "--port", self.redis_port]
        self._spawn("redis", [*redis, "--save", ""])
        owner = {"cwd": self.database, "env": os.environ | {"LC_ALL": "C"}}
        if os.geteuid() == 0:  # PostgreSQL refuses to run as root.
            nobody = pwd.getpwnam("nobody")
            os.chown(self.database, nobody.pw_uid, nobody.pw_gid)
            owner |= {"user": nobody.pw_uid, "group": nobody.pw_gid, "extra_groups": []}
        initdb = [find_server("initdb"), "-D", self.database, "-U", "dagster", "-A", "trust"]
        made = subprocess.run([*initdb, "-E", "UTF8", "--no-sync"], capture_output=True, **owner)
        assert made.returncode == 0, made.stderr.decode()
        postgres = [find_server("postgres"), "-D", self.database, "-F", "-k", ""]
        self._spawn("postgres", [*postgres, "-h", "127.0.0.1", "-p", self.postgres_port], **owner)
        log = self.folder / "postgres.log"
        self.wait_for(lambda: "ready to accept" in log.read_text(), "PostgreSQL", pause=0.1)
        self.wait_for(lambda: answers(self.redis_port), "Redis", pause=0.1)

    def start_part(self, name, part, *arguments):
        env = self.env | {"DAGSTER_HOME": str(self.dagster_home)}
        return self._spawn(name, [SHIPPED / "start", part, *arguments], env=env)

    def kill(self, name):
        """With all its children, as when a machine is lost."""
        part = self.parts.pop(name)
        with suppress(ProcessLookupError):
            os.killpg(part.pid, signal.SIGKILL)
        part.wait()

    def close(self):
        for name in reversed(list(self.parts)):
            if name == "postgres":
                # Its children leave the group, and only it can free its shared memory.
                self.parts[name].send_signal(signal.SIGQUIT)
                with suppress(subprocess.TimeoutExpired):
                    self.parts[name].wait(30)
            self.kill(name)
        shutil.rmtree(self.database)

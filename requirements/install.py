"""Bring the checkout's `.venv` in line with a lock. Run by `./lens`, on the standard library alone.

`.venv/lens/` holds the state that the launcher reads:

    root                  where the checkout was when the environment was made
    runtime.txt, dev.txt  a copy of each lock that is wholly installed
    installing            present during an install, so left behind by an interrupted one
    mutex                 locked by whoever is installing
"""

import ast
import fcntl
import os
import shutil
import subprocess
import sys
import time
from pathlib import Path
from typing import IO

LOCKS = Path(__file__).resolve().parent
ROOT = LOCKS.parent
VENV = ROOT / ".venv"
PYTHON = VENV / "bin" / "python"
STATE = VENV / "lens"

UV_REQUIREMENT = "uv==0.13.15"
# uv does not read pip's configuration. These settings are handed to it...
UV_VARIABLES = {
    "index-url": "UV_INDEX_URL",
    "extra-index-url": "UV_EXTRA_INDEX_URL",
    "trusted-host": "UV_INSECURE_HOST",
    "cert": "SSL_CERT_FILE",
    "client-cert": "SSL_CLIENT_CERT",
    "proxy": "ALL_PROXY",
}
# ...and these leave the job to pip.
PIP_ONLY_SETTINGS = {"no-index", "keyring-provider"}


class SetupError(Exception):
    """A failure whose message gives the cause and the mend."""


def say(message: str) -> None:
    print(f"lens: {message}", file=sys.stderr, flush=True)


def run(mutex: IO[str], *command: str | Path, env: dict[str, str] | None = None) -> bool:
    """Run a step. It inherits the mutex, which so stays held if only this process is killed."""
    return subprocess.run(command, env=env, cwd=ROOT, pass_fds=[mutex.fileno()]).returncode == 0


def ask_python(*arguments: str) -> str:
    return subprocess.check_output([PYTHON, "-I", *arguments], text=True).strip()


def holds(path: Path, content: bytes) -> bool:
    return path.is_file() and path.read_bytes() == content


def make_environment(mutex: IO[str]) -> None:
    say(f"making a Python {sys.version_info.major}.{sys.version_info.minor} environment in {VENV}")
    for stamp in ("root", "runtime.txt", "dev.txt"):
        (STATE / stamp).unlink(missing_ok=True)
    for entry in set(VENV.iterdir()) - {STATE}:
        if entry.is_dir() and not entry.is_symlink():
            shutil.rmtree(entry)
        else:
            entry.unlink()
    if not run(mutex, sys.executable, "-I", "-m", "venv", VENV):
        raise SetupError(f"could not make {VENV}. Mend the error above and run this again.")
    site_packages = ask_python("-c", "import sysconfig; print(sysconfig.get_path('purelib'))")
    # A relative path is plain ASCII, so it reads the same in every locale.
    Path(site_packages, "novuslens.pth").write_text(os.path.relpath(ROOT, site_packages) + "\n")
    (STATE / "root").write_bytes(os.fsencode(ROOT) + b"\n")


def pip_settings() -> dict[str, str]:
    """What `pip install` is configured with, from its files and environment variables."""
    lines = ask_python("-m", "pip", "config", "list").splitlines()
    settings = {}
    for section in ("global.", "install.", ":env:."):
        for line in lines:
            if line.startswith(section):
                name, _, value = line.removeprefix(section).partition("=")
                settings[name] = " ".join(ast.literal_eval(value).split("\n")).strip()
    return settings


def pip_install(mutex: IO[str], *arguments: str | Path) -> bool:
    pip = (PYTHON, "-I", "-m", "pip", "install", "--disable-pip-version-check", "--no-user")
    return run(mutex, *pip, "--no-deps", *arguments)


def uv_sync(mutex: IO[str], lock: Path) -> bool:
    """Install with uv, which is several times faster, from wherever pip would have looked."""
    settings = pip_settings()
    if PIP_ONLY_SETTINGS & settings.keys() or not pip_install(mutex, "-qq", UV_REQUIREMENT):
        return False
    env = {UV_VARIABLES[name]: value for name, value in settings.items() if name in UV_VARIABLES}
    env["UV_INDEX_STRATEGY"] = "unsafe-best-match"  # as pip does, try every index for a pin
    links = [f"--find-links={link}" for link in settings.get("find-links", "").split()]
    sync = (VENV / "bin" / "uv", "pip", "sync", "--python", PYTHON, "--compile-bytecode", "--quiet")
    return run(mutex, *sync, *links, lock, env={**env, **os.environ})


def install(mutex: IO[str], wanted: str) -> None:
    locks = {name: (LOCKS / f"{name}.txt").read_bytes() for name in ("runtime", "dev")}
    made_here = PYTHON.exists() and holds(STATE / "root", os.fsencode(ROOT) + b"\n")
    if made_here and holds(STATE / f"{wanted}.txt", locks[wanted]):
        return  # whoever held the mutex has done it

    started = time.monotonic()
    if (STATE / "dev.txt").exists():
        wanted = "dev"  # it includes the runtime lock, and keeps the tools that are there
    unfinished = STATE / "installing"
    interrupted = unfinished.exists()
    unfinished.touch()
    if interrupted:
        say("the last set-up did not finish, so starting afresh")
    if interrupted or not made_here:
        make_environment(mutex)
    (STATE / "dev.txt").unlink(missing_ok=True)
    if not holds(STATE / "runtime.txt", locks["runtime"]):
        (STATE / "runtime.txt").unlink(missing_ok=True)

    lock = LOCKS / f"{wanted}.txt"
    say(f"installing and compiling {lock.relative_to(ROOT)} (once; usually under a minute)")
    if not uv_sync(mutex, lock):
        say("installing with pip, which takes a minute or two")
        if not pip_install(mutex, "--quiet", "--requirement", lock):
            raise SetupError(
                "could not install the dependencies. Check the error above, the network and "
                "pip's index settings, then run this again."
            )

    # Where PYTHONDONTWRITEBYTECODE is set, every command would otherwise compile it all again.
    run(mutex, PYTHON, "-I", "-m", "compileall", "-q", ROOT / "novuslens_pipeline")
    unfinished.unlink()
    for name in {"runtime", wanted}:
        (STATE / f"{name}.txt").write_bytes(locks[name])
    say(f"ready after {time.monotonic() - started:.0f} s")


def main(wanted: str) -> None:
    entries = os.listdir(VENV) if VENV.is_dir() else []
    if entries and STATE.name not in entries:
        raise SetupError(f"{VENV} was not made by ./lens. Move or remove it and run this again.")
    STATE.mkdir(parents=True, exist_ok=True)
    with (STATE / "mutex").open("a") as mutex:
        try:
            fcntl.flock(mutex, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            say("waiting for another ./lens to finish setting up")
            fcntl.flock(mutex, fcntl.LOCK_EX)
        install(mutex, wanted)


if __name__ == "__main__":
    try:
        main(sys.argv[1])
    except KeyboardInterrupt:
        say("set-up was interrupted. Run this again to finish it.")
        sys.exit(130)
    except SetupError as error:
        say(str(error))
        sys.exit(1)
    except (OSError, subprocess.CalledProcessError) as error:
        say(f"could not set up {VENV}: {error}")
        sys.exit(1)

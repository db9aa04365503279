"""A decision on the Findings page, to the updated page, on the sample bank. Exit 1 past 1.5 s.

    .venv/bin/python benchmarks/decision.py SAMPLES [--times N] [--home HOME]

It does as the page's script does: it posts the form, and fetches the page again.
`--home` is a home that already holds the bank, of which a copy is used.
"""

import argparse
import os
import re
import socket
import statistics
import subprocess
import sys
import time
import urllib.request
from pathlib import Path
from tempfile import TemporaryDirectory
from urllib.parse import urlencode

from crowd import HANG_SECONDS, wait_for
from measuring import fresh_copy, lens, machine

TARGET_SECONDS = 1.5
CLOCK = "2026-12-21T09:00:00"
# How long a reader looks at the page before deciding.
READING_SECONDS = 5
_AS_A_SCRIPT = {"Sec-Fetch-Site": "same-origin", "Sec-Fetch-Mode": "cors"}
_DIRECT = urllib.request.build_opener(urllib.request.ProxyHandler({}))


def fill(home: Path, bank: Path) -> None:
    roster = ("--fixture", bank / "roster.csv", "--column", "cell=Supervisory Organization ID")
    for command in (
        ("connectors", "org-chart", "--fixture", bank / "units.csv"),
        ("connectors", "people", *roster),
        ("connectors", "estate", "--fixture", bank / "suppliers.csv"),
        ("import", "servicenow", bank / "cmdb", "--alternatives", "Runs on", "--vendors-essential"),
        ("import", "bia", bank / "impact-analysis.csv"),
        ("import", "incidents", bank / "incidents.csv"),
        ("import", "eventlog", bank / "tickets.csv"),
        ("names", "accept", "--likely"),
    ):
        lens(home, *command, "--org", "bank", now=CLOCK)


def fetch(address: str, form: dict[str, str] | None = None) -> str:
    request = urllib.request.Request(address, form and urlencode(form).encode(), _AS_A_SCRIPT)
    with _DIRECT.open(request, timeout=HANG_SECONDS) as answer:
        return answer.read().decode()


def decide(address: str, page: str) -> tuple[float, str]:
    """Resolve the first finding. Gives the time taken, and the updated page."""
    path, saw = re.findall(r'action="([^"]+/resolve)".*?"saw" value="(.*?)"', page, re.S)[0]
    started = time.perf_counter()
    fetch(address + path, {"note": "Accepted", "saw": saw})
    page = fetch(f"{address}/orgs/bank/findings")
    seconds = time.perf_counter() - started
    if path in page:
        sys.exit("The page still offers the finding that was decided")
    return seconds, page


def measure(address: str, times: int) -> list[float]:
    page, taken = fetch(f"{address}/orgs/bank/findings"), []
    time.sleep(READING_SECONDS)
    for _ in range(times):
        seconds, page = decide(address, page)
        taken.append(seconds)
    return taken


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("samples", type=Path)
    parser.add_argument("--times", type=int, default=8)
    parser.add_argument("--home", type=Path)
    given = parser.parse_args()
    with TemporaryDirectory() as folder:
        home = Path(folder, "home")
        if given.home:
            fresh_copy(given.home, home)
        else:
            fill(home, given.samples / "bank")
        with socket.create_server(("127.0.0.1", 0)) as free:
            port = free.getsockname()[1]
        env = {name: x for name, x in os.environ.items() if not name.startswith("NOVUSLENS_")}
        env |= {"NOVUSLENS_HOME": str(home), "NOVUSLENS_MAP_PORT": str(port)}
        env |= {"NOVUSLENS_NOW": CLOCK}
        serve = "from novuslens_pipeline.web.app import serve; serve()"
        with subprocess.Popen([sys.executable, "-c", serve], env=env) as server:
            try:
                wait_for(server, port)
                first, *rest = measure(f"http://127.0.0.1:{port}", max(given.times, 2))
            finally:
                server.terminate()
    middle = statistics.median(rest)
    print(f"The first decision after the server started: {first:.2f} s")
    print(f"Later ones: median {middle:.2f} s, slowest {max(rest):.2f} s ({machine()})")
    sys.exit(middle > TARGET_SECONDS)


if __name__ == "__main__":
    main()

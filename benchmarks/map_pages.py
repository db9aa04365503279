"""Time the map's pages on a large organisation, from the real server.

    .venv/bin/python benchmarks/map_pages.py [--cells N] [--neighbours N] [--seed S]

One cell in ten is a team. Each service has an owner and two dependencies, and one service has
`--neighbours` more that rely on it. A time runs to the last byte of the HTML, drawing included.
"""

import argparse
import json
import os
import random
import socket
import subprocess
import sys
import time
import urllib.request
from pathlib import Path
from tempfile import TemporaryDirectory

TARGET_SECONDS = 2
LAYERS = 12
REPEATS = 3
PAGES = {
    "the map": "",
    "unit by unit": "?scope=units",
    "the last change": "/changes",
    "the hub's details": "?cell=hub",
    "the hub's neighbourhood": "?cell=hub&scope=near:hub",
    "the questions": "/questions",
    "the hub's history": "/history?id=hub",
    "losing the hub": "?lose=hub",
    "the table": "?view=table",
    "a search": "?q=service+12",
}
_DIRECT = urllib.request.build_opener(urllib.request.ProxyHandler({}))


def organisation(cells: int, neighbours: int, seed: int) -> dict[str, object]:
    chance = random.Random(seed)
    teams = cells // 10
    services = cells - teams - 1
    layer = services // LAYERS
    units = [
        {"unit_id": f"team-{n}", "name": f"Team {n}", "parent": f"team-{n // 8}" if n else None}
        for n in range(teams)
    ]
    spokes = set(chance.sample(range(services), neighbours))
    resources: list[dict[str, object]] = [{"id": "hub", "name": "Hub", "owner": "team-0"}]
    for n in range(services):
        below = chance.sample(range(n // layer * layer), 2) if n >= layer else []
        links = [{"cell": f"service-{m}", "weight": chance.randint(1, 9)} for m in below]
        resources.append(
            {
                "id": f"service-{n}",
                "name": f"Service {n}",
                "owner": f"team-{chance.randrange(teams)}",
                "depends_on": links + ["hub"] * (n in spokes),
            }
        )
    return {"org-chart": {"units": units}, "estate": {"resources": resources}}


def timed(address: str) -> float:
    started = time.perf_counter()
    with _DIRECT.open(address, timeout=120) as response:
        response.read()
    return time.perf_counter() - started


def wait_for(server: subprocess.Popen[bytes], address: str) -> None:
    while server.poll() is None:
        try:
            timed(f"{address}/static/icon.svg")
            return
        except OSError:
            time.sleep(0.2)
    sys.exit("The server did not start.")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--cells", type=int, default=50_000)
    parser.add_argument("--neighbours", type=int, default=1_000)
    parser.add_argument("--seed", type=int, default=1)
    given = parser.parse_args()
    with socket.create_server(("127.0.0.1", 0)) as held:
        port = held.getsockname()[1]
    address, slowest = f"http://127.0.0.1:{port}", 0.0
    with TemporaryDirectory() as folder:
        env = {k: v for k, v in os.environ.items() if not k.startswith("NOVUSLENS_")}
        env |= {"NOVUSLENS_HOME": f"{folder}/home", "NOVUSLENS_MAP_PORT": str(port)}

        def lens(*arguments: str) -> None:
            command = [sys.executable, "-m", "novuslens_pipeline", *arguments, "--org", "large"]
            subprocess.run(command, env=env, check=True, stdout=subprocess.DEVNULL)

        for name, content in organisation(given.cells, given.neighbours, given.seed).items():
            path = Path(folder, f"{name}.json")
            path.write_text(json.dumps(content))
            lens("connectors", name, "--fixture", str(path))
        lens("project")
        serve = "from novuslens_pipeline.web.app import serve; serve()"
        with subprocess.Popen([sys.executable, "-c", serve], env=env) as server:
            try:
                wait_for(server, address)
                for name, page in PAGES.items():
                    first, *rest = (timed(f"{address}/orgs/large{page}") for _ in range(REPEATS))
                    print(f"{name:<24} first {first:.2f} s, then {max(rest):.2f} s", flush=True)
                    slowest = max(slowest, first, *rest)
            finally:
                server.terminate()
    print(
        f"\n{given.cells:,} cells, {given.neighbours:,} neighbours: slowest {slowest:.2f} s"
        f"\nTarget, under {TARGET_SECONDS} s: {'met' if slowest < TARGET_SECONDS else 'missed'} "
        f"({os.cpu_count()} cores, load {os.getloadavg()[0]:.1f})"
    )


if __name__ == "__main__":
    main()

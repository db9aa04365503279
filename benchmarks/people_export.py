"""Time a second monthly people export through the whole command, as a process.

    .venv/bin/python benchmarks/people_export.py [--people N] [--seed S]

Both exports are complete. In the second, 2% have left, 2% have joined and 3% have moved.
"""

import argparse
import json
import os
import random
import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

TEAM_SIZE = 50
TARGET_SECONDS = 8
TARGET_BYTES = 1.5e9


def write_export(path: Path, people: int, seed: int, *, second: bool) -> None:
    """Row by row: a child's peak memory starts from its parent's, so this one stays small."""
    teams = max(people // TEAM_SIZE, 1)
    placing, churn = random.Random(seed), random.Random(seed + 1)
    top = {
        "export_id": path.stem,
        "complete": True,
        "teams": [{"team": f"Team {n}", "cell": f"cell-{n}"} for n in range(teams)],
    }
    with path.open("w") as file:
        file.write(json.dumps(top)[:-1] + ', "people": [')
        for row in range(people):
            person, team, fate = row, placing.randrange(teams), churn.random()
            if second and fate < 0.02:
                person += people
            elif second and fate < 0.05:
                team = churn.randrange(teams)
            file.write(
                f'{"," if row else ""}\n{{"employee_id": "E{person:08}", '
                f'"email": "person.{person}@example.org", "team": "Team {team}"}}'
            )
        file.write("]}")


def send(home: Path, path: Path) -> tuple[float, int]:
    """Wall seconds, and peak resident bytes."""
    env = {name: value for name, value in os.environ.items() if not name.startswith("NOVUSLENS_")}
    command = [sys.executable, "-m", "novuslens_pipeline", "connectors", "people"]
    started = time.perf_counter()
    process = subprocess.Popen(
        [*command, "--org", "large", "--fixture", path], env=env | {"NOVUSLENS_HOME": str(home)}
    )
    _, status, usage = os.wait4(process.pid, 0)
    seconds = time.perf_counter() - started
    process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode:
        sys.exit(f"{path.name} was not accepted.")
    return seconds, usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--people", type=int, default=1_000_000)
    parser.add_argument("--seed", type=int, default=1)
    given = parser.parse_args()
    with TemporaryDirectory() as folder:
        for second, month in enumerate(("september", "october")):
            path = Path(folder, f"{month}.json")
            write_export(path, given.people, given.seed, second=bool(second))
            seconds, peak = send(Path(folder, "home"), path)
            print(f"{month}: {seconds:.1f} s, {peak / 1e9:.2f} GB", flush=True)
    met = seconds < TARGET_SECONDS and peak < TARGET_BYTES
    print(
        f"\nSecond export of {given.people:,} people: {seconds:.1f} s, {peak / 1e9:.2f} GB at peak"
        f"\nTarget for a million, under {TARGET_SECONDS} s and {TARGET_BYTES / 1e9} GB: "
        f"{'met' if met else 'missed'} ({os.cpu_count()} cores, load {os.getloadavg()[0]:.1f})"
    )


if __name__ == "__main__":
    main()

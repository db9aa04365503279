"""Time and peak memory of the whole command, as a process, for CSV files of growing length.

    .venv/bin/python benchmarks/csv_scaling.py [--rows N [N ...]] [--seed S]

Each file goes to a new organisation, after a small one has set the home up.
"""

import argparse
import os
import random
import subprocess
import sys
import time
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from pathlib import Path
from tempfile import TemporaryDirectory

CELLS = 500


def people(rows: int, chance: random.Random) -> Iterator[str]:
    yield "Employee ID,Work Email,Department,Status,cell\n"
    for row in range(rows):
        team, status = chance.randrange(CELLS), "Active" if chance.random() < 0.9 else "Inactive"
        yield f"E{row:08},person.{row}@example.org,Team {team},{status},cell-{team}\n"


def telemetry(rows: int, chance: random.Random) -> Iterator[str]:
    yield "id,kind,at,from,to,wait_seconds\n"
    now = datetime.now(UTC)
    for row in range(rows):
        at = now - timedelta(seconds=chance.randrange(80 * 86400))
        ends = f"cell-{chance.randrange(CELLS)},cell-{chance.randrange(CELLS)}"
        yield f"t-{row},handoff,{at:%Y-%m-%dT%H:%M:%SZ},{ends},{chance.randrange(90000) / 10}\n"


def send(home: Path, name: str, path: Path) -> tuple[float, float, int]:
    """Wall seconds, processor seconds, and peak resident bytes."""
    env = {key: value for key, value in os.environ.items() if not key.startswith("NOVUSLENS_")}
    command = [sys.executable, "-m", "novuslens_pipeline", "connectors", name]
    command += ["--org", path.stem, "--source", "benchmark", "--fixture", str(path)]
    started = time.perf_counter()
    process = subprocess.Popen(
        command, env=env | {"NOVUSLENS_HOME": str(home)}, stdout=subprocess.DEVNULL
    )
    _, status, usage = os.wait4(process.pid, 0)
    seconds = time.perf_counter() - started
    process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode:
        sys.exit(f"{path.name} was not accepted.")
    peak = usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    return seconds, usage.ru_utime + usage.ru_stime, peak


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--rows", type=int, nargs="+", default=[100_000, 1_000_000])
    parser.add_argument("--seed", type=int, default=1)
    given = parser.parse_args()
    runs = [(people, 10), *((lines, rows) for lines in (people, telemetry) for rows in given.rows)]
    with TemporaryDirectory() as folder:
        for lines, rows in runs:
            path = Path(folder, f"{lines.__name__}-{rows}.csv")
            # Row by row: a child's peak memory starts from its parent's, so this one stays small.
            with path.open("w") as file:
                file.writelines(lines(rows, random.Random(given.seed)))
            seconds, busy, peak = send(Path(folder, "home"), lines.__name__, path)
            print(
                f"{lines.__name__:<10}{rows:>11,} rows {path.stat().st_size / 1e6:>6.0f} MB: "
                f"{seconds:5.1f} s ({busy:.1f} s of processor), {peak / 1e9:.2f} GB at peak",
                flush=True,
            )
    print(f"{os.cpu_count()} cores, load {os.getloadavg()[0]:.1f}")


if __name__ == "__main__":
    main()

"""Time and peak memory of the whole command, as a process, for CSV files of growing length.

    .venv/bin/python benchmarks/csv_scaling.py [--rows N [N ...]]

Each file goes to a new organisation, after a small one has set the home up.
"""

import argparse
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import seeded
from measuring import lens, machine

WRITERS = {"people": partial(seeded.people_csv, second=False), "telemetry": seeded.handoffs_csv}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--rows", type=int, nargs="+", default=[10, 100_000, 1_000_000])
    sizes = parser.parse_args().rows
    print(machine())
    with TemporaryDirectory() as folder:

        def send(name: str, rows: int, org: str) -> str:
            path = WRITERS[name](Path(folder, "sent.csv"), rows)
            flags = ("--org", org, "--source", "benchmark", "--fixture", path)
            taken = lens(Path(folder, "home"), "connectors", name, *flags, now=seeded.NOW)
            return f"{name:<10}{rows:>11,} rows {path.stat().st_size / 1e6:>6.0f} MB: {taken}"

        send("people", 10, "first")
        for name in WRITERS:
            for rows in sizes:
                print(send(name, rows, f"{name}-{rows}"), flush=True)


if __name__ == "__main__":
    main()

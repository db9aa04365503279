"""A second monthly people export in JSON, through the whole command.

.venv/bin/python benchmarks/people_export.py [--people N] [--runs N]
"""

import argparse
from pathlib import Path
from tempfile import TemporaryDirectory

import seeded
from measuring import Taken, fresh_copy, lens, machine, median


def send(home: Path, file: Path) -> Taken:
    flags = ("--complete", "--export-id", file.stem)
    return lens(home, "connectors", "people", "--org", "large", "--fixture", file, *flags)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--people", type=int, default=1_000_000)
    parser.add_argument("--runs", type=int, default=3)
    given = parser.parse_args()
    with TemporaryDirectory() as name:
        folder = Path(name)
        send(folder / "before", seeded.people_json(folder / "sep.json", given.people, second=False))
        second = seeded.people_json(folder / "oct.json", given.people, second=True)
        runs = [
            send(fresh_copy(folder / "before", folder / "home"), second) for _ in range(given.runs)
        ]
    print(f"Second export of {given.people:,} people: {median(runs)} ({machine()})")


if __name__ == "__main__":
    main()

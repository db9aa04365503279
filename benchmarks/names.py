"""`lens names` with 5,000 loose names against 100,000 cells. The target is under 10 s.

.venv/bin/python benchmarks/names.py
"""

import csv
import json
import random
import sys
from collections import Counter
from pathlib import Path
from tempfile import TemporaryDirectory

from measuring import lens, machine, run

CELLS, NAMES, TARGET_SECONDS = 100_000, 5_000, 10
ORG = ("--org", "big")
WORK = {"Operations": "Ops", "Engineering": "Eng", "Management": "Mgmt", "Support": "Supp"}
PARTS = ["Portal", "Ledger", "Gateway", "Scheduler", "Archive", "Console", "Router", "Store"]


def made_up(chance: random.Random, count: int) -> list[str]:
    found = set()
    while len(found) < count:
        syllables = (chance.choice("bcdfgklmnprstv") + chance.choice("aeiou") for _ in range(4))
        found.add("".join(syllables).title())
    return sorted(found)


def write(path: Path, header: str, rows: list[tuple[str, ...]]) -> Path:
    with path.open("w", newline="") as file:
        csv.writer(file).writerows([header.split(), *rows])
    return path


def write_files(folder: Path) -> dict[str, str | None]:
    """Gives the cell that each loose name means. A fifth mean none."""
    chance = random.Random(1)
    stems = made_up(chance, 9_000)
    chance.shuffle(stems)
    teams = [f"{stem} {work}" for stem in stems[:750] for work in WORK]
    suppliers = stems[750:2750]
    services = [f"{stem} {part}" for stem in stems[2750:8000] for part in PARTS]
    services += [f"srv-{n:06}" for n in range(CELLS - len(teams + suppliers + services))]
    write(folder / "units.csv", "unit_id name", [(f"u{n}", x) for n, x in enumerate(teams)])
    resources = [(f"v{n}", f"{name} UK Ltd", "supplier") for n, name in enumerate(suppliers)]
    resources += [(f"s{n}", name, "service") for n, name in enumerate(services)]

    owners: dict[str, str | None] = {}
    for n in chance.sample(range(len(teams)), 2_000):
        stem, work = teams[n].split()
        owners[f"hx-{stem}-{work}-t2" if n % 2 else f"{stem} {WORK[work]} Team"] = f"u{n}"
    owners |= {f"hx-{stem}-Support-t2": None for stem in stems[8000:8500]}
    used: dict[str, str | None] = {name: f"v{n}" for n, name in enumerate(suppliers[:1000])}
    used |= {services[n].replace(" ", "_"): f"s{n}" for n in range(0, 40_000, 40)}
    used |= {f"{services[n]} II": None for n in range(1, 40_000, 80)}
    rows = [
        (*row, owner, on)
        for row, owner, on in zip(
            resources, [*owners, *[""] * CELLS], [*used, *[""] * CELLS], strict=False
        )
    ]
    write(folder / "estate.csv", "id name kind owner depends_on", rows)
    return {name.lower(): cell for name, cell in (owners | used).items()}


def main() -> None:
    print(machine())
    with TemporaryDirectory() as temporary:
        folder = Path(temporary)
        home, truth = folder / "home", write_files(folder)
        lens(home, "connectors", "org-chart", "--fixture", folder / "units.csv", *ORG)
        lens(home, "connectors", "estate", "--fixture", folder / "estate.csv", "--project", *ORG)
        listing = '"$0" -m novuslens_pipeline names --org big --json > "$1"'
        taken = run("sh", "-c", listing, sys.executable, folder / "out", NOVUSLENS_HOME=home)
        listed = json.loads((folder / "out").read_text())["names"]
    assert len(listed) == NAMES, len(listed)
    tally = Counter[str]()
    for each in listed:
        sure = [s["cell"] for s in each["suggestions"] if s["confidence"] != "possible"]
        meant = truth[each["name"]]
        if sure:
            tally["joined rightly" if sure == [meant] else "joined wrongly"] += 1
        else:
            tally["left to a person" if meant else "rightly left alone"] += 1
    print(f"{NAMES:,} names against {CELLS:,} cells: {taken} (target {TARGET_SECONDS} s)")
    print(", ".join(f"{count:,} {what}" for what, count in tally.most_common()))


if __name__ == "__main__":
    main()

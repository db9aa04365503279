"""Seeded files for the benchmarks, written a row at a time."""

import csv
import json
import random
from collections.abc import Iterable, Iterator
from datetime import datetime, timedelta
from pathlib import Path

NOW = datetime(2026, 10, 1)
TEAM_SIZE = 50


def people(count: int, *, second: bool, seed: int = 1) -> Iterator[tuple[str, str, int]]:
    """In the second month, 2% have left, 2% have joined and 3% have drawn a team again."""
    teams = max(count // TEAM_SIZE, 1)
    placing, churn = random.Random(seed), random.Random(seed + 1)
    for row in range(count):
        person, team, fate = row, placing.randrange(teams), churn.random()
        if second and fate < 0.02:
            person += count
        elif second and fate < 0.05:
            team = churn.randrange(teams)
        yield f"E{person:08}", f"person.{person}@example.org", team


def people_csv(path: Path, count: int, *, second: bool) -> Path:
    with path.open("w") as file:
        file.write("employee_id,email,team,cell\n")
        rows = people(count, second=second)
        file.writelines(f"{who},{email},Team {team},cell-{team}\n" for who, email, team in rows)
    return path


def people_json(path: Path, count: int, *, second: bool) -> Path:
    teams = [{"team": f"Team {n}", "cell": f"cell-{n}"} for n in range(max(count // TEAM_SIZE, 1))]
    with path.open("w") as file:
        file.write(f'{{"teams": {json.dumps(teams)}, "people": [')
        for row, (who, email, team) in enumerate(people(count, second=second)):
            record = f'{{"employee_id": "{who}", "email": "{email}", "team": "Team {team}"}}'
            file.write(f"{',' if row else ''}\n{record}")
        file.write("]}")
    return path


def handoffs_csv(path: Path, count: int, until: datetime = NOW, cells: int = 1000) -> Path:
    """Thirty days of handoffs, in time order, over five links from each cell."""
    chance, start = random.Random(until.isoformat()), until - timedelta(days=30)
    with path.open("w") as file:
        file.write("id,kind,at,from,to,wait_seconds\n")
        for row in range(count):
            at = (start + timedelta(seconds=row * 30 * 86400 // count)).isoformat()
            cell = chance.randrange(cells)
            ends = f"cell-{cell},cell-{cell + chance.randrange(1, 6)}"
            file.write(f"{until:%y%m%d}{row:x},handoff,{at}Z,{ends},{chance.randrange(90000)}\n")
    return path


def handoffs_lines(sheet: Path) -> Path:
    """A file of `handoffs_csv` as JSON Lines, beside it."""
    path = sheet.with_suffix(".jsonl")
    with sheet.open() as rows, path.open("w") as file:
        for row in csv.DictReader(rows):
            file.write(json.dumps(row | {"wait_seconds": int(row["wait_seconds"])}) + "\n")
    return path


def estate_json(path: Path, cells: int, links: Iterable[tuple[int, int, float]]) -> Path:
    needs: list[list[dict[str, object]]] = [[] for _ in range(cells)]
    for start, end, weight in links:
        needs[start].append({"cell": f"cell-{end}", "weight": weight})
    with path.open("w") as file:
        file.write('{"resources": [')
        for cell, stated in enumerate(needs):
            record = {"id": f"cell-{cell}", "owner": f"team-{cell % 200}", "depends_on": stated}
            file.write(("," if cell else "") + "\n" + json.dumps(record))
        file.write("]}")
    return path


def teams_json(path: Path) -> Path:
    units = [{"unit_id": f"team-{n}", "name": f"Team {n}"} for n in range(200)]
    path.write_text(json.dumps({"units": units}))
    return path


def layered_links(cells: int, count: int, seed: int = 1) -> Iterator[tuple[int, int, float]]:
    """Each cell relies on some of the next few thousand; one link in a thousand is two-way."""
    chance = random.Random(seed)
    for start in range(cells - 1):
        later = range(start + 1, min(cells, start + 5000))
        for end in chance.sample(later, min(count // cells, len(later))):
            yield start, end, chance.randint(1, 9)
            if chance.random() < 0.001:
                yield end, start, 1

"""NovusLens against dlt and a dbt snapshot, on the same files, as whole processes, in turn.

    .venv/bin/python benchmarks/against_peers.py [--people N ...] [--telemetry N] [--runs N]
                                                 [--no-dbt]

The peers are installed into an environment of their own. It stops if the results differ.
"""

import argparse
import re
import shutil
import subprocess
import sys
from collections.abc import Callable
from itertools import product
from pathlib import Path
from tempfile import TemporaryDirectory

import seeded
from measuring import Taken, fresh_copy, lens, machine, median, run

PEERS = Path(__file__).resolve().parent / "peers"
QUIET = {"RUNTIME__DLTHUB_TELEMETRY": "false", "DO_NOT_TRACK": "1"}
PEOPLE_FILES = {"csv": seeded.people_csv, "json": seeded.people_json}
# Loads a file into a folder; and says what the folder then holds, as numbers to compare.
Tool = tuple[Callable[[Path, Path], Taken], Callable[[Path, Taken], list[int]]]
_CHANGES = """WITH now AS (FROM {0} WHERE {1} IS NULL), ended AS (FROM {0} WHERE {1} IS NOT NULL)
    SELECT (SELECT count(*) FROM now),
           (SELECT count(*) FROM ended SEMI JOIN now USING (employee_id)),
           (SELECT count(*) FROM ended ANTI JOIN now USING (employee_id))"""
_TOTALS = 'SELECT count(*), count(DISTINCT ("from", "to")) FROM loaded.telemetry'


def install_peers(environment: Path, needed: str) -> Path:
    if not (environment / "bin" / needed).exists():
        print(f"Installing the peers into {environment}", flush=True)
        subprocess.run([sys.executable, "-m", "venv", environment], check=True)
        install = [environment / "bin" / "pip", "install", "-q", "-r", PEERS / "requirements.txt"]
        subprocess.run(install, check=True)
    return environment / "bin"


def asking(tools: Path, sql: str) -> Callable[[Path, Taken], list[int]]:
    def ask(folder: Path, taken: Taken) -> list[int]:
        answer = run(tools / "python", PEERS / "ask.py", folder / "store.duckdb", sql)
        return list(map(int, answer.output.split()))

    return ask


def with_dlt(tools: Path, work: str) -> Callable[[Path, Path], Taken]:
    return lambda folder, file: run(
        tools / "python", PEERS / "with_dlt.py", work, file, folder, **QUIET
    )


def people_tools(tools: Path) -> dict[str, Tool]:
    def ours(folder: Path, file: Path) -> Taken:
        flags = ("--complete", "--export-id", file.stem)
        return lens(folder, "connectors", "people", "--org", "large", "--fixture", file, *flags)

    def our_changes(folder: Path, taken: Taken) -> list[int]:
        counts = {word: int(n) for n, word in re.findall(r"(\d+) ([a-z]+)", taken.output)}
        present = counts["placed"] + counts["moved"] + counts["stayed"]
        return [present, counts["moved"], counts["withdrawn"]]

    def dbt(folder: Path, file: Path) -> Taken:
        # The project never changes, so dbt keeps its first month's parse, as it would in use.
        if not (folder / "snapshots").exists():
            shutil.copytree(PEERS / "dbt", folder, dirs_exist_ok=True)
        shutil.copy(file, folder / "export.csv")
        where = ("--project-dir", folder, "--profiles-dir", folder)
        return run(tools / "dbt", "snapshot", *where, PEER_FOLDER=folder, **QUIET)

    return {
        "NovusLens": (ours, our_changes),
        "dlt": (
            with_dlt(tools, "people"),
            asking(tools, _CHANGES.format("loaded.people", "_dlt_valid_to")),
        ),
        "dbt": (dbt, asking(tools, _CHANGES.format("people", "dbt_valid_to"))),
    }


def telemetry_tools(tools: Path) -> dict[str, Tool]:
    def ours(folder: Path, file: Path) -> Taken:
        flags = ("--org", "large", "--fixture", file, "--source", "tickets")
        return lens(folder, "connectors", "telemetry", *flags, now=seeded.NOW)

    def our_totals(folder: Path, taken: Taken) -> list[int]:
        lens(folder, "project", "--org", "large", now=seeded.NOW)
        model = folder / "orgs" / "large" / "read_model.duckdb"
        sql = "SELECT sum(handoffs), count(*) FROM dependencies"
        return list(map(int, run(sys.executable, PEERS / "ask.py", model, sql).output.split()))

    return {
        "NovusLens": (ours, our_totals),
        "as lines": as_lines((ours, our_totals)),
        "dlt": (with_dlt(tools, "telemetry"), asking(tools, _TOTALS)),
    }


def as_lines(tool: Tool) -> Tool:
    """The same tool, given the JSON Lines file that lies beside each CSV file."""
    load, result = tool
    return lambda folder, file: load(folder, file.with_suffix(".jsonl")), result


def compare(
    title: str, tools: dict[str, Tool], files: list[Path], scratch: Path, runs: int
) -> None:
    """Each tool loads the first file once, and is then timed on the second, from that state."""
    taken: dict[str, list[Taken]] = {name: [] for name in tools}
    for name, (load, _) in tools.items():
        shutil.rmtree(scratch / name, ignore_errors=True)
        (scratch / name).mkdir()
        load(scratch / name, files[0])
        fresh_copy(scratch / name, scratch / f"{name}-before")
    for _ in range(runs):
        for name, (load, _) in tools.items():
            taken[name].append(
                load(fresh_copy(scratch / f"{name}-before", scratch / name), files[1])
            )
    results = {name: result(scratch / name, taken[name][-1]) for name, (_, result) in tools.items()}
    if len(set(map(tuple, results.values()))) > 1:
        sys.exit(f"{title}: the results differ: {results}")
    print(f"{title}; all reached {results['NovusLens']}")
    ours = median(taken["NovusLens"])
    for name, each in taken.items():
        ratio = (
            ""
            if name == "NovusLens"
            else f"  (ours takes {ours.seconds / median(each).seconds:.2f} times this)"
        )
        print(f"  {name:<10} {median(each)}{ratio}", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--people", type=int, nargs="*", default=[1_000_000, 2_000_000])
    parser.add_argument("--telemetry", type=int, default=10_000_000)
    parser.add_argument("--runs", type=int, default=5)
    parser.add_argument("--peers", type=Path, default=PEERS / ".venv", help="their environment")
    parser.add_argument("--no-dbt", action="store_true")
    given = parser.parse_args()
    tools = install_peers(given.peers, "dlt" if given.no_dbt else "dbt")
    listed = run(tools / "python", "-m", "pip", "freeze").output.split()
    print(machine(), *(line for line in listed if line.startswith(("dlt=", "dbt-d", "duckdb="))))
    with TemporaryDirectory() as folder:
        scratch = Path(folder)
        for count, (suffix, write) in product(given.people, PEOPLE_FILES.items()):
            months = [
                write(scratch / f"{month}.{suffix}", count, second=month == "october")
                for month in ("september", "october")
            ]
            taking_part = people_tools(tools)
            if given.no_dbt or suffix != "csv":
                del taking_part["dbt"]
            title = f"Second export of {count:,} people, {suffix} (present, moved, withdrawn)"
            compare(title, taking_part, months, scratch, given.runs)
        if given.telemetry:
            files = [
                seeded.handoffs_csv(scratch / "first.csv", 10, seeded.NOW.replace(month=9)),
                seeded.handoffs_csv(scratch / "bulk.csv", given.telemetry),
            ]
            for file in files:
                seeded.handoffs_lines(file)
            title = f"{given.telemetry:,} telemetry records (handoffs, links)"
            compare(title, telemetry_tools(tools), files, scratch, given.runs)


if __name__ == "__main__":
    main()

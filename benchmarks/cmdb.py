"""Importing a large CMDB. The bar: 100,000 items, 300,000 relationships, 15 s and 1.5 GB."""

import argparse
import csv
import hashlib
import random
import resource
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from measuring import lens, machine

BAR_SECONDS, BAR_BYTES = 15, 1.5e9
TYPES = {
    "Depends on::Used by": 45,
    "Runs on::Runs": 25,
    "Hosts::Hosted on": 5,
    "Connects to::Connected by": 8,
    "Sends data to::Receives data from": 5,
    "Contains::Contained by": 5,
    "Members::Member of": 3,
    "DR provided by::Provides DR for": 1,
    "Owns::Owned by": 3,
}
CLASSES = {"appl": 500, "linux_server": 450, "service": 30, "cluster": 19, "datacenter": 1}


def sys_id(number: int) -> str:
    return hashlib.sha256(str(number).encode()).hexdigest()[:32]


def write_export(folder: Path, items: int, relationships: int) -> None:
    chance = random.Random(1)
    with (folder / "cmdb_ci.csv").open("w", newline="") as file:
        rows = csv.writer(file)
        headers = "sys_id name sys_class_name support_group vendor operational_status owned_by"
        rows.writerow(headers.split())
        for n in range(items):
            (kind,) = chance.choices(list(CLASSES), list(CLASSES.values()))
            vendor = f"Vendor {chance.randrange(500)}" if chance.random() < 0.3 else ""
            status = "Retired" if chance.random() < 0.03 else "Operational"
            group = f"Group {chance.randrange(2000)}"
            rows.writerow(
                [sys_id(n), f"Item {n}", f"cmdb_ci_{kind}", group, vendor, status, f"u{n}"]
            )
    with (folder / "cmdb_rel_ci.csv").open("w", newline="") as file:
        rows = csv.writer(file)
        rows.writerow(["parent", "type", "child", "parent.sys_id", "child.sys_id"])
        for _ in range(relationships):
            (kind,) = chance.choices(list(TYPES), list(TYPES.values()))
            parent, child = sorted(chance.sample(range(items), 2), reverse=True)
            rows.writerow([f"Item {parent}", kind, f"Item {child}", sys_id(parent), sys_id(child)])


def cpu_seconds() -> float:
    used = resource.getrusage(resource.RUSAGE_CHILDREN)
    return used.ru_utime + used.ru_stime


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--items", type=int, default=100_000)
    parser.add_argument("--relationships", type=int, default=300_000)
    given = parser.parse_args()
    print(machine())
    within = True
    with TemporaryDirectory() as scratch:
        home, export = Path(scratch, "home"), Path(scratch, "cmdb")
        export.mkdir()
        write_export(export, given.items, given.relationships)
        sending = ("import", "servicenow", export, "--org", "big", "--alternatives", "Runs on")
        for label, more in (
            ("first import", ()),
            ("import again, changed", ("--vendors-essential",)),
        ):
            before = cpu_seconds()
            taken = lens(home, *sending, *more)
            print(f"{label}: {taken}, {cpu_seconds() - before:.1f} s of CPU")
            within &= taken.seconds < BAR_SECONDS and taken.peak_bytes < BAR_BYTES
    sys.exit(0 if within else "Over the bar.")


if __name__ == "__main__":
    main()

"""The fault harness at full length: SIGKILL, a full disk and a damaged read model.

    .venv/bin/python benchmarks/faults.py [--kills N] [--seed S]
    .venv/bin/python benchmarks/faults.py --points [--dagster-every N] [--write NAME]

With --points it stops each kind of write at every point in turn, in place of killing at random.
Filling the disk mounts a small tmpfs for the home, which takes root.
"""

import argparse
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

from measuring import machine

from novuslens_pipeline_tests.support.crashes.trial import trial_in
from novuslens_pipeline_tests.support.crashes.writes import WRITES
from novuslens_pipeline_tests.support.faults import VICTIMS, small_disk
from novuslens_pipeline_tests.support.faults_in_acts import ACTS, ActsHarness
from novuslens_pipeline_tests.support.installation import Installation
from novuslens_pipeline_tests.support.receivers import webhook


def shake(harness: ActsHarness, kills: int, may_fill: bool) -> None:
    others = {"a damaged read model": 0, "a full disk": 0}
    for turn in range(kills):
        if turn % 2:
            harness.kill(harness.chance.choices(VICTIMS, weights=(3, 8, 6, 1))[0])
        else:
            harness.kill_in(ACTS[turn // 2 % len(ACTS)])
        if turn % 40 == 9:
            harness.damage_read_model()
            others["a damaged read model"] += 1
        if turn % 40 == 29 and may_fill:
            harness.fill_disk()
            others["a full disk"] += 1
        if turn % 20 == 19:
            print(f"{turn + 1} kills, {len(harness.acknowledged)} files acknowledged", flush=True)
    harness.finish()
    print(f"Every check held. Kills: {dict(harness.kills)}. Also: {others}.")
    print(f"{harness.sent} files, {len(harness.acknowledged)} acknowledged, {harness.reads} reads.")


def kill_at_random(folder: str, kills: int, seed: int) -> None:
    with small_disk(Path(folder, "home"), 600) as may_fill, webhook() as receiver:
        running = Installation(folder, projection_seconds=15)
        try:
            running.start()
            with ActsHarness(running, seed, receiver).watched() as harness:
                shake(harness, kills, may_fill)
        finally:
            running.stop()


def stop_at_every_point(folder: str, writes: list[str], dagster_every: int) -> int:
    """Gives the number of points at which a kill does harm."""
    harmful = 0
    with trial_in(folder, dagster_every=dagster_every, thorough=True) as trial:
        for write in writes:
            trial.counts.clear()
            faults = trial.faults(write)
            harmful += len(faults)
            points, states = trial.counts["points"], trial.counts["states"]
            said = f"{write}: {points} points, {states} states checked, {len(faults)} at fault"
            print(said, *faults, sep="\n  ", flush=True)
    return harmful


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--kills", type=int, default=200)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--points", action="store_true")
    parser.add_argument("--dagster-every", type=int, default=1, metavar="N")
    parser.add_argument("--write", action="append", choices=WRITES, metavar="NAME")
    given, started, harmful = parser.parse_args(), time.monotonic(), 0
    with TemporaryDirectory() as folder:
        if given.points:
            harmful = stop_at_every_point(folder, given.write or [*WRITES], given.dagster_every)
        else:
            kill_at_random(folder, given.kills, given.seed)
    print(f"{time.monotonic() - started:.0f} s ({machine()})")
    sys.exit(bool(harmful))


if __name__ == "__main__":
    main()

"""The fault harness at full length: SIGKILL, a full disk and a damaged read model.

    .venv/bin/python benchmarks/faults.py [--kills N] [--seed S]

Filling the disk mounts a small tmpfs for the home, which takes root.
"""

import argparse
import time
from pathlib import Path
from tempfile import TemporaryDirectory

from measuring import machine

from novuslens_pipeline_tests.support.faults import VICTIMS, Harness, small_disk
from novuslens_pipeline_tests.support.installation import Installation


def shake(harness: Harness, kills: int, may_fill: bool) -> None:
    others = {"a damaged read model": 0, "a full disk": 0}
    for turn in range(kills):
        harness.kill(harness.chance.choices(VICTIMS, weights=(3, 8, 6, 1))[0])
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


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--kills", type=int, default=200)
    parser.add_argument("--seed", type=int, default=1)
    given, started = parser.parse_args(), time.monotonic()
    with TemporaryDirectory() as folder, small_disk(Path(folder, "home"), 600) as may_fill:
        running = Installation(folder, projection_seconds=15)
        try:
            running.start()
            with Harness(running, given.seed).watched() as harness:
                shake(harness, given.kills, may_fill)
        finally:
            running.stop()
    print(f"{time.monotonic() - started:.0f} s ({machine()})")


if __name__ == "__main__":
    main()

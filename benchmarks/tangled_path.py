"""Compare the budgeted critical path with the optimum, on seeded tangled maps.

    python benchmarks/tangled_path.py --seeds 5 --time-limit 120

The reference is HiGHS's integer solver on the whole map. It shares no code with the search.
"""

import argparse
import random
import time
from itertools import pairwise

import highspy
import numpy as np

from novuslens_pipeline.twin.critical_path import heaviest_chain

UNIT = 1_000_000
NODES, LINKS, LOOP_NODES, HUBS = 1_200, 4_000, 400, 5
LINKS_IN_LOOP = 1_400
HUB_SHARE = 0.15

Link = tuple[int, int, int]


def tangled_map(seed: int, varied: bool = True) -> list[Link]:
    """Links as (source, target, weight in millionths): 1 to 12 units, or all 1 unit."""
    chance = random.Random(seed)
    loop = range((NODES - LOOP_NODES) // 2, (NODES + LOOP_NODES) // 2)
    hubs = chance.sample(loop, HUBS)

    def pick(nodes: range) -> int:
        return chance.choice(hubs if chance.random() < HUB_SHARE else nodes)

    # Grown from short detours: one ring through every node would plant a perfect answer.
    pairs: set[tuple[int, int]] = set()
    joined, waiting = list(hubs), [node for node in loop if node not in hubs]
    pairs.update(pairwise([*hubs, hubs[0]]))
    while waiting:
        detour = [waiting.pop() for _ in range(min(len(waiting), chance.randint(1, 3)))]
        pairs.update(pairwise([chance.choice(joined), *detour, chance.choice(joined)]))
        joined += detour
    while len(pairs) < LINKS:
        nodes = loop if len(pairs) < LINKS_IN_LOOP else range(NODES)
        source, target = pick(nodes), pick(nodes)
        if source != target and nodes is loop:
            pairs.add((source, target))
        elif source != target and not (source in loop and target in loop):
            pairs.add((min(source, target), max(source, target)))
    label = chance.sample(range(NODES), NODES)
    return [
        (label[source], label[target], UNIT * (chance.randint(1, 12) if varied else 1))
        for source, target in sorted(pairs)
    ]


def reference(links: list[Link], time_limit: float) -> tuple[int, bool]:
    """The optimum and True, or the solver's bound and False if time ran out."""
    deadline = time.monotonic() + time_limit
    highs = highspy.Highs()  # type: ignore[no-untyped-call]
    highs.setOptionValue("output_flag", False)
    highs.setOptionValue("threads", 1)
    highs.setOptionValue("mip_rel_gap", 0.0)
    used = [highs.addBinary(obj=-weight / UNIT) for _, _, weight in links]
    starts = [highs.addBinary() for _ in range(NODES)]
    entering = [[start] for start in starts]
    leaving: list[list[highspy.highs_var]] = [[] for _ in starts]
    for (source, target, _), link in zip(links, used, strict=True):
        leaving[source].append(link)
        entering[target].append(link)
    highs.addConstr(highs.qsum(starts) == 1)
    for node in range(NODES):
        highs.addConstr(highs.qsum(entering[node]) <= 1)
        highs.addConstr(highs.qsum(leaving[node]) - highs.qsum(entering[node]) <= 0)

    bound = float(sum(weight for _, _, weight in links) // UNIT)
    while (seconds_left := deadline - time.monotonic()) > 0:
        highs.setOptionValue("time_limit", seconds_left)
        highs.run()
        bound = min(bound, -highs.getInfo().mip_dual_bound)
        if highs.getModelStatus() != highspy.HighsModelStatus.kOptimal:
            break
        values = highs.getSolution().col_value[: len(links)]
        loops = stray_loops([link for link, on in zip(links, values, strict=True) if on > 0.5])
        if not loops:
            return round(bound) * UNIT, True
        for loop in loops:
            ways_in = [starts[node] for node in loop] + [
                link
                for (source, target, _), link in zip(links, used, strict=True)
                if target in loop and source not in loop
            ]
            for node in sorted(loop)[:3]:
                highs.addConstr(highs.qsum(entering[node]) - highs.qsum(ways_in) <= 0)
    return int(bound + 1e-4) * UNIT, False


def stray_loops(chosen: list[Link]) -> list[set[int]]:
    after = {source: target for source, target, _ in chosen}
    loops = []
    while after:
        first = node = next(iter(after))
        walked = set()
        while node in after:
            walked.add(node)
            node = after.pop(node)
        if node == first:
            loops.append(walked)
    return loops


def main() -> None:
    parser = argparse.ArgumentParser(description="Measure the critical path on tangled maps.")
    parser.add_argument("--seeds", type=int, default=3, help="maps of each kind")
    parser.add_argument("--time-limit", type=float, default=120, help="seconds per reference")
    options = parser.parse_args()
    print("seed  weights  seconds  found  bound  exact  reference   ratio  reference is")
    for seed in range(options.seeds):
        for varied in (False, True):
            links = tangled_map(seed, varied)
            started = time.perf_counter()
            chain = heaviest_chain(NODES, *np.array(links, dtype=np.int64).T)
            finished = time.perf_counter()
            best, proven = reference(links, options.time_limit)
            kind = "the optimum" if proven else "only a bound: time ran out"
            print(
                f"{seed:4}  {'varied' if varied else 'equal':7}  {finished - started:7.2f}  "
                f"{chain.weight // UNIT:5}  {chain.upper_bound // UNIT:5}  {chain.exact!s:5}  "
                f"{best // UNIT:9}  {chain.weight / best:6.1%}  "
                f"{kind} ({time.perf_counter() - finished:.0f} s)",
                flush=True,
            )
            if chain.weight > best or (proven and chain.upper_bound < best):
                raise SystemExit("The search and the reference contradict each other.")


if __name__ == "__main__":
    main()

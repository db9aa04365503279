"""Finds groups of nodes that a relaxed tour visits without properly entering."""

from collections import defaultdict

import numpy as np

from .graph import Floats, Ints

NEGLIGIBLE = 1e-6
LEAST_SHORTFALL = 0.02

Capacities = dict[int, dict[int, float]]


def cut_off_groups(
    sources: Ints, targets: Ints, flows: Floats, visits: Floats
) -> tuple[list[tuple[list[int], int]], int]:
    """Each group with its most visited member, and the steps taken. The last node is the depot."""
    depot = len(visits) - 1
    used = np.flatnonzero(flows > NEGLIGIBLE)
    visited: list[float] = visits.tolist()
    links = list(
        zip(sources[used].tolist(), targets[used].tolist(), flows[used].tolist(), strict=True)
    )
    run_of = _runs(links, visited)
    members = defaultdict(list)
    for node in np.flatnonzero(visits > NEGLIGIBLE).tolist():
        members[run_of[node]].append(node)
    # Flows are held against the links, so that a search from a node finds the least group.
    capacities: Capacities = defaultdict(dict)
    for source, target, flow in links:
        start, end = run_of[source], run_of[target]
        if start != end:
            capacities[end][start] = capacities[end].get(start, 0.0) + flow
            capacities[start].setdefault(end, 0.0)

    groups = []
    steps = 0
    entered, grouped = {depot}, set[int]()
    for run in sorted(members, key=lambda run: -visited[run]):
        if run in entered or run in grouped:
            continue
        group, searched = _short_group(capacities, run, entered, visited[run] - LEAST_SHORTFALL)
        steps += searched
        if group:
            grouped.update(group)
            groups.append(([node for other in group for node in members[other]], run))
        else:
            # Runs come most visited first, so a later one may as well draw on this as the depot.
            entered.add(run)
    return groups, steps


def _runs(links: list[tuple[int, int, float]], visited: list[float]) -> list[int]:
    """Name each node after the first of its run: nodes that pass all their flow straight on."""
    depot = len(visited) - 1
    following = {
        source: target
        for source, target, flow in links
        if depot not in (source, target)
        and max(visited[source], visited[target]) - flow < NEGLIGIBLE
    }
    run_of = list(range(len(visited)))
    followers = set(following.values())
    for first in sorted(following, key=followers.__contains__):
        node = first
        while node in following:
            node = following.pop(node)
            run_of[node] = first
    return run_of


def _short_group(
    capacities: Capacities, start: int, goals: set[int], needed: float
) -> tuple[list[int], int]:
    """The nodes on `start`'s side of a cut below `needed`, if there is one (Edmonds-Karp)."""
    sent: dict[tuple[int, int], float] = {}
    steps = 0
    while needed > NEGLIGIBLE:
        came_from, queue = {start: start}, [start]
        for node in queue:
            if node in goals:
                break
            steps += len(capacities[node])
            for other, capacity in capacities[node].items():
                if other not in came_from and capacity - sent.get((node, other), 0) > NEGLIGIBLE:
                    came_from[other] = node
                    queue.append(other)
        else:
            return queue, steps
        path = []
        while node != start:
            path.append((came_from[node], node))
            node = came_from[node]
        amount = min(capacities[near][far] - sent.get((near, far), 0) for near, far in path)
        for near, far in path:
            sent[near, far] = sent.get((near, far), 0) + amount
            sent[far, near] = -sent[near, far]
        needed -= amount
    return [], steps

"""Crowds: the time of an update, a jam, and a long game."""

import gc
import time

import numpy as np
from scipy.spatial.distance import pdist

from benchmarks import maps as generate
from benchmarks.frames import full_tick_ms, resident_mb
from benchmarks.timing import show
from pathplugin import Crowd, Grid, PathScheduler, Profile, SchedulerConfig

BOAT = {"speed": 6, "radius": 0.4}


def crowds(maps):
    """Crowd.update for 2,000 avoiding units, and for ten such seas as one."""
    tick = full_tick_ms(generate.islands(1024))
    few, many = _update_ms(1, 1), _update_ms(5, 2)
    rows = [[2000, few, few / tick, 1], [20_000, many, many / tick, many / few]]
    show("Crowd.update", ["units", "ms", "× a full tick", "× 2,000 units"], rows)


def _update_ms(across, down):
    sea = generate.islands(256, count=2000)
    grid = Grid(np.tile(sea.costs, (down, across)))
    grid.prepare()
    crowd = Crowd(PathScheduler(grid, SchedulerConfig(10**9, max_results=10**9)))
    for corner in 256 * np.argwhere(np.ones((across, down))):
        for start, goal in grid.to_world(sea.queries + corner):
            crowd.add(start, **BOAT).go_to(goal)
    times = []
    for _ in range(300):
        crowd.scheduler.tick()
        started = time.perf_counter()
        crowd.update(1 / 60)
        times.append(time.perf_counter() - started)
    return 1000 * np.median(times[60:])


def strait(maps):
    """Two fleets of 100 cross in a strait 6 cells wide and 10 long."""
    grid, tracks = cross_strait()
    x, y = grid.to_cell(tracks.reshape(-1, 2)).T
    overlaps = [1 - pdist(frame) / (2 * BOAT["radius"]) for frame in tracks]
    deepest = [100 * max(overlap.max(), 0) for overlap in overlaps]
    row = [len(tracks) / 60, np.isinf(grid.costs[y, x]).sum(), np.median(deepest), max(deepest)]
    header = ["all arrive, s", "times on land", "deepest overlap in a median frame, %", "ever, %"]
    show("Two fleets in a strait", header, [row])
    return grid, tracks


def cross_strait():
    costs = np.ones((40, 70))
    costs[:17, 30:40] = costs[23:, 30:40] = 0
    grid, west = Grid(costs), np.argwhere(np.ones((10, 10))) * 1.5 + (5.5, 13.5)
    crowd, east, tracks = Crowd(PathScheduler(grid)), west + np.array([46, 0]), []
    trips = zip([*west, *east], [*east, *west], strict=True)
    orders = [crowd.add(start, **BOAT).go_to(goal) for start, goal in trips]
    while not all(order.done() for order in orders) and len(tracks) < 60 * 300:
        crowd.scheduler.tick()
        crowd.update(1 / 60)
        tracks.append(crowd.positions)
    return grid, np.array(tracks)


def soak(maps):
    """100,000 frames of orders, edits, links, cancels and removals."""
    random, grid = np.random.default_rng(9), Grid(generate.islands(128, scale=4).costs)
    crowd, unsettled, rows = Crowd(PathScheduler(grid)), set(), []
    link = (0, 0), (1, 1)
    grid.add_link(*link, 1)

    def add():
        profile = Profile(size=int(random.integers(1, 3)))
        crowd.add(random.uniform(0, 128, 2), profile=profile, **BOAT)

    for _ in range(200):
        add()
    for frame in range(1, 100_001):
        order = crowd.units[random.integers(200)].go_to(random.uniform(0, 128, 2))
        unsettled.add(order)
        order.add_done_callback(unsettled.discard)
        if frame % 7 == 0:
            order.cancel()
        if frame % 5 == 0:
            grid.set_cost(random.integers(128, size=2), random.choice([0, 1, 1, 1, 2]))
        if frame % 50 == 0:
            crowd.units[0].remove()
            add()
            grid.remove_link(*link)
            link = random.integers(64, size=2), random.integers(64, 128, size=2)
            grid.add_link(*link, 5)
        crowd.scheduler.tick()
        crowd.update(1 / 60)
        if frame % 20_000 == 0:
            rows.append([frame, resident_mb(), len(gc.get_objects()), len(unsettled)])
    while unsettled and frame < 130_000:  # let the last orders run out
        crowd.scheduler.tick()
        crowd.update(1 / 60)
        frame += 1
    rows.append([frame, resident_mb(), len(gc.get_objects()), len(unsettled)])
    show("Soak", ["frame", "MB", "objects", "unsettled orders"], rows)

"""Crowds: the time of an update and of an order, a jam, and a long game."""

import gc
import itertools
import math
import time

import numpy as np
from scipy.spatial.distance import pdist

from benchmarks import maps as generate
from benchmarks.frames import resident_mb
from benchmarks.timing import show
from pathplugin import Crowd, Grid, PathScheduler, Profile, SchedulerConfig, distance_field

BOAT = {"speed": 6, "radius": 0.4}
SOLDIER = {"speed": 3, "radius": 0.4}


def crowds(maps):
    """A whole Crowd.update beside RVO2's step alone, at one unit to four cells, in CPU time."""
    rows = []
    for count in (1000, 10_000):
        side, starts, goals = _milling(count)
        (moving, resting), theirs = _update_ms(side, starts, goals), _rvo2_ms(starts, goals)
        rows.append([count, moving, theirs, theirs / moving, resting])
    header = ["units", "update, ms", "RVO2's step, ms", "times as fast", "update at rest, ms"]
    show("Units that cross open ground every way", header, rows)


def _milling(count):
    """Each unit starts in a square of four cells, and is bound for another."""
    across = math.ceil(math.sqrt(count))
    random, squares = np.random.default_rng(0), 2.0 * np.argwhere(np.ones((across, across)))
    starts, goals = (
        random.permutation(squares)[:count] + random.uniform(0.5, 1.5, (count, 2)) for _ in "ab"
    )
    return 2 * across, starts, goals


def _update_ms(side, starts, goals):
    grid = Grid(np.ones((side, side)))
    grid.prepare()
    crowd = Crowd(PathScheduler(grid, SchedulerConfig(10**9, max_results=10**9)))
    units = crowd.add_many(starts, **SOLDIER)

    def update():
        crowd.update(1 / 60)

    resting = _mean_ms(crowd.scheduler.tick, update)
    for unit, goal in zip(units, goals, strict=True):
        unit.go_to(goal)
    return _mean_ms(crowd.scheduler.tick, update), resting


def _rvo2_ms(starts, goals):
    """As in its own examples, an agent heeds its ten nearest neighbours within ten radii."""
    import pyrvo

    simulator, (speed, radius) = pyrvo.RVOSimulator(), SOLDIER.values()
    simulator.set_time_step(1 / 60)
    simulator.set_agent_defaults(10 * radius, 10, 1.0, 1.0, radius, speed)
    agents = [simulator.add_agent(start) for start in starts.tolist()]

    def aim():
        ways = goals - [simulator.get_agent_position(agent).to_tuple() for agent in agents]
        ways *= speed / np.linalg.norm(ways, axis=1, keepdims=True).clip(min=speed / 60)
        for agent, way in zip(agents, ways.tolist(), strict=True):
            simulator.set_agent_pref_velocity(agent, way)

    return _mean_ms(aim, simulator.do_step)


def _mean_ms(untimed, timed):
    """The mean over three seconds of play, after the first."""
    times = []
    for _ in range(240):
        untimed()
        started = time.process_time()
        timed()
        times.append(time.process_time() - started)
    return 1000 * np.mean(times[60:])


def orders(maps):
    """What it costs to order 1,000 units on a prepared 512 × 512 map, and when they set off."""
    rows, grid = [], Grid(generate.islands(512).costs)
    grid.prepare()
    costs = distance_field(grid, np.argwhere(grid.costs[256:, 256:] < np.inf)[0, ::-1] + 256).costs
    cells = np.argwhere(np.isfinite(costs))[:, ::-1]
    by_corner = grid.to_world(cells[cells.sum(axis=1).argsort(kind="stable")])
    armies = {
        "an army": by_corner[:2000:2],
        "scattered": np.random.default_rng(0).permutation(by_corner)[:1000],
    }
    for (name, starts), formation in itertools.product(armies.items(), (None, "keep")):
        if name == "an army" or formation is None:
            label = f"{name}, in formation" if formation else name
            rows.append([label, *_click(grid, starts, by_corner[-3000], formation)])
    alone = _click(grid, armies["scattered"], by_corner[-3000], "keep", by_corner[::-97])
    rows.append(["scattered, in formation, replacing 1,000 orders", *alone])
    header = [
        "units",
        "move(), ms",
        "repeated, ms",
        "frames until all move",
        "until all have a way",
    ]
    show("One click for 1,000 units", header, rows)


def _click(grid, starts, point, formation, own_goals=()):
    with PathScheduler(grid) as scheduler:
        crowd = Crowd(scheduler)
        units, times = crowd.add_many(starts, **SOLDIER), []
        for aside in (*np.arange(0.1, 0, -0.01), 0, 0):  # each replaces the one before
            if len(own_goals) and len(times) < 11:
                for unit, goal in zip(units, own_goals[: len(units)], strict=True):
                    unit.go_to(goal)
                scheduler.tick()
                crowd.update(1 / 60)
            started = time.process_time()
            crowd.move(units, point + aside, formation=formation)
            times.append(1000 * (time.process_time() - started))
        frames, set_off, is_moving = 0, 0, np.zeros(len(units), bool)
        while crowd.waiting.any() or not is_moving.all():
            scheduler.tick()
            crowd.update(1 / 60)
            frames, set_off = frames + crowd.waiting.any(), set_off + (not is_moving.all())
            is_moving |= crowd.velocities.any(axis=1)
    return np.median(times[:-1]), times[-1], set_off, frames + 1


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

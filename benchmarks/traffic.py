"""Traffic, beside PIBT and beside a table for each goal."""

import time

import numpy as np
import tcod.path
from scipy import ndimage

from benchmarks import maps as generate
from benchmarks.frames import in_new_process, resident_mb
from benchmarks.pibt import Pibt
from benchmarks.timing import show
from pathplugin import Grid, PathScheduler, Traffic, find_path

MOST_TURNS = 1000


def traffic(maps):
    """Agents in turns: time lost on the way, speed and memory, a chase, and ticks."""
    case = maps.named("den520d") or [generate.islands(256)]
    name, is_open = case[0].name, np.isfinite(case[0].costs)
    _show_quality({name: (is_open, 1000), **_narrow_maps()})
    seconds, first, megabytes = in_new_process(_whole_run, is_open)
    tables = _time_tables(is_open)
    header = ["whole run, s", "first turn, s", "tcod's tables, s", "ratio", "MB added"]
    rows = [[seconds, first, tables, seconds / tables, megabytes]]
    show(f"1,000 agents on {name}, 4-way", header, rows)
    rows = [
        [label, diagonal, *_chase(ground, diagonal)]
        for label, ground in _dungeons().items()
        for diagonal in ("never", "no_corners")
    ]
    header = ["map", "diagonal", "mean ms a turn", "99th percentile"]
    show("200 monsters chase a player, 80 × 50", header, rows)
    header = ["ticks for the first turn", "for a later one", "median ms a tick", "longest"]
    show(f"request_step for 1,000 agents on {name}", header, [_by_requests(is_open)])


def _largest(is_open):
    labels, _ = ndimage.label(is_open)
    return labels == np.bincount(labels[is_open]).argmax()


def _trips(is_open, count, seed=0):
    cells, random = np.argwhere(_largest(is_open))[:, ::-1], np.random.default_rng(seed)
    return random.permutation(cells)[:count], random.permutation(cells)[:count]


def _narrow_maps():
    warehouse = np.ones((31, 77), bool)
    for y, x in np.ndindex(10, 6):
        warehouse[1 + 3 * y : 3 + 3 * y, 6 + 11 * x : 16 + 11 * x] = False
    return {
        "rooms with narrow doors, 64²": (np.isfinite(generate.rooms(64, room=8).costs), 500),
        "clutter 20%, 32²": (np.isfinite(generate.clutter(32, 0.2).costs), 250),
        "clutter 33%, 48²": (np.isfinite(generate.clutter(48, 0.33).costs), 150),
        "warehouse with narrow aisles": (warehouse, 250),
    }


def _dungeons():
    rooms = np.isfinite(generate.rooms(80, 50, room=10).costs)
    clutter = np.random.default_rng(3).random((50, 80)) > 0.2
    return {"open": np.ones((50, 80), bool), "clutter 20%": clutter, "rooms": rooms}


def _play(mover, positions, goals):
    """The turns that agents begin or end away from their goals, and how many never get home."""
    lost, away = 0, (positions != goals).any(axis=1)
    for _ in range(MOST_TURNS):
        if not away.any():
            break
        positions = mover.step(positions, goals)
        before, away = away, (positions != goals).any(axis=1)
        lost += (before | away).sum()
    return lost, away.sum()


def _show_quality(cases):
    rows = []
    for name, (is_open, count) in cases.items():
        is_open, totals, shortest = _largest(is_open), np.zeros((3, 2)), 0
        for seed in range(1 if count >= 1000 else 5):
            trips = _trips(is_open, count, seed)
            peer = Pibt(is_open, *trips)
            movers = Traffic(Grid(is_open, diagonal="never")), peer.begin(False), peer.begin(True)
            totals += [_play(mover, *trips) for mover in movers]
            shortest += peer.lengths.sum()
        shown = [f"{lost / shortest:.3f}" + f" ({n:.0f} stuck)" * bool(n) for lost, n in totals]
        rows.append([name, count, *shown, totals[0, 0] / totals[1:, 0].min()])
    header = ["map", "agents", "Traffic", "PIBT", "PIBT with swaps", "ratio to the better"]
    show("Turns away from the goal, over the sum of the shortest paths", header, rows)


def _whole_run(is_open):
    Traffic(Grid([[1, 1]])).step([(0, 0)], [(1, 0)])
    grid, (positions, goals) = Grid(is_open, diagonal="never"), _trips(is_open, 1000)
    before, started, times = resident_mb(), time.perf_counter(), []
    mover, most = Traffic(grid), 0
    while (positions != goals).any():
        positions = mover.step(positions, goals)
        times.append(time.perf_counter() - started)
        most = max(most, resident_mb()) if len(times) % 50 == 1 else most
    return times[-1], times[0], most - before


def _time_tables(is_open):
    costs, started = is_open.astype(np.int8), time.perf_counter()
    for x, y in _trips(is_open, 1000)[1]:
        table = tcod.path.maxarray(costs.shape, dtype=np.int32)
        table[y, x] = 0
        tcod.path.dijkstra2d(table, costs, 1, None, out=table)
    return time.perf_counter() - started


def _chase(is_open, diagonal, games=5, turns=60):
    """The player runs through the monsters, which start all over the map."""
    grid, times = Grid(is_open, diagonal=diagonal), []
    for seed in range(games):
        monsters, stops = _trips(is_open, 200, seed)
        legs = (find_path(grid, *stops[leg : leg + 2]).nodes[1:] for leg in range(8))
        mover = Traffic(grid)
        for player in map(tuple, np.concatenate([*legs])[:turns].tolist()):
            started = time.perf_counter()
            monsters = mover.step(monsters, [player] * 200, fixed=[player])
            times.append(1000 * (time.perf_counter() - started))
    return np.mean(times), np.percentile(times, 99)


def _by_requests(is_open):
    grid, (positions, goals) = Grid(is_open, diagonal="never"), _trips(is_open, 1000)
    grid.prepare()
    scheduler, mover, ticks, times = PathScheduler(grid), Traffic(grid), [], []
    agent = scheduler.register()
    for _ in range(100):
        future, before = agent.request_step(mover, positions, goals), len(times)
        while not future.done():
            times.append(scheduler.tick().elapsed_ms)
        positions = future.result()
        ticks.append(len(times) - before)
    return ticks[0], np.mean(ticks[1:]), np.median(times), max(times)

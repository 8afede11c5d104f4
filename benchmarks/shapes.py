"""Thin walls, wrapping and floors, each beside a plain grid of the same size and layout.

The plain grid has blocked cells in place of thin walls, and holds floors side by side.
"""

import numpy as np

from benchmarks import maps as generate
from benchmarks.timing import by_awaiting, by_batch, by_find_path, show, timed
from pathplugin import Floors, Grid, connected, distance_field

_ROOM, _STAIRS = 16, 6


def shapes(maps):
    """Thin walls, wrapping and floors, beside plain grids."""
    rows = []
    for width, height, scale in (80, 50, 3), (512, 512, 12):
        islands, rooms = generate.islands(width, height, scale=scale), generate.rooms(width, height)
        cases = {"islands": islands, "weighted": islands.with_patches(), "rooms": rooms}
        for name, case in cases.items():
            for shape in thin_rooms if name == "rooms" else fences, wrapping, floors:
                ours, plain = shape(case.sample(300 if width < 100 else 100))
                ratios = np.divide(_times(*ours), _times(*plain))
                rows.append([f"{name}, {width} × {height}", shape.__doc__, *ratios])
    header = ["map", "with", "find_path", "smooth", "batch", "awaited", "field", "prepare"]
    show("New shapes of world: their time over a plain grid's", header, rows)


def _times(world, queries):
    def afresh():
        world.views.invalidate()
        world.prepare()

    is_small = world.costs.size < 100_000
    goals = [goal for _, goal in queries[: 10 if is_small else 1]]
    runs = [
        afresh,
        lambda: by_find_path(world, queries),
        lambda: by_find_path(world, queries, smooth=True),
        by_batch(world, queries),
        lambda: [distance_field(world, goal).costs for goal in goals],
    ]
    prepare, path, smooth, batch, field = (
        timed(run, 3 if is_small or run is not afresh else 1)[0] for run in runs
    )
    return path, smooth, batch, timed(by_awaiting(world, queries))[0], field, prepare


# Each of these gives a world and its queries, and then the same as a plain grid.


def fences(case):
    """thin fences"""
    grid, plain, random = Grid(case.costs), Grid(case.costs), np.random.default_rng(5)
    for across in (1, 0), (0, 1):
        firsts = random.integers(
            np.array(case.costs.shape[::-1]) - 8, size=(grid.costs.size // 400, 2)
        )
        cells = (firsts[:, None] + np.outer(range(8), across[::-1])).reshape(-1, 2)
        grid.close_edge(cells, cells + across)
        plain.set_cost(cells, 0)
    queries = [
        ends for ends in case.queries if connected(plain, *ends) and connected(plain, *ends[::-1])
    ]
    return (grid, queries), (plain, queries)


def thin_rooms(case):
    """thin walls"""
    grid, walls = Grid(np.ones(case.costs.shape)), np.argwhere(np.isinf(case.costs))[:, ::-1]
    for axis, across in enumerate([(1, 0), (0, 1)]):
        cells = walls[(walls[:, axis] % _ROOM == 0) & (walls[:, axis] > 0)]
        grid.close_edge(cells, cells - across)
    return (grid, case.queries), (Grid(case.costs), case.queries)


def wrapping(case):
    """both seams"""
    return (Grid(case.costs, wrap="xy"), case.queries), (Grid(case.costs), case.queries)


def floors(case):
    """2 floors"""
    below = np.pad(case.costs, ((0, 1), (0, 0)), constant_values=np.inf)
    world, plain = Floors([case.costs] * 2), Grid(np.vstack([below, case.costs]))

    def flat(x, y, z):
        return x, y + z * len(below)

    for cell, _ in case.queries[:_STAIRS]:
        world.add_link((*cell, 0), (*cell, 1), 2)
        plain.add_link(cell, flat(*cell, 1), 2)
    levels = np.random.default_rng(6).integers(2, size=(len(case.queries), 2)).tolist()
    queries = [((*a, z), (*b, w)) for (a, b), (z, w) in zip(case.queries, levels, strict=True)]
    return (world, queries), (plain, [(flat(*a), flat(*b)) for a, b in queries])

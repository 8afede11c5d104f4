"""Maps that never stop changing, and many requests for one goal."""

import time

import numpy as np

from benchmarks.timing import prepared, show_with_mean, timed
from pathplugin import PathScheduler

AGENTS, FRAMES, STORM = 100, 300, 32


def living(maps):
    """A path's CPU time under edits, on weighted maps where 100 agents keep asking."""
    rows = []
    for case in maps.main():
        case = case.with_patches()
        quiet, *edited = (play(case, editor)[0] for editor in EDITORS.values())
        rows.append([case.name, 1e6 * quiet, *(seconds / quiet for seconds in edited)])
    header = ["map", "quiet, µs", *[*EDITORS][1:]]
    show_with_mean("A path's time with edits and repairs, × that on a quiet map", header, rows)


def play(case, editor):
    """The seconds and the nodes for each path that is not provisional."""
    grid, random, served = prepared(case), np.random.default_rng(9), 0
    scheduler, edit = PathScheduler(grid), editor(grid, np.random.default_rng(10))

    def ask(agent):
        def again(future):
            nonlocal served
            if not future.cancelled():
                served += not future.result().provisional
                ask(agent)

        query = case.queries[random.integers(len(case.queries))]
        agent.request_path(*query).add_done_callback(again)

    for _ in range(AGENTS):
        ask(scheduler.register())
    started = time.process_time()
    for frame in range(FRAMES):
        edit(frame)
        scheduler.tick()
    seconds = time.process_time() - started
    scheduler.close()
    return seconds / served, scheduler.statistics().nodes / served


def _digging(grid, random):
    """Walls that an open cell lies beside, as a miner would reach them."""
    is_open = np.pad(np.isfinite(grid.costs), 1)
    beside = is_open[:-2, 1:-1] | is_open[2:, 1:-1] | is_open[1:-1, :-2] | is_open[1:-1, 2:]
    walls = random.permutation(np.argwhere(beside & np.isinf(grid.costs))[:, ::-1]).tolist()
    return lambda frame: grid.set_cost(tuple(walls[frame]), 1)


def _storm(grid, random):
    calm, top = grid.costs.copy(), (grid.height - STORM) // 2

    def edit(frame):
        left = frame % (grid.width - STORM - 1)
        patch = calm[top : top + STORM, left : left + STORM + 1].copy()
        patch[:, 1:] *= 4 if frame % (grid.width - STORM - 1) < grid.width - STORM - 2 else 1
        grid.paste(patch, at=(left, top))

    return edit


def _danger(grid, random):
    """Smooth hills of danger round a few enemies, added to the terrain."""
    calm, (y, x) = grid.costs.copy(), np.ogrid[: grid.height, : grid.width]

    def danger():
        enemies = random.random((8, 2)) * (grid.width, grid.height)
        return sum(4 * np.exp(-((x - ex) ** 2 + (y - ey) ** 2) / 40**2) for ex, ey in enemies)

    layers = [calm + danger() for _ in range(FRAMES // 30)]
    return lambda frame: frame % 30 or grid.paste(layers[frame // 30])


EDITORS = {
    "quiet": lambda grid, random: lambda frame: None,
    "digging": _digging,
    "a storm": _storm,
    "a danger map": _danger,
}


def rally(maps):
    """1,000 requests for one goal, beside 1,000 for goals of their own, on weighted maps."""
    rows = [_rally_on(case.with_patches()) for case in maps.main()]
    show_with_mean("1,000 requests", ["map", "own goals, ms", "one goal, × as fast"], rows)


def _rally_on(case):
    scheduler, random = PathScheduler(prepared(case)), np.random.default_rng(11)
    trips = [case.queries[index] for index in random.integers(len(case.queries), size=1000)]
    agents = [scheduler.register() for _ in trips]

    def serve(goal=None):
        for agent, (start, own) in zip(agents, trips, strict=True):
            agent.request_path(start, goal or own)
        while scheduler.tick().pending:
            pass

    apart, together = timed(serve, 2)[0], timed(lambda: serve(trips[0][1]), 2)[0]
    return [case.name, 1e3 * apart, apart / together]

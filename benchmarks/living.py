"""Maps that never stop changing, and many requests for one goal."""

import gc
import time
from functools import partial

import numpy as np

from benchmarks.timing import prepared, show_with_mean, timed
from pathplugin import PathScheduler, SchedulerConfig

AGENTS, FRAMES, STORM, FRAME = 100, 300, 32, 1 / 60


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
    game = Game(case, editor, AGENTS, SchedulerConfig())
    gc.collect()  # or a full collection, over every map's queries, lands in one game of them all
    started = time.process_time()
    for frame in range(FRAMES):
        game.update(frame)
    seconds = time.process_time() - started
    game.scheduler.close()
    return seconds / game.served, game.scheduler.statistics().nodes / game.served


class Game:
    """Each of its agents asks again as soon as it is answered."""

    def __init__(self, case, editor, agents, config):
        grid, self.random, self.served = prepared(case), np.random.default_rng(9), 0
        self.scheduler, self.queries = PathScheduler(grid, config), case.queries
        self.edit = editor(grid, np.random.default_rng(10))
        for _ in range(agents):
            self.ask(self.scheduler.register())

    def ask(self, agent):
        def again(future):
            if not future.cancelled():
                self.served += not future.result().provisional
                self.ask(agent)

        query = self.queries[self.random.integers(len(self.queries))]
        agent.request_path(*query).add_done_callback(again)

    def update(self, frame):
        self.edit(frame)
        self.scheduler.tick()


def workers(maps):
    """400 agents at 60 frames a second while digging, with Python busy for half of each frame."""
    default, rows = SchedulerConfig(), []
    threaded = default.replace(workers=1, node_budget=8 * default.node_budget)
    for case in maps.main():
        (alone, ms_alone), (helped, ms_helped) = (
            play_in_real_time(case.with_patches(), config) for config in (default, threaded)
        )
        rows.append([case.name, alone, ms_alone, helped / alone, ms_helped / ms_alone])
    header = ["map", "paths a second", "game's thread, ms a frame", "× the paths", "× the time"]
    show_with_mean("The default, and one worker with eight times the budget", header, rows)


def play_in_real_time(case, config):
    """Paths a second, and the milliseconds of each frame that edits, ticks and callbacks take."""
    game, taken = Game(case, _digging, 400, config), 0
    started = due = time.perf_counter()
    for frame in range(FRAMES):
        before = time.perf_counter()
        game.update(frame)
        after = time.perf_counter()
        while time.perf_counter() < after + FRAME / 2:
            pass
        taken, due = taken + after - before, max(due + FRAME, time.perf_counter())
        time.sleep(max(due - time.perf_counter(), 0))
    seconds = time.perf_counter() - started
    game.scheduler.close()
    return game.served / seconds, 1e3 * taken / FRAMES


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


def _danger(grid, random, falloff=lambda distance: np.exp(-(distance**2))):
    """Hills of danger round a few enemies, added to the terrain. By default they never end."""
    calm, (y, x) = grid.costs.copy(), np.ogrid[: grid.height, : grid.width]

    def danger():
        enemies = random.random((8, 2)) * (grid.width, grid.height)
        return sum(4 * falloff(np.hypot(x - ex, y - ey) / 40) for ex, ey in enemies)

    layers = [calm + danger() for _ in range(FRAMES // 30)]
    return lambda frame: frame % 30 or grid.paste(layers[frame // 30])


EDITORS = {
    "quiet": lambda grid, random: lambda frame: None,
    "digging": _digging,
    "a storm": _storm,
    "a danger map": _danger,
    "danger within a range": partial(_danger, falloff=lambda distance: np.maximum(1 - distance, 0)),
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

"""How anything is timed and shown, and the ways of asking pathplugin for paths."""

import asyncio
import gc
import math
import time
import weakref
from statistics import geometric_mean

import numpy as np

from pathplugin import FrameLoop, Grid, PathScheduler, find_path, find_paths

FLEET = 25


def timed(run, repeats=3):
    """The best of a few runs, in seconds, and what the last one returned."""
    best = math.inf
    for _ in range(repeats):
        gc.collect()
        started = time.perf_counter()
        returned = run()
        best = min(best, time.perf_counter() - started)
    return best, returned


def prepared(case):
    grid = Grid(case.costs, diagonal=case.diagonal)
    grid.prepare()
    return grid


def by_find_path(world, queries, **options):
    return [find_path(world, start, goal, **options) for start, goal in queries]


def by_batch(world, queries, **options):
    """The arrays that a game would read are made too."""
    starts, goals = np.array(queries).swapaxes(0, 1)

    def run():
        paths = find_paths(world, starts, goals, **options)
        return paths.nodes is not None and paths.costs is not None and paths

    return run


def by_awaiting(world, queries, **options):
    """Under the default config, a fleet of coroutines that each await a share of the queries.

    Like a game's, they are already running: making a task is not part of a request.
    """
    scheduler, results = PathScheduler(world), {}
    loop = FrameLoop(scheduler)
    orders = [asyncio.Event() for _ in range(min(FLEET, len(queries)))]

    async def sail(number, agent):
        while await orders[number].wait():
            orders[number].clear()
            for index in range(number, len(queries), FLEET):
                results[index] = await agent.request_path(*queries[index], **options)

    def run():
        results.clear()
        for order in orders:
            order.set()
        while len(results) < len(queries):
            loop.step()
        return [results[index] for index in range(len(queries))]

    for number in range(len(orders)):
        loop.spawn(sail(number, scheduler.register()))
    weakref.finalize(run, loop.close)
    return run


def by_new_tasks(world, queries):
    """The dearest way: a new event loop, and a new agent and task for every query."""
    scheduler = PathScheduler(world)

    async def ask(query):
        return await scheduler.register().request_path(*query)

    def run():
        with FrameLoop(scheduler) as loop:
            tasks = [loop.spawn(ask(query)) for query in queries]
            while loop.step().pending:
                pass
        return [task.result() for task in tasks]

    return run


def check_costs(results, expected, tolerance=1e-6):
    costs = np.array([result.cost for result in results])
    wrong = np.flatnonzero(np.abs(costs - expected) > tolerance * np.maximum(costs, 1))
    if len(wrong):
        raise SystemExit(f"wrong cost: {costs[wrong[0]]}, not {expected[wrong[0]]}")


def show(title, header, rows):
    """Print a Markdown table."""
    cells = [header, *([_text(value) for value in row] for row in rows)]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    cells.insert(1, ["-" * width for width in widths])
    print(f"\n## {title}\n")
    for row in cells:
        print("| " + " | ".join(map(str.ljust, row, widths)) + " |", flush=True)


def show_with_mean(title, header, rows):
    mean = ["geometric mean", *map(geometric_mean, list(zip(*rows, strict=True))[1:])]
    show(title, header, [*rows, mean] if len(rows) > 1 else rows)
    return dict(zip(header, mean, strict=True))


def _text(value):
    if isinstance(value, str):
        return value
    return f"{value:,.0f}" if abs(value) >= 100 or value == int(value) else f"{value:.3g}"

"""What a game feels: waits, the time of a tick, memory and start-up."""

import gc
import multiprocessing
import resource
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import numpy as np

from benchmarks import maps as generate
from benchmarks.timing import by_find_path, prepared, show, show_with_mean, timed
from pathplugin import Grid, PathScheduler, SchedulerConfig

AGENTS = 10_000


def waits(maps):
    """The mean wait of 1,000 mixed requests under each policy."""
    for options in ({}, {"accelerate": False}):
        rows = [_waits_on(case, options) for case in maps.main()]
        header = ["map", "fifo, ticks", "round_robin ÷ fifo", "balanced ÷ fifo"]
        show_with_mean(f"Mean wait, {'textbook' if options else 'default'} searches", header, rows)


def _waits_on(case, options):
    grid, random = prepared(case), np.random.default_rng(6)
    queries = [case.queries[index] for index in random.integers(len(case.queries), size=1000)]

    def serve(policy, budget):
        scheduler = PathScheduler(grid, SchedulerConfig(budget, policy=policy))
        for query in queries:
            scheduler.register().request_path(*query, **options)
        while scheduler.tick().pending:
            pass
        return scheduler.statistics()

    budget = serve("fifo", 10**9).nodes // 150
    fifo, *others = (serve(p, budget).mean_wait_ticks for p in ("fifo", "round_robin", "balanced"))
    return [case.name, fifo, *(wait / fifo for wait in others)]


def spikes(maps):
    """10,000 agents on an unprepared 1024 × 1024 map, with an edit every ten ticks."""
    rows = [
        [name, *in_new_process(_storm, *arguments)]
        for name, arguments in {
            "long trips": (False, None),
            "one step each": (True, None),
            "long trips, time_budget_ms=1": (False, 1.0),
        }.items()
    ]
    header = ["requests", "yardstick ms", "median", "99th", "worst", "ticks to serve", "peak MB"]
    show("Ticks in CPU time, × a full tick of textbook A* (or × the time budget)", header, rows)


def _storm(one_step, time_budget_ms):
    case = generate.islands(1024, count=AGENTS)
    yardstick = time_budget_ms or full_tick_ms(case)
    config = SchedulerConfig(10**9, time_budget_ms) if time_budget_ms else SchedulerConfig()
    grid, random = Grid(case.costs), np.random.default_rng(7)
    scheduler = PathScheduler(grid, config)
    for (x, y), goal in case.queries:
        scheduler.register().request_path((x, y), (abs(x - 1), y) if one_step else goal)
    gc.collect()
    times, served = [], 0
    while not served or len(times) < 1500:  # long enough to see the tables being built
        if len(times) % 10 == 0:
            cell = tuple(random.integers(1024, size=2).tolist())
            grid.set_cost(cell, 1 if grid.costs[cell[::-1]] == np.inf else 0)
        report, milliseconds = _timed_tick(scheduler)
        times.append(milliseconds if report.nodes else np.nan)
        served = served or (not report.pending and len(times))
    return [yardstick, *np.nanpercentile(times, [50, 99, 100]) / yardstick, served, _peak_mb()]


def full_tick_ms(case):
    """The median tick that spends the default budget on textbook A*."""
    scheduler = PathScheduler(Grid(case.costs), SchedulerConfig(policy="fifo"))
    for query in case.queries[:300]:
        scheduler.register().request_path(*query, accelerate=False)
    milliseconds = np.median([_timed_tick(scheduler)[1] for _ in range(200)])
    scheduler.close()
    return milliseconds


def _timed_tick(scheduler):
    started = time.thread_time()
    report = scheduler.tick()
    return report, 1000 * (time.thread_time() - started)


def memory(maps):
    """Memory and tick time as the queue grows, on a 1024 × 1024 map."""
    rows = [
        [policy, count, *in_new_process(_queue_up, policy, count)]
        for policy in ("balanced", "round_robin", "fifo")
        for count in (100, AGENTS)
    ]
    header = ["policy", "requests", "MB added in 1,000 ticks", "µs for a tick of 100 nodes"]
    show("Textbook searches, queued", header, rows)


def _queue_up(policy, count):
    case = generate.islands(1024, count=count)
    scheduler = PathScheduler(Grid(case.costs), SchedulerConfig(100, policy=policy))
    before = resident_mb()
    for query in case.queries:
        scheduler.register().request_path(*query, accelerate=False)
    overhead = np.median([scheduler.tick().elapsed_ms for _ in range(300)])
    scheduler.config = scheduler.config.replace(node_budget=20_000)
    most = max(scheduler.tick() and resident_mb() for _ in range(1000))
    return most - before, 1000 * overhead


def scaling(maps):
    """Tables and searches as the map grows."""
    rows = [in_new_process(_prepare_islands, side) for side in (256, 1024, 4096)]
    header = ["side", "Grid(), ns a cell", "prepare(), ns a cell", "bytes a cell", "find_path µs"]
    show("Islands of growing size", header, rows)


def _prepare_islands(side):
    prepared(generate.islands(64))
    case = generate.islands(side, count=100, scale=side / 85)
    making, grid = timed(lambda: Grid(case.costs), 1)
    before = resident_mb()
    preparing, _ = timed(grid.prepare, 1)
    tables = (resident_mb() - before) * 1e6
    searching, _ = timed(lambda: by_find_path(grid, case.queries))
    return [side, *np.array([making * 1e9, preparing * 1e9, tables]) / side**2, searching * 1e4]


def startup(maps):
    """From process start to a first path, beside a script that calls one cached Numba function."""
    bare = "import numba\n@numba.njit(cache=True)\ndef twice(x):\n    return 2 * x\ntwice(1)"
    ours = (
        "from pathplugin import Grid, PathScheduler\n"
        "scheduler = PathScheduler(Grid([[1, 1]]))\n"
        "future = scheduler.register().request_path((0, 0), (1, 0))\n"
        "scheduler.tick()\n"
        "future.result()"
    )
    with tempfile.TemporaryDirectory() as folder:
        (_, numba), (first, cached) = (_launch(Path(folder), source) for source in (bare, ours))
    header = ["first run ever, s", "later runs, s", "× bare Numba"]
    show("Start-up", header, [[first, cached, cached / numba]])


def _launch(folder, source):
    script = folder / f"script{len(source)}.py"
    script.write_text(source)
    command = ["env", f"NUMBA_CACHE_DIR={folder}", sys.executable, script]
    return [timed(lambda: subprocess.run(command, check=True), runs)[0] for runs in (1, 5)]


def in_new_process(function, *arguments):
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(function, *arguments).result()


def resident_mb():
    return int(Path("/proc/self/statm").read_text().split()[1]) * resource.getpagesize() / 1e6


def _peak_mb():
    status = Path("/proc/self/status").read_text()
    return int(status.partition("VmHWM:")[2].split()[0]) * 1024 / 1e6

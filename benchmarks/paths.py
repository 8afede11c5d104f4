"""Paths on square grids, beside the peers."""

from dataclasses import replace

import numpy as np
import tcod.path

from benchmarks import maps as generate
from benchmarks import peers
from benchmarks.timing import (
    by_awaiting,
    by_batch,
    by_find_path,
    by_new_tasks,
    check_costs,
    prepared,
    show_with_mean,
    timed,
)
from pathplugin import Grid, find_path

QUERIES = 200


def _nano(case):
    seconds, answers = timed(peers.nano(case), 2)
    return seconds, [cost for _, cost in answers]


def _ours(run, expected):
    seconds, results = timed(run, 5)
    check_costs(results, expected)
    return seconds


def speed(maps):
    """Every library on the main maps, as multiples of nano-astar's speed."""
    rows = []
    for whole in maps.main():
        case = whole.sample(QUERIES)
        grid, (nano, costs) = prepared(case), _nano(case)
        times = [
            _ours(lambda: by_find_path(grid, case.queries), costs),  # noqa: B023
            _ours(by_batch(grid, case.queries), costs),
            _ours(by_batch(grid, case.queries, workers=2), costs),
            _ours(by_awaiting(grid, case.queries), costs),
            _ours(by_new_tasks(grid, case.queries), costs),
            _ours(by_awaiting(grid, case.queries, accelerate=False), costs),
            *(timed(peer(case), 1)[0] for peer in (peers.w9, peers.tcod_astar, peers.pyastar)),
        ]
        few = case.sample(5)  # all of them would take it an hour
        slowest = _nano(few)[0] / timed(peers.python_pathfinding(few), 1)[0]
        each = 1e6 / len(case.queries)
        rows.append([case.name, nano * each, times[0] * each, *(nano / t for t in times), slowest])
    header = [
        "map", "nano-astar µs", "find_path µs", "find_path", "find_paths", "2 workers",
        "awaited", "a task each", "textbook", "w9-pathfinding", "tcod*", "pyastar2d*",
        "python-pathfinding",
    ]  # fmt: skip
    return show_with_mean("Speed, × nano-astar (* solves an easier problem)", header, rows)


def weighted(maps):
    """The main maps with patches of dearer terrain, awaited."""
    for side in (16, 4, 64):
        rows = []
        for whole in maps.main():
            case = whole.with_patches(side).sample(QUERIES // 4)
            world = peers.w9_grid(case)
            w9, paths = timed(peers.w9_on(world, case.queries), 1)
            costs = [*map(world.calculate_cost, paths)]
            ours = _ours(by_awaiting(prepared(case), case.queries), costs)
            pyastar, _ = timed(peers.pyastar(case), 1)
            rows.append([case.name, 1e6 * ours / len(case.queries), w9 / ours, pyastar / ours])
        header = ["map", "µs", "× w9-pathfinding", "× pyastar2d*"]
        show_with_mean(f"Weighted patches of {side} × {side} cells, awaited", header, rows)


def awkward(maps):
    """Where jumping helps least: clutter, 4-way moves and tiny maps."""
    groups = {
        "Random clutter": maps.cluttered(),
        "4-way grids": [case.four_way() for case in maps.main()],
        "Tiny maps": maps.tiny(),
    }
    for title, cases in groups.items():
        rows = [_beside_nano(case.sample(QUERIES)) for case in cases]
        show_with_mean(
            f"{title}, × nano-astar", ["map", "µs", "find_path", "find_paths", "awaited"], rows
        )


def _beside_nano(case):
    grid, (nano, costs) = prepared(case), _nano(case)
    direct = _ours(lambda: by_find_path(grid, case.queries), costs)
    awaited = _ours(by_awaiting(grid, case.queries), costs)
    batch = _ours(by_batch(grid, case.queries), costs)
    return [
        case.name,
        1e6 * direct / len(case.queries),
        *(nano / t for t in (direct, batch, awaited)),
    ]


def roguelike(maps):
    """A new grid and one path, as a roguelike makes each turn."""
    rows = [_new_grid_each_time(case.sample(QUERIES)) for case in _dungeons()]
    show_with_mean("A new 80 × 50 grid and one path", ["map", "µs", "× tcod*"], rows)


def _dungeons():
    return generate.rooms(80, 50, room=10), generate.islands(80, 50, scale=2)


def _new_grid_each_time(case):
    costs = peers.tcod_costs(case.costs)
    ours = _ours(lambda: [find_path(Grid(costs), *trip) for trip in case.queries], _nano(case)[1])

    def with_tcod():
        for start, goal in case.queries:
            finder = tcod.path.Pathfinder(tcod.path.SimpleGraph(cost=costs, cardinal=2, diagonal=3))
            finder.add_root(start[::-1])
            finder.path_to(goal[::-1])

    def with_older_tcod():
        for start, goal in case.queries:
            tcod.path.AStar(costs).get_path(*start[::-1], *goal[::-1])

    theirs = min(timed(with_tcod, 5)[0], timed(with_older_tcod, 5)[0])
    return [case.name, 1e6 * ours / len(case.queries), theirs / ours]


def unreachable(maps):
    """Goals on walls and goals that are walled in, against goals that can be reached."""
    rows = [_blocked_and_cut_off(case.sample(QUERIES)) for case in maps.main()]
    show_with_mean("Time, × that of a reachable goal", ["map", "blocked", "cut off"], rows)


def _blocked_and_cut_off(case):
    def time_of(variant):
        grid = prepared(variant)
        return timed(lambda: by_find_path(grid, variant.queries), 5)[0] / len(variant.queries)

    random, starts = np.random.default_rng(5), [start for start, _ in case.queries]
    walls = random.choice(np.argwhere(np.isinf(case.costs))[:, ::-1], len(starts)).tolist()
    blocked = replace(case, queries=[*zip(starts, map(tuple, walls), strict=True)])

    costs, cells = case.costs.copy(), [goal for _, goal in case.queries[::20]]
    for x, y in cells:
        costs[max(y - 2, 0) : y + 3, max(x - 2, 0) : x + 3] = np.inf
        costs[y, x] = 1
    trips = [(start, cells[index // 20]) for index, start in enumerate(starts)]
    reachable = time_of(case)
    cut_off = time_of(replace(case, costs=costs, queries=trips))
    return [case.name, time_of(blocked) / reachable, cut_off / reachable]

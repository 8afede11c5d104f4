"""The plain questions, and searches and fields with an overlay."""

import tracemalloc
from functools import partial

import numpy as np
import tcod.path

import pathplugin as pp
from benchmarks import maps as generate
from benchmarks import peers
from benchmarks.timing import by_find_path, prepared, show, timed

_MANY = 10_000


def questions(maps):
    """Sight, rays, reach and neighbours; fields with extra costs; flight; nodes to avoid."""
    cases = {
        "rooms 80 × 50": generate.rooms(80, 50, room=10),
        "islands 80 × 50": generate.islands(80, 50, scale=3),
        "rooms 512": generate.rooms(512),
        "islands 512": generate.islands(512),
    }
    for title, measure in {
        "Questions, × the time of a trivial find_path": _plain,
        "Fields, × as fast as tcod's dijkstra2d": _fields,
        "find_path among patches of terrain, × the time of a plain one": _overlaid,
        "The same, where each cell has a random cost": partial(_overlaid, side=1),
    }.items():
        columns = [*map(measure, cases.values())]
        rows = [[name, *(column[name] for column in columns)] for name in columns[0]]
        show(title, ["", *cases], rows)


def _plain(case):
    """Lines join random open cells, anywhere on the map."""
    grid, (ones, others) = prepared(case), np.resize(case.queries, (_MANY, 2, 2)).swapaxes(0, 1)
    asked = {
        pp.line_of_sight: (ones, others),
        pp.raycast: (grid.to_world(ones) + 0.1, grid.to_world(others) - 0.2),
        pp.connected: (ones, others),
        pp.neighbors: (ones,),
    }

    def one_by_one(question, arrays):
        rows = [*zip(*(map(tuple, array[:1000].tolist()) for array in arrays), strict=True)]
        return timed(lambda: [question(grid, *row) and None for row in rows], 7)[0] / len(rows)

    trivial = one_by_one(pp.find_path, (ones, ones))
    figures = {"trivial find_path, µs": 1e6 * trivial}
    for question, arrays in asked.items():
        figures[question.__name__] = one_by_one(question, arrays) / trivial
        each = timed(partial(question, grid, *arrays), 7)[0] / _MANY
        figures[f"{question.__name__}, each of {_MANY:,}"] = each / trivial
    return figures


def _danger(shape, seed=0):
    """Rings of 1 to 9 round each of some threats, which cover about a third of the map."""
    layer, (y, x), random = np.zeros(shape), np.indices(shape), np.random.default_rng(seed)
    for row, column in random.integers(shape, size=(12, 2)):
        layer = np.maximum(layer, np.ceil(9 - 90 * np.hypot(y - row, x - column) / max(shape)))
    return layer


def _fields(case):
    """Each side makes its own input: the sum of the costs, or the scaled distances."""
    grid, costs, (_, (x, y)) = pp.Grid(case.costs), peers.tcod_costs(case.costs), case.queries[0]
    danger, calls = _danger(costs.shape), range(1 + 100_000 // costs.size)
    layer, added = pp.ExtraCosts(danger), (danger * (costs > 0)).astype(np.int8)

    def tcod_field(costs):
        distances = tcod.path.maxarray(costs.shape, np.int32)
        distances[y, x] = 0
        return tcod.path.dijkstra2d(distances, costs, 70, 99, out=distances)

    def tcod_flight(distances):
        starts = np.where(distances < 2**31 - 1, distances * -1.2, distances).astype(np.int32)
        return tcod.path.dijkstra2d(starts, costs, 70, 99, out=starts)

    def ratio(theirs, ours):
        best = [timed(lambda run=run: [run() for _ in calls], 5)[0] for run in (theirs, ours)]
        return best[0] / best[1]

    field, distances = pp.distance_field(grid, (x, y)), tcod_field(costs)
    return {
        "with extra costs": ratio(
            lambda: tcod_field(costs + added),
            lambda: pp.distance_field(grid, (x, y), extra_costs=layer).costs,
        ),
        "flee": ratio(lambda: tcod_flight(distances), lambda: field.flee().costs),
    }


def _overlaid(case, side=None):
    case = case.with_patches(side or (16 if len(case.costs) > 100 else 5)).sample(100)
    grid, random, cells = prepared(case), np.random.default_rng(0), np.argwhere(case.costs < np.inf)
    plain, paths = timed(lambda: by_find_path(grid, case.queries), 5)

    def anywhere():
        return [*map(tuple, random.choice(cells, 50)[:, ::-1].tolist())]

    def time_of(options, trips=case.queries):
        asked, usual = [*zip(trips, options, strict=True)], plain
        if trips is not case.queries:
            usual = timed(lambda: by_find_path(grid, trips), 5)[0]
        return (
            timed(lambda: [pp.find_path(grid, *ends, **own) for ends, own in asked], 5)[0] / usual
        )

    middles = [tuple(path.nodes[len(path.nodes) // 2].tolist()) for path in paths]
    layers = [pp.ExtraCosts(_danger(case.costs.shape, seed)) for seed in range(3)]
    tracemalloc.start()
    kept = [pp.find_path(grid, *ends, avoid=anywhere()) for ends in case.queries[:30]]
    held = tracemalloc.get_traced_memory()[0] / len(kept)
    tracemalloc.stop()
    avoiding = [{"avoid": anywhere()} for _ in paths]
    arrivals = [
        (own, ends)
        for own, ends in zip(avoiding, case.queries, strict=True)
        if pp.find_path(grid, *ends, **own).reason is None
    ]
    return {
        "plain, µs": 1e4 * plain,
        "50 nodes to avoid": time_of(avoiding),
        "% of goals that those cut off": 100 - len(arrivals),
        "the other trips alone": time_of(*zip(*arrivals, strict=True)),
        "the same, with one on the path": time_of(
            [{"avoid": [*anywhere()[1:], m]} for m in middles]
        ),
        "extra costs": time_of([{"extra_costs": layers[n % 3]} for n in range(len(paths))]),
        "kB that a path with 50 to avoid keeps": held / 1000,
    }

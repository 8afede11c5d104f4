"""Navigation meshes: queries beside pynavmesh, building, edits and ticks."""

import itertools
import math
import multiprocessing
import sys
import time
from functools import partial

import numpy as np
import shapely
from pathfinder.navmesh import Navmesh

from benchmarks.maps import Case
from benchmarks.timing import by_awaiting, by_batch, by_find_path, check_costs, show, timed
from pathplugin import Grid, NavMesh, PathScheduler, Profile, find_path, find_paths

PEER_TRIANGLES = 9000  # beyond that, it takes minutes to build


def _crate(random, centre, size):
    half = random.uniform(0.3, 1, 2) * size * np.array([(-1, -1), (1, -1), (1, 1), (-1, 1)])
    turned = half.view(complex) * np.exp(1j * random.uniform(0, math.pi))
    return turned.view(float) + centre


def _scattered(count):
    """Crates at any angle, which cover about a sixth of the ground."""
    random, side = np.random.default_rng(5), 10 * math.sqrt(count)
    crates = [_crate(random, centre, 3.3) for centre in random.uniform(0, side, (count, 2))]
    points = random.uniform(0, side, (600, 2))
    points = points[~shapely.intersects_xy(shapely.union_all(shapely.polygons(crates)), points)]
    queries = [*itertools.pairwise(map(tuple, points.tolist()))][:300]
    return f"{count:,} crates", shapely.box(0, 0, side, side), crates, queries


def _traced(case):
    mesh = NavMesh.from_grid(Grid(case.costs))
    ends = (np.array(case.sample(300).queries) + 0.5).tolist()
    return case.name, mesh.outline, [*mesh.obstacles.values()], [(*map(tuple, q),) for q in ends]


def _peer(mesh, queries):
    """On the same triangles. Returns its time for a query, and how much longer its paths are."""
    points, corners = np.unique(mesh.triangles().reshape(-1, 2), axis=0, return_inverse=True)
    sys.setrecursionlimit(100_000)  # it floods by recursion
    peer = Navmesh(
        [(x, 0.0, y) for x, y in points.tolist()], corners.reshape(-1, 3)[:, ::-1].tolist()
    )
    lifted = [[(x, 0.0, y) for x, y in query] for query in queries]
    seconds, paths = timed(lambda: [peer.search_path(*query) for query in lifted], 1)
    lengths = [sum(itertools.starmap(math.dist, itertools.pairwise(path))) for path in paths]
    return seconds, sum(lengths) / sum(path.cost for path in by_find_path(mesh, queries)) - 1


def meshes(maps):
    """Navigation meshes: a query, beside pynavmesh on the same triangles."""
    rows = []
    for name, outline, obstacles, queries in _scenes(maps):
        mesh = NavMesh(outline, obstacles)
        cold, plain = timed(lambda m=mesh, q=queries: by_find_path(m, q, accelerate=False), 1)
        mesh.prepare()
        direct, paths = timed(lambda m=mesh, q=queries: by_find_path(m, q))
        check_costs(paths, [path.cost for path in plain])
        others = [timed(way(mesh, queries))[0] for way in (by_batch, by_awaiting)]
        row = [name, *(1e6 * each / len(queries) for each in (direct, *others, cold)), "", "", ""]
        if len(mesh.triangles()) <= PEER_TRIANGLES:
            whole = [query for query, path in zip(queries, paths, strict=True) if not path.reason]
            theirs, excess = _peer(mesh, whole)
            ours, _ = timed(lambda m=mesh, q=whole: by_find_path(m, q))
            row[-3:] = 1e6 * theirs / len(whole), theirs / ours, f"{excess:.1%}"
        rows.append(row)
    header = ["scene", "find_path", "batch", "awaited", "no tables", "pynavmesh", "times as fast"]
    show("Meshes: µs a path", [*header, "its paths are longer by"], rows)


def mesh_edits(maps):
    """Navigation meshes: building, adding and removing a crate, and the ticks meanwhile."""
    rows = []
    for name, outline, obstacles, queries in _scenes(maps):
        first, mesh = timed(lambda a=(outline, obstacles, queries[-1]): _first_path(*a), 2)
        inset, _ = timed(lambda a=(outline, obstacles, queries[-1], 0.4): _first_path(*a), 1)
        preparing, _ = timed(mesh.prepare, 1)
        times = 1e3 * _play(mesh, queries)
        figures = [*np.median(times[:, :2], axis=0), *np.quantile(times, 0.99, axis=0)[[0, 2]]]
        vertices = shapely.get_num_coordinates([*mesh.obstacles.values()]).sum() - len(obstacles)
        rows.append([name, vertices, 1e3 * first, 1e3 * inset, 1e3 * preparing, *figures])
    header = ["scene", "vertices", "first path", "with a radius", "prepare", "add", "remove"]
    show("Meshes: building and editing, ms", [*header, "add, 99%", "tick, 99%"], rows)


def mesh_ticks(maps):
    """Navigation meshes: paths among edits and on threads, and the ticks for a new clearance."""
    rows = []
    for name, outline, obstacles, queries in _scenes(maps):
        mesh, (starts, goals) = NavMesh(outline, obstacles), np.swapaxes(queries * 4, 0, 1)
        mesh.prepare()
        one, two = (timed(partial(find_paths, mesh, starts, goals, workers=n))[0] for n in (1, 2))
        still, edited = (_work_a_path(mesh, queries, is_edited) for is_edited in (False, True))
        with PathScheduler(mesh) as scheduler:
            agent, ticks = scheduler.register(profile=Profile(clearance=0.4)), []
            future = agent.request_path(*queries[0])
            while not future.done():
                ticks.append(scheduler.tick().elapsed_ms)
        rows.append([name, one / two, still, edited / still, len(ticks), max(ticks)])
    header = ["scene", "two threads, times as fast", "nodes a path", "times that among edits"]
    show("Meshes: ticks", [*header, "ticks for a new clearance", "the longest, ms"], rows)


def _work_a_path(mesh, queries, is_edited):
    """With the upkeep, and a full queue. In each frame, one crate may come and another go."""
    random, handles, reports = np.random.default_rng(7), [], []
    with PathScheduler(mesh) as scheduler:
        agent = scheduler.register()
        for start, _ in queries[::3]:
            handles += [mesh.add_obstacle(_crate(random, start, 2))] if is_edited else []
            if len(handles) > 10:
                mesh.remove_obstacle(handles.pop(0))
            for index in random.integers(len(queries), size=150 - agent.pending):
                agent.request_path(*queries[index])
            reports.append(scheduler.tick())
    return sum(report.work for report in reports) / sum(report.finished for report in reports)


def mesh_scaling(maps):
    """Navigation meshes: the time and memory of building one, and one of ten times the size."""
    case, rows = max(_cases(maps), key=lambda each: each.costs.size), []
    tiled = Case(f"10 × {case.name}", np.tile(np.pad(case.costs, 1, constant_values=1), (2, 5)), [])
    tiled.queries.extend(case.queries)
    for scenes in ((_traced(case), _traced(tiled)), (_scattered(1800), _scattered(18_000))):
        figures = []
        for name, outline, obstacles, queries in scenes:
            with multiprocessing.get_context("spawn").Pool(1) as pool:
                figures.append(pool.apply(_build, (outline, obstacles, queries[0])))
            rows.append([name, *figures[-1]])
        rows.append(["ratio", *np.divide(*figures[::-1])])
    show("Meshes: scaling", ["scene", "first path, ms", "prepare, ms", "peak MB"], rows)


def _cases(maps):
    return maps.named("den520d", "brc202d", "Aftershock") or maps.main()[:2]


def _scenes(maps):
    return [*map(_traced, _cases(maps)), *map(_scattered, (20, 200, 1000, 10_000))]


def _first_path(outline, obstacles, query, radius=0):
    mesh = NavMesh(outline, obstacles, radius=radius)
    find_path(mesh, *query)
    return mesh


def _play(mesh, queries):
    """A crate and five requests a frame. Returns the seconds to add, to remove and to tick."""
    random, scheduler, times, handles = np.random.default_rng(6), PathScheduler(mesh), [], []
    agent = scheduler.register()
    for frame, (start, _) in enumerate(queries):
        crate, began = _crate(random, start, 2), time.perf_counter()
        handles.append(mesh.add_obstacle(crate))
        added = time.perf_counter()
        if frame >= 10:
            mesh.remove_obstacle(handles.pop(0))
        removed = time.perf_counter()
        for index in random.integers(len(queries), size=5 * (agent.pending < 20)):
            agent.request_path(*queries[index])
        times.append((added - began, removed - added, scheduler.tick().elapsed_ms / 1e3))
    return np.array(times[10:])


def _build(outline, obstacles, query):
    """In a process of its own, on Linux, whose peak of memory is first reset."""

    def megabytes(name):
        with open("/proc/self/status") as status:
            return next(int(line.split()[1]) / 1024 for line in status if line.startswith(name))

    _first_path([(0, 0), (9, 0), (0, 9)], [], ((1, 1), (2, 2))).prepare()
    with open("/proc/self/clear_refs", "w") as file:
        file.write("5")
    before = megabytes("VmRSS")
    first, mesh = timed(lambda: _first_path(outline, obstacles, query), 1)
    return 1e3 * first, 1e3 * timed(mesh.prepare, 1)[0], megabytes("VmHWM") - before

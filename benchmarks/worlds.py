"""Fields, hex grids, graphs and options."""

import numpy as np
import tcod.path
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components
from scipy.spatial import Delaunay
from w9_pathfinding import envs

from benchmarks import maps as generate
from benchmarks import peers
from benchmarks.timing import by_awaiting, by_find_path, check_costs, prepared, show, timed
from pathplugin import AnyOf, Graph, Grid, HexGrid, Profile, Within, distance_field, reachable


def fields(maps):
    """A whole distance field beside tcod's dijkstra2d, and a small range."""
    cases = [generate.islands(64, scale=3), generate.islands(256), generate.islands(1024)]
    rows = [
        _flood(f"{case.name}{kind}", variant)
        for case in cases
        for kind, variant in (("", case), (", weighted", case.with_patches()))
    ]
    show("Fields", ["map", "field ms", "× tcod", "reachable within 8, µs"], rows)


def _flood(name, case):
    grid, costs, (_, (x, y)) = Grid(case.costs), peers.tcod_costs(case.costs), case.queries[0]

    def with_tcod():
        distances = tcod.path.maxarray(costs.shape, np.int32)
        distances[y, x] = 0
        return tcod.path.dijkstra2d(distances, costs, 70, 99, out=distances)

    calls = range(1 + 200_000 // costs.size)
    ours, _ = timed(lambda: [distance_field(grid, (x, y)).costs for _ in calls], 7)
    theirs, _ = timed(lambda: [with_tcod() for _ in calls], 7)
    ranges, _ = timed(lambda: [reachable(grid, start, 8) for start, _ in case.queries[:100]])
    return [name, 1e3 * ours / len(calls), theirs / ours, 1e4 * ranges]


def hexes(maps):
    """Prepared hex grids beside w9-pathfinding."""
    rows = []
    for plain in (generate.islands(48, scale=2), generate.islands(512)):
        for kind, case in (("", plain), (", weighted", plain.with_patches())):
            theirs = envs.HexGrid(weights=peers.w9_weights(case.costs), layout=envs.HexLayout.odd_r)
            world = HexGrid(case.costs)
            world.prepare()
            rows.append([case.name + kind, *_beside_w9(world, theirs, case.queries)])
    show("Hex grids, × w9-pathfinding", ["map", "µs", "find_path", "awaited"], rows)


def graphs(maps):
    """Prepared graphs beside w9-pathfinding."""
    rows = [
        [f"{kind}, {count:,} nodes{edited * ', edited since'}", *_on_graph(count, kind, edited)]
        for kind in ("open mesh", "roads")
        for count, edited in ((1000, False), (1000, True), (200_000, False))
    ]
    show("Graphs, × w9-pathfinding", ["graph", "µs", "find_path", "awaited"], rows)


def _on_graph(count, kind, edited):
    """A triangulation of random points. Roads are 2/3 of its edges, at 1 to 3 times the cost."""
    random = np.random.default_rng(8)
    points = random.uniform(0, count**0.5, (count, 2))
    corners = np.sort(Delaunay(points).simplices, axis=1)
    edges = np.unique(corners[:, [0, 1, 1, 2, 0, 2]].reshape(-1, 2), axis=0)
    costs = np.linalg.norm(points[edges[:, 0]] - points[edges[:, 1]], axis=1)
    if kind == "roads":
        kept = random.random(len(edges)) < 2 / 3
        edges, costs = edges[kept], (costs * random.uniform(1, 3, len(costs)))[kept]
    _, parts = connected_components(coo_array((costs, edges.T), (count, count)))
    trips = random.choice(np.flatnonzero(parts == np.bincount(parts).argmax()), (200, 2)).tolist()
    listed = [(a, b, cost) for (a, b), cost in zip(edges.tolist(), costs, strict=True)]
    theirs = envs.Graph(count, directed=False, edges=listed, coordinates=points.tolist())
    world = Graph(points, edges, costs=costs)
    world.prepare()

    def edit():
        world.close_edge(*edges[0])
        world.open_edge(*edges[0])

    return _beside_w9(world, theirs, trips, edit if edited else lambda: None)


def _beside_w9(world, theirs, queries, edit=lambda: None):
    queries = queries[:200]
    edit()
    w9, paths = timed(peers.w9_on(theirs, queries))
    direct, results = timed(lambda: by_find_path(world, queries), 5)
    check_costs(results, [*map(theirs.calculate_cost, paths)])
    awaiting = by_awaiting(world, queries)
    edit()  # again, as making a scheduler has prepared the world anew
    return [1e6 * direct / len(queries), w9 / direct, w9 / timed(awaiting, 5)[0]]


def options(maps):
    """What each option, goal, profile and link does to the time of a search."""
    cases = [generate.islands(64, scale=3), generate.islands(512), generate.rooms(512)]
    cases.append(cases[1].with_patches())
    columns = [_time_options(case.sample(200)) for case in cases]
    rows = [[name, *(column[name] for column in columns)] for name in columns[0]]
    header = ["", "islands 64", "islands 512", "rooms 512", "weighted islands 512"]
    show("find_path, × the time with default options", header, rows)


def _time_options(case):
    grid, queries = prepared(case), case.queries

    def time_of(world=grid, goal=lambda goal: goal, **options):
        trips = [(start, goal(end)) for start, end in queries]
        return timed(lambda: by_find_path(world, trips, **options), 5)[0]

    boat, ports = Profile(size=2), AnyOf([goal for _, goal in queries])
    few_ports = AnyOf(ports.nodes[::50])
    grid.prepare(boat)
    linked = Grid(case.costs)
    for ends in queries[:36]:
        linked.add_link(ends[0], queries[-1 - queries.index(ends)][1], 20)
    linked.prepare()
    plain = time_of()
    times = {
        "smooth=True": time_of(smooth=True),
        "heuristic_weight=1.5": time_of(heuristic_weight=1.5),
        "Within(goal, 5)": time_of(goal=lambda goal: Within(goal, 5)),
        "AnyOf(4 ports)": time_of(goal=lambda goal: few_ports),
        "AnyOf(200 ports)": time_of(goal=lambda goal: ports),
        "Profile(size=2)": time_of(profile=boat),
        "36 links": time_of(linked),
    }
    return {"default, µs": 1e6 * plain / len(queries)} | {k: t / plain for k, t in times.items()}

import math

import numpy as np
import pytest
import shapely
from scipy import ndimage

from pathplugin import (
    AnyOf,
    Grid,
    NavMesh,
    Profile,
    Search,
    Within,
    find_path,
    find_paths,
    line_of_sight,
    load_map,
    random_nodes,
)
from tests.mesh.polygons import (
    OUTLINE,
    SIDE,
    Oracle,
    Scene,
    box,
    dirty_obstacle,
    hull,
    seeds,
    turned,
)


@pytest.mark.parametrize("name", ["den520d", "brc202d"])
def test_published_lengths_are_met_with_and_without_tables(data, name):
    mesh = NavMesh.from_grid(load_map(data / "movingai" / "dao" / f"{name}.map"))
    rows = np.loadtxt(data / "anyangle" / f"optimal_{name}.csv", delimiter=",", skiprows=1)
    slow = find_paths(mesh, rows[:, :2], rows[:, 2:4], accelerate=False)
    mesh.prepare()
    fast = [find_path(mesh, row[:2], row[2:4]) for row in rows]
    assert slow.costs == pytest.approx(rows[:, 4], rel=1e-9)
    assert [path.cost for path in fast] == pytest.approx(rows[:, 4], rel=1e-9)
    assert 2 * sum(path.expanded for path in fast) < sum(path.expanded for path in slow)


@pytest.mark.parametrize("seed", seeds(12))
def test_paths_match_a_visibility_graph_as_obstacles_come_and_go(seed):
    scene = Scene(seed, links=3 * (seed % 3 == 2))
    for turn in range(3):
        oracle = scene.oracle()
        if turn:
            scene.mesh.prepare()
        for _ in range(5):
            start, goal = scene.point(), scene.point()
            oracle.check(find_path(scene.mesh, start, goal), start, goal)
        for _ in range(4):
            scene.edit()


@pytest.mark.parametrize("seed", seeds(3))
def test_leaving_out_dead_ends_changes_no_answer_in_a_ragged_cave(seed):
    rng = np.random.default_rng(seed)
    rock = ndimage.gaussian_filter(rng.random((48, 48)), 1.5) > 0.505
    mesh, (starts, goals) = NavMesh.from_grid(Grid(~rock)), rng.uniform(0, 48, (2, 150, 2))
    starts[::3], goals[::2] = starts[::3].round(), goals[::2].round()
    for link in rng.uniform(0, 48, (seed % 3 * 4, 2, 2)):
        mesh.add_link(*link, 3, two_way=False)
    for goal in (goals, AnyOf(goals[:3]), Within(goals[1], 4)):
        mesh.add_obstacle(np.add(box(0, 0, 2, 2), rng.uniform(0, 48, 2)))
        mesh.prepare()
        plain = find_paths(mesh, starts, goal, accelerate=False)
        assert find_paths(mesh, starts, goal).costs == pytest.approx(plain.costs)


@pytest.mark.parametrize("seed", seeds(4))
def test_every_way_to_ask_gives_the_same_cost(seed):
    scene = Scene(seed, links=seed % 3)
    mesh, (starts, goals) = scene.mesh, scene.rng.uniform(0, SIDE, (2, 8, 2))
    costs = [find_path(mesh, start, goal).cost for start, goal in zip(starts, goals, strict=True)]
    for options in (
        {"workers": 2}, {"algorithm": "dijkstra"}, {"smooth": True}, {"heuristic": lambda a, b: 0},
    ):  # fmt: skip
        mesh.prepare()
        assert find_paths(mesh, starts, goals, **options).costs == pytest.approx(costs)
    for start, goal, cost in zip(starts, goals, costs, strict=True):
        search = Search(mesh, start, goal)
        while search.step(1) == "in_progress":
            assert search.result.is_valid()
            assert (search.snapshot().open.g >= 0).all()
        assert search.result.cost == pytest.approx(cost)
        assert search.result.cost_from(0) == pytest.approx(cost)
        assert (
            cost - 1e-9 <= find_path(mesh, start, goal, heuristic_weight=2).cost <= 2 * cost + 1e-9
        )


@pytest.mark.parametrize("seed", seeds(6))
def test_any_of_takes_the_cheapest_goal_or_else_the_closest(seed):
    scene = Scene(seed, links=seed % 3)
    oracle, start, goals = scene.oracle(), scene.point(), [scene.point() for _ in range(4)]
    scene.mesh.prepare()
    answers = [oracle.answer(start, goal) for goal in goals]
    cost, _ = min(answers, key=lambda answer: (round(answer[1], 6), answer[0]))
    path = find_path(scene.mesh, start, AnyOf(goals))
    assert path.cost == pytest.approx(cost, abs=1e-6)
    oracle.check_walkable(path, start)
    extra = scene.rng.uniform(0, 20, 4)
    totals = [
        (cost + more, cost) for (cost, gap), more in zip(answers, extra, strict=True) if not gap
    ]
    path = find_path(scene.mesh, start, AnyOf(goals, extra_costs=extra))
    assert path.cost == pytest.approx(min(totals)[1] if totals else cost, abs=1e-6)


@pytest.mark.parametrize("seed", seeds(4))
def test_no_point_in_range_and_in_sight_is_cheaper_than_where_the_path_ends(seed):
    scene = Scene(seed)
    mesh, oracle, reach = scene.mesh, scene.oracle(), 3 + seed % 7
    start, centre = random_nodes(mesh, 2, seed=seed)
    path = find_path(mesh, start, Within(centre, reach, in_sight=True))
    points = random_nodes(mesh, 1500, seed=seed)
    points = points[np.hypot(*(points - centre).T) < reach]
    others = find_paths(mesh, [start] * len(points), points)
    is_seen = oracle.legs(centre[None], points)[0] < np.inf
    assert path.cost <= others.costs[is_seen & others.complete].min(initial=np.inf) + 1e-9
    assert (path.status == "complete") == (oracle.distances(start, centre)[0] < np.inf)
    if path.status == "complete":
        assert math.dist(path.waypoints[-1], centre) <= reach + 1e-9
        assert line_of_sight(mesh, path.waypoints[-1], centre)
        assert oracle.ground.buffer(1e-6).covers(shapely.LineString([path.waypoints[-1], centre]))


@pytest.mark.parametrize("seed", seeds(6))
def test_no_point_in_range_is_cheaper_than_where_within_ends(seed):
    scene = Scene(seed)
    oracle, start, centre, reach = scene.oracle(), scene.point(), scene.point(), 1 + seed % 5
    path = find_path(scene.mesh, start, Within(centre, reach))
    oracle.check_walkable(path, start)
    rim = np.array([turned((reach, 0), angle) for angle in np.linspace(0, math.tau, 60)]) + centre
    costs = find_paths(scene.mesh, [start] * len(rim), rim.clip(0, SIDE))
    assert path.cost <= costs.costs[costs.complete].min(initial=np.inf) + 1e-9
    assert (math.dist(path.waypoints[-1], centre) <= reach + 1e-9) == (path.status == "complete")


@pytest.mark.parametrize("seed", seeds(6))
def test_a_clearance_is_kept_and_costs_no_more_than_a_slightly_larger_one_must(seed):
    scene, radius = Scene(seed), 0.3 + seed % 3 * 0.2
    profile = Profile(clearance=radius)
    scene.mesh.prepare(profile)
    for _ in range(4):
        scene.edit()
    shapes = [shape for shape in map(hull, scene.obstacles.values()) if shape.length]
    walls = shapely.union_all([*shapes, shapely.LinearRing(OUTLINE)])
    inner = shapely.Polygon(OUTLINE).buffer(-radius)
    roomy = Oracle(inner, shapely.buffer(shapes, 1.14 * radius, quad_segs=2))
    built = NavMesh(OUTLINE, scene.obstacles.values(), radius=radius)
    for _ in range(6):
        start, goal = scene.point(), scene.point()
        path = find_path(scene.mesh, start, goal, profile=profile)
        assert path.cost == pytest.approx(find_path(built, start, goal).cost)
        if roomy.is_open(start):
            assert walls.distance(shapely.LineString([start, *path.waypoints])) > radius - 1e-9
            assert path.cost <= roomy.distances(start, [goal])[0] + 1e-6


@pytest.mark.parametrize(
    ("scale", "shift"), [(1e-3, 0), (5e4, 0), (1, 1e6), (1e-3, 1), (7.3, -1234.5)]
)
def test_a_scene_that_is_turned_scaled_and_moved_keeps_its_paths(scale, shift):
    def moved(points):
        return turned(points, 0.7) * scale + shift

    for seed in seeds(4):
        scene = Scene(seed)
        mesh = NavMesh(moved(OUTLINE), map(moved, scene.obstacles.values()))
        starts, goals = scene.rng.uniform(0, SIDE, (2, 40, 2))
        corners = scene.mesh.walls()[:, 0]
        goals[:20] = scene.rng.choice(corners[(corners == corners.round()).all(axis=1)], 20)
        for _ in range(3):
            polygon = scene.obstacle()
            scene.mesh.add_obstacle(polygon)
            mesh.add_obstacle(moved(polygon))
        costs = find_paths(mesh, moved(starts), moved(goals)).costs / scale
        assert costs == pytest.approx(find_paths(scene.mesh, starts, goals).costs, abs=1e-5)


@pytest.mark.parametrize("seed", seeds(12))
def test_edits_among_walls_that_all_but_coincide_leave_what_a_new_mesh_has(seed):
    rng, radius = np.random.default_rng(seed), seed % 3 / 2

    def obstacle():
        points = dirty_obstacle(rng) + rng.normal(0, 1e-15, 2)
        points[0] *= rng.choice([1, 1e6], p=[0.95, 0.05])
        return turned(points, 0.7)

    mesh = NavMesh(turned(OUTLINE, 0.7), [obstacle() for _ in range(15)], radius=radius)
    for _ in range(5):
        mesh.remove_obstacle(rng.choice([*mesh.obstacles]))
        mesh.add_obstacle(obstacle())
    starts, goals = turned(rng.integers(0, 2 * SIDE + 1, (2, 30, 2)) / 2, 0.7)
    paths = find_paths(mesh, starts, goals)
    fresh = NavMesh(mesh.outline, mesh.obstacles.values(), radius=radius)
    assert paths.costs == pytest.approx(find_paths(fresh, starts, goals).costs, abs=1e-6)
    assert paths.costs == pytest.approx([path.cost_from(0) for path in paths])


def test_a_path_grazes_a_corner_but_does_not_pass_between_two_that_touch():
    mesh = NavMesh(OUTLINE, [box(5, 5, 10, 10)])
    assert find_path(mesh, (8, 12), (12, 8)).waypoints.tolist() == [[8, 12], [12, 8]]
    mesh.add_obstacle(box(10, 10, 15, 15))
    assert find_path(mesh, (8, 12), (12, 8)).cost == pytest.approx(10 + 2 * math.sqrt(13))


def test_ends_may_lie_on_edges_and_corners():
    mesh = NavMesh(OUTLINE, [box(5, 5, 10, 10)])
    for start, goal, cost in [
        ((5, 5), (10, 10), 10), ((5, 7), (10, 7), 9), ((0, 0), (20, 0), 20), ((5, 5), (5, 5), 0),
        ((5, 6), (5, 9), 3), ((0, 5), (20, 5), 20),
    ]:  # fmt: skip
        path = find_path(mesh, start, goal)
        assert (path.status, path.cost) == ("complete", pytest.approx(cost, abs=1e-9))
        assert path.waypoints[[0, -1]].tolist() == [[*start], [*goal]]


def test_a_blocked_start_steps_out_and_a_blocked_goal_is_approached():
    mesh = NavMesh(OUTLINE, [box(5, 5, 10, 10)])
    assert find_path(mesh, (6, 7), (1, 1)).waypoints.tolist() == [[6, 7], [5, 7], [1, 1]]
    path = find_path(mesh, (1, 1), (6, 7))
    assert (path.reason, path.waypoints[-1].tolist()) == ("goal_blocked", [5, 7])
    assert find_path(NavMesh(OUTLINE, radius=11), (1, 1), (6, 7)).reason == "start_blocked"


def test_a_gap_that_fits_exactly_stays_open():
    walls = [box(9, 0, 11, 9), box(9, 11, 11, 20)]
    assert find_path(NavMesh(OUTLINE, walls, radius=1), (3, 3), (17, 3)).status == "complete"
    assert find_path(NavMesh(OUTLINE, walls, radius=1.001), (3, 3), (17, 3)).status == "partial"


@pytest.mark.parametrize("seed", seeds(3))
def test_turning_a_level_of_tiles_changes_no_path_even_where_gaps_fit_exactly(seed):
    rng = np.random.default_rng(seed)
    is_wall, angle = rng.random((9, 9)) < 0.3, rng.uniform(0, 6)
    shapes = [box(0, 0, 9, 9), *(box(*cell, *cell + 1) for cell in np.argwhere(is_wall))]
    ends, costs = rng.choice(np.argwhere(~is_wall), (2, 30)) + 0.5, []
    for turn in (0, angle):
        outline, *tiles = turned(shapes, turn)
        paths = find_paths(NavMesh(outline, tiles, radius=0.5), *turned(ends, turn))
        costs.append(np.where(paths.complete, paths.costs, -1))
    assert costs[0] == pytest.approx(costs[1], abs=2e-4)

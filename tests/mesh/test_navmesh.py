import copy
import itertools
import math
import pickle

import numpy as np
import pytest
import shapely

from pathplugin import (
    Grid,
    HexGrid,
    NavMesh,
    Profile,
    distance_field,
    find_path,
    find_paths,
    reachable,
)
from tests.mesh.polygons import OUTLINE, SIDE, Oracle, box, turned

WALL = box(9, 0, 11, 15)
DIRTY = {
    "repeated points": [[(9, 0), (9, 0), (11, 0), (11, 15), (11, 15), (9, 15), (9, 0)]],
    "points in a line": [[(9, 0), (10, 0), (11, 0), (11, 7), (11, 15), (10, 15), (9, 15), (9, 3)]],
    "clockwise": [WALL[::-1]],
    "twice": [WALL, WALL],
    "touching": [box(9, 0, 11, 5), box(9, 5, 11, 15)],
    "overlapping, and outside": [box(9, -4, 11, 9), box(9, 5, 11, 15), box(30, 30, 31, 31)],
    "crossing itself": [[(9, 0), (11, 15), (9, 15), (11, 0)]],
    "with a spike": [[(9, 0), (11, 0), (11, 15), (9, 15), (10, 8), (9, 15)]],
    "a line with a knob": [[(9, 0), (9, 15), (11, 15), (11, 14), (9, 14)]],
    "all but that": [[(9, 0), (9, 15), (11, 15), (11, 14), (9 + 2e-15, 14)]],
    "lines": [[(9, 0), (9, 15)], shapely.LineString([(9, 15), (11, 15)])],
    "a sliver": [[(9, 0), (9 + 1e-14, 7), (9, 15)], [(9, 15), (11, 15), (10, 15 + 1e-13)]],
    "points and nothing": [WALL, [(5, 8)], [], shapely.Polygon()],
    "a collection": [shapely.GeometryCollection([shapely.Polygon(WALL), shapely.Point(3, 3)])],
}


@pytest.mark.parametrize("name", DIRTY)
def test_dirty_obstacles_block_what_a_clean_one_would(name):
    built, edited = NavMesh(OUTLINE, DIRTY[name]), NavMesh(OUTLINE)
    handles = [*map(edited.add_obstacle, DIRTY[name])]
    for mesh in (built, edited):
        assert find_path(mesh, (1, 1), (19, 1)).cost == pytest.approx(2 + 2 * math.hypot(8, 14))
    for handle in handles:
        edited.remove_obstacle(handle)
    assert find_path(edited, (1, 1), (19, 1)).cost == 18
    assert find_path(NavMesh(OUTLINE, DIRTY[name], radius=0.5), (1, 1), (19, 1)).cost > 35


def test_circles_holes_and_islands_within_them():
    def circle(radius):
        return shapely.Point(10, 10).buffer(radius, quad_segs=5)

    outline = shapely.Polygon(OUTLINE).difference(circle(7)).union(circle(5))
    obstacles = [circle(3).difference(circle(2))]
    mesh, oracle = NavMesh(outline, obstacles), Oracle(outline, obstacles)
    points = [(1, 1), (19, 18), (6, 10.3), (14, 9.1), (10.2, 10.1), (10.3, 16), (10.1, 12.6)]
    for start, goal in itertools.product(points, repeat=2):
        oracle.check(find_path(mesh, start, goal), start, goal)


@pytest.mark.parametrize(
    ("act", "error", "words"),
    [
        (lambda _: NavMesh([(0, 0), (1, 1), (2, 2)]), ValueError, "no area"),
        (lambda _: NavMesh([]), ValueError, "no area"),
        (lambda _: NavMesh(OUTLINE, [WALL, [(0, math.nan)] * 3]), ValueError, r"s\[1\].*NaN"),
        (lambda _: NavMesh(OUTLINE, WALL), ValueError, "sequence of points"),
        (lambda _: NavMesh(OUTLINE, radius=-1), ValueError, "radius"),
        (lambda _: NavMesh(OUTLINE, [np.zeros((500_000, 2))]), ValueError, "500,000 vertices"),
        (
            lambda _: NavMesh.from_grid(Grid(np.indices((1500, 1500)).sum(0) % 2)),
            ValueError,
            "500,",
        ),
        (lambda mesh: mesh.add_obstacle([(0, 0), (1, math.inf), (1, 0)]), ValueError, "finite"),
        (lambda mesh: mesh.add_obstacle("wall"), TypeError, "sequence of points"),
        (lambda mesh: mesh.remove_obstacle(7), ValueError, "no obstacle"),
        (lambda mesh: mesh.add_link((1, 1), (99, 1), 1), ValueError, "outside"),
        (lambda mesh: mesh.remove_link((1, 1), (2, 2)), ValueError, "no link"),
        (lambda mesh: find_path(mesh, (1, 1), (21, 1)), ValueError, "outside"),
        (lambda mesh: find_path(mesh, (math.nan, 1), (2, 1)), ValueError, "finite"),
        (lambda mesh: find_paths(mesh, [(1, 1), (1, -1)], (2, 1)), ValueError, r"starts\[1\]"),
        (lambda mesh: find_path(mesh, (1, 1), (2, 1), algorithm="bfs"), ValueError, "no meaning"),
        (lambda mesh: find_path(mesh, (1, 1), (2, 1), avoid=[(3, 3)]), ValueError, "no meaning"),
        (lambda mesh: mesh.prepare(Profile(terrain_costs={"mud": 2})), ValueError, "terrain"),
        (lambda mesh: mesh.close_edge((1, 1), (2, 1)), ValueError, "no meaning"),
        (lambda mesh: mesh.blocking([(1, 1)]), ValueError, "no meaning"),
        (lambda mesh: mesh.set_cost((1, 1), 2), ValueError, "no meaning"),
        (lambda mesh: find_paths(mesh, [(1, 1), (1, math.nan)], (2, 1)), ValueError, r"ts\[1\]"),
        (lambda _: NavMesh(OUTLINE, None), TypeError, "sequence of polygons"),
        (lambda mesh: distance_field(mesh, (1, 1)), ValueError, "no meaning"),
        (lambda mesh: reachable(mesh, (1, 1), 5), ValueError, "no meaning"),
    ],
)
def test_bad_input_is_named_and_changes_nothing(act, error, words):
    mesh = NavMesh(OUTLINE, [WALL])
    before = pickle.dumps(mesh)
    with pytest.raises(error, match=words):
        act(mesh)
    assert pickle.dumps(mesh) == before


def test_links_lead_one_way_or_both_and_close_under_an_obstacle():
    mesh = NavMesh(OUTLINE, [box(9, 0, 11, 20)])
    mesh.add_link((5, 5), (15, 5), 2, two_way=False)
    path = find_path(mesh, (5, 1), (15, 1))
    assert (path.cost, path.links.tolist()) == (10, [1])
    assert find_path(mesh, (15, 1), (5, 1)).reason == "unreachable"
    crate = mesh.add_obstacle(box(14, 4, 16, 6))
    assert (path.is_valid(), find_path(mesh, (5, 1), (15, 1)).reason) == (False, "unreachable")
    mesh.remove_obstacle(crate)
    assert path.is_valid()
    mesh.remove_link((15, 5), (5, 5))
    assert (path.is_valid(), mesh.links) == (False, [])


def test_a_mesh_outgrows_its_room_for_links_and_triangles():
    mesh, circle = NavMesh(OUTLINE), [turned((1, 0), turn / 300) for turn in range(1880)]
    mesh.prepare()
    for x in np.linspace(1, 19, 40):
        mesh.add_link((x, 1), (x, 19), x)
    mesh.add_obstacle(np.add(circle, 10))
    assert find_path(mesh, (1, 0), (1, SIDE)).cost == pytest.approx(3)
    assert find_path(mesh, (9, 10), (11, 10)).cost == pytest.approx(math.pi, rel=1e-4)


@pytest.mark.parametrize(
    "duplicate", [copy.deepcopy, lambda each: pickle.loads(pickle.dumps(each))]
)
def test_a_copy_keeps_handles_links_and_attributes(duplicate):
    mesh = NavMesh(OUTLINE, [box(1, 1, 2, 2), WALL], radius=0.5)
    mesh.remove_obstacle(0)
    mesh.add_link((5, 9), (15, 9), 1, two_way=False, duration=2, kind="door")
    mesh.name = "yard"
    path = find_path(mesh, (1, 1), (19, 1))
    copied, copied_path = duplicate((mesh, path))
    assert find_path(copied, (1, 1), (19, 1)).cost == pytest.approx(copied_path.cost)
    assert (copied.name, copied.links, copied.add_obstacle(WALL)) == ("yard", mesh.links, 2)
    assert copied_path.waypoints.tolist() == path.waypoints.tolist()
    assert [*mesh.obstacles] == [1]


@pytest.mark.parametrize(
    ("kind", "options"),
    [
        (Grid, {"diagonal": "never", "cell_size": (3, 2), "origin": (-5, 0.1), "flip_y": True}),
        (HexGrid, {"layout": "odd_r", "cell_size": 7}),
        (HexGrid, {"layout": "even_q", "flip_y": True}),
    ],
)
def test_a_grids_mesh_joins_the_same_cells_by_paths_that_are_no_longer(kind, options):
    rng = np.random.default_rng(5)
    is_open = rng.random((11, 14)) < 0.62
    grid, cells = kind(is_open, **options), np.argwhere(is_open)[:, ::-1]
    grid.add_link(cells[0], cells[-1], 0)
    for x, y in np.argwhere(is_open[:, 1:] & is_open[:, :-1])[::4, ::-1]:
        grid.close_edge((x, y), (x + 1, y), two_way=bool(x % 2))
    starts, goals = rng.choice(cells, (2, 60))
    stepped = find_paths(grid, starts, goals)
    paths = find_paths(NavMesh.from_grid(grid), grid.to_world(starts), grid.to_world(goals))
    assert paths.complete.tolist() == stepped.complete.tolist()
    for path, steps in zip(paths, stepped, strict=True):
        if steps.status == "complete":
            assert path.cost <= np.hypot(*np.diff(steps.waypoints, axis=0).T).sum() + 1e-9

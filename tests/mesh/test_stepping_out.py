import math

import numpy as np
import pytest
import shapely

from pathplugin import NavMesh, Profile, Within, connected, find_path, nearest_open, random_nodes
from tests.mesh.polygons import OUTLINE, Scene, box, hull, seeds

ROOM, CRATE = box(0, 0, 600, 600), box(200, 200, 285, 400)


@pytest.mark.parametrize("wall", [box(300, 0, 304, 600), [(300, 0), (300, 600)]])
@pytest.mark.parametrize("start", [(295, 300), (284, 300)])
@pytest.mark.parametrize("radius", [0, 10])
def test_a_start_stays_on_its_side_of_a_wall(wall, start, radius):
    mesh, profile = NavMesh(ROOM, [CRATE], radius=radius), Profile(clearance=10)
    before = find_path(mesh, start, (500, 300), profile=profile)
    mesh.add_obstacle(wall)
    path = find_path(mesh, start, (50, 300), profile=profile)
    assert (path.status, path.is_valid(), before.is_valid()) == ("complete", True, False)
    assert find_path(mesh, start, (500, 300), profile=profile).reason == "unreachable"
    assert not connected(mesh, start, (500, 300), profile=profile)
    assert random_nodes(mesh, 20, reachable_from=start, profile=profile)[:, 0].max() < 300


@pytest.mark.parametrize(
    "wall", [box(285, 0, 289, 600), box(284, 0, 289, 600), [(285, 0), (285, 600)]]
)
def test_an_agent_with_a_size_leaves_a_crate_on_its_own_side_of_the_wall_that_this_touches(wall):
    mesh, profile = NavMesh(ROOM, [CRATE, wall]), Profile(clearance=5)
    path = find_path(mesh, (280, 300), (50, 300), profile=profile)
    assert path.waypoints == pytest.approx(np.array([(280, 300), (195, 300), (50, 300)]))
    assert path.cost_from(0) == pytest.approx(230)
    assert not connected(mesh, (280, 300), (500, 300), profile=profile)


def test_from_deep_among_tiles_it_takes_the_shortest_way_out_of_them_all():
    tiles = [box(x, y, x + 50, y + 50) for x in range(100, 350, 50) for y in range(100, 350, 50)]
    mesh = NavMesh(ROOM, tiles, radius=1)
    for start in ((210, 225), (200, 225), (160, 200)):
        path = find_path(mesh, start, (50, start[1]))
        assert (path.cost, path.cost_from(0)) == pytest.approx(2 * [start[0] - 50])


def test_asking_again_from_the_closest_point_does_not_lead_between_two_that_touch():
    mesh = NavMesh(OUTLINE, [box(0, 10, 10, 20), box(10, 0, 20, 10)])
    end = find_path(mesh, (5, 5), (15, 15)).waypoints[-1]
    assert end == pytest.approx((10, 10))
    for point in (end, nearest_open(mesh, (15, 15), reachable_from=(5, 5))):
        assert find_path(mesh, point, (15, 15)).reason == "unreachable"


def test_a_start_with_no_straight_way_out_is_blocked():
    mesh = NavMesh(ROOM, [shapely.LinearRing(box(90, 90, 100, 100))], radius=10)
    assert find_path(mesh, (95, 95), (300, 300)).reason == "start_blocked"


def test_a_goal_is_moved_to_its_own_side_of_a_wall_if_that_can_be_reached():
    mesh = NavMesh(ROOM, [box(300, 0, 304, 500), CRATE], radius=10)
    for goal in ((295, 300), Within((295, 300), 150, in_sight=True)):
        assert find_path(mesh, (500, 300), goal).waypoints[-1, 0] < 300
    mesh.add_obstacle(box(300, 500, 304, 600))
    assert find_path(mesh, (500, 300), (295, 300)).waypoints[-1] == pytest.approx((314, 300))
    assert find_path(mesh, (500, 300), Within((295, 300), 150, in_sight=True)).status == "partial"


def test_a_links_end_is_not_moved_through_a_wall_or_out_of_an_obstacle():
    mesh = NavMesh(ROOM, [[(300, 0), (300, 600)], CRATE], radius=10)
    mesh.add_link((50, 50), (299.9, 300), 1)
    mesh.add_obstacle(box(400, 400, 500, 500))
    mesh.add_link((50, 60), (400.1, 450), 1)
    assert not connected(mesh, (50, 300), (500, 300))


@pytest.mark.parametrize("clearance", [0, 2, 8])
def test_the_steps_to_a_links_moved_ends_are_paid_for(clearance):
    mesh = NavMesh(box(0, 0, 100, 60), [box(40, 0, 60, 50)])
    mesh.add_link((40, 10), (60, 10), 5)
    path = find_path(mesh, (10, 10), (90, 10), profile=Profile(clearance=clearance))
    mesh.add_obstacle(box(1, 58, 2, 59))
    assert (path.cost, path.cost_from(0)) == pytest.approx((65, 65))
    assert mesh.links[0][2] == 5


@pytest.mark.parametrize("seed", seeds(8))
def test_no_way_out_enters_an_obstacle_and_a_clearance_makes_no_path_cheaper(seed):
    scene, profile = Scene(seed, links=4), Profile(clearance=0.9)
    scene.mesh.prepare(profile)
    for _ in range(3):
        scene.edit()
    ground = shapely.Polygon(OUTLINE) - shapely.union_all(
        shapely.buffer([*map(hull, scene.obstacles.values())], 1e-8)
    )
    for _ in range(60):
        start, goal = scene.point(), scene.point()
        path = find_path(scene.mesh, start, goal, profile=profile)
        assert path.is_valid()
        if len(path.waypoints) > 1 and 0 not in path.links:
            leg = shapely.LineString(path.waypoints[:2])
            outside = leg & ground
            assert outside.geom_type == "LineString"
            if ground.covers(shapely.Point(start)):
                assert math.isclose(outside.length, leg.length)
                if path.status == "complete":
                    assert path.cost >= find_path(scene.mesh, start, goal).cost - 1e-9

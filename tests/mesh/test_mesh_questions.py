import math

import numpy as np
import pytest
import shapely

from pathplugin import (
    NavMesh,
    Profile,
    connected,
    find_paths,
    line_of_sight,
    nearest_open,
    neighbors,
    random_nodes,
    raycast,
)
from tests.mesh.polygons import OUTLINE, SIDE, Scene, box, seeds


@pytest.mark.parametrize("seed", seeds(6))
def test_questions_agree_with_shapely_and_with_searches(seed):
    scene = Scene(seed, links=seed % 3)
    for _ in range(3):
        scene.edit()
    mesh, oracle = scene.mesh, scene.oracle()
    starts, goals = scene.rng.uniform(0, SIDE, (2, 25, 2))
    is_clear = oracle.legs(starts, goals).diagonal() < np.inf
    assert line_of_sight(mesh, starts, goals).tolist() == is_clear.tolist()
    assert (
        connected(mesh, starts, goals).tolist() == find_paths(mesh, starts, goals).complete.tolist()
    )
    hits = raycast(mesh, starts, goals)
    assert hits.hit.tolist() == (~is_clear).tolist()
    for start, goal, hit in zip(starts, goals, hits, strict=True):
        assert hit == raycast(mesh, tuple(start.tolist()), tuple(goal.tolist()))
        if hit:
            walled = shapely.LineString([start, goal]) - oracle.ground
            assert math.dist(start, hit.point) == pytest.approx(
                walled.distance(shapely.Point(start)), abs=1e-4
            )
            assert np.dot(hit.normal, goal - start) < 0
    points, parts = scene.rng.uniform(-9, SIDE + 9, (8, 2)), shapely.get_parts(oracle.ground)
    reached = oracle.reachable(oracle.nearest(starts[0], parts)[0])
    for start, among in ((None, parts), (starts[0], reached)):
        gaps = np.hypot(*(nearest_open(mesh, points, reachable_from=start) - points).T)
        assert gaps == pytest.approx([oracle.nearest(p, among)[1] for p in points], abs=1e-6)


def test_one_point_gives_a_plain_answer_for_its_profile():
    mesh, wide = NavMesh(OUTLINE, [box(9, 0, 11, 9), box(9, 10, 11, 20)]), Profile(clearance=1)
    ends = (2, 9.5), (18, 9.5)
    assert (line_of_sight(mesh, *ends), line_of_sight(mesh, *ends, profile=wide)) == (True, False)
    assert (connected(mesh, *ends), connected(mesh, *ends, profile=wide)) == (True, False)
    assert raycast(mesh, (2, 2), (18, 2)) == ((9, 2), (-1, 0), (9, 2))
    assert raycast(mesh, (2, 2), (2, -50)).normal == (0, 1)
    assert raycast(mesh, (10, 2), (10, 5))[:2] == ((10, 2), (0, -1))
    assert nearest_open(mesh, (9.5, 2)) == (9, 2)
    assert nearest_open(mesh, (18, 2), reachable_from=(2, 2), profile=wide) == pytest.approx((8, 2))
    assert nearest_open(mesh, (2, 2), profile=Profile(clearance=50)) is None
    for ask, words in [
        (lambda: line_of_sight(mesh, (2, 2), (21, 2)), "outside"),
        (lambda: raycast(mesh, (2, 2), (math.nan, 2)), "finite"),
        (lambda: nearest_open(mesh, (1e200, 2)), "too far"),
        (lambda: random_nodes(mesh, 1, profile=Profile(clearance=50)), "no open"),
        (lambda: neighbors(mesh, (2, 2)), "no meaning"),
    ]:
        with pytest.raises(ValueError, match=words):
            ask()


def test_random_points_spread_evenly_over_what_can_be_reached():
    mesh = NavMesh(OUTLINE, [box(4, 0, 8, 20)])
    x, y = random_nodes(mesh, 4000, seed=1).T
    counts = np.histogram2d(x, y, (5, 2), [(0, SIDE)] * 2)[0]
    assert counts == pytest.approx(np.array([[500] * 2, [0] * 2, *[[500] * 2] * 3]), rel=0.15)
    assert random_nodes(mesh, 200, reachable_from=(1, 1), seed=1)[:, 0].max() <= 4
    assert random_nodes(mesh, 200, reachable_from=(9, 1), seed=1)[:, 0].min() >= 8
    mesh.add_link((1, 1), (9, 1), 1, two_way=False)
    assert random_nodes(mesh, 200, reachable_from=(1, 1), seed=1)[:, 0].max() > 8

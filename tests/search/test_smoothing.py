import math
from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given

from pathplugin import Grid, find_path
from tests.scenes import GridScene, drawn, seeds


def sampled_cost(grid, a, b):
    points = np.linspace(a, b, 4001)[1::2]
    x, y = grid.to_cell(points).T
    return grid.costs[y, x].mean() * math.dist(a, b)


def test_open_ground_is_one_straight_line():
    result = find_path(Grid(np.ones((9, 20))), (0, 0), (19, 7), smooth=True)
    assert result.waypoints.tolist() == [[0.5, 0.5], [19.5, 7.5]]
    assert len(result.nodes) == 20


def test_a_corner_is_not_clipped():
    result = find_path(drawn(".#/..", "no_corners"), (0, 0), (1, 1), smooth=True)
    assert result.waypoints.tolist() == [[0.5, 0.5], [0.5, 1.5], [1.5, 1.5]]


@pytest.mark.parametrize("hexes", [False, True])
@given(seed=seeds)
def test_lines_keep_clear_of_walls_and_are_no_dearer(hexes, seed):
    scene = GridScene(seed, hexes=hexes, links=True)
    grid = scene.world
    result = find_path(grid, scene.node(), scene.node(), smooth=True)
    kept, centres = result.waypoint_indices.tolist(), grid.to_world(result.nodes)
    assert (kept[0], kept[-1]) == (0, len(centres) - 1)
    assert {*result.links, *result.links + 1} <= {*kept}
    for first, last in pairwise(kept):
        a, b, steps = centres[first], centres[last], np.diff(centres[first : last + 1], axis=0)
        if np.allclose(steps, steps[0]):
            continue  # the path's own steps
        sideways = np.array([b[1] - a[1], a[0] - b[0]]) / math.dist(a, b) * 1e-7
        either_side = [sampled_cost(grid, a + shift, b + shift) for shift in (sideways, -sideways)]
        walked = sum(sampled_cost(grid, *step) for step in pairwise(centres[first : last + 1]))
        assert max(either_side) < math.inf
        assert min(either_side) <= walked * 1.01

"""The directions that a field gives at any point."""

import math

import numpy as np
import pytest
from hypothesis import settings

from pathplugin import (
    Grid,
    distance_field,
)
from tests.worlds.shapes import ShapedScene

SEEDS = range(settings().max_examples // 6)


@pytest.mark.parametrize("seed", SEEDS)
def test_directions_lead_to_the_goal_and_into_no_wall(seed):
    scene = ShapedScene(seed, side=14)
    world, model = scene.world, scene.model
    for a, b in {frozenset(link) for link in model.links}:
        world.remove_link(a, b)
    model.links, avoid = {}, [scene.node() for _ in range(scene.pick([0, 5]))]
    field = distance_field(world, goal := scene.node(), avoid=avoid)
    points = world.to_world(field.nodes)
    points[:, :2] += scene.random.uniform(-0.33, 0.33, (len(points), 2))
    cells = world.to_cell(points)
    for _ in range(20 * model.count + 50):
        directions = field.directions(points)
        assert np.hypot(*directions.T) == pytest.approx((cells != goal).any(axis=1) * 1.0)
        if not directions.any():
            break
        points[:, :2] += 0.11 * directions
        before, cells = cells, world.to_cell(points)
        assert (field.cost_at(cells) < math.inf).all()
        for a, b in zip(
            *(each[(before != cells).any(axis=1)].tolist() for each in (before, cells)), strict=True
        ):
            assert (tuple(a), tuple(b)) not in model.closed
    assert (cells == goal).all()


def test_directions_turn_smoothly_in_world_coordinates():
    grid = Grid(np.ones((30, 30)), cell_size=(10, 20), origin=(5, 5), flip_y=True)
    field, angles = distance_field(grid, (15, 15)), np.linspace(0, 2 * np.pi, 2000)
    outwards = np.c_[np.cos(angles), np.sin(angles)] * (10, 20)
    directions = field.directions(grid.to_world((15, 15)) + 10 * outwards)
    in_cells = directions / (10, 20)
    assert ((in_cells * outwards / (10, 20)).sum(axis=1) < -0.7 * np.hypot(*in_cells.T)).all()
    assert np.hypot(*np.diff(directions, axis=0).T).max() < 0.15
    assert field.directions((-50, 0)).tolist() == [0, 0]

"""Long jumps over open ground, which cross from one band of the table's rows to the next."""

import math

import numpy as np
import pytest

from pathplugin import Floors, Grid, find_path, find_paths
from tests.oracle import GridModel
from tests.scenes import DIAGONALS


@pytest.mark.parametrize("diagonal", DIAGONALS)
@pytest.mark.parametrize("shape", [(135, 70), (200, 9)])
def test_paths_among_a_few_rocks_are_the_cheapest_before_and_after_edits(diagonal, shape):
    random, costs = np.random.default_rng(len(diagonal)), np.ones(shape)
    costs[random.random(shape) < 0.01] = math.inf
    costs[55:75, 3:30] *= 2
    grid, model = Grid(costs, diagonal=diagonal), GridModel(costs, diagonal)
    grid.prepare()
    for _ in range(3):
        cells = [*map(tuple, random.integers(shape[::-1], size=(40, 2)).tolist())]
        for goal, path in zip(cells, find_paths(grid, [cells[0]] * 40, cells), strict=True):
            model.check(path, cells[0], goal)
        for x, y in cells:
            model.costs[y, x] = random.choice([1, 3, math.inf])
            grid.set_cost((x, y), model.costs[y, x])


@pytest.mark.parametrize("wrap", [None, "y"])
def test_a_straight_line_does_not_lead_to_another_floor(wrap):
    floors = Floors(np.ones((2, 6, 6)), wrap=wrap)
    floors.add_link((0, 0, 0), (0, 0, 1), 20)
    floors.prepare()
    assert find_path(floors, (0, 3, 0), (0, 1, 1)).cost == 3 + 20 + 1

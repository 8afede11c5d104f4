"""`AnyOf`, on maps large enough for its rounds and for scans of many pages."""

import numpy as np
import pytest
from hypothesis import given

from pathplugin import AnyOf, Grid, find_path
from tests.scenes import SCENES, GridScene, seeds


def scattered(scene):
    """Lone nodes, and runs of neighbours."""
    firsts = scene.random.integers(scene.model.count, size=scene.pick([2, 3, 12, 40]))
    runs = firsts[:, None] + np.arange(scene.pick([1, 1, 4]))
    return [scene.model.node(int(index)) for index in runs.flat if index < scene.model.count]


@pytest.mark.parametrize("make_scene", SCENES.values(), ids=SCENES)
@given(seed=seeds)
def test_the_cheapest_of_many_goals_wins(make_scene, seed):
    scene = make_scene(seed)
    scene.world.prepare()
    for weight in (1, 1, 1, 1, 1.3):
        start, goal = scene.node(), AnyOf(scattered(scene))
        result = find_path(scene.world, start, goal, heuristic_weight=weight)
        scene.model.check(result, start, goal, within=weight)
        if scene.pick([True, False]):
            scene.edit()


@given(seeds)
def test_goals_that_are_all_cut_off_give_the_closest_cell_to_any(seed):
    scene = GridScene(seed, hexes=seed % 3 == 0, side=70)
    scene.world.prepare()
    start, model = scene.node(), scene.model
    (cut_off,) = np.nonzero(model.costs_from(start) == np.inf)
    for count in (2, 3, 30) if len(cut_off) else ():
        goal = AnyOf([model.node(int(index)) for index in scene.random.choice(cut_off, count)])
        name = scene.pick([None, "octile", "manhattan"]) if seed % 3 else None
        result = find_path(scene.world, start, goal, heuristic=name)
        model.check(result, start, goal, metric=name or "euclidean")


@pytest.mark.parametrize("diagonal_cost", [1, 2**0.5, 2])
@pytest.mark.parametrize("cheapest", [0, 11])
def test_the_cheapest_wins_where_more_goals_look_cheap_than_there_are_rounds(
    diagonal_cost, cheapest
):
    grid = Grid(np.ones((120, 120)), diagonal_cost=diagonal_cost)
    grid.prepare()  # its bounds know nothing of the moats
    goals = [(60 + (5 + 2 * n) * (-1) ** n, 60 + 2 * n) for n in range(12)]
    for n, (x, y) in enumerate(goals):
        grid.paste(np.full((3, 3), 100 if n == cheapest else 1000), at=(x - 1, y - 1))
    grid.set_cost(goals, 1)
    assert tuple(find_path(grid, (60, 60), AnyOf(goals)).nodes[-1]) == goals[cheapest]

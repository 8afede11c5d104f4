"""Ground on which every cell has a cost of its own, so that searches take their nodes loosely."""

import numpy as np
import pytest
from hypothesis import given, settings

from pathplugin import Grid, HexGrid, Search, find_path
from tests.oracle import GridModel
from tests.scenes import seeds

SIDE = 48


def hills(seed, side=SIDE):
    """Their tails are all but flat, so that very many ways differ by a hair."""
    random, (y, x) = np.random.default_rng(seed), np.ogrid[:side, :side]
    costs = 1 + 1e-6 * random.random((side, side))
    for across, down, width in random.random((3, 3)) * side:
        costs += 4 * np.exp(-((np.hypot(x - across, y - down) / (1 + width / 6)) ** 2))
    costs[random.random(costs.shape) < random.choice([0, 0.1])] = 0
    return costs, [
        tuple(map(tuple, ends)) for ends in random.integers(side, size=(6, 2, 2)).tolist()
    ]


@settings(max_examples=20)
@given(seeds)
def test_paths_are_the_cheapest(seed):
    (costs, trips), options = hills(seed), {"layout": "odd_r"} if seed % 3 == 0 else {}
    world, model = (HexGrid if options else Grid)(costs, **options), GridModel(costs, **options)
    if seed % 2:
        world.prepare()
        world.paste(model.costs * 1.01)  # which keeps the landmarks, and drops the jumps
        model.costs *= 1.01
    for start, goal in trips:
        model.check(find_path(world, start, goal), start, goal)


@pytest.mark.parametrize("seed", range(4))
def test_taking_nodes_loosely_expands_few_more(seed):
    costs, trips = hills(seed, 200)
    loose, in_order = (
        sum(find_path(Grid(costs), *trip, **options).expanded for trip in trips)
        for options in ({}, {"max_nodes": 10**9})
    )
    assert in_order < loose < 1.25 * in_order


@pytest.mark.parametrize("seed", range(4))
def test_reading_the_best_path_so_far_gives_the_closest_and_changes_nothing(seed):
    costs, start, goal = hills(seed)[0], (0, 0), (SIDE - 1, SIDE - 2)
    costs[:2, :2] = costs[-3:, -3:] = 1
    read, unread = (Search(Grid(costs), start, goal) for _ in "ab")
    while (status := read.step(40)) == unread.step(40) == "in_progress":
        nearest = np.hypot(*(read.snapshot().closed.nodes - goal).T).min()
        assert np.hypot(*(read.result.nodes[-1] - goal)) <= nearest + 1e-9
    assert status == unread.result.status == "complete"
    assert read.result.nodes.tolist() == unread.result.nodes.tolist()
    assert read.result.expanded == unread.result.expanded

import functools
import math
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from hypothesis import given
from numpy.lib.stride_tricks import sliding_window_view

from pathplugin import Grid, Profile, distance_field, find_path
from tests.oracle import GridModel
from tests.scenes import DIAGONALS, Scene, drawn, finish, scheduler_on, seeds

COSTS = {"sea": 1, "shoal": math.inf, "swell": 3, "land": 0}


def test_a_large_agent_does_not_try_a_small_gap():
    grid = drawn("..#../...../..#..")
    assert find_path(grid, (0, 0), (3, 0)).status == "complete"
    assert find_path(grid, (0, 0), (3, 0), profile=Profile(size=2)).status == "partial"


@pytest.mark.parametrize(("flip_y", "y"), [(False, 10), (True, 20)])
def test_a_large_agent_stands_at_its_centre_and_pays_for_its_dearest_cell(flip_y, y):
    grid = drawn(".../..5/###", cell_size=10, flip_y=flip_y)
    result = find_path(grid, (0, 0), (1, 0), profile=Profile(size=2))
    assert (result.cost, result.waypoints.tolist()) == (5, [[10, y], [20, y]])


@given(seeds)
def test_every_profile_sees_every_edit(seed):
    scene = Scene(seed)
    (height, width), diagonal = scene.random.integers(4, 22, 2), scene.pick(DIAGONALS)
    terrain = scene.random.choice([*COSTS], (height, width), p=[0.85, 0.05, 0.07, 0.03])
    grid, own, links = Grid.from_terrain(terrain, COSTS, diagonal=diagonal), {}, {}
    scheduler = scheduler_on(grid, node_budget=scene.pick([40, 400, 20_000]))
    profiles = [Profile(1, {"shoal": 0.5}), Profile(2), Profile(scene.pick([3, 5]), {"swell": 0})]
    agents = [scheduler.register(profile=profile) for profile in profiles]

    def cell():
        return tuple(scene.random.integers([width, height]).tolist())

    for _ in range(10):
        scheduler.tick()
        at, other, kind = cell(), cell(), scene.random.integers(4)
        if kind == 0:
            own[at] = scene.pick([0.3, 2, math.inf])
            grid.set_cost(at, own[at])
        elif kind == 1 and at != other:
            grid.add_link(at, other, 1, two_way=False)
            links[at, other] = 1
        else:
            terrain[at[::-1]] = scene.pick([*COSTS])
            grid.set_terrain(at, terrain[at[::-1]])
            own.pop(at, None)

        agent = scene.pick(agents)
        size, prices = agent.profile.size, COSTS | dict(agent.profile.terrain_costs)
        costs = np.vectorize(lambda id: prices[id] or math.inf, otypes=[float])(terrain)  # noqa: B023
        for (x, y), cost in own.items():
            costs[y, x] = cost
        padded = np.pad(costs, (0, size - 1), constant_values=math.inf)
        model = GridModel(sliding_window_view(padded, (size, size)).max(axis=(2, 3)), diagonal)
        model.links = links
        start, goal = cell(), cell()
        future = agent.request_path(start, goal)
        finish(scheduler, future)
        model.check(future.result(), start, goal)


def test_equal_profiles_share_tables():
    grid = Grid.from_terrain(np.zeros((100, 100), int), {0: 1, 1: 2})
    scheduler, first = scheduler_on(grid), Profile(2, {1: 3})
    grid.prepare()
    grid.prepare(first)
    agent = scheduler.register(profile=Profile(2, {1: 3.0}))
    assert (agent.profile, hash(agent.profile)) == (first, hash(first))
    assert scheduler.tick().nodes == 0


def test_a_new_profile_is_built_within_the_budget():
    scheduler = scheduler_on(Grid(np.ones((300, 300))), node_budget=2000)
    future = scheduler.register(profile=Profile(3)).request_path((0, 0), (5, 0))
    assert finish(scheduler, future) > 10
    assert future.result().cost == 5


@pytest.mark.parametrize(
    "arguments",
    [{"size": 0}, {"size": 1.5}, {"terrain_costs": {1: math.nan}}, {"terrain_costs": 1}],
)
def test_a_bad_profile_is_refused(arguments):
    with pytest.raises((ValueError, TypeError), match=next(iter(arguments))):
        Profile(**arguments)


def test_threads_can_share_a_profile_that_is_new():
    for _ in range(5):
        grid, profile = Grid(np.ones((1500, 1500))), Profile(2)
        with ThreadPoolExecutor(3) as threads:
            ask = functools.partial(find_path, grid, (0, 0), profile=profile)
            assert [path.cost for path in threads.map(ask, [(1000, 0)] * 3)] == [1000] * 3


def test_results_follow_edits_after_their_profile_has_gone():
    grid = drawn("..../..../....", cell_size=10)
    path = find_path(grid, (0, 0), (2, 0), profile=Profile(2))
    field = distance_field(grid, (2, 0), profile=Profile(2))
    for size in (3, 4):  # only the last two unused profiles keep their views
        find_path(grid, (0, 0), (0, 0), profile=Profile(size))
    assert len(grid.views.of_profiles()) == 2
    grid.set_cost((3, 1), 5)
    assert (path.is_valid(), path.cost_from(0), path.waypoints[0].tolist()) == (False, 6, [10, 10])
    grid.set_cost((3, 1), 0)
    assert field.next_steps([(0, 0), (1, 0)]).tolist() == [[1, 0], [1, 0]]

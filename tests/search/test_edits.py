"""Searches on worlds that change in every tick."""

import itertools

import numpy as np
import pytest

from pathplugin import Grid, Search, Within, find_path
from pathplugin.accelerators.landmarks import upkeep
from tests.oracle import GridModel
from tests.scenes import checked_tick, drawn, scheduler_on


def deliver(scheduler, future, edit):
    for tick in range(1, 10_000):
        checked_tick(scheduler)
        if future.done():
            return future.result()
        edit(tick)
    raise AssertionError("the result never arrived")


def once_amid_noise(grid, when, change, noise):
    return lambda tick: grid.set_cost(*(change if tick == when else (noise, 1 + tick % 2)))


@pytest.mark.parametrize("when", range(1, 13))
def test_a_door_that_opens_is_taken(when):
    grid = drawn(".#./" * 30 + ".../...")
    grid.prepare()
    scheduler = scheduler_on(grid, node_budget=5)
    future = scheduler.register().request_path((0, 0), (2, 0))
    path = deliver(scheduler, future, once_amid_noise(grid, when, ((1, 0), 1), (1, 31)))
    assert (path.cost, path.provisional) == (2 if grid.cost_at((1, 0)) == 1 else 62, False)


@pytest.mark.parametrize("accelerate", [True, False])
@pytest.mark.parametrize("when", range(1, 13))
def test_mud_that_falls_behind_the_frontier_is_gone_round(when, accelerate):
    grid = Grid(np.ones((3, 60)), diagonal="never")
    scheduler = scheduler_on(grid, node_budget=20)
    future = scheduler.register().request_path((0, 0), (59, 0), accelerate=accelerate)
    path = deliver(scheduler, future, once_amid_noise(grid, when, ((2, 0), 50), (30, 2)))
    assert path.cost == (61 if grid.cost_at((2, 0)) == 50 else 59)


@pytest.mark.parametrize("when", range(1, 13))
def test_a_partial_path_ends_at_the_node_that_is_now_closest(when):
    grid = drawn("..#..#...")
    grid.prepare()
    scheduler = scheduler_on(grid, node_budget=1)
    future = scheduler.register().request_path((0, 0), (8, 0))
    path = deliver(scheduler, future, once_amid_noise(grid, when, ((2, 0), 1), (7, 0)))
    assert (path.reason, path.nodes[-1][0]) == (
        "unreachable",
        4 if grid.cost_at((2, 0)) == 1 else 1,
    )


@pytest.mark.parametrize("budget", [1, 50])
def test_a_field_keeps_up_with_edits_that_change_little(budget):
    grid = Grid(np.ones((20, 20)), diagonal="never")
    scheduler = scheduler_on(grid, node_budget=budget)
    future = scheduler.register().request_field((0, 0))
    field = deliver(scheduler, future, lambda tick: grid.set_cost((19, 19), 1 + tick))
    assert not field.outdated
    assert field.costs.tolist() == np.add.outer(range(20), range(20)).tolist()


@pytest.mark.parametrize("goal", [(398, 2), (399, 0), Within((399, 0), 0.5)])
@pytest.mark.parametrize("accelerate", [True, False])
def test_a_search_of_many_full_ticks_is_exact_despite_an_edit_in_each(accelerate, goal):
    random = np.random.default_rng(4)
    costs = random.choice([1.0, 1, 2, 3], (400, 400))
    costs[:390, 200] = costs[0, 399] = np.inf
    grid, model = Grid(costs), GridModel(costs)

    def edit(tick):
        (x, y), cost = random.integers(3, 397, 2), random.choice([np.inf, 1, 5])
        model.costs[y, x] = cost
        grid.set_cost((x, y), cost)

    scheduler = scheduler_on(grid)
    future = scheduler.register().request_path((1, 1), goal, accelerate=accelerate)
    path = deliver(scheduler, future, edit)
    assert (path.provisional, scheduler.statistics().ticks > 5) == (False, True)
    assert path.cost == pytest.approx(find_path(Grid(model.costs), (1, 1), goal).cost)


def test_edits_that_undo_everything_give_a_provisional_path_that_can_be_walked():
    costs = np.ones((120, 120))
    costs[:110, 60] = 0
    grid = Grid(costs)
    scheduler = scheduler_on(grid, node_budget=2000)
    future = scheduler.register().request_path((0, 0), (119, 0), accelerate=False)
    path = deliver(scheduler, future, lambda tick: grid.paste(np.full((3, 3), 1 + tick)))
    assert (path.provisional, path.status) == (True, "complete")
    assert path.cost_from(0) == pytest.approx(path.cost)


@pytest.mark.parametrize("call", [0, 30, 200])
def test_a_heuristic_may_edit_the_world(call):
    grid, calls = Grid(np.ones((20, 20))), itertools.count()

    def heuristic(here, goal):
        if next(calls) == call:
            grid.set_cost([(x, 1) for x in range(19)], 0)
        return 0

    path = find_path(grid, (0, 0), (15, 15), heuristic=heuristic)
    GridModel(grid.costs).check(path, (0, 0), (15, 15))


def patchy(side):
    random = np.random.default_rng(5)
    costs = np.kron(random.choice([np.inf, 1, 1, 2, 4, 8], (side // 5,) * 2), np.ones((5, 5)))
    costs[0] = costs[:, 0] = 8
    grid = Grid(costs)
    grid.prepare()
    return grid, random


@pytest.mark.parametrize("seed", range(6))
def test_landmarks_that_await_repair_still_guide_and_never_overestimate(seed, monkeypatch):
    monkeypatch.setattr(upkeep, "_MENDED_AT_ONCE", 0)
    (grid, _), random = patchy(100), np.random.default_rng(seed)
    goal = tuple(random.choice(np.argwhere(grid.costs == 1)[:, ::-1]))
    with scheduler_on(grid):  # it never ticks, so nothing is repaired
        for cell in random.choice(np.argwhere(grid.costs > 2)[:, ::-1], 3):
            grid.set_cost(cell, 1)
        assert grid.views.plain.tables.records.landmarks.array("slack").any()
        search = Search(grid, (0, 0), goal)
        search.step()
        model, seen = GridModel(grid.costs), search.snapshot().closed
        model.check(search.result, (0, 0), goal)
        left = model.costs_to(goal)[[*map(model.index, seen.nodes)]]
        assert (seen.h <= left + 1e-9).all()
        unguided = find_path(grid, (0, 0), goal, heuristic="octile")
        assert search.result.expanded < unguided.expanded


@pytest.mark.parametrize(("cell", "is_far"), [((199, 199), True), ((0, 1), False)])
def test_a_search_carries_on_through_edits_that_are_out_of_its_way(cell, is_far):
    def effort(edit):
        scheduler = scheduler_on(patchy(200)[0], node_budget=100)
        future = scheduler.register().request_path((0, 0), (50, 0))
        path = deliver(scheduler, future, lambda tick: edit(scheduler.world, tick))
        GridModel(scheduler.world.costs).check(path, (0, 0), (50, 0))
        return path.expanded

    quiet = effort(lambda grid, tick: None)
    assert (effort(lambda grid, tick: grid.set_cost(cell, 9 + tick)) == quiet) == is_far


@pytest.mark.parametrize("period", [1, 10])
def test_floods_that_edits_have_outlived_start_again_once_the_components_are_known(period):
    costs = np.ones((300, 300))
    costs[10::10, 150] = 0
    scheduler = scheduler_on(grid := Grid(costs), node_budget=2000)
    futures = [scheduler.register().request_path((149, y), (150, y)) for y in range(10, 300, 10)]
    for tick in range(100):
        if tick % period == 0:
            grid.set_cost((0, 0), 2 + tick)
        scheduler.tick()
    assert [future.result().reason for future in futures] == ["goal_blocked"] * len(futures)

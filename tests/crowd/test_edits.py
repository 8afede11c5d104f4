"""What units do when the world changes."""

import numpy as np
import pytest

from pathplugin import Grid
from tests.crowd.playing import (
    DOORWAY,
    TWO_DOORS,
    block,
    crowd_on,
    field,
    outcomes,
    play,
    searches,
    stays_afloat,
    turns,
)
from tests.scenes import drawn


def test_an_edit_replans_only_the_paths_that_it_touches():
    grid = Grid(np.ones((1000, 60)))
    crowd = crowd_on(grid)
    orders = [crowd.add((0.5, y + 0.5), speed=10).go_to((59.5, y + 0.5)) for y in range(1000)]
    play(crowd, frames=90)
    for x, cost, count in [(40, 0, 10), (1, 0, 10), (50, 0.5, 10)]:  # ahead, behind, cheaper
        grid.set_cost([(x, y) for y in range(500, 510)], cost)
        play(crowd, frames=3)
        assert searches(crowd) == 1000 + count
    assert stays_afloat(grid, play(crowd, *orders))
    assert {order.result() for order in orders} == {"arrived"}


def test_a_unit_bound_for_the_closest_point_retries_when_a_way_opens():
    grid = drawn("......#..")
    crowd = crowd_on(grid)
    order = crowd.add((0.5, 0.5), speed=3).go_to((8.5, 0.5))
    play(crowd, frames=30)
    grid.set_cost((6, 0), 1)
    play(crowd, order)
    assert order.result() == "arrived"


@pytest.mark.parametrize("count", [1, 3])
@pytest.mark.parametrize("frames", [2, 60])
def test_a_door_shut_for_a_moment_does_not_end_an_order(count, frames):
    grid = drawn(DOORWAY, "no_corners")
    crowd = crowd_on(grid)
    order = crowd.move(crowd.add_many(block(6.9, 3.5, count, 1, -1), speed=3, radius=0.3), (18, 3))
    play(crowd, frames=30)
    with grid.blocking((9, 3)):
        play(crowd, frames=frames)
    play(crowd, order)
    assert order.result() == "arrived"
    assert crowd.positions[:, 0].min() > 16


@pytest.mark.parametrize("count", [1, 3])
def test_a_door_that_stays_shut_ends_an_order_at_the_door(count):
    grid = drawn(DOORWAY, "no_corners")
    crowd = crowd_on(grid)
    order = crowd.move(
        crowd.add_many(block(6.9, 3.5, count, 1, -1), speed=3, radius=0.3), (18, 3.5)
    )
    play(crowd, frames=10)
    grid.set_cost((9, 3), 0)
    play(crowd, order, seconds=4)
    assert order.result() == "closest"


@pytest.mark.parametrize("count", [1, 3])
@pytest.mark.parametrize(("reopens", "lowest"), [(True, 2.5), (False, 10)])
def test_a_door_sends_units_the_long_way_only_while_it_is_shut(count, reopens, lowest):
    grid = drawn(TWO_DOORS, "no_corners")
    crowd = crowd_on(grid)
    order = crowd.move(crowd.add_many(block(1.5, 1.5, count, 1), speed=3, radius=0.3), (18.5, 1.5))
    play(crowd, frames=60)
    grid.set_cost((9, 1), 0)
    play(crowd, frames=2)
    grid.set_cost((9, 1), reopens)
    tracks = play(crowd, order)
    assert order.result() == "arrived"
    assert lowest - 1 < tracks[..., 1].max() < lowest


def test_an_edit_off_a_groups_way_makes_it_search_no_more():
    grid = field(60, 40)
    crowd = crowd_on(grid)
    order = crowd.move(crowd.add_many(block(3, 18, 3, 3), speed=9, radius=0.4), (55, 19))
    play(crowd, frames=5)
    grid.paste(np.zeros((5, 5)), at=(30, 30))
    play(crowd, frames=5)
    assert searches(crowd) == 1
    grid.paste(np.full((12, 12), 9), at=(30, 13))
    play(crowd, frames=60)
    assert searches(crowd) == 2
    tracks = play(crowd, order, seconds=9)
    assert not (abs(tracks - (36, 19)) < 5).all(axis=-1).any()


def test_replan_takes_up_a_new_short_cut():
    grid = drawn(TWO_DOORS, "no_corners")
    grid.set_cost((9, 1), 0)
    crowd = crowd_on(grid)
    order = crowd.add((1.5, 1.5), speed=3).go_to((18.5, 1.5))
    play(crowd, frames=5)
    grid.set_cost((9, 1), 1)
    crowd.replan()
    assert play(crowd, order)[..., 1].max() < 2


@pytest.mark.parametrize("as_one", [False, True])
def test_orders_end_in_a_world_that_is_edited_in_every_frame(as_one):
    random, grid = np.random.default_rng(5), field(60, 60)
    crowd = crowd_on(grid, node_budget=600)
    units = crowd.add_many(block(2, 2, 4, 4), speed=8, radius=0.4)
    orders = [crowd.move(units, (55, 55))] if as_one else [unit.go_to((55, 55)) for unit in units]

    def edit():
        grid.set_cost(random.integers(10, 48, size=(3, 2)), random.choice([0, 1, 1, 1, 3]))

    play(crowd, *orders, each_frame=edit, seconds=30)
    assert outcomes(*orders) == {"arrived"}


@pytest.mark.parametrize("count", [1, 3])
def test_an_order_that_falls_short_ends_though_other_ways_keep_opening(count):
    grid = drawn("......#../......#../#.....#..", "no_corners")
    crowd = crowd_on(grid)
    order = crowd.move(crowd.add_many(block(0.5, 0.5, count, 1), speed=3, radius=0.3), (8.5, 0.5))
    for _ in range(300):
        crowd.scheduler.tick()
        grid.set_cost((0, 2), 1), grid.set_cost((0, 2), 0)
        crowd.update(1 / 60)
    assert outcomes(order) == {"closest"}


@pytest.mark.parametrize(("cost", "turns_round"), [(7, False), (30, True)])
def test_a_unit_turns_round_only_for_a_way_that_saves_much(cost, turns_round):
    costs = np.ones((21, 40))
    costs[1:20, 1:39] = 0
    costs[0, 30] = 2
    crowd = crowd_on(grid := Grid(costs))
    order = crowd.add((0.5, 10.5), speed=4).go_to((39.5, 10.5))
    play(crowd, frames=15)
    grid.set_cost((30, 20), cost)
    y = play(crowd, order, dt=0.1)[:, 0, 1]
    assert (order.result(), y.min() < 1) == ("arrived", turns_round)


def test_a_group_that_keeps_its_flow_through_a_storm_still_goes_straight():
    costs = np.full((40, 60), 3.0)
    costs[0, 0] = 1
    costs[:30, 50] = 0
    crowd = crowd_on(grid := Grid(costs))
    ships = crowd.add_many([(3, 5), (3, 15)], speed=5, radius=1.7, turn_rate=2)
    order = crowd.move(ships, (56, 5))
    play(crowd, frames=50, dt=0.1)
    grid.paste(costs * 1.5)
    headings = []
    play(crowd, frames=100, dt=0.1, each_frame=lambda: headings.append(crowd.headings))
    assert abs(turns(headings)).sum(axis=0).max() < 45
    assert not order.done()


@pytest.mark.parametrize("frames", [2, 60])
def test_a_door_shut_for_a_moment_does_not_end_a_chase(frames):
    crowd = crowd_on(grid := drawn(DOORWAY, "no_corners"))
    quarry, chaser = crowd.add_many([(15.5, 3.5), (5.5, 3.5)], speed=3, radius=0.3)
    order = chaser.go_to(quarry, within=1)
    play(crowd, frames=40)
    with grid.blocking((9, 3)):
        play(crowd, frames=frames)
    play(crowd, order)
    assert order.result() == "arrived"


@pytest.mark.parametrize("count", [1, 3])
def test_a_door_that_is_shut_just_as_an_order_is_given_sends_no_unit_the_long_way(count):
    crowd = crowd_on(grid := drawn(TWO_DOORS, "no_corners"))
    units = crowd.add_many(block(6.5, 1.5, count, 1, -1), speed=3, radius=0.3)
    with grid.blocking((9, 1)):
        order = crowd.move(units, (12.5, 1.5))
        play(crowd, frames=5)
    assert play(crowd, order)[..., 1].max() < 2.5

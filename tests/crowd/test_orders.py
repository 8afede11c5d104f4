"""Giving, repeating, queueing and ending orders."""

import math

import numpy as np
import pytest

from pathplugin import Crowd, Graph, Grid, distance_field
from tests.crowd.playing import (
    DOORWAY,
    block,
    crowd_on,
    field,
    outcomes,
    play,
    road,
    searches,
    stays_afloat,
    strides,
    wall_with_gap,
)
from tests.scenes import drawn, scheduler_on


@pytest.mark.parametrize("budget", [20_000, 15])
def test_a_unit_retargeted_every_frame_catches_a_slower_target(budget):
    crowd = Crowd(scheduler_on(Grid(np.ones((40, 80))), node_budget=budget), accelerate=False)
    hunter, orders = crowd.add((1, 1), speed=6), []
    for frame in range(900):
        prey = (30 + frame / 30, 30 - frame / 60)
        orders.append(hunter.go_to(prey))
        play(crowd, frames=1)
        if math.dist(hunter.position, prey) < 0.5:
            assert {order.result() for order in orders[:-1]} == {"replaced"}
            return
    pytest.fail("it never caught up")


def test_an_order_given_on_arrival_is_obeyed():
    crowd = crowd_on(drawn("....."))
    unit, next_orders = crowd.add((0.5, 0.5), speed=9), []
    first = unit.go_to((4.5, 0.5))
    first.add_done_callback(lambda _: next_orders.append(unit.go_to((1.5, 0.5))))
    play(crowd, first)
    play(crowd, *next_orders)
    assert (next_orders[0].result(), unit.position) == ("arrived", (1.5, 0.5))


def test_every_way_of_ending_an_order_settles_it():
    crowd = crowd_on(drawn("........"))
    units = [crowd.add((0.5, 0.5), speed=1) for _ in range(3)]
    orders = [unit.go_to((7.5, 0.5)) for unit in units]
    play(crowd, frames=5)
    units[0].stop(), units[1].remove(), orders[2].cancel()
    assert (orders[0].result(), orders[1].result()) == ("stopped", "stopped")
    assert np.ptp(play(crowd, frames=5), axis=0).max() == 0
    waiting = units[0].go_to((7.5, 0.5))
    crowd.scheduler.close()
    assert (waiting.result(), crowd.units) == ("stopped", [units[0], units[2]])


def test_repeating_an_order_changes_nothing_and_searches_nothing():
    tracks = []
    for repeats in (False, True):
        crowd = crowd_on(drawn(DOORWAY, "no_corners"))
        unit = crowd.add((2.5, 0.5), speed=3, radius=0.3, turn_rate=2)
        order = unit.go_to((17, 6))

        def repeat(unit=unit, order=order, repeats=repeats):
            assert not repeats or unit.go_to((17, 6)) is order is unit.order

        tracks.append(play(crowd, order, each_frame=repeat))
        assert (order.result(), unit.order, searches(crowd)) == ("arrived", None, 1)
    assert np.array_equal(*tracks)


@pytest.mark.parametrize(("gap", "outcome"), [(8, "arrived"), (0, "closest")])
@pytest.mark.parametrize("as_one", [False, True])
def test_a_pack_comes_to_rest_though_its_order_is_repeated_every_frame(gap, outcome, as_one):
    crowd, orders = crowd_on(wall_with_gap(gap)), []
    units = crowd.add_many(block(12, 13, 4, 4), speed=6, radius=0.4)

    def repeat():
        goal = 35, 15
        orders[:] = [crowd.move(units, goal)] if as_one else [unit.go_to(goal) for unit in units]

    play(crowd, frames=200, dt=0.05, each_frame=repeat)
    before = searches(crowd)
    assert strides(play(crowd, frames=20, each_frame=repeat)).max() == 0
    assert (outcomes(*orders), searches(crowd)) == ({outcome}, before)


def test_an_order_that_has_ended_is_carried_out_again_after_a_teleport():
    crowd = crowd_on(field(9, 9))
    unit = crowd.add((1, 1), speed=600)
    play(crowd, unit.go_to((5, 5)))
    unit.position = 1, 1
    play(crowd, unit.go_to((5, 5)))
    assert unit.position == (5, 5)


def test_queued_orders_are_carried_out_in_turn():
    crowd, places = crowd_on(field(9, 9)), []
    unit, corners = crowd.add((1, 1), speed=8), [(8, 1), (8, 8), (1, 8)]
    orders = [unit.go_to(corner, queue=True) for corner in corners]
    for order in orders:
        order.add_done_callback(lambda _: places.append(unit.position))
    assert unit.order is orders[0]
    assert len(play(crowd, *orders)) <= 21 / 8 * 60 + 3
    assert (outcomes(*orders), places) == ({"arrived"}, corners)


@pytest.mark.parametrize(
    ("end", "outcome"),
    [
        (lambda unit: unit.go_to((1, 2)), "replaced"),
        (lambda unit: unit.go_to((8, 1)), "replaced"),
        (lambda unit: unit.stop(), "stopped"),
        (lambda unit: unit.hold(), "stopped"),
        (lambda unit: unit.remove(), "stopped"),
    ],
)
def test_whatever_ends_an_order_ends_those_queued_behind_it(end, outcome):
    unit = crowd_on(field(9, 9)).add((1, 1), speed=8)
    orders = [unit.go_to(corner, queue=True) for corner in [(8, 8), (8, 1)]]
    end(unit)
    assert outcomes(*orders) == {outcome}


@pytest.mark.parametrize("cancelled", [0, 1])
def test_cancelling_one_of_a_queue_leaves_the_others(cancelled):
    crowd = crowd_on(field(9, 9))
    unit, corners = crowd.add((1, 1), speed=8), [(8, 1), (8, 8), (1, 8)]
    orders = [unit.go_to(corner, queue=True) for corner in corners]
    orders.pop(cancelled).cancel()
    track = play(crowd, *orders)[:, 0]
    assert outcomes(*orders) == {"arrived"}
    assert np.linalg.norm(track - corners[cancelled], axis=1).min() > 1


@pytest.mark.parametrize("fps", [10, 60, 144])
def test_a_unit_catches_another_and_is_in_range_as_its_order_ends(fps):
    crowd = crowd_on(drawn(DOORWAY, "no_corners"))
    hunter, prey = crowd.add((1, 1), speed=5, radius=0.3), crowd.add((12, 6), speed=1, radius=0.3)
    prey.go_to((19, 1))
    order = hunter.go_to(prey, within=2)
    play(crowd, order, dt=1 / fps, seconds=5)
    assert (order.result(), prey.order is not None) == ("arrived", True)
    assert 1.7 < math.dist(hunter.position, prey.position) <= 2


def test_a_unit_sent_to_another_with_no_range_touches_it_without_shoving():
    crowd = crowd_on(field(20, 5))
    one, other = crowd.add_many([(1, 2), (15, 2)], speed=5, radius=0.4)
    order = one.go_to(other)
    play(crowd, order)
    assert (order.result(), other.position) == ("arrived", (15, 2))
    assert math.dist(one.position, other.position) == pytest.approx(0.8, abs=0.03)


def test_a_unit_on_a_graph_catches_one_that_stands_in_the_middle_of_an_edge():
    crowd = crowd_on(road())
    hunter, prey = crowd.add_many([(300, 0), (0, 0)], speed=50)
    play(crowd, prey.go_to((300, 0), within=170))
    order = hunter.go_to(prey, within=5)
    play(crowd, order, seconds=4)
    assert (order.result(), hunter.position[0]) == ("arrived", pytest.approx(135, abs=0.01))


def test_in_sight_takes_a_unit_round_the_wall_that_it_is_in_range_through():
    crowd = crowd_on(drawn(DOORWAY, "no_corners"))
    unit = crowd.add((8.5, 0.5), speed=5, radius=0.3)
    play(crowd, unit.go_to((11.5, 0.5), within=4))
    assert unit.position == (8.5, 0.5)
    order = unit.go_to((11.5, 0.5), within=4, in_sight=True)
    play(crowd, order)
    assert order.result() == "arrived"
    assert stays_afloat(crowd.scheduler.world, np.linspace(unit.position, (11.5, 0.5), 99))
    assert 2 < math.dist(unit.position, (11.5, 0.5)) <= 4


@pytest.mark.parametrize("by_orders", [False, True])
def test_a_follower_keeps_pace_without_stopping_and_starting(by_orders):
    crowd = crowd_on(field(40, 5, cell_size=32))
    leader, follower = crowd.add_many([(200, 80), (100, 80)], speed=[35, 100], radius=10)
    leader.go_to((600, 80))
    follower.follow(leader, within=40)
    again = (lambda: follower.go_to(leader.position, within=40)) if by_orders else lambda: None
    chase = play(crowd, frames=600, each_frame=again)[300:]
    assert np.linalg.norm(chase[:, 0] - chase[:, 1], axis=-1).max() <= 42
    assert strides(chase)[:, 1].min() > 0


def test_following_lasts_through_halts_and_doors_until_the_leader_is_removed():
    crowd = crowd_on(drawn(DOORWAY, "no_corners"))
    leader, *pack = crowd.add_many(block(2, 1, 3, 3), speed=4, radius=0.3)
    orders = [unit.follow(leader, within=2) for unit in pack]
    for point in [(17, 1), (2, 6)]:
        play(crowd, leader.go_to(point), seconds=15)
        play(crowd, frames=60, dt=0.1)
        assert np.linalg.norm(crowd.positions - leader.position, axis=1).max() < 3.5
        assert strides(play(crowd, frames=10)).max() == 0
    assert outcomes(*orders) == {"under way"}
    leader.remove()
    assert outcomes(*orders) == {"stopped"}


def test_every_unit_of_a_large_chase_sets_off():
    random = np.random.default_rng(1)
    grid = Grid((random.random((128, 128)) > 0.2) | (np.arange(128) == 64)[:, None])
    cells = np.argwhere(np.isfinite(distance_field(grid, (64, 64)).costs))[:, ::-1]
    crowd, quarry, orders = crowd_on(grid, node_budget=3000), np.array([64.5, 64.5]), []
    units = crowd.add_many(grid.to_world(random.permutation(cells)[:100]), speed=12)

    def chase():
        quarry[0] += 0.06
        orders[:] = [unit.go_to(quarry) for unit in units]

    assert strides(play(crowd, frames=60, each_frame=chase)).sum(axis=0).min() > 0
    play(crowd, *orders, dt=0.1)
    assert abs(crowd.positions - quarry).max() < 1e-9


def test_an_order_passes_its_own_options_to_its_searches():
    crowd = crowd_on(field(9, 9))
    unit = crowd.add((0.5, 0.5), speed=1)
    unit.go_to((8.5, 3.5), smooth=False)
    play(crowd, frames=1)
    assert len(unit.path.waypoints) == 9


def test_an_order_fails_with_its_search():
    def heuristic(node, goal):
        raise ZeroDivisionError

    crowd = crowd_on(field(9, 9))
    unit = crowd.add((0.5, 0.5), speed=9)
    order = unit.go_to((8, 3), heuristic=heuristic)
    play(crowd, order)
    assert (type(order.exception()), unit.order) == (ZeroDivisionError, None)


def test_orders_wait_for_room_in_a_full_queue():
    crowd = crowd_on(drawn(DOORWAY, "no_corners"), max_pending=2)
    orders = [crowd.add((1, y + 0.5), speed=9).go_to((18, y + 0.5)) for y in range(7)]
    play(crowd, *orders)
    assert outcomes(*orders) == {"arrived"}


def test_a_follower_on_a_graph_that_starts_in_range_sets_off_when_its_leader_does():
    crowd = crowd_on(road())
    leader, follower = crowd.add_many([(100, 0), (100, 0)], speed=50)
    follower.follow(leader, within=40)
    play(crowd, frames=30)
    play(crowd, leader.go_to((300, 0)))
    play(crowd, frames=120)
    assert follower.position == pytest.approx((260, 0), abs=0.01)


@pytest.mark.parametrize("fps", [10, 60])
@pytest.mark.parametrize("within", [0, 1])
@pytest.mark.parametrize("world", ["rows", "graph"])
def test_a_chaser_that_needs_searches_catches_a_slower_quarry(world, within, fps):
    points, edges = [(x + 0.5, 0.5) for x in range(99)], [(x, x + 1) for x in range(98)]
    crowd = crowd_on(Graph(points, edges) if world == "graph" else field(99, 3, diagonal="never"))
    quarry, chaser = crowd.add_many([(8.5, 0.5), (2.5, 0.5)], speed=[4, 5], radius=0.3)
    quarry.go_to((98.5, 0.5))
    order = chaser.go_to(quarry, within=within)
    play(crowd, order, dt=1 / fps, seconds=12)  # twice what it takes to close the gap
    assert order.result() == "arrived"

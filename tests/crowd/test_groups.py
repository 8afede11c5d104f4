"""One order for many units."""

import math

import numpy as np
import pytest

from pathplugin import Grid, HexGrid
from tests.crowd.playing import (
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


@pytest.mark.parametrize("kind", [Grid, HexGrid])
@pytest.mark.parametrize(("gap", "outcome"), [(5, "arrived"), (0, "closest")])
def test_a_group_shares_one_search_and_packs_round_its_point(kind, gap, outcome):
    crowd = crowd_on(wall_with_gap(gap, kind))
    units = crowd.add_many(block(3, 8, 8, 8), speed=5, radius=0.4)
    order = crowd.move(units, (40, 12))
    assert all(unit.order is order for unit in units)
    play(crowd, order, dt=0.05, seconds=20)
    assert order.result() == outcome
    assert searches(crowd) <= 3
    assert np.linalg.norm(crowd.positions - (40 if gap else 23, 12), axis=1).max() < 9


def test_a_thousand_units_all_have_their_way_within_a_quarter_of_a_second():
    random = np.random.default_rng(0)
    grid = Grid((random.random((512, 512)) > 0.1) | (np.arange(512) < 70)[:, None])
    grid.prepare()
    crowd = crowd_on(grid)
    crowd.move(crowd.add_many(block(3, 3, 40, 25, 2), speed=3, radius=0.4), (500.5, 500.5))
    tracks = play(crowd, frames=15)
    assert (crowd.waiting.any(), searches(crowd)) == (False, 1)
    assert strides(tracks)[-1].min() > 0


def test_a_group_of_several_sizes_on_several_islands_goes_as_near_as_each_can():
    crowd = crowd_on(wall_with_gap(1))
    starts, radii = np.vstack([block(5, 5, 2, 3, 3), block(35, 5, 2, 3, 3)]), [0.3, 0.9] * 6
    order = crowd.move(crowd.add_many(starts, speed=6, radius=radii), (40, 22))
    play(crowd, order, dt=0.05, seconds=20)
    assert order.result() == "closest"
    assert (crowd.positions[:, 0] < 23).tolist() == [False, True] * 3 + [False] * 6


@pytest.mark.parametrize("kind", [Grid, HexGrid])
def test_keep_brings_an_arrangement_through_a_gap(kind):
    crowd, starts = crowd_on(wall_with_gap(3, kind)), block(4, 3, 4, 5, 1.5)
    order = crowd.move(crowd.add_many(starts, speed=5, radius=0.4), (40, 8), formation="keep")
    play(crowd, order, dt=0.05, seconds=25)
    play(crowd, frames=40, dt=0.05)
    assert order.result() == "arrived"
    assert crowd.positions == pytest.approx(starts - starts.mean(axis=0) + (40, 8), abs=0.15)
    assert searches(crowd) == 1


def test_a_formation_keeps_its_shape_on_open_ground_at_the_speed_of_its_slowest():
    crowd, starts = crowd_on(field(80, 60)), block(4, 3, 3, 3, 1.5)
    units = crowd.add_many(starts, speed=np.linspace(6, 12, 9), radius=0.4)
    tracks = play(crowd, crowd.move(units, (70, 40), formation="keep"), dt=0.05)
    assert np.ptp(tracks - starts, axis=1).max() < 0.5
    assert searches(crowd) == 1


def test_places_in_walls_or_outside_the_world_move_to_the_nearest_that_is_open():
    grid = field(20, 9)
    grid.paste(np.zeros((3, 3)), at=(12, 3))
    crowd = crowd_on(grid)
    units = crowd.add_many(block(1, 2, 1, 3, 2), speed=6, radius=0.4)
    order = crowd.move(units, (10.5, 4.5), formation=[(0, -3), (2, 0), (30, 3)])
    play(crowd, order)
    assert order.result() == "arrived"
    assert crowd.positions == pytest.approx(np.array([(10.5, 1.5), (11.5, 4.5), (19.5, 7.5)]))


def test_a_group_attacks_a_unit_and_each_is_in_range_as_it_stops():
    crowd = crowd_on(wall_with_gap(4))
    target = crowd.add((40, 5), speed=1, radius=0.5, team=1)
    target.go_to((40, 25))
    waiting = crowd.add_many(block(3, 8, 4, 4), speed=6, radius=0.4)
    order = crowd.move(waiting, target, within=5)
    while waiting:
        play(crowd, frames=1, dt=0.05)
        assert all(unit.order or math.dist(unit.position, target.position) <= 5 for unit in waiting)
        waiting = [unit for unit in waiting if unit.order]
    assert order.result() == "arrived"


def test_a_group_goes_on_without_those_who_leave_it():
    crowd = crowd_on(field(30, 9))
    units = crowd.add_many(block(1, 2, 1, 4), speed=6, radius=0.4)
    order = crowd.move(units, (25, 4))
    units[0].remove(), units[1].stop(), units[2].go_to((5, 8))
    play(crowd, order)
    assert (order.result(), units[3].position) == ("arrived", (25, 4))
    first = crowd.move(units[1:], (5, 4))
    second = crowd.move(units[1:], (6, 4))
    assert (first.result(), second.cancel()) == ("replaced", True)
    assert [unit.order for unit in units] == [None] * 4


def test_a_group_follows_queued_points():
    crowd = crowd_on(field(30, 30))
    units, corners = (
        crowd.add_many(block(2, 2, 3, 3), speed=8, radius=0.4),
        [(25, 4), (25, 25), (4, 25)],
    )
    orders = [crowd.move(units, corner, queue=True) for corner in corners]
    tracks = play(crowd, *orders, seconds=15)
    assert outcomes(*orders) == {"arrived"}
    assert all(np.linalg.norm(tracks - at, axis=-1).min(axis=0).max() < 3 for at in corners)


@pytest.mark.parametrize("formation", [None, "keep"])
def test_a_group_moves_on_a_graph(formation):
    crowd = crowd_on(road())
    order = crowd.move(crowd.add_many([(0, 0), (100, 0)], speed=90), (260, 0), formation=formation)
    play(crowd, order, seconds=4)
    assert crowd.positions[:, 0].tolist() == [200 if formation else 300, 300]


def test_an_empty_group_has_arrived_by_the_next_update():
    crowd = crowd_on(field(9, 9))
    order = crowd.move([], (4, 4), formation="keep")
    crowd.update(0)
    assert order.result() == "arrived"


def test_a_groups_routes_lead_to_its_point():
    crowd = crowd_on(wall_with_gap(2))
    units = crowd.add_many(block(3, 3, 2, 2), speed=1, radius=0.4)
    crowd.move(units, (45, 3))
    play(crowd, frames=5)
    assert all(unit.waypoints[-1].tolist() == [45, 3] for unit in units)
    legs = crowd.routes()
    assert stays_afloat(crowd.scheduler.world, np.linspace(legs[:, 0], legs[:, 1], 50))


@pytest.mark.parametrize("apart", [0, 0.2])
@pytest.mark.parametrize("turn_rate", [None, 3])
def test_two_whose_places_overlap_both_come_to_rest(apart, turn_rate):
    crowd = crowd_on(field(21, 9))
    units = crowd.add_many([(4.5, 4.5), (16.5, 4.5)], speed=3, radius=0.5, turn_rate=turn_rate)
    order = crowd.move(units, (10.5, 4.5), formation=[(-apart, 0), (apart, 0)])
    play(crowd, order, seconds=12)
    assert order.result() == "arrived"

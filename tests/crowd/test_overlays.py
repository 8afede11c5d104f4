"""Orders with nodes to avoid, or extra costs."""

import copy

import numpy as np
import pytest

from pathplugin import ExtraCosts
from tests.crowd.playing import TWO_DOORS, block, crowd_on, field, outcomes, play, road
from tests.scenes import drawn

NEAR, FAR = (9, 1), (9, 9)


def cells_of(grid, tracks):
    return {*map(tuple, grid.to_cell(tracks.reshape(-1, 2)).tolist())}


@pytest.mark.parametrize("count", [1, 6])
@pytest.mark.parametrize("budget", [30, 20_000])
def test_units_go_round_a_door_that_is_locked_to_them(count, budget):
    grid = drawn(TWO_DOORS, "no_corners")
    crowd = crowd_on(grid, node_budget=budget)
    units = crowd.add_many(block(6.5, 1.5, 1, count, 0.7), speed=8, radius=0.3)
    order = crowd.move(units, (14.5, 1.5), avoid=np.array([NEAR]))
    assert crowd.move(units, (14.5, 1.5), avoid=np.array([NEAR])) is order
    assert NEAR not in cells_of(grid, play(crowd, order))
    assert outcomes(order) == {"arrived"}
    assert NEAR in cells_of(grid, play(crowd, crowd.move(units, (4.5, 1.5))))


def test_no_last_stretch_or_chase_leads_through_an_avoided_cell():
    grid = drawn(TWO_DOORS, "no_corners")
    crowd = crowd_on(grid)
    unit, quarry = crowd.add((5.5, 1.5), speed=8), crowd.add((12.5, 1.5), speed=8)
    order = unit.go_to((10.2, 1.5), avoid=iter([NEAR, FAR]))
    assert play(crowd, order)[:, 0, 0].max() < 9
    assert outcomes(order) == {"closest"}
    order = unit.go_to(quarry, within=1, avoid={NEAR})
    assert NEAR not in cells_of(grid, play(crowd, order))
    assert outcomes(order) == {"arrived"}


def test_an_order_keeps_its_overlay_through_edits_and_saving():
    grid = field(20, 11)
    crowd, wall = crowd_on(grid), [(9, y) for y in range(8)]
    crowd.add((2.5, 1.5), speed=8).go_to((16.5, 1.5), avoid=wall)
    play(crowd, frames=10)
    grid.set_cost([(9, 8), (9, 9)], 0)
    grid.add_link((0, 0), (0, 10), 50)
    for each in (copy.deepcopy(crowd), crowd):
        order = each.units[0].order
        assert {cell for cell in cells_of(grid, play(each, order)) if cell[0] == 9} == {(9, 10)}
        assert outcomes(order) == {"arrived"}


@pytest.mark.parametrize("count", [1, 3])
def test_danger_is_shunned_and_slows_nobody(count):
    grid, danger = field(30, 15), np.zeros((15, 30))
    danger[3:, 12:18] = 20
    crowd = crowd_on(grid)
    units = crowd.add_many(block(3.5, 9.5, 1, count), speed=10)
    tracks = play(crowd, crowd.move(units, (26.5, 9.5), extra_costs=ExtraCosts(danger)))
    assert not any(danger[y, x] for x, y in cells_of(grid, tracks))
    everywhere = ExtraCosts(np.full((15, 30), 9))
    assert len(play(crowd, crowd.move(units, (3.5, 9.5), extra_costs=everywhere))) < 60 * 3


def test_a_graphs_node_is_avoided_and_bad_options_change_nothing():
    crowd = crowd_on(road())
    unit = crowd.add((0, 0), speed=500)
    order = unit.go_to((300, 0), avoid=[2])
    with pytest.raises(ValueError, match="shape"):
        unit.go_to((0, 0), extra_costs=ExtraCosts([1, 2]))
    play(crowd, order)
    assert (outcomes(order), unit.position) == ({"closest"}, (100, 0))

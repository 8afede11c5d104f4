import numpy as np
import pytest

from benchmarks.demo import sail, stuck, touching
from demo_game.options import Options


@pytest.mark.parametrize("fps", [10, 20, 60])
def test_no_boat_sticks_or_touches_land(fps):
    counts = sail(Options(), fps, 30)
    assert (counts["stuck"], counts["touching"]) == (0, 0)
    assert counts["voyages"] > 300
    assert counts["overlap"] < 25


def test_a_boat_counts_as_stuck_if_it_circles_under_orders():
    time = np.arange(120) / 10
    circling = 1.9 * np.column_stack([np.cos(time), np.sin(time)])
    creeping = np.column_stack([time / 2, time * 0])
    tracks = np.stack([circling, circling, creeping], axis=1)
    ordered = np.tile([True, False, True], (120, 1))
    assert stuck(tracks, ordered, np.full(3, 2)).tolist() == [True, False, False]


def test_a_hull_counts_as_touching_if_it_can_reach_land():
    land = np.zeros((9, 9), bool)
    land[2, 5] = True
    positions = np.array([(4.1, 2.5), (3.9, 2.5), (6.6, 3.6), (6.8, 3.8), (2.5, 5.5)])
    assert touching(land, positions, np.ones(5)).tolist() == [True, False, True, False, False]

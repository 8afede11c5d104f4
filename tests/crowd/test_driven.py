"""Units that a game's physics moves."""

import math

import numpy as np
import pytest
from scipy.spatial.distance import pdist

from pathplugin import Graph
from tests.crowd.playing import (
    DOORWAY,
    crowd_on,
    field,
    play,
    searches,
    stays_afloat,
)
from tests.scenes import drawn


def drive(crowd, units, dt, grip=1.0):
    """A physics step in which each body's velocity gets that share of the way to the desired."""
    velocities = np.zeros((len(units), 2))

    def step():
        velocities[:] += grip * (crowd.desired_velocities[: len(units)] - velocities)
        for unit, velocity in zip(units, velocities, strict=True):
            unit.position = unit.position + velocity * dt

    return step


@pytest.mark.parametrize(("fps", "grip"), [(10, 1), (60, 1), (60, 0.2), (144, 0.1)])
def test_a_driven_unit_is_steered_to_its_goal(fps, grip):
    grid = drawn(DOORWAY, "no_corners")
    crowd = crowd_on(grid)
    unit = crowd.add((2.5, 0.5), speed=3, radius=0.3, driven=True)
    order = unit.go_to((17, 6))
    tracks = play(
        crowd, order, dt=1 / fps, seconds=8, each_frame=drive(crowd, [unit], 1 / fps, grip)
    )
    assert (order.result(), unit.position) == ("arrived", pytest.approx((17, 6), abs=0.15))
    assert (unit.desired_velocity, searches(crowd)) == ((0, 0), 1)
    assert stays_afloat(grid, tracks)


def test_a_driven_unit_that_the_game_does_not_move_keeps_its_order():
    crowd = crowd_on(field(20, 5))
    unit = crowd.add((1, 2), speed=3, radius=0.3, driven=True)
    order = unit.go_to((18, 2))
    crowd.add((1.2, 2), speed=3, radius=0.3)
    assert (play(crowd, frames=400, dt=0.25)[:, 0] == (1, 2)).all()
    assert (order.done(), unit.velocity) == (False, (0, 0))
    assert math.hypot(*unit.desired_velocity) == pytest.approx(3)


def test_a_driven_units_velocity_is_how_the_game_has_moved_it():
    crowd = crowd_on(field(20, 5))
    unit = crowd.add((1, 2), speed=3, driven=True)
    crowd.update(0.1)
    unit.position = 1.2, 1.9
    crowd.update(0.1)
    assert (unit.position, unit.velocity) == ((1.2, 1.9), pytest.approx((2, -1)))


def test_driven_units_steer_round_each_other():
    crowd, ends = crowd_on(field(12, 7)), [(1, 3.5), (11, 3.5)]
    units = crowd.add_many(ends, speed=3, radius=0.4, driven=True)
    orders = units[0].go_to(ends[1]), units[1].go_to(ends[0])
    tracks = play(crowd, *orders, seconds=5, each_frame=drive(crowd, units, 1 / 60))
    assert min(map(pdist, tracks)) > 0.7


def test_a_driven_unit_follows_the_edges_of_a_graph():
    crowd = crowd_on(Graph([(0, 0), (100, 0), (100, 100)], [(0, 1), (1, 2)]))
    unit = crowd.add((0, 0), speed=50, driven=True)
    track = play(crowd, unit.go_to((100, 100)), seconds=5, each_frame=drive(crowd, [unit], 1 / 60))
    assert np.linalg.norm(track - (100, 0), axis=-1).min() < 4

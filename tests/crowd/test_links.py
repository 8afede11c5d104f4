"""Crossing links."""

import pickle

import numpy as np
import pytest

from tests.crowd.playing import (
    block,
    crowd_on,
    field,
    outcomes,
    play,
)
from tests.scenes import drawn


def test_a_unit_tells_of_each_link_that_it_takes():
    grid, told = drawn("..#..#.."), []
    grid.add_link((1, 0), (3, 0), 1), grid.add_link((4, 0), (6, 0), 1)
    crowd = crowd_on(grid)
    unit = crowd.add((0.5, 0.5), speed=3)
    unit.on_link = lambda *event: told.append(event)
    play(crowd, unit.go_to((7.5, 0.5)), dt=10)
    assert told == [(unit, (1, 0), (3, 0)), (unit, (4, 0), (6, 0))]


@pytest.mark.parametrize("fps", [10, 144])
def test_a_link_takes_its_duration_and_shows_meanwhile(fps):
    grid, seen = drawn("..###.."), []
    grid.add_link((1, 0), (5, 0), 1, duration=2, kind="ladder")
    crowd = crowd_on(pickle.loads(pickle.dumps(grid)))
    unit = crowd.add((6.5, 0.5), speed=1, radius=0.3)
    play(crowd, unit.go_to((0.5, 0.5)), dt=1 / fps, each_frame=lambda: seen.append(unit.link))
    links = [link for link in seen if link]
    assert (len(seen) / fps, len(links) / fps) == pytest.approx((4, 2), abs=0.11)
    assert {(link.kind, link.ends) for link in links} == {("ladder", ((5, 0), (1, 0)))}
    assert [link.progress for link in links] == pytest.approx(
        np.linspace(0, 1, len(links)), abs=0.06
    )
    assert unit.link is None


@pytest.mark.parametrize("interfere", ["stop", "hold", "turn back"])
def test_a_crossing_runs_to_its_end_whatever_the_orders(interfere):
    grid = drawn("..###..")
    grid.add_link((1, 0), (5, 0), 1, duration=1)
    crowd = crowd_on(grid)
    unit = crowd.add((1.5, 0.5), speed=1)
    unit.go_to((6.5, 0.5))
    play(crowd, frames=30)
    unit.go_to((0.5, 0.5)) if interfere == "turn back" else getattr(unit, interfere)()
    assert play(crowd, frames=200)[..., 0].max() == pytest.approx(5.5, abs=0.1)
    assert unit.position == ((0.5, 0.5) if interfere == "turn back" else (5.5, 0.5))


def test_a_link_added_again_or_removed_loses_its_details():
    grid = drawn("..#..")
    grid.add_link((1, 0), (3, 0), 1, duration=9, kind="ferry")
    crowd = crowd_on(grid)
    play(crowd, frames=1)
    grid.add_link((1, 0), (3, 0), 1)
    play(crowd, crowd.add((0.5, 0.5), speed=2).go_to((4.5, 0.5)), seconds=1.1)
    with pytest.raises(ValueError, match="duration must be"):
        grid.add_link((1, 0), (3, 0), 1, duration=-1)


@pytest.mark.parametrize("as_one", [False, True])
def test_a_queue_of_wide_bodies_passes_through_a_link_without_jamming(as_one):
    grid = field(84, 36, cell_size=8)
    grid.set_cost([(42, y) for y in range(36)], 0)
    grid.add_link((18, 18), (58, 18), 1)
    crowd, goal = crowd_on(grid), (600, 148)
    units = crowd.add_many(block(20, 83, 2, 6, 26), speed=100, radius=12)
    orders = [crowd.move(units, goal)] if as_one else [unit.go_to(goal) for unit in units]
    tracks = play(crowd, *orders)
    assert outcomes(*orders) == {"arrived"}
    assert (tracks[..., 0] < 336).any(axis=1).sum() / 60 <= 6

"""Bad input, interruptions and extremes leave a crowd usable and right."""

import gc
import itertools
import math
import weakref

import numpy as np
import pytest
from scipy.spatial.distance import pdist

from pathplugin import Profile
from tests.crowd.playing import (
    block,
    crowd_on,
    field,
    play,
    road,
    wall_with_gap,
)
from tests.interrupting import interrupt
from tests.scenes import drawn

BAD_CALLS = [
    (lambda c, u: c.add((math.nan, 0), speed=1), "must be finite"),
    (lambda c, u: c.add((9, 0), speed=1), "outside the world"),
    (lambda c, u: c.add((0, 0), speed=0), "speed must be"),
    (lambda c, u: c.add((0, 0), speed=1, radius=-1), "radius must be"),
    (lambda c, u: c.add((0, 0), speed=1, mass=-1), "mass must be"),
    (lambda c, u: c.add((0, 0), speed=1, team=0.5), "team must be"),
    (lambda c, u: c.add((0, 0), speed=1, profile=Profile(1, {"~": 2})), "unknown terrain '~'"),
    (lambda c, u: c.add_many([(0, 0), (9, 0)], speed=1), "outside the world"),
    (lambda c, u: c.add_many([(0, 0), (1, 0)], speed=[1, math.nan]), "speed must be"),
    (lambda c, u: c.add_many([(0, 0), (1, 0)], speed=[1, 2, 3]), "one for each of the 2 units"),
    (lambda c, u: c.add_many([(0, 0)], speed=1, raduis=1), "Did you mean 'radius'"),
    (lambda c, u: c.add_many((0, 0), speed=1), "an array of points"),
    (lambda c, u: u.go_to((-0.1, 0)), "outside the world"),
    (lambda c, u: u.go_to((1, 0), within=-1), "within must be"),
    (lambda c, u: u.go_to((1, 0), smoth=True), "Did you mean 'smooth'"),
    (lambda c, u: u.go_to((1, 0), profile=Profile()), "belongs to a unit"),
    (lambda c, u: u.go_to(crowd_on(road()).add((0, 0), speed=1)), "another crowd"),
    (lambda c, u: u.follow(u, within=1), "after itself"),
    (lambda c, u: u.follow((1, 0), within=1), "only a Unit"),
    (lambda c, u: u.push((math.inf, 0)), "velocity must be finite"),
    (lambda c, u: setattr(u, "position", (math.nan, 0)), "must be finite"),
    (lambda c, u: setattr(u, "clearance", math.nan), "clearance must be"),
    (lambda c, u: setattr(u, "profile", Profile(1, {"~": 2})), "unknown terrain '~'"),
    (lambda c, u: c.move([u, u], (1, 0)), "twice"),
    (lambda c, u: c.move(u, (1, 0)), "a list of units"),
    (lambda c, u: c.move([u, "u"], (1, 0)), "expected a Unit"),
    (lambda c, u: c.move([u, crowd_on(road()).add((0, 0), speed=1)], (1, 0)), "another crowd"),
    (lambda c, u: c.move([u], (1, 0), formation=[(0, 0), (1, 0)]), r"shape \(1, 2\)"),
    (lambda c, u: c.move([u], (1, 0), formation=[(math.nan, 0)]), "formation must be finite"),
    (lambda c, u: c.move([u], (1, 0), formation="kep"), "Did you mean 'keep'"),
    (lambda c, u: c.near((1, 0), math.nan), "distance must be"),
    (lambda c, u: c.update(math.nan), "dt must be"),
    (lambda c, u: Profile(clearance=-1), "clearance must be"),
]


@pytest.mark.parametrize(("call", "message"), BAD_CALLS)
def test_bad_input_names_its_cause_and_disturbs_no_unit(call, message):
    crowd = crowd_on(drawn("....."))
    unit = crowd.add((0.5, 0.5), speed=40)
    order = unit.go_to((4.5, 0.5))
    with pytest.raises((ValueError, TypeError), match=message):
        call(crowd, unit)
    play(crowd, order)
    assert (order.result(), crowd.positions.tolist()) == ("arrived", [[4.5, 0.5]])


def test_a_removed_unit_refuses_orders_and_is_not_taken_for_its_successor():
    crowd = crowd_on(drawn("....."))
    gone = crowd.add((0.5, 0.5), speed=5)
    gone.remove(), gone.remove()
    unit = crowd.add((3.5, 0.5), speed=1)
    unit.go_to((1, 0.5))
    assert (gone.position, gone.speed, gone.order, gone.waiting) == ((0.5, 0.5), 5, None, False)
    for call in (
        lambda: gone.go_to((1, 0)), gone.hold, lambda: setattr(gone, "speed", 2),
        lambda: setattr(gone, "heading", 2), lambda: unit.go_to(gone),
        lambda: crowd.move([gone], (1, 0)),
    ):  # fmt: skip
        with pytest.raises(RuntimeError, match="removed"):
            call()


def busy_game():
    """In its next three updates there are answers, an edit, a link, arrivals and a queued order."""
    grid, told = drawn(".........../.....#...../...........", "no_corners"), []
    grid.add_link((0, 0), (9, 0), 1)
    crowd = crowd_on(grid)
    units = crowd.add_many([(0.5, 0.5), (1, 2.5), (2, 2.5), (1, 1.5)], speed=10, radius=0.2)
    units[0].on_link = lambda *event: told.append(event)
    orders = [
        units[0].go_to((10.5, 0.5)),
        units[0].go_to((10.5, 2.5), queue=True),
        crowd.move(units[1:3], (8.5, 2.5)),
        units[3].go_to((8.5, 1.5)),
    ]
    crowd.scheduler.tick()
    grid.set_cost((5, 2), 0)
    return crowd, orders, told


@pytest.mark.parametrize("error", [KeyboardInterrupt, MemoryError])
def test_an_update_may_be_interrupted_at_any_call(error):
    def two_frames(crowd):
        crowd.update(0.2)
        crowd.scheduler.tick()
        crowd.update(0.2)

    for call in itertools.count(1):
        crowd, orders, told = busy_game()
        heard = []
        for order in orders:
            order.add_done_callback(heard.append)
        was_interrupted = interrupt(lambda crowd=crowd: two_frames(crowd), call, error)
        play(crowd, *orders, dt=0.2, seconds=4)
        play(crowd, frames=1)
        # A search that runs out of memory fails its order.
        assert all(order.exception() or order.result() == "arrived" for order in orders)
        assert (len(told), {*heard}) == (1, {*orders})
        assert crowd.scheduler.statistics().pending == 0
        if not was_interrupted:
            break
    assert call > 100


def test_callbacks_may_add_remove_and_order_units():
    crowd, generations = crowd_on(field(30, 30)), []

    def spawn(point, generation):
        unit = crowd.add(point, speed=3, radius=0.1)

        def done(_):
            unit.remove()
            generations.append(generation)
            for step in (1, 2) * (generation < 7):
                spawn(np.add(unit.position, (step / 3, 0)), generation + 1)

        unit.go_to(np.add(point, (1, 2))).add_done_callback(done)

    spawn((1, 1), 0)
    for _ in range(200):
        play(crowd, frames=1, dt=0.1)
    assert (len(generations), len(crowd)) == (255, 0)


def test_the_rest_of_a_very_long_frame_moves_units_without_stepping():
    crowd = crowd_on(wall_with_gap(4))
    order = crowd.move(crowd.add_many(block(3, 8, 5, 5), speed=5, radius=0.4), (40, 12))
    play(crowd, order, dt=1e9, seconds=3e9)
    assert crowd._roster.units.steps <= 45
    assert pdist(play(crowd, frames=240)[-1]).min() > 0.75


def test_one_tiny_fast_unit_adds_few_pairs_to_check():
    def pairs(has_bullet):
        crowd = crowd_on(field(70, 70))
        units = crowd.add_many(block(3, 3, 30, 30, 2), speed=3, radius=0.4)
        crowd.move(units, (38, 38), formation="keep")
        if has_bullet:
            crowd.add((1, 1), speed=500, radius=0.001).go_to((69, 60))
        play(crowd, frames=3)
        return crowd._roster.near.pair_count, crowd._roster.units.steps

    (alone, steps), (with_bullet, same_steps) = pairs(False), pairs(True)
    assert (with_bullet <= alone + 10, steps) == (True, same_steps)


def test_units_at_rest_are_not_stepped():
    crowd = crowd_on(field(30, 30))
    play(crowd, crowd.move(crowd.add_many(block(2, 2, 6, 6), speed=9, radius=0.4), (20, 20)))
    play(crowd, frames=120)
    assert crowd._roster.units.awake_count == 0


def test_a_crowd_keeps_nothing_of_units_and_orders_that_are_gone():
    crowd = crowd_on(field(30, 30))
    units = crowd.add_many(block(2, 2, 2, 2, 3), speed=9, radius=0.9)
    orders = [crowd.move(units, (20, 20)), units[0].follow(units[1], within=2)]
    play(crowd, frames=9)
    crowd.close()
    play(crowd, frames=1)
    references = [*map(weakref.ref, units + orders)]
    del units, orders
    gc.collect()
    assert [reference() for reference in references] == [None] * 6

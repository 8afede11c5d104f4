"""What units do to each other: nudging, teams, layers, holding and knocks."""

import math

import numpy as np
import pytest
from scipy.spatial.distance import pdist

from pathplugin import Grid, HexGrid, Profile
from tests.crowd.playing import (
    DOORWAY,
    PASSAGE,
    TWO_DOORS,
    block,
    crowd_on,
    field,
    outcomes,
    play,
    wall_with_gap,
)
from tests.scenes import drawn


def test_a_unit_that_veers_into_mud_comes_out_again():
    crowd = crowd_on(Grid([[9] * 60, [1] * 60, [9] * 60]))
    crowd.add((5.5, 1.5), speed=1, radius=0.5)
    order = crowd.add((0.5, 1.5), speed=6, radius=0.5).go_to((59.5, 1.5))
    assert len(play(crowd, order)) / 60 < 20  # 10 seconds on the road, and 90 in the mud


def test_a_teleported_unit_is_avoided_where_it_is_and_keeps_its_order():
    crowd = crowd_on(Grid(np.ones((30, 30))))
    mover, other = (crowd.add(at, speed=6, radius=0.4) for at in [(1, 1), (20, 5)])
    order = mover.go_to((29, 25))
    play(crowd, frames=10)
    mover.position, other.position = (1, 25), (15, 25)
    assert min(map(pdist, play(crowd, order))) > 0.7
    assert mover.position == (29, 25)


@pytest.mark.parametrize("rows", [2, 9])
def test_units_that_meet_head_on_pass_each_other(rows):
    crowd, ends = crowd_on(Grid(np.ones((rows, 12)))), [(0.5, rows / 2), (11.5, rows / 2)]
    orders = [crowd.add(a, speed=6, radius=0.4).go_to(b) for a, b in (ends, ends[::-1])]
    tracks = play(crowd, *orders, seconds=10)
    assert tracks[-1].tolist() == [*map(list, ends[::-1])]
    assert min(map(pdist, tracks)) > 0.7


def test_units_with_no_room_to_pass_squeeze_through_each_other_in_the_end():
    crowd, ends = crowd_on(drawn(12 * ".")), [(0.5, 0.5), (11.5, 0.5)]
    orders = [crowd.add(a, speed=6, radius=0.4).go_to(b) for a, b in (ends, ends[::-1])]
    tracks = play(crowd, *orders, seconds=20)
    assert min(map(pdist, tracks[: 8 * 60])) > 0.6
    assert outcomes(*orders) == {"arrived"}
    assert play(crowd, frames=120)[-1] == pytest.approx(np.array(ends[::-1]), abs=0.2)


@pytest.mark.parametrize("text", [DOORWAY, PASSAGE])
def test_an_idle_unit_in_the_way_is_nudged_aside_and_goes_back(text):
    grid = drawn(text, "no_corners")
    crowd, middle = crowd_on(grid), grid.height / 2
    idler, walker = crowd.add_many([(9.5, middle), (1.5, middle)], speed=3, radius=0.375)
    tracks = play(crowd, walker.go_to((18.5, middle)), seconds=10)
    assert 0.5 < np.linalg.norm(tracks[:, 0] - (9.5, middle), axis=1).max() < 4
    play(crowd, frames=120)
    assert (idler.position, walker.position) == ((9.5, middle), (18.5, middle))


def test_a_unit_that_is_nudged_round_a_corner_finds_its_way_back():
    crowd = crowd_on(drawn(".....#/####.#/####.#/....../......", "no_corners"))
    idler, cart = crowd.add_many(
        [(2.5, 0.5), (0.5, 0.5)], speed=3, radius=0.2, driven=[False, True]
    )
    for way in 50 * [(1, 0)] + 50 * [(0, 1)]:
        cart.position = idler.position - 0.36 * np.array(way)
        play(crowd, frames=1)
    cart.remove()
    assert idler.position[1] > 2
    play(crowd, frames=240)
    assert (idler.position, idler.path, idler.waiting) == ((2.5, 0.5), None, False)


@pytest.mark.parametrize(("gap", "outcome"), [(0.7, "blocked"), (1, "arrived")])
@pytest.mark.parametrize("y", [10, 10.27, 10.5])
def test_a_unit_uses_a_gap_between_sentries_just_if_it_fits_wherever_it_lies(gap, outcome, y):
    crowd, offsets = crowd_on(field(40, 20)), gap / 2 + 0.45 + 0.9 * np.arange(11)
    for place in [place for place in (*(y + offsets), *(y - offsets)) if 0.3 < place < 19.7]:
        sentry(crowd, (20.3, place), "holding")
    order = crowd.add((15, 3), speed=3, radius=0.4).go_to((25, 3))
    play(crowd, order, dt=0.1, seconds=15)
    assert order.result() == outcome


def test_hostile_armies_cross_open_ground_without_shoving():
    crowd, west, east = crowd_on(field(50, 30)), block(4, 7, 6, 8, 1.5), block(38, 7, 6, 8, 1.5)
    units = crowd.add_many([*west, *east], speed=3, radius=0.4, team=[0] * 48 + [1] * 48)
    orders = [unit.go_to(goal) for unit, goal in zip(units, [*east, *west], strict=True)]
    assert min(pdist(frame).min() for frame in play(crowd, *orders, dt=0.1, seconds=20)) > 0.75
    assert outcomes(*orders) == {"arrived"}


def test_the_lighter_of_two_is_nudged_more():
    crowd = crowd_on(field(9, 9))
    crowd.add_many([(4.4, 4), (4.6, 4)], speed=3, radius=0.5, mass=[1, 9])
    light, heavy = abs(play(crowd, frames=3)[-1, :, 0] - (4.4, 4.6))
    assert (light / heavy, light + heavy) == pytest.approx((9, 0.8), rel=0.02)


def test_units_on_different_layers_ignore_each_other():
    crowd, ends = crowd_on(drawn("........")), [(0.5, 0.5), (7.5, 0.5)]
    units = crowd.add_many(ends, speed=7, radius=0.45, layer=["air", 0])
    tracks = play(crowd, units[0].go_to(ends[1]), units[1].go_to(ends[0]), seconds=1.05)
    assert np.ptp(tracks[..., 1]) == 0


def sentry(crowd, point, how):
    unit = crowd.add(point, speed=3, radius=0.45, team="red" if how == "hostile" else 0)
    if how == "holding":
        unit.hold()
    return unit


@pytest.mark.parametrize("how", ["holding", "hostile"])
@pytest.mark.parametrize("count", [1, 20])
def test_a_sentry_in_the_only_door_blocks_it_and_does_not_budge(how, count):
    crowd = crowd_on(drawn(DOORWAY, "no_corners"))
    sentry(crowd, (9.5, 3.5), how)
    units = crowd.add_many(block(1, 1, 4, 5)[:count], speed=3, radius=0.4)
    orders = [unit.go_to((18, 3)) for unit in units]
    tracks = play(crowd, *orders, seconds=20)
    assert outcomes(*orders) == {"blocked"}
    assert (tracks[:, 0] == (9.5, 3.5)).all()
    assert np.linalg.norm(tracks[:, 1:] - (9.5, 3.5), axis=-1).min() > 0.8


@pytest.mark.parametrize("how", ["holding", "hostile"])
@pytest.mark.parametrize("count", [1, 12])
def test_units_go_round_a_sentry_by_another_door(how, count):
    crowd = crowd_on(drawn(TWO_DOORS, "no_corners"))
    sentry(crowd, (9.5, 1.5), how)
    order = crowd.move(crowd.add_many(block(1, 1, 4, 3)[:count], speed=3, radius=0.4), (17, 2))
    play(crowd, order, seconds=30)
    assert order.result() == "arrived"
    assert crowd.positions[1:, 0].min() > 13


@pytest.mark.parametrize("kind", [Grid, HexGrid])
def test_a_unit_finds_the_end_of_a_long_line_of_sentries(kind):
    crowd = crowd_on(field(30, 34, kind))
    for y in np.arange(0.8, 24):
        sentry(crowd, (15.2, y), "holding")
    unit = crowd.add((5, 5), speed=4, radius=0.4)
    play(crowd, unit.go_to((25, 5)), seconds=20)
    assert unit.position == (25, 5)


def test_a_sentry_that_steps_aside_within_a_moment_blocks_nobody():
    crowd = crowd_on(drawn(DOORWAY, "no_corners"))
    guard = sentry(crowd, (9.5, 3.5), "hostile")
    order = crowd.add((8, 3.5), speed=3, radius=0.4).go_to((18, 3))
    play(crowd, frames=70)
    guard.go_to((12, 6))
    play(crowd, order)
    assert order.result() == "arrived"


def test_enemies_that_meet_in_a_corridor_neither_shove_nor_pass():
    crowd, ends = crowd_on(drawn(11 * ".")), [(0.5, 0.5), (10.5, 0.5)]
    units = crowd.add_many(ends, speed=3, radius=0.45, team=[0, 1], mass=[1, 100])
    orders = units[0].go_to(ends[1]), units[1].go_to(ends[0])
    play(crowd, *orders, seconds=10)
    assert outcomes(*orders) == {"blocked"}
    assert crowd.positions[:, 0] == pytest.approx([5.05, 5.95], abs=0.1)


def test_holding_lasts_until_the_next_order():
    crowd = crowd_on(field(9, 9))
    unit = sentry(crowd, (4, 4), "holding")
    unit.push((50, 0)), unit.stop()
    assert (play(crowd, frames=9) == (4, 4)).all()
    assert unit.holding
    play(crowd, unit.go_to((7, 7)))
    assert (unit.holding, unit.position) == (False, (7, 7))


@pytest.mark.parametrize("fps", [10, 144])
def test_a_knock_fades_and_the_unit_stays_where_it_ends(fps):
    crowd = crowd_on(field(20, 9))
    unit = crowd.add((4, 4), speed=3, radius=0.4)
    unit.push((20, 0))
    play(crowd, frames=4 * fps, dt=1 / fps)
    assert (unit.position, unit.velocity) == (pytest.approx((9, 4), abs=0.02), (0, 0))


@pytest.mark.parametrize("speed", [30, 300, 3e4])
@pytest.mark.parametrize("obstacle", ["wall", "sentry"])
def test_a_knock_carries_no_unit_through_a_wall_or_a_body(speed, obstacle):
    crowd = crowd_on(drawn("....#...." if obstacle == "wall" else "........."))
    unit = crowd.add((0.5, 0.5), speed=3, radius=0.45)
    if obstacle == "sentry":
        sentry(crowd, (4.45, 0.5), "holding")
    unit.push((speed, 0))
    assert play(crowd, frames=240)[:, 0, 0].max() < 3.85
    assert unit.position[0] == pytest.approx(3.55, abs=0.02)


@pytest.mark.parametrize(
    "setting",
    [
        {"speed": 2}, {"radius": 0.2}, {"clearance": 0.1}, {"acceleration": 2}, {"turn_rate": 2},
        {"mass": 30}, {"team": 1}, {"layer": 1}, {"priority": 10},
        {"profile": Profile(terrain_costs={"~": 1})},
    ],
    ids=lambda setting: next(iter(setting)),
)  # fmt: skip
def test_assigning_a_setting_is_like_adding_a_unit_with_it(setting):
    def game(given, assigned):
        text = "...###...\n...~~~...\n...###...\n.........\n...###..."
        crowd = crowd_on(Grid.from_text(text, {"~": 0}))
        unit = crowd.add((7.5, 1.5), **{"speed": 3, "radius": 0.375} | given)
        for name, value in assigned.items():
            setattr(unit, name, value)
            assert getattr(unit, name) == value
        unit.go_to((1.5, 1.5))
        crowd.move(crowd.add_many(block(0.5, 1.9, 2, 3, 0.8), speed=3, radius=0.375), (7.8, 3.5))
        return play(crowd, frames=100, dt=0.05)

    assert np.array_equal(game(setting, {}), game({}, setting))
    assert not np.array_equal(game(setting, {}), game({}, {}))


def test_a_unit_that_grows_under_way_takes_a_gap_that_it_fits():
    grid = wall_with_gap(1)
    grid.paste(np.ones((4, 4)), at=(23, 0))
    crowd = crowd_on(grid)
    unit = crowd.add((5, 14.5), speed=9, radius=0.3)
    order = unit.go_to((45, 14.5))
    play(crowd, frames=30)
    unit.radius = 0.9
    assert play(crowd, order)[..., 1].min() < 3.2
    assert (order.result(), unit.clearance) == ("arrived", 0.9)


def test_near_lists_units_nearest_first():
    crowd, random = crowd_on(field(30, 30)), np.random.default_rng(0)
    for unit in crowd.add_many(random.uniform(0, 30, (300, 2)), speed=1)[::3]:
        unit.remove()
    crowd.add_many(random.uniform(0, 30, (50, 2)), speed=1)
    by_distance = sorted(crowd.units, key=lambda unit: math.dist(unit.position, (-1, 9)))
    assert crowd.near((-1, 9), 12) == [
        u for u in by_distance if math.dist(u.position, (-1, 9)) <= 12
    ]
    assert crowd.near(by_distance[0].position, 0) == by_distance[:1]

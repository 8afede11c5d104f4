"""Bodies keep out of walls, and plan only through the gaps that they fit."""

import itertools

import numpy as np
import pytest
from hypothesis import given, settings

from pathplugin import Grid, HexGrid, Profile, distance_field, find_path
from tests.crowd.playing import (
    crowd_on,
    field,
    gap_to_walls,
    play,
    stays_afloat,
    strides,
    wall_with_gap,
)
from tests.scenes import DIAGONALS, LAYOUTS, drawn, seeds


def test_a_large_unit_keeps_to_wide_water():
    crowd = crowd_on(drawn("..#../...../..#../..#../...../.....", flip_y=True))
    unit = crowd.add((1, 5), speed=3, profile=Profile(size=2))
    assert play(crowd, unit.go_to((4, 5)))[:, 0, 1].min() == 1
    assert unit.position == (4, 5)


def test_others_do_not_keep_a_unit_in_a_new_wall():
    grid = Grid(np.ones((21, 40)))
    crowd, around = crowd_on(grid), np.argwhere(np.ones((9, 9))) * 0.8 + 7.3
    units = [crowd.add(at, speed=3, radius=0.4) for at in around]
    grid.set_cost((10, 10), 0)
    units[40].go_to((39, 10.5))
    play(crowd, frames=15)
    assert grid.to_cell(units[40].position) != (10, 10)


@pytest.mark.parametrize("kind", [Grid, HexGrid])
@settings(max_examples=settings().max_examples // 2)
@given(seed=seeds)
def test_a_body_of_any_size_keeps_its_clearance_and_agrees_with_its_preview(kind, seed):
    random = np.random.default_rng(seed)
    radius = random.choice([0.1, 0.3, 0.45, 0.5, 0.7, 1, 1.1, 1.6])
    shape = (
        {"layout": random.choice(LAYOUTS)}
        if kind is HexGrid
        else {"diagonal": random.choice(DIAGONALS)}
    )
    costs = (random.random((24, 24)) > 0.25 / (1 + 7 * (radius > 0.5) * radius)) * random.choice(
        [1, 1, 1 + seed % 2], (24, 24)
    )
    grid, profile = (
        kind(costs, flip_y=seed % 3 == 0, origin=(3, -7), **shape),
        Profile(clearance=radius),
    )
    cells = [tuple(cell) for cell in random.integers(24, size=(40, 2)).tolist()]
    paths = (find_path(grid, *ends, profile=profile) for ends in itertools.pairwise(cells))
    fitting = [path for path in paths if len(path.nodes) > 2]
    if not fitting:
        return
    way, crowd = fitting[0].waypoints[1:], crowd_on(grid)
    assert gap_to_walls(grid, way) >= radius * (1 - 1e-6)
    turn_rate = random.choice([None, 4])
    unit = crowd.add(way[0], speed=random.choice([3, 20]), radius=radius, turn_rate=turn_rate)
    order = unit.go_to(way[-1])
    tracks = play(crowd, order, dt=1 / 30, seconds=90)
    assert (order.result(), unit.position) == ("arrived", pytest.approx(way[-1], abs=0.02))
    assert gap_to_walls(grid, tracks) >= 0.98 * radius


@pytest.mark.parametrize("gap", [1, 2, 3, 4])
@pytest.mark.parametrize("spare", [-0.02, 0, 0.02])
def test_a_body_uses_a_gap_just_if_it_fits(gap, spare):
    grid, radius = wall_with_gap(gap), gap / 2 - spare
    crowd, profile = crowd_on(grid), Profile(clearance=radius)
    order = crowd.add((10, 5), speed=9, radius=radius).go_to((40, 25))
    play(crowd, order, dt=0.1, seconds=10)
    assert order.result() == ("arrived" if spare >= 0 else "closest")
    assert find_path(grid, (10, 5), (40, 25), profile=profile).status == (
        "complete" if spare >= 0 else "partial"
    )


def test_no_clearance_lets_a_wide_body_through_any_gap():
    crowd = crowd_on(wall_with_gap(1))
    unit = crowd.add((10, 5), speed=9, radius=2, clearance=0)
    play(crowd, unit.go_to((40, 25)), dt=0.1)
    assert unit.position == (40, 25)


def test_a_body_does_not_plan_between_two_walls_that_touch_at_a_corner():
    grid = drawn("..#./.#../.#../....", "always")
    assert find_path(grid, (1, 0), (2, 1)).cost < 2
    assert find_path(grid, (1, 0), (2, 1), profile=Profile(clearance=0.1)).cost > 6


@pytest.mark.parametrize("kind", [Grid, HexGrid])
def test_clearances_that_fit_the_same_gaps_share_a_view(kind):
    views = field(9, 9, kind).views
    profiles = [Profile(clearance=clearance) for clearance in (0.2, 0.6, 0.9, 1.4)]
    small, one, other, large = map(views.kept, profiles)
    assert small is views.plain
    assert one is other is not large


@pytest.mark.parametrize("kind", [Grid, HexGrid])
def test_a_view_with_clearance_follows_edits(kind):
    random, grid, profile = np.random.default_rng(3), field(20, 20, kind), Profile(clearance=1.1)
    grid.prepare(profile)
    for cell in random.integers(20, size=(30, 2)):
        grid.set_cost(cell, random.choice([0, 1, 2]))
        fields = (
            distance_field(each, (10, 10), profile=profile) for each in (grid, kind(grid.costs))
        )
        assert np.array_equal(*(each.costs for each in fields))


def test_a_point_too_near_to_a_wall_for_a_body_gives_the_closest_that_is_not():
    crowd = crowd_on(drawn(".....#"))
    unit = crowd.add((0.5, 0.5), speed=9, radius=0.4)
    order = unit.go_to((4.9, 0.5))
    play(crowd, order)
    assert (order.result(), unit.position) == ("closest", pytest.approx((4.6, 0.5)))


@pytest.mark.parametrize("kind", [Grid, HexGrid])
@pytest.mark.parametrize("has_order", [False, True])
def test_a_unit_that_is_built_over_walks_out(kind, has_order):
    grid = field(15, 11, kind)
    crowd = crowd_on(grid)
    unit = crowd.add(grid.to_world((5, 5)), speed=3, radius=0.3)
    order = has_order and unit.go_to((13, 5))
    grid.paste(np.zeros((3, 3)), at=(4, 4))
    tracks = play(crowd, frames=300)
    assert strides(tracks).max() <= 2 * 3 / 60
    assert stays_afloat(grid, tracks[60:])
    assert gap_to_walls(grid, tracks[60:]) >= 0.299
    assert not order or (order.result(), unit.position) == ("arrived", (13, 5))


@pytest.mark.parametrize(("size", "cell"), [(2, (19, 19)), (3, (0, 0))])
def test_a_large_footprint_gets_away_from_the_border(size, cell):
    grid = field(20, 20)
    crowd = crowd_on(grid)
    unit = crowd.add(grid.to_world(cell), speed=9, profile=Profile(size=size))
    order = unit.go_to((10, 10))
    play(crowd, order, seconds=3)
    assert (order.result(), unit.position) == ("arrived", (10, 10))


def test_what_is_a_wall_depends_on_the_profile():
    grid = Grid.from_text("~~~~~\n~~.~~\n~~~~~", {"~": 0})
    crowd, boat = crowd_on(grid), Profile(terrain_costs={"~": 1, ".": 0})
    unit = crowd.add((0.5, 1.5), speed=4, radius=0.4, profile=boat)
    track = play(crowd, unit.go_to((4.5, 1.5)))[:, 0]
    assert unit.position == (4.5, 1.5)
    assert np.linalg.norm((abs(track - (2.5, 1.5)) - 0.5).clip(0), axis=1).min() >= 0.399


@pytest.mark.parametrize("seed", [83, 134, 487, 645, 974, 1150, 1408, 1428])
def test_a_point_that_skids_into_a_corner_gets_out_again(seed):
    random = np.random.default_rng(seed)
    grid = Grid(random.random((12, 12)) > 0.3, diagonal=["always", "one_corner"][seed % 2])
    start, goal = random.permutation(np.argwhere(np.isfinite(grid.costs))[:, ::-1])[:2] + 0.5
    speed, turn_rate, acceleration = map(random.choice, ([3, 12], [None, 3], [None, 10, 30]))
    crowd = crowd_on(grid)
    order = crowd.add(start, speed=speed, turn_rate=turn_rate, acceleration=acceleration).go_to(
        goal
    )
    play(crowd, order, dt=0.1)
    assert order.result() == "arrived"

"""Crowds among thin walls, across seams and on floors."""

import math
import pickle
from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given, settings
from scipy.spatial.distance import cdist, pdist

from pathplugin import Floors, Grid, HexGrid
from tests.crowd.playing import block, crowd_on, field, outcomes, play
from tests.scenes import seeds
from tests.worlds.shapes import ShapedScene


def fence(grid, x, rows, **options):
    """Along the left side of a column."""
    grid.close_edge([(x - 1, y) for y in rows], [(x, y) for y in rows], **options)
    return grid


def round_the_seam(offsets, period):
    return (offsets + period / 2) % period - period / 2


@settings(max_examples=settings().max_examples // 4)
@given(seeds)
def test_units_take_only_open_steps_and_arrive_wherever_there_is_a_way(seed):
    scene = ShapedScene(seed, side=14, least=3, palette=[1, 2])
    world, model, crowd = scene.world, scene.model, crowd_on(scene.world)
    starts = [node for node in (scene.node() for _ in range(6)) if world.cost_at(node) < math.inf]
    goal, radius = scene.node(), scene.pick([0, 0.2])
    if not starts or (radius and model.diagonal in ("one_corner", "always")):
        return
    units = crowd.add_many(world.to_world(starts), speed=8, radius=radius, layer=range(len(starts)))
    orders = [unit.go_to(world.to_world(goal)) for unit in units[:2]]
    orders += [crowd.move(units[2:], world.to_world(goal))]
    tracks = play(crowd, *orders, seconds=60)
    for index, (start, unit) in enumerate(zip(starts, units, strict=True)):
        cells = [model.index(cell) for cell in (start, *world.to_cell(tracks[:, index]).tolist())]
        for one, other in {*pairwise(cells)} - model.steps().keys():
            onward = [b for a, b in model.steps() if a == one]
            onward += [b for a, b in model.steps() if a in onward and model.links]
            assert one == other or any((by, other) in model.steps() for by in onward)
        if model.costs_from(start)[model.index(goal)] < math.inf:
            assert unit.position == pytest.approx(world.to_world(goal))


@pytest.mark.parametrize("dt", [1 / 60, 1 / 10])
def test_a_crowd_files_through_a_door_in_a_thin_wall_and_keeps_off_it(dt):
    crowd = crowd_on(fence(field(24, 13), 12, [*range(6), *range(7, 13)]))
    order = crowd.move(crowd.add_many(block(3, 3, 5, 6), speed=4, radius=0.4), (19, 3))
    x, y = (play(crowd, order, dt=dt) - (12, 6.5)).T
    assert outcomes(order) == {"arrived"}
    assert (x[:, -1] > 0).all()
    assert np.hypot(x, (0.5 - abs(y)).clip(min=0)).min() > 0.38


@pytest.mark.parametrize("radius", [0, 0.3])
def test_a_door_that_shuts_turns_a_unit_back_and_no_knock_gets_it_through(radius):
    grid = fence(field(10, 5), 5, [0, 1, 3])
    crowd = crowd_on(grid)
    unit = crowd.add((1.5, 2.5), speed=4, radius=radius)
    order = unit.go_to((8.5, 2.5))
    play(crowd, frames=40)
    fence(grid, 5, [2])
    assert play(crowd, order)[:, 0, 1].max() > 4
    unit.push((-400, 0))
    assert play(crowd, frames=90)[:, 0, 0].min() >= 5 + 0.99 * radius


@pytest.mark.parametrize("kind", [Grid, HexGrid])
@pytest.mark.parametrize("clearance", [0, 0.01])
@pytest.mark.parametrize("seed", range(3))
def test_no_crush_or_knock_gets_a_body_with_little_clearance_out_of_a_pen(kind, clearance, seed):
    random, grid = np.random.default_rng(seed), field(14, 12, kind)
    is_in_pen = np.pad(np.ones((5, 5), bool), ((4, 5), (3, 4)))
    pen, rest = np.argwhere(is_in_pen), np.argwhere(~is_in_pen)
    inner, outer = np.nonzero(cdist(grid.to_world(pen), grid.to_world(rest)) < 1.01)
    grid.close_edge(pen[inner], rest[outer])
    starts = grid.to_world(pen[random.integers(25, size=40)]) + random.uniform(-0.25, 0.25, (40, 2))
    speed, radii = random.choice([3, 12]), random.choice([0.3, 0.45, 0.8], 40)
    crowd = crowd_on(grid)
    units = crowd.add_many(starts, speed=speed, radius=radii, clearance=clearance)
    for _ in range(5):
        crowd.move(units[:25], random.uniform(1, 10, 2))
        units[-1].push(random.normal(0, 40, 2))
        x, y = grid.to_cell(play(crowd, frames=60, dt=1 / 45).reshape(-1, 2)).T
        assert is_in_pen[x, y].all()


def test_a_ledge_is_seen_over_and_jumped_down_but_nobody_is_jostled_off_it():
    grid = field(12, 30)
    grid.close_edge([(4, y) for y in range(30)], [(3, y) for y in range(30)], two_way=False)
    crowd = crowd_on(grid)
    ends = (0.5, 29.5), (20.5, 0.5)
    groups = [crowd.add_many(block(0.5, y, 4, 4, 1), speed=4, radius=0.4) for y, _ in ends]
    orders = [crowd.move(group, (3.5, y)) for group, (_, y) in zip(groups, ends, strict=True)]
    assert play(crowd, *orders)[..., 0].max() < 4
    unit = groups[0][0]
    play(crowd, unit.go_to((9, 15)))
    looking = unit.go_to((2, 15), within=8, in_sight=True)
    play(crowd, looking)
    assert (outcomes(looking), unit.position) == ({"arrived"}, (9, 15))
    play(crowd, climbing := unit.go_to((2, 15)))
    assert (outcomes(climbing), unit.position[0] > 4) == ({"closest"}, True)


@pytest.mark.parametrize("kind", [Grid, HexGrid])
@pytest.mark.parametrize("dt", [1 / 60, 1 / 10])
def test_two_groups_meet_on_a_seam_as_they_would_anywhere(kind, dt):
    crowd = crowd_on(field(60, 16, kind, wrap="x"))
    groups = [crowd.add_many(block(x, 5, 4, 4), speed=4, radius=0.4) for x in (4, 52)]
    orders = [crowd.move(groups[0], (50, 7)), crowd.move(groups[1], (10, 7), formation="keep")]
    tracks = play(crowd, *orders, dt=dt, seconds=12)
    assert outcomes(*orders) == {"arrived"}
    assert 0 <= tracks[..., 0].min() < tracks[..., 0].max() <= 60.25
    tracks[..., 0] = round_the_seam(tracks[..., 0], 60)
    assert abs(np.diff(tracks, axis=0)).max() < 10 * dt
    assert min(pdist(frame).min() for frame in tracks) > 0.7


def test_a_follower_keeps_up_round_a_torus_and_a_wall_of_holders_counts_across_a_seam():
    crowd = crowd_on(field(12, 12, wrap="xy"))
    leader, follower = crowd.add_many([(1, 1), (11, 11)], speed=[3, 4], radius=0.3)
    assert crowd.near((11.9, 11.9), 1.6) == [follower, leader]
    follower.follow(leader, within=1)
    orders = [leader.go_to((4 * n + 1, 4 * n + 1), queue=True) for n in range(1, 8)]
    tracks = play(crowd, *orders)
    assert np.hypot(*round_the_seam(tracks[120:, 0] - tracks[120:, 1], 12).T).max() < 1.05
    follower.remove()
    for holder in crowd.add_many([(11.9, y + 0.5) for y in range(12)], speed=1, radius=0.5):
        holder.hold()
    leader.position = (1.5, 6)
    x = play(crowd, order := leader.go_to((10, 6)))[:, 0, 0]
    assert (outcomes(order), x.min() > 0.5, x.max() < 11) == ({"arrived"}, True, True)


def test_units_take_stairs_and_meet_only_those_on_their_own_floor():
    house = Floors(np.ones((3, 6, 10)), cell_size=10, flip_y=True)
    house.add_link((9, 0, 0), (9, 1, 1), 1, duration=0.5, kind="stairs")
    house.add_link((0, 5, 1), (0, 5, 2), 1)
    crowd = crowd_on(house)
    unit, below, above = crowd.add_many([(15, 25, 0), (25, 25, 0), (25, 25, 2)], speed=40, radius=4)
    assert crowd.near((25, 25, 2), 1000) == [above]
    order = unit.go_to((55, 25, 2))
    while not unit.link:
        play(crowd, frames=1)
    assert (unit.link.kind, unit.link.ends) == ("stairs", ((9, 0, 0), (9, 1, 1)))
    assert crowd.routes()[-1, -1].tolist() == unit.waypoints[-1].tolist() == [55, 25, 2]
    crowd = pickle.loads(pickle.dumps(crowd))
    (unit, below, above), order = crowd.units, crowd.units[0].order
    track = play(crowd, order)[:, 0]
    assert (outcomes(order), unit.position) == ({"arrived"}, (55, 25, 2))
    assert np.unique(track[:, 2]).tolist() == [0, 1, 2]
    assert abs(np.diff(track[:, :2], axis=0)).max() < 1
    assert below.position == (25, 25, 0)
    play(crowd, order := crowd.move([unit, below], (50, 30, 1), formation=[(-10, 0), (10, 0)]))
    assert crowd.positions[:2].tolist() == [[40, 30, 1], [60, 30, 1]]
    for point, message in [
        ((5, 5), "3 coordinates"),
        ((5, 5, 3), "no floor 3"),
        ((5, 61, 1), "outside"),
    ]:
        with pytest.raises(ValueError, match=message):
            unit.go_to(point)

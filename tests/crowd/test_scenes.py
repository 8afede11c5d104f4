"""Whole crowds, judged as a player would: on time, smooth, apart, out of walls and then still."""

import math

import numpy as np
import pytest
from scipy.spatial.distance import pdist

from benchmarks.demo import overlap, stuck
from pathplugin import AnyOf, Grid, HexGrid, Profile, distance_field, load_map
from tests.crowd.playing import (
    DOORWAY,
    block,
    crowd_on,
    gap_to_walls,
    jerks,
    outcomes,
    play,
    stays_afloat,
    strides,
    turns,
    wall_with_gap,
)
from tests.scenes import drawn


@pytest.mark.parametrize("kind", [Grid, HexGrid])
def test_a_hundred_sent_to_one_point_settle_around_it(kind):
    crowd = crowd_on(kind(np.ones((46, 70))))
    starts = np.argwhere(np.ones((10, 10))) * 3 + 2.5
    orders = [crowd.add(start, speed=6, radius=0.4).go_to((50, 20)) for start in starts]
    play(crowd, *orders, seconds=40)
    tracks = play(crowd, frames=180)
    assert {order.result() for order in orders} == {"arrived"}
    assert (tracks[-1] == tracks[-60]).all()
    assert np.linalg.norm(tracks[-1] - (50, 20), axis=1).max() < 8
    assert pdist(tracks[-1]).min() > 0.75


def test_creeps_that_vanish_on_arrival_do_not_lock_into_a_ring():
    crowd, goal = crowd_on(Grid(np.ones((50, 50)))), (25.3, 25.2)
    for turn in range(200):
        start = np.add(goal, (12 + turn / 20) * np.array([math.cos(turn), math.sin(turn)]))
        unit = crowd.add(start, speed=6, radius=0.4)
        unit.go_to(goal).add_done_callback(lambda _, unit=unit: unit.remove())
    for _ in range(12 * 60):
        play(crowd, frames=1)
    assert len(crowd) == 0


@pytest.mark.parametrize("rows", [1, 21])
@pytest.mark.parametrize("count", [20, 100])
def test_a_wave_that_spawns_on_one_spot_gets_going(rows, count):
    crowd = crowd_on(Grid(np.ones((rows, 200))))
    for _ in range(count):
        crowd.add((0.5, rows / 2), speed=6, radius=0.4).go_to((199.5, rows / 2))
    assert play(crowd, frames=15 * 60)[-1, :, 0].min() > 10


def test_two_fleets_cross_in_a_strait():
    costs = np.ones((40, 70))
    costs[:17, 30:40] = costs[23:, 30:40] = 0
    grid, west = Grid(costs), np.argwhere(np.ones((10, 10))) * 1.5 + (5.5, 13.5)
    crowd, east = crowd_on(grid), west + np.array([46, 0])
    trips = [*zip(west, east, strict=True), *zip(east, west, strict=True)]
    orders = [crowd.add(a, speed=6, radius=0.4).go_to(b) for a, b in trips]
    tracks = play(crowd, *orders, seconds=120)
    assert {order.result() for order in orders} == {"arrived"}
    assert stays_afloat(grid, tracks)
    assert (
        min(pdist(frame).min() for frame in tracks) > 0.4
    )  # no centre is ever inside another unit


@pytest.mark.parametrize("seed", range(4))
def test_no_unit_is_stuck_for_good_among_rocks_and_other_units(seed):
    random = np.random.default_rng(seed)
    grid = (HexGrid if seed % 2 else Grid)(random.random((40, 40)) > 0.25)
    crowd, orders = crowd_on(grid), []
    for start, goal in random.uniform(2, 33, (60, 2, 2)):
        traits = {"radius": random.choice([0, 0.4, 0.8]), "turn_rate": random.choice([None, 3])}
        orders.append(crowd.add(start, speed=6, **traits).go_to(goal))
    play(crowd, *orders, seconds=300)
    assert {order.result() for order in orders} == {"arrived", "closest"}


@pytest.mark.parametrize("seed", range(10))
def test_crowds_that_meet_in_a_diagonal_passage_get_through_in_the_end(seed):
    rows = [*3 * ["...#####"], "###.####", "####.###", *3 * ["#####..."]]
    grid = drawn("/".join(rows), diagonal="always")
    ends = np.random.default_rng(seed).uniform(0, 3, (30, 2, 2)) + np.array([[0], [5]])
    crowd, trips = crowd_on(grid), (*ends[:15], *ends[15:, ::-1])
    orders = [crowd.add(start, speed=2, radius=0.3).go_to(goal) for start, goal in trips]
    assert stays_afloat(grid, play(crowd, *orders, dt=1 / 30, seconds=600))


def judge(grid, starts, goals, seconds, *, fps=20, speed=3, radius=0.4, as_one=False, settling=3):
    crowd = crowd_on(grid)
    units = crowd.add_many(starts, speed=speed, radius=radius)
    if as_one:
        orders = [crowd.move(units, goals)]
    else:
        trips = zip(units, np.broadcast_to(goals, np.shape(starts)), strict=True)
        orders = [unit.go_to(goal) for unit, goal in trips]
    tracks = play(crowd, *orders, dt=1 / fps, seconds=seconds)
    assert outcomes(*orders) == {"arrived"}
    assert jerks(tracks, 0.15 * speed / fps).mean() <= 0.15 * len(tracks) / fps
    assert gap_to_walls(grid, tracks[::3]) >= 0.98 * radius
    overlaps = [1 - pdist(frame).min() / (2 * radius) for frame in tracks]
    assert (np.median(overlaps) <= 0.03, max(overlaps) <= 0.25) == (True, True), max(overlaps)
    assert strides(play(crowd, frames=settling * fps, dt=1 / fps)[-fps:]).sum(axis=0).max() <= 0.05
    return crowd.positions


@pytest.mark.parametrize("kind", [Grid, HexGrid])
@pytest.mark.parametrize("as_one", [False, True])
@pytest.mark.parametrize(("speed", "radius"), [(3, 0.4), (5, 0.25), (2, 0.7)])
def test_an_army_files_through_a_gap(kind, as_one, speed, radius):
    starts, seconds = block(3, 6, 7, 7, 2.6 * radius), (50 + 55 * radius) / speed
    traits = {"speed": speed, "radius": radius, "as_one": as_one}
    ends = judge(wall_with_gap(4, kind), starts, (41, 12), seconds, **traits)
    assert np.linalg.norm(ends - (41, 12), axis=1).max() <= 15 * radius


@pytest.mark.parametrize("kind", [Grid, HexGrid])
@pytest.mark.parametrize("gap", [3, 5])
def test_two_armies_swap_sides_through_a_gap(kind, gap):
    west = block(5, 8, 4, 7, 1.5)
    starts = np.vstack([west, block(39, 8, 4, 7, 1.5)])
    goals = np.roll(starts, len(west), axis=0)
    assert judge(wall_with_gap(gap, kind), starts, goals, 35) == pytest.approx(goals, abs=0.2)


@pytest.mark.parametrize("kind", [Grid, HexGrid])
def test_two_tight_blocks_trade_places_and_come_to_rest(kind):
    west = block(8, 8, 6, 8, 1)
    starts = np.vstack([west, west * (-1, 1) + (40, 0)])
    goals = np.roll(starts, len(west), axis=0)
    assert judge(kind(np.ones((30, 40))), starts, goals, 25) == pytest.approx(goals, abs=0.8)


def test_hostile_armies_that_block_a_strait_do_not_crush_each_other():
    crowd, west = crowd_on(wall_with_gap(6, width=70, thickness=10)), block(5, 8, 10, 10, 1.5)
    east = west * (-1, 1) + (70, 0)
    units = crowd.add_many([*west, *east], speed=6, radius=0.4, team=np.repeat([0, 1], 100))
    orders = [unit.go_to(goal) for unit, goal in zip(units, [*east, *west], strict=True)]
    tracks = play(crowd, *orders, dt=0.1, seconds=40)
    assert "blocked" in outcomes(*orders) <= {"arrived", "blocked"}
    assert min(pdist(frame).min() for frame in tracks) > 0.6


def test_a_crowd_does_not_wedge_itself_in_a_gap_that_one_just_fits():
    crowd = crowd_on(wall_with_gap(1))
    order = crowd.move(crowd.add_many(block(12, 10, 8, 8), speed=3, radius=0.44), (40, 15))
    play(crowd, order, dt=0.1, seconds=55)
    assert order.result() == "arrived"
    assert crowd.positions[:, 0].min() > 32


def test_a_pack_fills_a_dead_end_and_comes_to_rest():
    starts = block(0.5, 0.5, 20, 1)
    assert judge(drawn(40 * "."), starts, (39.5, 0.5), 12, settling=6)[:, 0].min() > 22


@pytest.mark.parametrize("name", ["dao/den520d", "dao/brc202d", "maze512/maze512-8-0"])
@pytest.mark.parametrize("as_one", [False, True])
def test_an_army_crosses_a_published_map(data, name, as_one):
    grid = load_map(data / "movingai" / f"{name}.map")
    roomy = distance_field(
        grid,
        AnyOf(np.argwhere(np.isfinite(grid.costs))[::999, ::-1]),
        profile=Profile(clearance=3.5),
    ).nodes
    goal = tuple(roomy[len(roomy) // 2].tolist())
    far = np.argwhere(abs(distance_field(grid, goal).costs - 90) < 1)[0, ::-1]
    near = distance_field(grid, tuple(far.tolist()), max_cost=12)
    starts = grid.to_world(near.nodes[near.cost_at(near.nodes).argsort(kind="stable")[:50]])
    judge(grid, starts, grid.to_world(goal), 50, as_one=as_one)


@pytest.mark.parametrize(
    ("name", "kind", "speed", "radius"),
    [
        ("dao/den312d", Grid, 3, 0.4),
        ("dao/den312d", HexGrid, 5, 0.25),
        ("street/Berlin_0_256", Grid, 8, 0.45),
        ("dao/arena", HexGrid, 2, 0.4),
    ],
)
def test_two_armies_trade_places_on_a_published_map(data, name, kind, speed, radius):
    trade_places(kind(load_map(data / "movingai" / f"{name}.map").costs), speed, radius)


@pytest.mark.parametrize("name", ["level_1", "map2_level_1"])
def test_two_armies_trade_places_on_a_tiled_map(data, name):
    file = data / "tiled/arcade/arcade/resources/assets/tiled_maps" / f"{name}.json"
    trade_places(load_map(file, blocked_layers=["Platforms"]), 3, 0.3)


def trade_places(grid, speed, radius):
    """Each stands round one end of a way of up to 45 cells. Sizes are in cells."""
    cells, side = np.argwhere(np.isfinite(grid.costs))[:, ::-1], grid.cell_size[0]
    roomy = Profile(clearance=side)  # in a dead end, two could not pass to reach their places
    cells = distance_field(grid, AnyOf(cells[::7]), profile=roomy).nodes
    field = distance_field(grid, tuple(cells[len(cells) // 2].tolist()), max_cost=45, profile=roomy)
    by_cost = field.nodes[field.cost_at(field.nodes).argsort(kind="stable")]
    near = distance_field(grid, tuple(by_cost[-1].tolist()), max_cost=20, profile=roomy)
    others = near.nodes[near.cost_at(near.nodes).argsort(kind="stable")]
    starts = grid.to_world(np.vstack([by_cost[:40:2], others[:40:2]]))
    traits = {"speed": speed * side, "radius": radius * side}
    judge(grid, starts, np.roll(starts, 20, axis=0), 120 / speed, **traits)


def test_large_slow_units_queue_at_a_gap_and_do_not_churn():
    west = block(4, 10, 4, 7, 3)
    starts = np.vstack([west, west * (-1, 1) + (60, 0)])
    grid = wall_with_gap(7, width=60, height=40)
    judge(grid, starts, np.roll(starts, 28, axis=0), 75, fps=10, speed=2.5, radius=1.1)


def meet_in_strait(gap, west, east):
    """Ships of which it fits one abreast. Returns which of them were held up for ten seconds."""
    crowd, starts = crowd_on(wall_with_gap(gap, width=200)), np.vstack([west, east])
    ships = crowd.add_many(starts, speed=4.8, radius=1.7, turn_rate=1.8)
    goals = starts + np.where(starts[:, :1] < 100, (100, 0), (-100, 0))
    orders, ordered = [ship.go_to(goal) for ship, goal in zip(ships, goals, strict=True)], []
    tracks = play(
        crowd,
        *orders,
        dt=0.1,
        seconds=45,
        each_frame=lambda: ordered.append([not order.done() for order in orders]),
    )
    assert outcomes(*orders) == {"arrived"}
    assert min(pdist(frame).min() for frame in tracks) > 0.85 * 3.4
    return stuck(tracks, np.array(ordered), np.full(len(ships), 4.2))


@pytest.mark.parametrize("gap", [4, 5, 6])
def test_fleets_that_meet_in_a_narrow_strait_pass_without_overlapping(gap):
    meet_in_strait(gap, block(65, 11, 3, 2, 8), block(119, 11, 3, 2, 8))


@pytest.mark.parametrize("gap", [4, 5, 6])
@pytest.mark.parametrize("is_eastbound", [False, True])
def test_a_lone_ship_does_not_wait_for_a_whole_convoy(gap, is_eastbound):
    west, east = block(4, 15, 16, 1, 6), np.array([(112, 15)])
    if is_eastbound:
        west, east = east * (-1, 1) + (200, 0), west * (-1, 1) + (200, 0)
    assert not meet_in_strait(gap, west, east)[0 if is_eastbound else -1]


@pytest.mark.parametrize("seed", range(6))
def test_two_way_traffic_does_not_lock_in_a_ragged_gap(seed):
    """A slanting wall is a staircase, in whose corners a body cannot give way."""
    random, (y, x) = np.random.default_rng(seed), np.mgrid[-25:25, -40:40]
    along, across = np.tensordot([[0.9, 0.44], [-0.44, 0.9]], [x, y], 1)
    grid = Grid(np.hypot(np.maximum(abs(along) - 3, 0), np.maximum(6.9 - abs(across), 0)) >= 4)
    starts = np.vstack([block(5, 10, 2, 4, 6), block(68, 22, 2, 4, 6)])
    crowd, radii = crowd_on(grid), random.choice([0.8, 1.24, 1.68], 16)
    orders = [
        crowd.add(start, speed=9 - 2.5 * radius, radius=radius, turn_rate=3 / radius).go_to(goal)
        for start, goal, radius in zip(starts, np.roll(starts, 8, axis=0), radii, strict=True)
    ]
    tracks = play(crowd, *orders, dt=0.1, seconds=70)
    assert outcomes(*orders) == {"arrived"}
    assert max(overlap(frame, radii) for frame in tracks) < 0.25


def test_a_crowd_moves_alike_at_any_frame_rate():
    ends = []
    for fps in (10, 30, 144):
        crowd = crowd_on(wall_with_gap(3))
        for unit in crowd.add_many(block(12, 10, 6, 6), speed=3, radius=0.4):
            unit.go_to((40, 15))
        ends.append(play(crowd, frames=6 * fps, dt=1 / fps)[-1])
    assert np.ptp(ends, axis=0).max() < 1e-6


def test_headings_hold_steady_in_a_crowded_doorway():
    crowd, headings = crowd_on(drawn(DOORWAY, "no_corners")), []
    order = crowd.move(crowd.add_many(block(2.5, 2, 5, 5, 0.75), speed=3, radius=0.3), (17, 3.5))
    play(crowd, order, each_frame=lambda: headings.append(crowd.headings))
    swings = turns(headings)
    flips = (swings[1:] * swings[:-1] < 0) & (np.minimum(abs(swings[1:]), abs(swings[:-1])) > 10)
    assert flips.sum(axis=0).max() <= 5

import math

import numpy as np
import pytest
from hypothesis import given, settings
from scipy.spatial.distance import pdist

from pathplugin import Crowd, Graph, Grid, HexGrid, Profile, find_path
from tests.crowd.playing import crowd_on, play, stays_afloat
from tests.scenes import GridScene, drawn, scheduler_on, seeds


def test_a_fast_unit_does_not_overshoot():
    crowd = crowd_on(drawn("...."))
    order = crowd.add((0.5, 0.5), speed=2.5).go_to((3.5, 0.5))
    assert play(crowd, dt=1, frames=4)[:, 0, 0].tolist() == pytest.approx([3, 3.5, 3.5, 3.5])
    assert order.result() == "arrived"


def test_speed_is_steady_round_corners_and_slower_on_dear_terrain():
    crowd = crowd_on(drawn("..#../..#../....."))
    tracks = play(crowd, crowd.add((0.5, 0.5), speed=3).go_to((4.5, 0.5)))[:, 0]
    steps = np.linalg.norm(np.diff(tracks, axis=0), axis=1)[:-1] * 60
    assert (np.median(steps), steps.max()) == pytest.approx((3, 3))
    crowd = crowd_on(drawn("444444"))
    assert len(play(crowd, crowd.add((0.5, 0.5), speed=5).go_to((5.5, 0.5)))) in (240, 241)


@pytest.mark.parametrize("hexes", [False, True])
@settings(max_examples=settings().max_examples // 2)
@given(seed=seeds)
def test_any_unit_gets_there_at_any_frame_rate_and_never_touches_land(hexes, seed):
    scene = GridScene(seed, hexes=hexes, links=True, side=20)
    grid, start, goal = scene.world, scene.node(), scene.node()
    grid.paste(np.where(np.isinf(grid.costs), 0, grid.costs.clip(0.5, 3)))
    grid.set_cost(start, 1)
    crowd, jitter = crowd_on(grid), scene.random.uniform(-0.3, 0.3, (2, 2))
    traits = {"radius": scene.pick([0, 0.4]), "turn_rate": scene.pick([None, 1, 4])}
    unit = crowd.add(grid.to_world(start) + jitter[0], speed=8, **traits)
    point, path = grid.to_world(goal) + jitter[1], find_path(grid, start, goal)
    order, dt = unit.go_to(point), scene.pick([1 / 60, 0.1, 3, 1e6])
    assert stays_afloat(grid, play(crowd, order, dt=dt, seconds=max(200, 50 * dt)))
    if path.status == "complete":
        assert (order.result(), unit.position) == ("arrived", pytest.approx(point))
    else:
        assert order.result() == "closest"
        assert scene.model.distances(goal)[scene.model.index(grid.to_cell(unit.position))] == (
            pytest.approx(scene.model.distances(goal)[scene.model.index(path.nodes[-1])])
        )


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


def test_a_unit_that_turns_slowly_gets_through_a_diagonal_gap():
    crowd = crowd_on(drawn(".#../#.../.###/#...", "always"))
    order = crowd.add((0.5, 0.5), speed=4, turn_rate=1).go_to((3.5, 3.5))
    play(crowd, order, seconds=60)
    assert order.result() == "arrived"


def test_no_time_moves_nothing():
    crowd = crowd_on(drawn("....."))
    orders = [crowd.add((x, 0.5), speed=2, radius=0.4).go_to((4.5, 0.5)) for x in (0.5, 1.2)]
    before = play(crowd, frames=3)[-1]
    assert (play(crowd, dt=0, frames=3) == before).all()
    assert np.isfinite(crowd.velocities).all()
    play(crowd, *orders)


def test_a_turn_rate_makes_a_unit_curve():
    crowd = crowd_on(Grid(np.ones((30, 30))))
    unit, headings = crowd.add((15, 15), speed=4, turn_rate=1.5), [0]
    order = unit.go_to((5, 16))
    while not order.done():
        play(crowd, frames=1)
        headings.append(unit.heading)
    assert np.abs(np.diff(np.unwrap(headings))).max() == pytest.approx(1.5 / 60)
    assert unit.position == (5, 16)


@pytest.mark.parametrize("budget", [20_000, 15])
def test_a_unit_retargeted_every_frame_catches_a_slower_target(budget):
    crowd = Crowd(scheduler_on(Grid(np.ones((40, 80))), node_budget=budget), accelerate=False)
    hunter, orders = crowd.add((1, 1), speed=6), []
    for frame in range(900):
        prey = (30 + frame / 30, 30 - frame / 60)
        orders.append(hunter.go_to(prey))
        play(crowd, frames=1)
        if math.dist(hunter.position, prey) < 0.5:
            assert {order.result() for order in orders[:-1]} == {"replaced"}
            return
    pytest.fail("it never caught up")


def test_an_order_given_on_arrival_is_obeyed():
    crowd = crowd_on(drawn("....."))
    unit, next_orders = crowd.add((0.5, 0.5), speed=9), []
    first = unit.go_to((4.5, 0.5))
    first.add_done_callback(lambda _: next_orders.append(unit.go_to((1.5, 0.5))))
    play(crowd, first)
    play(crowd, *next_orders)
    assert (next_orders[0].result(), unit.position) == ("arrived", (1.5, 0.5))


def test_every_way_of_ending_an_order_settles_it():
    crowd = crowd_on(drawn("........"))
    units = [crowd.add((0.5, 0.5), speed=1) for _ in range(3)]
    orders = [unit.go_to((7.5, 0.5)) for unit in units]
    play(crowd, frames=5)
    units[0].stop(), units[1].remove(), orders[2].cancel()
    assert (orders[0].result(), orders[1].result()) == ("stopped", "stopped")
    assert np.ptp(play(crowd, frames=5), axis=0).max() == 0
    waiting = units[0].go_to((7.5, 0.5))
    crowd.scheduler.close()
    assert (waiting.result(), crowd.units) == ("stopped", [units[0], units[2]])


def test_an_edit_replans_only_the_paths_that_it_touches():
    grid = Grid(np.ones((1000, 60)))
    crowd = crowd_on(grid)
    orders = [crowd.add((0.5, y + 0.5), speed=10).go_to((59.5, y + 0.5)) for y in range(1000)]
    play(crowd, frames=90)
    for x, cost, searches in [(40, 0, 10), (1, 0, 10), (50, 0.5, 10)]:  # ahead, behind, cheaper
        grid.set_cost([(x, y) for y in range(500, 510)], cost)
        play(crowd, frames=3)
        assert crowd.scheduler.statistics().completed == 1000 + searches
    assert stays_afloat(grid, play(crowd, *orders))
    assert {order.result() for order in orders} == {"arrived"}


def test_a_unit_bound_for_the_closest_point_retries_when_a_way_opens():
    grid = drawn("......#..")
    crowd = crowd_on(grid)
    order = crowd.add((0.5, 0.5), speed=3).go_to((8.5, 0.5))
    play(crowd, frames=30)
    grid.set_cost((6, 0), 1)
    play(crowd, order)
    assert order.result() == "arrived"


def test_a_unit_sets_off_on_the_best_path_so_far():
    crowd = Crowd(scheduler_on(Grid(np.ones((3, 400))), node_budget=2), accelerate=False)
    unit = crowd.add((0.5, 1.5), speed=30)
    order = unit.go_to((399.5, 1.5))
    play(crowd, frames=40)
    assert unit.waiting
    assert unit.position[0] > 10
    play(crowd, order)
    assert unit.position == (399.5, 1.5)


def test_a_unit_tells_of_each_link_that_it_takes():
    grid, told = drawn("..#..#.."), []
    grid.add_link((1, 0), (3, 0), 1), grid.add_link((4, 0), (6, 0), 1)
    crowd = crowd_on(grid)
    unit = crowd.add((0.5, 0.5), speed=3)
    unit.on_link = lambda *event: told.append(event)
    play(crowd, unit.go_to((7.5, 0.5)), dt=10)
    assert told == [(unit, (1, 0), (3, 0)), (unit, (4, 0), (6, 0))]


def test_a_large_unit_keeps_to_wide_water():
    crowd = crowd_on(drawn("..#../...../..#../..#../...../.....", flip_y=True))
    unit = crowd.add((1, 5), speed=3, profile=Profile(size=2))
    assert play(crowd, unit.go_to((4, 5)))[:, 0, 1].min() == 1
    assert unit.position == (4, 5)


def test_a_unit_follows_a_graph_and_minds_its_closed_edges():
    graph = Graph([(0, 0, 0), (4, 0, 0), (8, 0, 3), (4, 5, 0)], [(0, 1), (1, 2), (1, 3), (3, 2)])
    crowd = crowd_on(graph)
    unit = crowd.add((0, 0, 0), speed=4)
    order = unit.go_to((8, 0, 3))
    play(crowd, frames=20)
    graph.close_edge(1, 2)
    assert play(crowd, order)[:, 0, 1].max() == pytest.approx(5, abs=0.1)
    assert (order.result(), unit.position) == ("arrived", (8, 0, 3))


@pytest.mark.parametrize("rows", [1, 9])
def test_units_that_meet_head_on_pass_each_other(rows):
    crowd, ends = crowd_on(Grid(np.ones((rows, 12)))), [(0.5, rows / 2), (11.5, rows / 2)]
    orders = [crowd.add(a, speed=6, radius=0.4).go_to(b) for a, b in (ends, ends[::-1])]
    tracks = play(crowd, *orders, seconds=10)
    assert tracks[-1].tolist() == [*map(list, ends[::-1])]
    assert min(map(pdist, tracks)) > 0.7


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


def test_others_do_not_keep_a_unit_in_a_new_wall():
    grid = Grid(np.ones((21, 40)))
    crowd, around = crowd_on(grid), np.argwhere(np.ones((9, 9))) * 0.8 + 7.3
    units = [crowd.add(at, speed=3, radius=0.4) for at in around]
    grid.set_cost((10, 10), 0)
    units[40].go_to((39, 10.5))
    play(crowd, frames=15)
    assert grid.to_cell(units[40].position) != (10, 10)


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


def test_bad_input_disturbs_no_other_unit():
    crowd = crowd_on(drawn("....."))
    unit, gone = crowd.add((0.5, 0.5), speed=5), crowd.add((0.5, 0.5), speed=5)
    order = unit.go_to((4.5, 0.5))
    gone.remove()
    for call, message in [
        (lambda: crowd.add((math.nan, 0), speed=1), "must be finite"),
        (lambda: crowd.add((9, 0), speed=1), "outside the world"),
        (lambda: crowd.add((0, 0), speed=0), "speed must be"),
        (lambda: crowd.add((0, 0), speed=1, radius=-1), "radius must be"),
        (lambda: crowd.add((0, 0), speed=1, profile=Profile(1, {"~": 2})), "unknown terrain '~'"),
        (lambda: unit.go_to((-0.1, 0)), "outside the world"),
        (lambda: unit.go_to((1, 0), within=-1), "within must be"),
        (lambda: crowd.update(math.nan), "dt must be"),
        (lambda: gone.go_to((1, 0)), "removed"),
        (lambda: setattr(gone, "speed", 2), "removed"),
        (lambda: setattr(gone, "heading", 2), "removed"),
    ]:
        with pytest.raises((ValueError, RuntimeError), match=message):
            call()
    play(crowd, order)
    assert (order.result(), crowd.positions.tolist()) == ("arrived", [[4.5, 0.5]])


@pytest.mark.parametrize("seed", range(10))
def test_crowds_that_meet_in_a_diagonal_passage_get_through_in_the_end(seed):
    rows = [*3 * ["...#####"], "###.####", "####.###", *3 * ["#####..."]]
    grid = drawn("/".join(rows), diagonal="always")
    ends = np.random.default_rng(seed).uniform(0, 3, (30, 2, 2)) + np.array([[0], [5]])
    crowd, trips = crowd_on(grid), (*ends[:15], *ends[15:, ::-1])
    orders = [crowd.add(start, speed=2, radius=0.3).go_to(goal) for start, goal in trips]
    assert stays_afloat(grid, play(crowd, *orders, dt=1 / 30, seconds=600))

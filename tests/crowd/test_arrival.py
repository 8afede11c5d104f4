"""How an order ends, and where."""

import math

import numpy as np
import pytest
from hypothesis import given

from pathplugin import Graph, Grid, HexGrid
from tests.crowd.playing import block, crowd_on, field, jerks, outcomes, play, strides
from tests.oracle import GridModel
from tests.scenes import LAYOUTS, drawn, seeds


@pytest.mark.parametrize("dt", [1 / 60, 100])
@pytest.mark.parametrize(
    ("target", "within", "outcome", "stops"),
    [(7.5, 3, "arrived", 4.5), (9.5, 3, "arrived", 6.5), (9.5, 0.5, "closest", 8.5)],
)
def test_a_unit_stops_within_a_distance_even_of_a_wall(dt, target, within, outcome, stops):
    crowd = crowd_on(drawn(".........#"))
    unit = crowd.add((0.5, 0.5), speed=4)
    order = unit.go_to((target, 0.5), within=within)
    play(crowd, order, dt=dt, seconds=500)
    assert order.result() == outcome
    assert stops - 1e-9 <= unit.position[0] <= stops + min(4 * dt, 0.5)


@pytest.mark.parametrize("hexes", [False, True])
@given(seed=seeds)
def test_a_unit_takes_the_cheapest_way_into_range(hexes, seed):
    random = np.random.default_rng(seed)
    costs = random.choice([0, 1, 1, 2], (12, 14))
    start, cell = map(tuple, random.integers(12, size=(2, 2)).tolist())
    costs[start[::-1]] = 1  # from inside a wall, it would first walk out
    shape = {"layout": random.choice(LAYOUTS).item()} if hexes else {}
    placing = {"cell_size": 32, "origin": (-50, 7), "flip_y": seed % 2 == 0}
    grid, model = (HexGrid if hexes else Grid)(costs, **shape, **placing), GridModel(costs, **shape)
    if seed % 3:
        grid.prepare()
    point, within = grid.to_world(cell) + random.uniform(-10, 10, 2), random.uniform(16, 120)
    centres = grid.to_world([model.node(index) for index in range(model.count)])
    cheapest = model.costs_from(start)[np.linalg.norm(centres - point, axis=1) <= within]
    crowd = crowd_on(grid)
    unit = crowd.add(grid.to_world(start), speed=200)
    order = unit.go_to(point, within=within)
    while unit.path is None and not order.done():
        crowd.scheduler.tick()
        crowd.update(0)
    if 0 < cheapest.min(initial=math.inf) < math.inf:
        assert unit.path.cost == pytest.approx(cheapest.min())
    play(crowd, order, dt=0.1)
    assert (order.result() == "arrived") == (math.dist(unit.position, point) <= within * 1.000001)
    assert order.result() == "arrived" or cheapest.min(initial=math.inf) == math.inf


@pytest.mark.parametrize(("point", "within"), [((94, 48), 24), ((80, 48), 20)])
def test_a_unit_gets_in_range_of_any_point_of_a_wall(point, within):
    crowd = crowd_on(Grid.from_text(".....\n..#..\n.....", cell_size=32))
    unit = crowd.add((16, 48), speed=100)
    order = unit.go_to(point, within=within)
    play(crowd, order)
    assert order.result() == "arrived"
    assert math.dist(unit.position, point) <= within


def test_a_unit_on_a_graph_gets_in_range_across_a_gap():
    graph = Graph([(0, 0), (0, 50), (10, 50), (10, 0), (7, 0)], [(0, 1), (1, 2), (2, 3), (0, 4)])
    crowd = crowd_on(graph)
    unit = crowd.add((0, 0), speed=10)
    order = unit.go_to((11, 0), within=4)
    play(crowd, order, seconds=1)
    assert (order.result(), unit.position) == ("arrived", pytest.approx((7, 0)))


@pytest.mark.parametrize("dt", [1 / 30, 1 / 144])
def test_a_unit_turns_about_on_fast_terrain(dt):
    crowd = crowd_on(Grid.from_text("........\n..r...r.", {"r": 0.2}))
    order = crowd.add((6.5, 1.5), speed=4, turn_rate=2).go_to((0.5, 0.5))
    play(crowd, order, dt=dt, seconds=10)
    assert order.result() == "arrived"


def test_a_slow_turn_is_not_taken_for_a_crowd_at_the_goal():
    crowd = crowd_on(Grid(np.ones((10, 10)), cell_size=32))
    unit = crowd.add((160, 160), speed=120, radius=12, turn_rate=1)
    play(crowd, unit.go_to((135, 160)))
    assert unit.position == (135, 160)


@pytest.mark.parametrize("dt", [0.1, 1])
def test_no_unit_arrives_at_a_goal_that_has_been_built_on(dt):
    grid = Grid(np.ones((9, 20)))
    crowd, starts = crowd_on(grid), np.argwhere(np.ones((3, 7))) + 1.5
    orders = [crowd.add(start, speed=4, radius=0.4).go_to((14.5, 4.5)) for start in starts]
    while sum(order.done() for order in orders) < 5:
        play(crowd, dt=0.1, frames=1)
    late = [order for order in orders if not order.done()]
    grid.set_cost((14, 4), 0)
    play(crowd, *late, dt=dt)
    assert {order.result() for order in late} == {"closest"}


def test_a_unit_that_has_outrun_its_new_path_has_not_arrived():
    edges = [(node, node + 1) for node in range(9)] + [(1, 10), (10, 9)]
    graph = Graph([(10 * node, 0) for node in range(10)] + [(50, 60)], edges)
    graph.prepare()
    crowd = crowd_on(graph, node_budget=3)
    unit = crowd.add((0, 0), speed=120)
    order = unit.go_to((90, 0))
    play(crowd, frames=2)
    graph.close_edge(8, 9)
    play(crowd, order)
    assert (order.result(), unit.position) == ("arrived", (90, 0))


@pytest.mark.parametrize("kind", [Grid, HexGrid])
def test_thousands_of_lone_units_all_end_their_orders_on_rough_ground(kind):
    random = np.random.default_rng(0)
    grid = kind(random.choice([0, 0.2, 1, 1, 3], (20, 20)))
    crowd = crowd_on(grid, node_budget=10**7, max_results=10**6)
    orders = [
        crowd.add(start, speed=6, turn_rate=random.choice([None, 1, 3])).go_to(goal)
        for start, goal in random.uniform(1, 16, (4000, 2, 2))
    ]
    play(crowd, frames=10)
    grid.set_cost(random.integers(20, size=(30, 2)), 0)
    play(crowd, *orders, seconds=200)
    assert {order.result() for order in orders} == {"arrived", "closest"}


@pytest.mark.parametrize(("count", "within"), [(30, 2), (60, 1)])
def test_a_unit_says_that_it_has_arrived_just_if_it_is_in_range(count, within):
    crowd, target, ends = crowd_on(field(30, 20)), (19, 10), []
    for unit in crowd.add_many(block(1.5, 7, 6, 10, 0.6)[:count], speed=3, radius=0.25):
        unit.go_to(target, within=within).add_done_callback(
            lambda order, unit=unit: ends.append((order.result(), math.dist(unit.position, target)))
        )
    play(crowd, frames=400, dt=0.05)
    assert len(ends) == count
    assert all((outcome == "arrived") == (away <= within) for outcome, away in ends)
    assert within == 1 or {outcome for outcome, _ in ends} == {"arrived"}


@pytest.mark.parametrize(
    ("taken_by", "outcome"), [("building", "closest"), ("idler", "arrived"), ("enemy", "arrived")]
)
def test_units_settle_round_a_point_that_is_taken_without_shaking(taken_by, outcome):
    grid = field(20, 13)
    crowd = crowd_on(grid)
    if taken_by == "building":
        grid.paste(np.zeros((3, 3)), at=(11, 5))
    else:
        crowd.add((12.5, 6.5), speed=3, radius=0.3, team=int(taken_by == "enemy"))
    units = crowd.add_many(block(1.5, 5, 5, 5, 0.75), speed=3, radius=0.3)
    orders = [unit.go_to((12.5, 6.5)) for unit in units]
    tracks = play(crowd, frames=12 * 60)
    assert outcomes(*orders) == {outcome}
    assert np.linalg.norm(tracks[-1] - (12.5, 6.5), axis=-1).max() <= 5
    assert (strides(tracks[-120:]).max(), jerks(tracks, 0.008).max() <= 10) == (0, True)

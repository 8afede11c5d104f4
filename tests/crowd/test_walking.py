"""How a unit moves when it is alone."""

import numpy as np
import pytest
from hypothesis import given, settings

from pathplugin import Crowd, Graph, Grid, find_path
from tests.crowd.playing import (
    crowd_on,
    field,
    play,
    road,
    searches,
    stays_afloat,
    strides,
    turns,
)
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
    unit = crowd.add(grid.to_world(start) + jitter[0], speed=8, clearance=0, **traits)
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


def test_a_unit_sets_off_on_the_best_path_so_far():
    crowd = Crowd(scheduler_on(Grid(np.ones((3, 400))), node_budget=2), accelerate=False)
    unit = crowd.add((0.5, 1.5), speed=30)
    order = unit.go_to((399.5, 1.5))
    play(crowd, frames=40)
    assert unit.waiting
    assert unit.position[0] > 10
    play(crowd, order)
    assert unit.position == (399.5, 1.5)


def test_a_unit_follows_a_graph_and_minds_its_closed_edges():
    graph = Graph([(0, 0, 0), (4, 0, 0), (8, 0, 3), (4, 5, 0)], [(0, 1), (1, 2), (1, 3), (3, 2)])
    crowd = crowd_on(graph)
    unit = crowd.add((0, 0, 0), speed=4)
    order = unit.go_to((8, 0, 3))
    play(crowd, frames=20)
    graph.close_edge(1, 2)
    assert play(crowd, order)[:, 0, 1].max() == pytest.approx(5, abs=0.1)
    assert (order.result(), unit.position) == ("arrived", (8, 0, 3))


def test_a_unit_keeps_to_rows_and_columns_on_a_grid_without_diagonals():
    grid = field(8, 6, diagonal="never")
    crowd = crowd_on(grid)
    track = play(crowd, crowd.add((0.5, 0.5), speed=3).go_to((7.5, 5.5)))[:, 0]
    assert abs(track - grid.to_world(grid.to_cell(track))).min(axis=1).max() < 1e-6


def test_a_unit_turns_about_for_a_goal_just_behind_it_without_looping():
    crowd, headings = crowd_on(field(20, 20, cell_size=32)), []
    unit = crowd.add((304, 304), speed=100, turn_rate=2)
    order = unit.go_to((284, 304))
    tracks = play(crowd, order, seconds=5, each_frame=lambda: headings.append(unit.heading))
    assert strides(tracks).sum() <= 40
    assert abs(turns(headings)).sum() <= 225


@pytest.mark.parametrize("world", [field(320, 9, origin=(-5, -4)), road()], ids=["grid", "graph"])
def test_acceleration_limits_both_setting_off_and_stopping(world):
    crowd = crowd_on(world)
    unit = crowd.add((0, 0), speed=100, acceleration=50)
    speeds = strides(play(crowd, unit.go_to((300, 0))))[:, 0] * 60
    assert unit.position == (300, 0)
    assert len(speeds) / 60 == pytest.approx(5, abs=0.15)
    assert abs(np.diff(speeds[:-2])).max() * 60 <= 55


@pytest.mark.parametrize(("halt", "then"), [(170, 300), (125, 100), (125, 0)])
def test_a_unit_on_a_graph_sets_off_either_way_from_the_middle_of_an_edge(halt, then):
    crowd = crowd_on(road())
    unit = crowd.add((0, 0), speed=50)
    play(crowd, unit.go_to((300, 0), within=300 - halt))
    assert unit.position == pytest.approx((halt, 0), abs=1e-3)
    walked = strides(play(crowd, unit.go_to((then, 0)))).sum()
    assert (walked, unit.position) == (pytest.approx(abs(then - halt), abs=1), (then, 0))


def test_a_unit_does_not_turn_round_on_a_one_way_edge():
    crowd = crowd_on(Graph([(0, 0), (10, 0), (5, 5)], [(0, 1), (1, 2), (2, 0)], directed=True))
    unit = crowd.add((0, 0), speed=5)
    unit.go_to((10, 0))
    play(crowd, frames=30)
    assert play(crowd, unit.go_to((0, 0)))[:, 0, 1].max() == pytest.approx(5, abs=0.1)


@pytest.mark.parametrize("fps", [10, 60, 144])
def test_a_unit_walks_on_while_its_position_is_written_back_every_frame(fps):
    crowd = crowd_on(field(20, 5, cell_size=32))
    unit = crowd.add((48, 80), speed=100, radius=10)

    def write_back():
        unit.position = np.round(unit.position, 3)

    play(crowd, unit.go_to((548, 80)), dt=1 / fps, seconds=5.15, each_frame=write_back)
    assert (unit.position, searches(crowd)) == (pytest.approx((548, 80), abs=0.002), 1)


def test_a_limit_on_nodes_does_not_end_an_order_short_of_a_goal_that_can_be_reached():
    grid = field(100, 100)
    grid.set_cost([(50, y) for y in range(95)], 0)
    crowd = Crowd(scheduler_on(grid), max_nodes=200, accelerate=False)
    order = crowd.add((1, 1), speed=30).go_to((90, 1))
    play(crowd, order)
    assert order.result() == "arrived"


def test_routes_and_waypoints_show_the_way_that_is_left():
    crowd = crowd_on(drawn("..#../..#../.....", "no_corners"))
    unit, idle = crowd.add((0.5, 0.5), speed=1), crowd.add((0.5, 2.5), speed=1)
    unit.go_to((4.4, 0.5))
    assert (unit.waiting, crowd.waiting.tolist()) == (True, [True, False])
    play(crowd, frames=10)
    way = np.vstack([unit.position, unit.waypoints])
    assert (way[-1].tolist(), unit.waiting, idle.waypoints.shape) == ([4.4, 0.5], False, (0, 2))
    assert np.array_equal(crowd.routes(), np.stack([way[:-1], way[1:]], axis=1))


@pytest.mark.parametrize("count", [1, 2], ids=["route", "flow"])
@pytest.mark.parametrize("radius", [0, 0.4])
@pytest.mark.parametrize("turn_rate", [None, 3, 6])
@pytest.mark.parametrize("acceleration", [2, 5, 30])
def test_a_unit_brakes_for_a_door_in_the_wall_beside_it(count, radius, turn_rate, acceleration):
    costs = np.ones((20, 60))
    costs[5] = np.arange(60) == 30
    crowd = crowd_on(Grid(costs))
    traits = {"radius": radius, "turn_rate": turn_rate, "acceleration": acceleration}
    units = [crowd.add((2.5, 4.5), speed=12, layer=layer, **traits) for layer in range(count)]
    order = crowd.move(units, (30.5, 18.5))
    tracks = play(crowd, order)
    assert order.result() == "arrived"
    assert tracks[..., 0].max() < 32  # within a cell of the door
    assert strides(tracks).sum(axis=0).max() < 1.05 * (28 + 14)

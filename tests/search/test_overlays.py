"""Nodes to avoid and extra costs: against worlds that were edited to match, and hard cases."""

import copy
import math
import pickle

import numpy as np
import pytest
from hypothesis import settings

from pathplugin import (
    AnyOf,
    ExtraCosts,
    Graph,
    Grid,
    HexGrid,
    Profile,
    Search,
    Within,
    distance_field,
    find_path,
    find_paths,
    line_of_sight,
)
from tests.scenes import GridScene, drawn

SEEDS = range(settings().max_examples // 6)


@pytest.mark.parametrize("seed", SEEDS[::2])
def test_smoothing_is_as_if_the_world_had_been_edited(seed):
    scene = GridScene(seed, hexes=seed % 3 == 0)
    extra = scene.random.choice([0] * 9 + [4], scene.model.costs.shape)
    avoid, edited = [scene.node() for _ in range(20)], copy.deepcopy(scene.world)
    edited.paste(edited.costs + extra)
    edited.set_cost(avoid, math.inf)
    for _ in range(5):
        ends = scene.node(), scene.node()
        path = find_path(
            scene.world, *ends, smooth=True, avoid=avoid, extra_costs=ExtraCosts(extra)
        )
        theirs = find_path(edited, *ends, smooth=True)
        corners = path.nodes[path.waypoint_indices]
        steps = np.split(np.diff(path.nodes, axis=0), path.waypoint_indices[1:])[:-1]
        is_walked = np.array([(run == run[0]).all() for run in steps], bool)
        assert (line_of_sight(edited, corners[:-1], corners[1:]) | is_walked).all()
        if np.array_equal(path.nodes, theirs.nodes):
            assert path.waypoint_indices.tolist() == theirs.waypoint_indices.tolist()


@pytest.mark.parametrize("wrap", [None, "xy"])
@pytest.mark.parametrize("diagonal", ["never", "no_corners"])
def test_long_jumps_stop_for_avoided_cells(diagonal, wrap):
    random, costs = np.random.default_rng(0), np.ones((70, 150))
    grid = Grid(costs, diagonal=diagonal, wrap=wrap)
    grid.prepare()
    for start, goal in random.integers((150, 70), size=(12, 2, 2)):
        nodes = find_path(grid, start, goal).nodes
        avoid = np.vstack([nodes[1:-1:9], nodes[2:-1:20] * (0, 1), nodes[2:-1:20] * (1, 0)])
        edited = Grid(costs, diagonal=diagonal, wrap=wrap)
        edited.set_cost(avoid, 0)
        expected = find_path(edited, start, goal, accelerate=False).cost
        assert find_path(grid, start, goal, avoid=avoid).cost == pytest.approx(expected)


@pytest.mark.parametrize("kind", [Grid, HexGrid])
def test_locked_doors_cut_goals_off_as_walls_do(kind):
    random = np.random.default_rng(0)
    costs = random.choice([1.0, 2.0], (41, 61))
    costs[::10] = costs[:, ::10] = 0
    doors = [(x, y) for x in range(5, 60, 5) for y in range(5, 40, 5) if (x + y) % 10]
    costs[tuple(np.transpose(doors)[::-1])] = 1
    world = kind(costs)
    world.prepare()
    for start, goal in random.integers((6, 4), size=(25, 2, 2)) * 10 + 3:
        locked = [door for door in doors if random.random() < 0.45]
        edited = kind(costs)
        edited.set_cost(locked, 0)
        expected = find_path(edited, start, goal, accelerate=False)
        path, search = (
            find_path(world, start, goal, avoid=locked),
            Search(world, start, goal, avoid=locked),
        )
        while search.step(7) == "in_progress":
            pass
        assert (path.reason, path.cost) == (expected.reason, pytest.approx(expected.cost))
        assert search.result.nodes.tolist() == path.nodes.tolist()


def test_a_goal_in_a_locked_room_costs_no_flood():
    costs = np.kron(np.random.default_rng(0).choice([1.0, 2.0], (50, 50)), np.ones((4, 4)))
    costs[[90, 100], 90:101] = costs[90:101, [90, 100]] = 0
    costs[90, 95] = 1
    (grid := Grid(costs)).prepare()
    path = find_path(grid, (5, 5), (92, 96), avoid=[(95, 90)])
    assert (path.reason, path.nodes[-1].tolist()) == ("unreachable", [89, 96])
    assert path.expanded < costs.size / 20


def test_a_path_is_priced_by_its_own_avoided_nodes_after_other_searches():
    grid = drawn(".../.../...")
    path = find_path(grid, (0, 1), (2, 1), avoid=[(1, 1), (1, 2)])
    assert find_path(grid, (0, 1), (2, 1), avoid=[(1, 0)]).cost == 2
    grid.set_cost((1, 2), 5)
    assert path.cost_from(0) == path.cost == 4
    assert find_path(grid, (0, 2), (2, 2), avoid=[(1, 1)]).cost == 6


def test_keys_and_layers_take_no_tables_and_use_up_no_movement():
    grid = drawn("..../.##./....")
    danger = ExtraCosts([[0, 9, 0, 0], [0] * 4, [0, 1, 0, 0]])
    path = find_path(grid, (0, 0), (3, 0), extra_costs=danger)
    assert (path.cost, path.turns(7).max()) == (8, 1)
    assert find_path(grid, (0, 0), (3, 0), extra_costs=danger, avoid={(3, 1)}).cost == 12
    assert grid.views.of_profiles() == []
    assert find_path(grid, (0, 0), (3, 0)).cost == 3


def test_a_field_with_a_layer_outlives_the_growth_of_its_graph():
    graph = Graph([(0, 0), (1, 0)], [(0, 1)])
    field = distance_field(graph, 1, extra_costs=ExtraCosts([0, 5]))
    graph.add_edge(0, graph.add_node((0, 3)))
    assert field.path_from(2).cost == 9


def test_layers_and_goals_are_stored_and_cannot_change():
    source = np.ones((2, 2))
    stored = (
        ExtraCosts(source),
        AnyOf([1, 2], extra_costs=[3, 4]),
        Within(1, 2, in_sight=True, metric="chebyshev"),
    )
    source[:] = 5
    layer, any_of, within = pickle.loads(pickle.dumps(stored))
    assert (layer.costs.sum(), any_of.extra_costs.tolist(), within) == (4, [3, 4], stored[2])
    with pytest.raises(ValueError, match="read-only"):
        layer.costs[0, 0] = 1


GRID, GRAPH = Grid(np.ones((3, 4))), Graph([(0, 0), (1, 0)], [(0, 1)])
ENDS = GRID, (0, 0), (1, 1)


@pytest.mark.parametrize(
    ("ask", "message"),
    [
        (lambda: ExtraCosts([[0, -1]]), r"\[0, 1\] is -1.0.*negative"),
        (lambda: ExtraCosts([[math.inf, math.nan]]), "NaN"),
        (lambda: AnyOf([1, 2], extra_costs=[0, -2]), "negative"),
        (lambda: AnyOf([1, 2], extra_costs=[0]), "one cost for each"),
        (lambda: find_path(*ENDS, extra_costs=ExtraCosts(np.ones((4, 3)))), "shape"),
        (lambda: distance_field(GRID, (0, 0), extra_costs=np.ones((3, 4))), "wrap an array"),
        (lambda: distance_field(GRID, (0, 0), avoids=[]), "Did you mean 'avoid'"),
        (lambda: find_path(*ENDS, avoid=[(1, 1), (4, 0)]), r"avoid: the cell \(4, 0\) is outside"),
        (lambda: find_path(GRAPH, 0, AnyOf([1], extra_costs=[1]), algorithm="bfs"), "ignores"),
        (lambda: find_path(GRAPH, 0, Within(1, 1, in_sight=True)), "needs a grid"),
        (lambda: distance_field(HexGrid([[1]]), Within((0, 0), 1, metric="manhattan")), "hexagons"),
        (lambda: find_path(GRAPH, 0, 1, avoid=np.array([False, True])), "not a mask"),
        (lambda: find_path(GRID, (0, 0), (1, 1), avoid=np.zeros((3, 2), bool)), "not a mask"),
        (lambda: Within(0, 1, metric="taxi"), "unknown metric"),
        (lambda: distance_field(GRAPH, 0).directions((0, 0)), "needs a grid"),
        (lambda: distance_field(GRAPH, 0).flee(-1), "factor"),
    ],
)
def test_bad_options_say_why(ask, message):
    with pytest.raises((ValueError, TypeError), match=message):
        ask()


@pytest.mark.parametrize("diagonal", ["no_corners", "one_corner", "always"])
def test_a_ledge_is_no_way_round_an_avoided_cell(diagonal):
    random = np.random.default_rng(0)
    for _ in range(150):
        grid = Grid(random.random((5, 6)) > 0.1, diagonal=diagonal)
        cells, steps = random.integers(1, 4, (3, 2)), [(0, 1), (1, 0), (0, -1), (-1, 0)]
        grid.close_edge(cells, cells + random.choice(steps, 3), two_way=False)
        grid.prepare()
        (starts, goals), avoid = (
            random.integers(5, size=(2, 40, 2)),
            random.integers(5, size=(2, 2)),
        )
        costs = find_paths(grid, starts, goals, avoid=avoid).costs
        grid.set_cost(avoid, 0)
        assert costs == pytest.approx(find_paths(grid, starts, goals, accelerate=False).costs)


def test_an_avoided_hexagon_and_a_thin_wall_make_a_neck():
    hexes, wide = HexGrid(np.ones((14, 10))), Profile(clearance=0.4)
    hexes.close_edge((7, 8), (7, 9))
    avoiding = find_path(hexes, (8, 8), (7, 9), profile=wide, avoid=[(8, 9)])
    hexes.set_cost((8, 9), 0)
    assert avoiding.cost == find_path(hexes, (8, 8), (7, 9), profile=wide).cost == 3

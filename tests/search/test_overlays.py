"""Nodes to avoid, extra costs and the richer goals, through every way to ask, under edits."""

import copy
import math
import pickle

import numpy as np
import pytest
from hypothesis import settings
from scipy.sparse import csr_array, hstack, vstack
from scipy.sparse.csgraph import dijkstra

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
    reachable,
)
from tests.oracle import GraphModel
from tests.scenes import GraphScene, GridScene, drawn, scheduler_on
from tests.search.sight import like, seen_by, sight_of
from tests.worlds.shapes import ShapedScene

SEEDS = range(settings().max_examples // 6)


class Trial:
    """A scene, random options and a goal, and the oracle's model of what they amount to."""

    def __init__(self, seed, side=20):
        self.scene = scene = GraphScene(seed) if seed % 5 == 4 else ShapedScene(seed, side=side)
        self.world, self.start, self.options = scene.world, scene.node(), {}
        shape, random = self.world.numbering.shape, scene.random
        if scene.pick([True, True, False]):
            self.options["avoid"] = [scene.node() for _ in range(scene.pick([1, 4, 30]))]
        if scene.pick([True, False]):
            layer = random.choice(
                scene.pick([[0, 0, 0, 3], [0, 0.5, 900], [0] * 9 + [math.inf]]), shape
            )
            self.options["extra_costs"] = ExtraCosts(layer)
        if isinstance(self.world, Grid) and min(shape[-2:]) > 2 and scene.pick([True, False]):
            self.options["profile"] = Profile(size=2)
            self.world.open_edge(*self.world.closed_edges.swapaxes(0, 1))
            scene.model.closed, scene.edit_edges = set(), lambda closes: None
        self.goal = self._goal()
        scene.build_some_tables()

    def _goal(self):
        scene, kind = self.scene, self.scene.random.integers(4)
        if kind == 0:
            nodes = [scene.node() for _ in range(scene.pick([1, 3, 9]))]
            return AnyOf(nodes, extra_costs=scene.random.choice([0, 0.4, 5, 70], len(nodes)))
        if kind == 1:
            metrics = [None, "euclidean"] + ["chebyshev", "manhattan"] * (
                type(self.world) is not HexGrid
            )
            in_sight = not self.world.is_graph and scene.pick([True, False])
            distance, metric = scene.pick([1, 2, 3.3, 7, 30]), scene.pick(metrics)
            return Within(scene.node(), distance, in_sight=in_sight, metric=metric)
        return scene.node()

    def model(self):
        base, layer = self.scene.model, self.options.get("extra_costs")
        extra = layer.costs.copy() if layer else np.zeros(self.world.numbering.shape)
        extra.flat[[*map(base.index, self.options.get("avoid", []))]] = math.inf
        if self.world.is_graph:
            edges = {(a, b): cost + extra[b] for (a, b), cost in base.edges.items()}
            model = GraphModel(base.positions, edges)
            model.is_open = lambda index: extra[index] < math.inf
        else:
            model = like(base, base.costs + extra)
            model = seen_by(model, 2) if "profile" in self.options else model
        if isinstance(goal := self.goal, Within):
            members = np.flatnonzero(self._ranges(model) <= goal.distance + 1e-9).tolist()
            sees = sight_of(model) if goal.in_sight else lambda a, b: True
            members = [index for index in members if sees(model.node(index), goal.node)]
            model.members = lambda _: members
        return model

    def _ranges(self, model):
        metric = self.goal.metric
        if metric == "chebyshev" and self.world.is_graph:
            return abs(model.positions - model.positions[self.goal.node]).max(axis=1)
        if metric is None:
            return model.ranges(self.goal)
        return model.distances(self.goal, None if metric == "euclidean" else metric)

    def starts(self, model):
        """The cost from which each node starts."""
        starts = np.full(model.count, math.inf)
        np.minimum.at(starts, model.members(self.goal), getattr(self.goal, "extra_costs", 0))
        return starts

    def check(self, path, start):
        model = self.model()
        totals = model.costs_from(start) + self.starts(model)
        if path.provisional:
            assert path.cost == pytest.approx(model.price(path.nodes))
        elif isinstance(self.goal, AnyOf) and totals.min() < math.inf:
            end = model.index(path.nodes[-1].tolist())
            assert path.reason is None
            assert path.cost == pytest.approx(model.price(path.nodes))
            assert path.cost + self.starts(model)[end] == pytest.approx(totals.min(), rel=1e-7)
        else:
            model.check(path, start, self.goal)
        assert path.is_valid()
        assert path.cost_from(0) == pytest.approx(path.cost)


def field_from(model, starts):
    """By Dijkstra from one more node, which leads to each of the others."""
    is_open = np.array([*map(model.is_open, range(model.count))])
    roots = np.flatnonzero(is_open & (starts < math.inf))
    if len(roots) == 0:
        return np.full(model.count, math.inf)
    lowest = starts[roots].min() - 1
    source = csr_array((starts[roots] - lowest, (0 * roots, roots)), (1, model.count))
    matrix = hstack([vstack([model.matrix().T, source]), csr_array((model.count + 1, 1))])
    return np.where(is_open, dijkstra(matrix.tocsr(), indices=model.count)[:-1] + lowest, math.inf)


@pytest.mark.parametrize("seed", SEEDS)
def test_paths_are_the_cheapest_however_they_are_asked_for(seed):
    trial = Trial(seed)
    scene, question = trial.scene, (trial.world, trial.start, trial.goal)
    algorithm = scene.pick([{}, {}, {"accelerate": False}, {"algorithm": "dijkstra"}])
    trial.check(find_path(*question, **trial.options, **algorithm), trial.start)
    starts = [scene.node() for _ in range(3)]
    paths = find_paths(trial.world, starts, trial.goal, **trial.options)
    for path, start in zip(paths, starts, strict=True):
        trial.check(path, start)
    search, edits = Search(*question, **trial.options, **algorithm), scene.pick([1, 4, 12])
    while search.step(scene.pick([2, 15])) == "in_progress":
        if (edits := edits - 1) >= 0:
            scene.edit()
    trial.check(search.result, trial.start)


@pytest.mark.parametrize("seed", SEEDS)
def test_fields_start_from_their_goals_costs_and_flee_from_them(seed):
    trial = Trial(seed)
    model, limit = trial.model(), trial.scene.pick([math.inf, math.inf, 6.05])
    field = distance_field(trial.world, trial.goal, max_cost=limit, **trial.options)
    expected = field_from(model, trial.starts(model))
    expected[expected > limit] = math.inf
    assert field.costs.reshape(-1) == pytest.approx(expected, rel=1e-9, abs=1e-9)
    if trial.start in field:
        trial.check(field.path_from(trial.start), trial.start)

    factor, is_in = trial.scene.pick([1.2, 1.2, 0.5, 3]), expected < math.inf
    flight, starts = field.flee(factor), np.where(is_in, -factor * expected, math.inf)
    expected = np.where(is_in, field_from(model, starts), math.inf)
    slack = 1e-9 * (1 + abs(starts[is_in]).max(initial=0))
    assert flight.costs.reshape(-1) == pytest.approx(expected, abs=slack)
    if trial.start in flight and limit == math.inf:
        path = flight.path_from(trial.start)
        assert path.cost == pytest.approx(model.price(path.nodes))
        total = path.cost + starts[model.index(path.nodes[-1].tolist())]
        assert total == pytest.approx(flight.cost_at(trial.start), abs=slack)

    expected = model.costs_from(trial.start)
    costs = reachable(trial.world, trial.start, 9.05, **trial.options).costs
    assert costs.reshape(-1) == pytest.approx(np.where(expected <= 9.05, expected, math.inf))


@pytest.mark.parametrize("workers", [0, 2])
@pytest.mark.parametrize("seed", SEEDS)
def test_requests_are_right_for_the_world_in_which_they_arrive(seed, workers, monkeypatch):
    monkeypatch.setattr("pathplugin.scheduling.workers.SHORT", 0)
    trial = Trial(seed)
    budget = trial.scene.pick([40, 300]) * (1 + 5 * workers)
    scheduler = scheduler_on(trial.world, node_budget=budget, workers=workers)
    agent, starts = scheduler.register(), [trial.scene.node() for _ in range(3)]
    path = agent.request_path(trial.start, trial.goal, **trial.options)
    paths = agent.request_paths(starts, trial.goal, **trial.options)
    field = agent.request_field(trial.goal, **trial.options)
    waiting, edits = [path, paths, field], trial.scene.pick([2, 8, 20])
    while waiting:
        if (edits := edits - 1) >= 0:
            trial.scene.edit()
        scheduler.tick()
        for future in [future for future in waiting if future.done()]:
            waiting.remove(future)
            if future is path:
                trial.check(path.result(), trial.start)
            elif future is paths:
                for each, start in zip(paths.result(), starts, strict=True):
                    trial.check(each, start)
            elif not field.result().outdated:
                expected = field_from(model := trial.model(), trial.starts(model))
                assert field.result().costs.reshape(-1) == pytest.approx(expected, abs=1e-9)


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


@pytest.mark.parametrize("seed", SEEDS)
def test_directions_lead_to_the_goal_and_into_no_wall(seed):
    scene = ShapedScene(seed, side=14)
    world, model = scene.world, scene.model
    for a, b in {frozenset(link) for link in model.links}:
        world.remove_link(a, b)
    model.links, avoid = {}, [scene.node() for _ in range(scene.pick([0, 5]))]
    field = distance_field(world, goal := scene.node(), avoid=avoid)
    points = world.to_world(field.nodes)
    points[:, :2] += scene.random.uniform(-0.33, 0.33, (len(points), 2))
    cells = world.to_cell(points)
    for _ in range(20 * model.count + 50):
        directions = field.directions(points)
        assert np.hypot(*directions.T) == pytest.approx((cells != goal).any(axis=1) * 1.0)
        if not directions.any():
            break
        points[:, :2] += 0.11 * directions
        before, cells = cells, world.to_cell(points)
        assert (field.cost_at(cells) < math.inf).all()
        for a, b in zip(
            *(each[(before != cells).any(axis=1)].tolist() for each in (before, cells)), strict=True
        ):
            assert (tuple(a), tuple(b)) not in model.closed
    assert (cells == goal).all()


def test_directions_turn_smoothly_in_world_coordinates():
    grid = Grid(np.ones((30, 30)), cell_size=(10, 20), origin=(5, 5), flip_y=True)
    field, angles = distance_field(grid, (15, 15)), np.linspace(0, 2 * np.pi, 2000)
    outwards = np.c_[np.cos(angles), np.sin(angles)] * (10, 20)
    directions = field.directions(grid.to_world((15, 15)) + 10 * outwards)
    in_cells = directions / (10, 20)
    assert ((in_cells * outwards / (10, 20)).sum(axis=1) < -0.7 * np.hypot(*in_cells.T)).all()
    assert np.hypot(*np.diff(directions, axis=0).T).max() < 0.15
    assert field.directions((-50, 0)).tolist() == [0, 0]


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

"""Nodes to avoid, extra costs and the richer goals, through every way to ask, under edits."""

import math

import numpy as np
import pytest
from hypothesis import settings
from scipy.sparse import csr_array, hstack, vstack
from scipy.sparse.csgraph import dijkstra

from pathplugin import (
    AnyOf,
    ExtraCosts,
    Grid,
    HexGrid,
    Profile,
    Search,
    Within,
    distance_field,
    find_path,
    find_paths,
    reachable,
)
from tests.oracle import GraphModel
from tests.scenes import GraphScene, scheduler_on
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

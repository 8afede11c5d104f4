"""Random worlds, each beside the oracle's model of it, and small maps drawn as text."""

import math

import numpy as np
from hypothesis import strategies as st

from pathplugin import AnyOf, Graph, Grid, HexGrid, PathScheduler, SchedulerConfig, Within
from tests.oracle import GraphModel, GridModel

DIAGONALS = ["never", "no_corners", "one_corner", "always"]
LAYOUTS = ["odd_r", "even_r", "odd_q", "even_q"]
PALETTES = [[1], [1], [0.3], [1, 2], [1, 2, 4, 8], [0.1, 1, 1.5], [0.001, 1, 1e6], [1, 1.0001]]

OVERSHOOT = 1500  # as docs/budget.md states it

seeds = st.integers(0, 2**32)


def drawn(text, diagonal="never", **options):
    return Grid.from_text(text.replace("/", "\n"), diagonal=diagonal, **options)


def scheduler_on(world, **config):
    return PathScheduler(world, SchedulerConfig(**config))


def checked_tick(scheduler):
    report = scheduler.tick()
    assert report.work <= scheduler.config.node_budget + OVERSHOOT
    return report


def finish(scheduler, *futures, most=100_000):
    """Tick until the futures are done, and return how many ticks that took."""
    for ticks in range(most):
        if all(future.done() for future in futures):
            return ticks
        checked_tick(scheduler)
    raise AssertionError(f"not done after {most} ticks")


class Scene:
    def __init__(self, seed):
        self.random = np.random.default_rng(seed)

    def pick(self, choices):
        return choices[self.random.integers(len(choices))]

    def node(self):
        return self.model.node(int(self.random.integers(self.model.count)))

    def goal(self):
        kind = self.random.integers(6)
        if kind == 0:
            return AnyOf([self.node() for _ in range(self.random.integers(1, 6))])
        if kind == 1:
            return Within(self.node(), self.pick([0, 1, 1.5, 2, 3.3, 9, 26, 201]))
        return self.node()

    def build_some_tables(self):
        """None of them, all of them, or as many as a few ticks get through."""
        amount = self.random.integers(4)
        if amount >= 2:
            self.world.prepare()
        elif amount == 1:
            budget = self.random.integers(1, 8 * self.model.count + 500)
            scheduler_on(self.world, node_budget=int(budget)).tick()


class GridScene(Scene):
    def __init__(self, seed, hexes=False, links=False, side=36):
        super().__init__(seed)
        height, width = self.random.integers(1, side, 2)
        self.palette, patch = self.pick(PALETTES), self.pick([1, 3, 7])
        patches = self.random.choice(self.palette, (height // patch + 1, width // patch + 1))
        costs = np.kron(patches, np.ones((patch, patch)))[:height, :width]
        if self.random.integers(8) == 0:
            costs = costs * self.random.uniform(1, 1.5, costs.shape)
        costs[self.random.random(costs.shape) < self.pick([0, 0.03, 0.15, 0.4])] = 0
        for _ in range(self.random.integers(5)):
            x, y, across, down = self.random.integers([width, height, 12, 12])
            costs[y : y + down, x : x + across] = 0
        if hexes:
            options = {"layout": self.pick(LAYOUTS)}
        else:
            diagonal_cost = self.pick([math.sqrt(2)] * 4 + [1, 1.4, 1.9, 2, 3])
            options = {"diagonal": self.pick(DIAGONALS), "diagonal_cost": diagonal_cost}
        self.world = (HexGrid if hexes else Grid)(costs, **options)
        self.model = GridModel(costs, **options)
        self.links, self.pastes_all = links, seed % 8 == 7
        self.calm = np.where(costs > 0, costs, 1)
        for _ in range(self.random.integers(5) * links):
            self.edit_links()

    def edit(self):
        kind, choices = self.random.integers(4 + self.links), [*self.palette, math.inf, math.inf]
        x, y = self.node()
        if self.pastes_all and kind < 2:  # as a map of danger does
            danger = self.random.choice(self.pick([[1, 1.5, 4], [0.9, 2]]), self.calm.shape)
            self.model.costs[:] = np.where(
                self.model.costs < math.inf, self.calm * danger, math.inf
            )
            self.world.paste(self.model.costs)
        elif kind == 4:
            self.edit_links()
        elif kind == 3:
            patch = self.model.costs[y : y + self.random.integers(1, 9), x : x + 8]
            patch[:] = self.random.choice(choices, self.pick([patch.shape, None]))
            self.world.paste(patch, at=(x, y))
        else:
            self.model.costs[y, x] = self.pick([*choices, min(self.palette) / 2])
            self.world.set_cost((x, y), self.model.costs[y, x])

    def edit_links(self):
        links, a, b = self.model.links, self.node(), self.node()
        if links and self.random.integers(3) == 0:
            a, b = self.pick([*links])
            self.world.remove_link(a, b)
            links.pop((a, b)), links.pop((b, a), None)
        elif a != b:
            cost, two_way = self.pick([0, 0.5, 3, 40]), self.pick([True, False])
            self.world.add_link(a, b, cost, two_way=two_way)
            links.update({(a, b): cost} | ({(b, a): cost} if two_way else {}))


class GraphScene(Scene):
    def __init__(self, seed):
        super().__init__(seed)
        count, self.directed = int(self.random.integers(1, 300)), self.pick([True, False])
        positions = self.random.uniform(0, 20, (count, self.pick([2, 3]))).round(self.pick([0, 6]))
        gaps = np.linalg.norm(positions[:, None] - positions, axis=2)
        near = gaps.argsort(axis=1)[:, :6]
        pairs = [
            (a, int(self.pick(near[a])))
            for a in range(count)
            for _ in range(self.random.integers(4))
        ]
        factors = self.pick([[1], [0.2, 1, 5], [0, 1]])
        costs = [gaps[pair] * self.pick(factors) for pair in pairs]
        edges = {}
        for (a, b), cost in zip(pairs, costs, strict=True):
            for way in [(a, b)] if self.directed else [(a, b), (b, a)]:
                edges[way] = min(cost, edges.get(way, math.inf))
        self.world = Graph(positions, pairs, costs=costs, directed=self.directed)
        self.model = GraphModel(positions, {w: c for w, c in edges.items() if w[0] != w[1]})

    def edit(self):
        if self.model.edges:
            (a, b), cost = self.pick([*self.model.edges]), self.pick([math.inf, 0.1, 2.0, 30.0])
            self.world.set_edge_cost(a, b, cost)
            self.model.edges.update({(a, b): cost} | ({} if self.directed else {(b, a): cost}))


SCENES = {
    "grid": GridScene,
    "grid with links": lambda seed: GridScene(seed, links=True),
    "hexes": lambda seed: GridScene(seed, hexes=True, links=seed % 2 == 1),
    "graph": GraphScene,
}

"""The right answers, from SciPy's Dijkstra on a graph built without any of pathplugin's code."""

import math
from itertools import pairwise, product

import numpy as np
import pytest
from scipy.sparse import csr_array
from scipy.sparse.csgraph import dijkstra

from pathplugin import AnyOf, PathStatus, Within


class Model:
    """Subclasses give `count`, `index`, `node`, `places`, `is_open` and `steps`."""

    tolerance = 1e-9  # far tighter than the 1e-6 that is promised

    def matrix(self):
        steps = self.steps()
        sources, targets = np.array([*steps], int).reshape(-1, 2).T
        return csr_array(([*steps.values()], (sources, targets)), (self.count,) * 2, float)

    def costs_from(self, start):
        return dijkstra(self.matrix(), indices=self.index(start))

    def costs_to(self, goal):
        goals = [index for index in self.members(goal) if self.is_open(index)]
        if not goals:
            return np.full(self.count, math.inf)
        costs = dijkstra(self.matrix().T, indices=goals, min_only=True)
        return np.where([*map(self.is_open, range(self.count))], costs, math.inf)

    def centres(self, goal):
        if isinstance(goal, AnyOf):
            return [*map(self.index, goal.nodes.tolist())]
        return [self.index(goal.node if isinstance(goal, Within) else goal)]

    def distances(self, goal, metric=None):
        offsets = np.abs(self.places()[:, None] - self.places()[self.centres(goal)])
        if metric == "manhattan":
            return offsets.sum(axis=2).min(axis=1)
        if metric == "octile":
            slant = min(self.diagonal_cost, 2) - 1
            return (offsets.max(axis=2) + slant * offsets.min(axis=2)).min(axis=1)
        return np.linalg.norm(offsets, axis=2).min(axis=1)

    def ranges(self, goal):
        return self.distances(goal)

    def members(self, goal):
        if isinstance(goal, Within):
            return np.flatnonzero(self.ranges(goal) <= goal.distance + 1e-9).tolist()
        return self.centres(goal)

    def price(self, nodes):
        steps = self.steps()
        return sum(steps[way] for way in pairwise(map(self.index, nodes.tolist())))

    def check(self, result, start, goal, *, within=1.0, metric=None):
        """Assert that a result is walkable, priced, labelled and, `within` a factor, optimal.

        A provisional one need not be optimal.
        """
        assert self.index(result.nodes[0].tolist()) == self.index(start)
        assert result.cost == pytest.approx(self.price(result.nodes), rel=1e-9)
        if result.provisional:
            reaches = self.index(result.nodes[-1].tolist()) in self.members(goal)
            assert reaches == (result.status == PathStatus.COMPLETE)
            return
        costs, members = self.costs_from(start), self.members(goal)
        end, best = self.index(result.nodes[-1].tolist()), costs[members].min()
        if best < math.inf:
            assert (result.status, result.reason) == (PathStatus.COMPLETE, None)
            assert end in members
            assert within == math.inf or result.cost <= best * within * (1 + self.tolerance)
            return
        assert result.status == PathStatus.PARTIAL
        if not self.is_open(self.index(start)) and np.isfinite(costs).sum() == 1:
            assert result.reason == "start_blocked"
        else:
            blocked = not any(map(self.is_open, members))
            assert result.reason == ("goal_blocked" if blocked else "unreachable")
        if metric != "any":
            distances = np.where(np.isfinite(costs), self.distances(goal, metric), math.inf)
            closest = distances <= distances.min() + 1e-9
            assert closest[end]
            assert result.cost == pytest.approx(costs[closest].min(), rel=self.tolerance)


class GridModel(Model):
    """Edit `costs` and `links` (`{(cell, cell): cost}`) freely."""

    def __init__(self, costs, diagonal="no_corners", diagonal_cost=2**0.5, layout=None):
        costs = np.array(costs, float)
        self.costs = np.where(costs > 0, costs, math.inf)
        self.diagonal, self.diagonal_cost, self.layout = diagonal, diagonal_cost, layout
        if diagonal_cost in (1, 2):
            self.tolerance = 2e-8  # ties there are broken by a nudge of 1e-8
        self.height, self.width = costs.shape
        self.count, self.links, self._cache = costs.size, {}, (None, None)

    def index(self, cell):
        return cell[1] * self.width + cell[0]

    def node(self, index):
        return index % self.width, index // self.width

    def is_open(self, index):
        return self.costs.flat[index] < math.inf

    def places(self):
        y, x = np.divmod(np.arange(self.count), self.width)
        if not self.layout:
            return np.column_stack([x, y]).astype(float)
        along, across = (x, y) if self.layout.endswith("r") else (y, x)
        shifted = across % 2 == self.layout.startswith("odd")
        return np.column_stack([along + shifted / 2, across * math.sqrt(3) / 2])

    def ranges(self, goal):
        if not self.layout:
            return self.distances(goal)
        along, across = (self.places() - self.places()[self.index(goal.node)]).T
        r = across * 2 / math.sqrt(3)
        q = along - r / 2  # cube coordinates
        return np.abs([q, r, q + r]).max(axis=0)

    def steps(self):
        key = self.costs.tobytes(), tuple(self.links.items())
        if self._cache[0] != key:
            self._cache = key, self._list_steps()
        return self._cache[1]

    def _list_steps(self):
        costs, places, steps = self.costs.tolist(), self.places().tolist(), {}
        sides_needed = {"never": 3, "no_corners": 2, "one_corner": 1, "always": 0}[self.diagonal]
        for y, x, dy, dx in product(range(self.height), range(self.width), (-1, 0, 1), (-1, 0, 1)):
            if not (0 <= x + dx < self.width and 0 <= y + dy < self.height) or dx == dy == 0:
                continue
            way, length = (self.index((x, y)), self.index((x + dx, y + dy))), 1
            if self.layout:
                length = 1 if math.dist(places[way[0]], places[way[1]]) < 1.01 else math.inf
            elif dx and dy:
                sides = (costs[y][x + dx] < math.inf) + (costs[y + dy][x] < math.inf)
                length = self.diagonal_cost if sides >= sides_needed else math.inf
            if length * costs[y + dy][x + dx] < math.inf:
                steps[way] = length * costs[y + dy][x + dx]
        for (a, b), cost in self.links.items():
            if self.is_open(self.index(b)):
                way = self.index(a), self.index(b)
                steps[way] = min(cost, steps.get(way, math.inf))
        return steps


class GraphModel(Model):
    """Edit `edges` (`{(node, node): cost}`, each one way) freely."""

    def __init__(self, positions, edges):
        self.positions, self.edges, self.count = np.array(positions, float), edges, len(positions)

    def index(self, node):
        return node

    node = index

    def is_open(self, index):
        return True

    def places(self):
        return self.positions

    def steps(self):
        return {way: cost for way, cost in self.edges.items() if cost < math.inf}

"""Random grids with thin walls, seams and floors, graphs that grow, and the oracle's models."""

import math
from itertools import product

import numpy as np

from pathplugin import Floors, Grid, HexGrid
from tests.oracle import GridModel
from tests.scenes import DIAGONALS, LAYOUTS, PALETTES, GraphScene, Scene

STOREY = 1000  # any cell of a goal's floor is closer than those of others


class ShapedModel(GridModel):
    """Edit `costs`, `links` and `closed` (a set of steps, each a pair of cells) freely."""

    def __init__(self, costs, wrap=None, **options):
        super().__init__(costs.reshape(-1, costs.shape[-1]), **options)
        self.costs, self.height = self.costs.reshape(costs.shape), costs.shape[-2]
        self.wrap, self.closed = wrap or "", set()

    def index(self, cell):
        return cell[0] + self.width * (cell[1] + self.height * sum(cell[2:]))

    def node(self, index):
        return tuple(map(int, np.unravel_index(index, self.costs.shape)))[::-1]

    def moved(self, cell, dx, dy):
        """None beyond a border."""
        x, y = cell[0] + dx, cell[1] + dy
        x, y = x % self.width if "x" in self.wrap else x, y % self.height if "y" in self.wrap else y
        return (x, y, *cell[2:]) if 0 <= x < self.width and 0 <= y < self.height else None

    def place(self, x, y):
        if not self.layout:
            return x + 0.0, y + 0.0
        along, across = (x, y) if self.layout.endswith("r") else (y, x)
        return along + (across % 2 == self.layout.startswith("odd")) / 2, across * math.sqrt(3) / 2

    def sides(self, cell):
        """The moves through a cell's sides."""
        x, y = cell[:2]
        moves = product((-1, 0, 1), repeat=2)
        here = self.place(x, y)
        return [m for m in moves if 0 < math.dist(here, self.place(x + m[0], y + m[1])) < 1.01]

    def offsets(self, goal):
        """From each copy of each centre to every node, `[copy, node, axis]`; and the floors."""
        cells = np.indices(self.costs.shape).reshape(self.costs.ndim, -1)[::-1]
        places = np.transpose(self.place(*cells[:2]))
        for centre in map(self.node, self.centres(goal)):
            across = [-self.width, 0, self.width] if "x" in self.wrap else [0]
            down = [-self.height, 0, self.height] if "y" in self.wrap else [0]
            for dx, dy in product(across, down):
                climb = abs(cells[2] - centre[2]) * STOREY if len(centre) == 3 else 0
                yield abs(places - self.place(centre[0] + dx, centre[1] + dy)).T, climb

    def distances(self, goal, metric=None):
        length = {
            None: np.hypot,
            "manhattan": np.add,
            "chebyshev": np.maximum,
            "hexes": lambda a, b: np.maximum(b * 2, a * math.sqrt(3) + b) / math.sqrt(3),
        }[metric]
        return np.min([length(*offsets) + climb for offsets, climb in self.offsets(goal)], axis=0)

    def ranges(self, goal):
        return self.distances(goal, "hexes" if self.layout else None)

    def steps(self):
        key = self.costs.tobytes(), tuple(self.links.items()), frozenset(self.closed)
        if self._cache[0] != key:
            self._cache = key, self._list_steps()
        return self._cache[1]

    def _list_steps(self):
        costs, steps = self.costs.reshape(-1).tolist(), {}
        sides_needed = {"never": 3, "no_corners": 2, "one_corner": 1, "always": 0}[self.diagonal]

        def add(a, b, cost):
            way = self.index(a), self.index(b)
            if costs[way[1]] < math.inf and a != b:
                steps[way] = min(cost, steps.get(way, math.inf))

        for cell in (each[::-1] for each in np.ndindex(self.costs.shape)):
            for move in self.sides(cell):
                if (to := self.moved(cell, *move)) and (cell, to) not in self.closed:
                    add(cell, to, costs[self.index(to)])
            for dx, dy in [] if self.layout else product((-1, 1), repeat=2):
                if to := self.moved(cell, dx, dy):
                    ways = self.moved(cell, dx, 0), self.moved(cell, 0, dy)
                    is_free = not any({(cell, by), (by, to)} & self.closed for by in ways)
                    if (
                        is_free
                        and sum(costs[self.index(by)] < math.inf for by in ways) >= sides_needed
                    ):
                        add(cell, to, self.diagonal_cost * costs[self.index(to)])
        for (a, b), cost in self.links.items():
            add(a, b, cost)
        return steps


class ShapedScene(Scene):
    def __init__(self, seed, kind=None, side=22, least=1, palette=None):
        super().__init__(seed)
        random, kind = self.random, kind or self.pick([Grid, Grid, HexGrid, Floors, Floors])
        shape = random.integers(least, side // 2 if kind is Floors else side, 2)
        options = {"wrap": self.pick([None, None, "x", "y", "xy"])}
        if kind is HexGrid:
            options["layout"] = self.pick(LAYOUTS)
            shape[int(options["layout"].endswith("q"))] += (
                shape[int(options["layout"][-1] == "q")] % 2
            )
        else:
            diagonal_cost = self.pick([math.sqrt(2)] * 4 + [1, 1.9, 2, 3])
            options |= {"diagonal": self.pick(DIAGONALS), "diagonal_cost": diagonal_cost}
        shape = (random.integers(1, 5), *shape) if kind is Floors else tuple(shape)
        self.palette = palette or self.pick(PALETTES)
        costs = np.full(shape, float(self.palette[0]))
        for _ in range(random.integers(6)):
            corner = random.integers(shape)
            costs[(*(slice(at, at + random.integers(1, 8)) for at in corner),)] = self.pick(
                self.palette
            )
        costs[random.random(shape) < self.pick([0, 0, 0.03, 0.15, 0.4])] = 0
        self.world, self.model = kind(costs, **options), ShapedModel(costs, **options)
        self.ledges, self.has_links = self.pick([0, 0.2, 1]), kind is Floors or seed % 4 == 0
        self.stairs = self.pick([0.5, 0.9])  # of its links
        for _ in range(self.pick([0, 2, 6, 20])):
            self.edit_edges(closes=True)
        for _ in range(random.integers(6) * self.has_links):
            self.add_link()

    def edit(self):
        kind, cell = self.random.integers(5 + self.has_links), self.node()
        if kind < 3:
            self.edit_edges(closes=kind == 0 or not self.model.closed)
        elif kind == 5:
            self.add_link()
        else:
            cost = self.pick([*self.palette, math.inf, min(self.palette) / 2])
            self.model.costs[cell[::-1]] = cost
            self.world.set_cost(cell, cost)

    def edit_edges(self, closes):
        """Close a run of them, or open one."""
        model, two_way = self.model, bool(self.random.random() >= self.ledges)
        if closes:
            first, along = self.node(), self.pick([(1, 0), (0, 1)])
            run = [model.moved(first, along[0] * n, along[1] * n) for n in range(self.pick([1, 9]))]
            side = self.random.integers(12)
            pairs = [(a, model.moved(a, *(model.sides(a) * 3)[side])) for a in run if a]
            pairs = [(a, b) for a, b in pairs if b not in (None, a)]
        else:
            pairs = [self.pick(sorted(model.closed))]
        steps = {*pairs, *(pair[::-1] for pair in pairs if two_way)}
        model.closed = model.closed | steps if closes else model.closed - steps
        edit = self.world.close_edge if closes else self.world.open_edge
        edit([a for a, _ in pairs], [b for _, b in pairs], two_way=two_way)

    def add_link(self):
        a, b, two_way = self.node(), self.node(), self.pick([True, True, False])
        b = (*a[:2], *b[2:]) if len(a) == 3 and self.random.random() < self.stairs else b
        if a != b:
            cost = self.pick([0, 0.5, 3, 40])
            self.world.add_link(a, b, cost, two_way=two_way)
            self.model.links.update({(a, b): cost} | ({(b, a): cost} if two_way else {}))


class GrowingScene(GraphScene):
    def edit(self):
        model, kind = self.model, self.random.integers(8)
        if kind < 2 and model.count < 600:
            points = self.random.uniform(0, 20, (self.pick([1, 1, 70]), model.positions.shape[1]))
            added = self.world.add_node(points).tolist()
            assert added == [*range(model.count, model.count + len(points))]
            model.positions, model.count = np.vstack([model.positions, points]), added[-1] + 1
        if kind == 2:
            super().edit()
        a, b = self.pick([self.node(), model.count - 1]), self.node()
        if a != b and kind not in (0, 2):
            cost, two_way = self.pick([None, None, 0.1, 30.0, math.inf]), self.pick([None, True])
            self.world.add_edge(a, b, cost, two_way=two_way)
            cost = math.dist(*model.positions[[a, b]]) if cost is None else cost
            for way in [(a, b), (b, a)][: 1 + (two_way or not self.directed)]:
                model.edges[way] = min(cost, model.edges.get(way, math.inf))


def shaped_or_growing(seed):
    return GrowingScene(seed) if seed % 5 == 4 else ShapedScene(seed)

"""Turns, each checked against the oracle's model of the world."""

from itertools import combinations

import numpy as np

from pathplugin import Traffic
from tests.oracle import GridModel
from tests.scenes import drawn


def check_turn(model, before, after, fixed=()):
    assert np.shape(after) == np.shape(before)
    before, after, fixed = (
        [*map(model.index, np.asarray(nodes).tolist())] for nodes in (before, after, fixed)
    )
    assert len({*after}) == len(after)
    moves = {(a, b) for a, b in zip(before, after, strict=True) if a != b}
    assert moves <= model.steps().keys()
    assert not any((b, a) in moves or a in fixed or b in fixed for a, b in moves)
    if isinstance(model, GridModel) and not model.layout:
        corners = [(corner, move) for move in moves for corner in _corners(model, *move)]
        for (corner, one), (same, other) in combinations(corners, 2):
            assert corner != same or {*one} & {*other}


def _corners(model, a, b):
    """Those between two cells that a diagonal joins, each named by the cell before it."""
    cell, target = model.node(a), model.node(b)
    moved = getattr(model, "moved", lambda cell, dx, dy: (cell[0] + dx, cell[1] + dy))
    slants = [(dx, dy) for dx in (-1, 1) for dy in (-1, 1) if moved(cell, dx, dy) == target]
    return {moved(cell, min(dx, 0), min(dy, 0)) for dx, dy in slants}


class Game:
    """On a map that is drawn as text."""

    def __init__(self, text, positions, goals, diagonal="never", seed=0):
        self.world = drawn(text, diagonal)
        self.model = GridModel(self.world.costs, diagonal)
        self.traffic = Traffic(self.world, seed=seed)
        self.positions, self.goals = np.array(positions), np.array(goals)

    def set_cost(self, cell, cost):
        self.world.set_cost(cell, cost)
        self.model.costs[cell[::-1]] = cost

    def step(self, fixed=()):
        """Returns how many moved."""
        before = self.positions
        self.positions = self.traffic.step(before, self.goals, fixed=fixed)
        check_turn(self.model, before, self.positions, fixed)
        return (before != self.positions).any(axis=1).sum()

    def run(self, most, fixed=()):
        """Until all are home. Returns the turns."""
        for turn in range(most + 1):
            if (self.positions == self.goals).all():
                return turn
            self.step(fixed)
        raise AssertionError(f"after {most} turns they are at {self.positions.tolist()}")

    def settle(self, turns, fixed=()):
        """Play some turns, after which nobody may move."""
        for _ in range(turns):
            self.step(fixed)
        assert sum(self.step(fixed) for _ in range(20)) == 0
        return [*map(tuple, self.positions.tolist())]


def field(width, height):
    return "/".join(["." * width] * height)

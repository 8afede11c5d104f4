"""A workspace's side of one search for a path: beginning it, and reading its path."""

from typing import Any

import numpy as np

from pathplugin.engine.workspace import Workspace
from pathplugin.search import problem as kernels
from pathplugin.search.goal_table import GoalTable
from pathplugin.search.problem import PathProblem
from pathplugin.search.smoothing import Smoothing
from pathplugin.topology.numbering import Nodes


class Scratch:
    """The records that a search for a path needs. They are pooled with its workspace."""

    __slots__ = ("one_goal", "paths", "problem", "smoothing", "targets")

    def __init__(self) -> None:
        self.problem, self.one_goal, self.smoothing = PathProblem(), GoalTable(1), Smoothing()
        self.targets = self.problem.targets
        self._make_room(1024)

    def read_path(self, space: Workspace) -> Nodes:
        """The way that was last traced, as users write nodes."""
        path, length = self.paths[space.world.NODE_LENGTH], self.problem.length
        if length <= len(path):
            return path[-length:].copy()  # type: ignore[no-any-return]
        self._make_room(length)
        return self.trace(space)

    def trace(self, space: Workspace) -> Nodes:
        """The way to the closest node so far."""
        kernels.trace(space.world, self.problem, space.search)
        return self.read_path(space)

    def _make_room(self, length: int) -> None:
        self.problem.path = numbers = np.empty(2 * length, np.int32)
        self.paths: dict[int, Any] = {1: numbers, 2: numbers.reshape(-1, 2)}  # by a node's length

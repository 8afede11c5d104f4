"""A workspace's side of a search for a path: its records, and reading its answer."""

import numpy as np

from pathplugin.engine.workspace import Workspace
from pathplugin.search import problem as kernels
from pathplugin.search.answer import Answer
from pathplugin.search.goal_table import GoalTable
from pathplugin.search.problem import PathProblem
from pathplugin.search.results import NO_LINKS, SHORTFALLS, PathResult
from pathplugin.topology.numbering import Nodes
from pathplugin.worlds.view import View
from pathplugin.worlds.world import World

_read = Answer.reader("first", "length", "cost", "shortfall", "expanded", "link_count")


class Scratch:
    """The records that a search for a path needs. They are pooled with its workspace."""

    __slots__ = ("answer", "one_goal", "paths", "problem", "smoothing")

    def __init__(self) -> None:
        self.problem, self.one_goal = PathProblem(), GoalTable(1)
        self.answer = self.problem.answer
        self.smoothing, self.paths = self.answer.smoothing, self.answer.by_node_length

    def result(self, world: World, view: View, is_smooth: bool, expanded_before: int) -> PathResult:
        answer = self.answer
        first, length, cost, shortfall, expanded, link_count = _read(answer)
        nodes = self.paths[view.node_length][first : first + length].copy()
        links = answer.array("links")[:link_count].astype(np.intp) if link_count else NO_LINKS
        kept = (
            self.smoothing.array("kept")[: self.smoothing.kept_count].copy() if is_smooth else None
        )
        reason, expanded = SHORTFALLS[shortfall], expanded + expanded_before
        return PathResult(world, view.key, reason, nodes, cost, expanded, links, kept)

    def read_path(self, space: Workspace) -> Nodes:
        """The way that was last traced, as users write nodes."""
        answer = self.answer
        path: Nodes = answer.by_node_length[space.world.NODE_LENGTH]
        return path[answer.first : answer.first + answer.length].copy()

    def write_path(self, space: Workspace, nodes: Nodes) -> None:
        """Put another path in its place, to be priced."""
        answer = self.answer
        answer.make_room(len(nodes))
        answer.by_node_length[space.world.NODE_LENGTH][: len(nodes)] = nodes
        answer.first, answer.length, answer.needs_pricing = 0, len(nodes), True

    def trace(self, space: Workspace) -> Nodes:
        """The way to the closest node so far."""
        while not kernels.trace(space.world, self.problem, space.search):
            self.problem.make_room()
        return self.read_path(space)

"""Goals other than one node."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pathplugin import checks
from pathplugin.kernels.cells import HIGHEST_COST
from pathplugin.kernels.goals import SAME_DISTANCE, TOUCHING
from pathplugin.kernels.layer import EUCLIDEAN
from pathplugin.kernels.state import Goal, Rules, State
from pathplugin.workspace import Nodes
from pathplugin.worlds.cells import MAX_SIDE
from pathplugin.worlds.world import Node, World


class AnyOf:
    """The cheapest to reach of several nodes, found in one search."""

    __slots__ = ("nodes",)

    def __init__(self, nodes: Iterable[Node]) -> None:
        listed = nodes if isinstance(nodes, np.ndarray) else list(nodes)
        self.nodes = checks.numbers("the nodes of AnyOf", listed).copy()
        self.nodes.flags.writeable = False
        if self.nodes.size == 0:
            raise ValueError("AnyOf needs at least one node")

    def __repr__(self) -> str:
        return f"AnyOf({self.nodes.tolist()})"


@dataclass(frozen=True)
class Within:
    """Any node within a straight-line distance of `node`, which may itself be blocked.

    On a grid the distance is in cells.
    """

    node: Node
    distance: float

    def __post_init__(self) -> None:
        checks.at_least("distance", self.distance, 0)


class GoalSet:
    """An `AnyOf` or a `Within`, checked against a world and laid out for the kernels."""

    def __init__(self, world: World, goal: AnyOf | Within) -> None:
        self._world = world
        if isinstance(goal, Within):
            indices = np.array([world._index(goal.node)], np.int32)
            farthest = HIGHEST_COST if world.is_graph else 4 * MAX_SIDE
            self.reach = min(goal.distance, farthest) * SAME_DISTANCE + TOUCHING
        else:
            indices, self.reach = world._indices(goal.nodes), 0.0
        places = world._places(indices)
        order = places[:, 0].argsort()
        self.indices = indices[order]
        self._table: NDArray[Any] = Goal.zeros(len(indices))
        self._table["x"], self._table["y"], self._table["z"] = places[order].T
        self._table["node"] = self.indices

    def install(self, state: State, rules: Rules) -> None:
        # A copy, as the next search to use this state writes its own goal there.
        state.goals, state.goal_count = self._table.copy(), len(self._table)
        state.reach, state.reach_metric = self.reach, EUCLIDEAN if self.reach else rules.closeness

    def members(self) -> Nodes:
        """Every node that counts as the goal, open or not."""
        if self.reach:
            return self._world._within(int(self.indices[0]), self.reach)
        return self.indices

    def is_blocked(self, costs: NDArray[np.float64]) -> bool:
        return bool(costs[self.indices].min() == math.inf == costs[self.members()].min())


def resolve(world: World, goal: Any) -> int | GoalSet:
    return GoalSet(world, goal) if isinstance(goal, AnyOf | Within) else world._index(goal)

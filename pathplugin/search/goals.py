"""Goals other than one node."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, NamedTuple
from weakref import WeakKeyDictionary

import numpy as np
from numpy.typing import NDArray

from pathplugin import checks
from pathplugin.kernels.cells import HIGHEST_COST
from pathplugin.kernels.goals import SAME_DISTANCE, TOUCHING
from pathplugin.kernels.state import Goal
from pathplugin.workspace import Nodes
from pathplugin.worlds.cells import MAX_SIDE
from pathplugin.worlds.chart import Chart
from pathplugin.worlds.world import Node, World


class AnyOf:
    """The cheapest to reach of several nodes, found in one search."""

    def __init__(self, nodes: Iterable[Node]) -> None:
        listed = nodes if isinstance(nodes, np.ndarray) else list(nodes)
        self._nodes = checks.numbers("the nodes of AnyOf", listed).copy()
        self._nodes.flags.writeable = False
        if self._nodes.size == 0:
            raise ValueError("AnyOf needs at least one node")
        self._resolved: WeakKeyDictionary[World, GoalSet] = WeakKeyDictionary()

    @property
    def nodes(self) -> NDArray[Any]:
        return self._nodes

    def __reduce__(self) -> tuple[Any, ...]:
        return AnyOf, (self._nodes,)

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


class InRange(NamedTuple):
    """A unit's goal: `node`, or any node within a `distance` of a `point`, in world units."""

    node: Node
    point: tuple[float, ...]
    distance: float
    chart: Chart


class GoalSet:
    """Any of those goals, checked against a world: every node within `reach` of `indices`."""

    __slots__ = ("first", "indices", "reach", "table")

    def __init__(self, indices: Nodes, reach: float, table: NDArray[Any] | None = None) -> None:
        self.indices, self.first, self.reach = indices, int(indices[0]), reach
        self.table = table  # of several goals or a point, laid out for the kernels

    def members(self, world: World) -> Nodes:
        """Every node that counts as the goal, open or not."""
        return world._within(self.first, self.reach) if self.reach else self.indices

    def is_blocked(self, world: World, costs: NDArray[np.float64]) -> bool:
        return bool(costs[self.indices].min() == math.inf == costs[self.members(world)].min())


def resolve(world: World, goal: Any) -> int | GoalSet:
    if isinstance(goal, Within):
        return _around(world, goal.node, goal.distance)
    if isinstance(goal, InRange):
        place, distance = world._unscaled(goal.point, goal.distance, goal.chart)
        around = _around(world, goal.node, distance)
        around.table = np.array([(*place, around.first, 0, False)], Goal.dtype)
        return around
    if not isinstance(goal, AnyOf):
        return world._index(goal)
    if world not in goal._resolved:
        indices = world._indices(goal.nodes)
        places = world._places(indices)
        order, table = places[:, 0].argsort(), Goal.zeros(len(indices))
        table["x"], table["y"], table["z"] = places[order].T
        table["node"] = indices[order]
        goal._resolved[world] = GoalSet(indices, 0.0, table)
    return goal._resolved[world]


def _around(world: World, node: Node, distance: float) -> GoalSet:
    farthest = HIGHEST_COST if world.is_graph else 4 * MAX_SIDE
    reach = min(distance, farthest) * SAME_DISTANCE + TOUCHING
    return GoalSet(np.array([world._index(node)], np.int32), reach)

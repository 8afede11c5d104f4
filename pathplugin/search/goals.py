"""Goals other than one node."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple
from weakref import WeakKeyDictionary

import numpy as np
from numpy.typing import NDArray

from pathplugin.runtime import checks
from pathplugin.search import goal_table
from pathplugin.search.goal_table import SAME_DISTANCE, TOUCHING, GoalTable
from pathplugin.topology.base import Topology
from pathplugin.topology.numbering import Node, Nodes
from pathplugin.worlds.cells import MAX_SIDE
from pathplugin.worlds.stored import Stored
from pathplugin.worlds.world import World

_BATCH, _NODES_PER_WORK = 1024, 4


class AnyOf(Stored):
    """The cheapest to reach of several nodes, found in one search."""

    def __init__(self, nodes: Iterable[Node]) -> None:
        if isinstance(nodes, Mapping):
            raise TypeError(
                "AnyOf takes nodes, and would ignore a mapping's values: it has no weights. "
                "Pass mapping.keys() if that is what you mean"
            )
        listed = nodes if isinstance(nodes, np.ndarray) else list(nodes)
        self._nodes = checks.numbers("the nodes of AnyOf", listed).copy()
        self._nodes.flags.writeable = False
        if self._nodes.size == 0:
            raise ValueError("AnyOf needs at least one node")
        self._resolved: WeakKeyDictionary[World, GoalSet] = WeakKeyDictionary()

    @property
    def nodes(self) -> NDArray[Any]:
        return self._nodes

    def to_data(self) -> dict[str, Any]:
        return {"nodes": self._nodes}

    def __repr__(self) -> str:
        return f"AnyOf({self.nodes.tolist()})"


@dataclass(frozen=True)
class Within(Stored):
    """Any node within a distance of `node`, which may itself be blocked.

    That is a straight line, in cells on a square grid; on a hex grid it is a number of steps.
    """

    node: Node
    distance: float

    def __post_init__(self) -> None:
        checks.at_least("distance", self.distance, 0)

    def to_data(self) -> dict[str, Any]:
        return {"node": self.node, "distance": self.distance}


class InRange(NamedTuple):
    """A unit's goal: `node`, or any node within a `distance` of a `point`, in world units."""

    node: Node
    point: tuple[float, ...]
    distance: float
    topology: Topology


class GoalSet:
    """Any of those goals, checked against a world: every node within `reach` of `indices`."""

    __slots__ = ("first", "indices", "reach", "table")

    def __init__(self, indices: Nodes, reach: float = 0.0) -> None:
        self.indices, self.first, self.reach = indices, int(indices[0]), reach
        self.table: GoalTable | None = None  # a search from one node can do without

    def lay_out(self, world: Topology, position: tuple[float, ...] | None = None) -> GoalTable:
        if self.table is None:
            table = GoalTable(len(self.indices))
            goal_table.place_goals(world, table, self.indices)
            goals, table.reach = table.array("goals"), self.reach
            if position:
                goals[0], table.is_round = (*position, self.first), True
            table.goals = goals.take(goals["x"].argsort(kind="stable"))
            goal_table.finish_table(world, table)
            self.table = table
        return self.table

    def among(self, world: Topology, nodes: Nodes) -> Nodes:
        """Those that count as the goal."""
        nodes = nodes.copy()
        return nodes[: goal_table.keep_members(world, self.lay_out(world), nodes)]

    def members(self, world: Topology) -> Iterable[tuple[Nodes, int]]:
        """Every node that counts as the goal, open or not: in batches, each with its work."""
        is_few = not self.reach and len(self.indices) < _NODES_PER_WORK
        return [(self.indices, 0)] if is_few else self._batches(world)

    def _batches(self, world: Topology) -> Iterator[tuple[Nodes, int]]:
        if not self.reach:
            for first in range(0, len(self.indices), _BATCH):
                batch = self.indices[first : first + _BATCH]
                yield batch, len(batch) // _NODES_PER_WORK
            return
        left, top, right, bottom = goal_table.find_window(world, self.lay_out(world))
        right, bottom = right + 1, bottom + 1
        area = (right - left) * (bottom - top)
        for first in range(0, area, _BATCH):
            y, x = np.divmod(np.arange(first, min(first + _BATCH, area), dtype="i4"), right - left)
            yield (
                self.among(world, y * world.width + x + (top * world.width + left)),
                len(x) // _NODES_PER_WORK,
            )


def resolve(world: World, goal: Any) -> int | GoalSet:
    if isinstance(goal, GoalSet):
        return goal
    if isinstance(goal, Within):
        return _around(world, goal.node, goal.distance)
    if isinstance(goal, InRange):
        position, distance = goal.topology.unscale(goal.point, goal.distance)
        around = _around(world, goal.node, distance)
        around.lay_out(goal.topology, position)
        return around
    if not isinstance(goal, AnyOf):
        return world.numbering.index(goal)
    resolved = goal._resolved.get(world)
    if resolved is None:
        resolved = GoalSet(world.numbering.indices(goal.nodes))
        resolved.lay_out(world.views.plain.topology)
        goal._resolved[world] = resolved
    return resolved


def as_set(goal: int | GoalSet) -> GoalSet:
    return goal if isinstance(goal, GoalSet) else GoalSet(np.array([goal], np.int32))


def _around(world: World, node: Node, distance: float) -> GoalSet:
    farthest = checks.HIGHEST_COST if world.is_graph else 4 * MAX_SIDE
    reach = min(distance, farthest) * SAME_DISTANCE + TOUCHING
    return GoalSet(np.array([world.numbering.index(node)], np.int32), reach)

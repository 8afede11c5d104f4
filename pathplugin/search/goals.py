"""Goals other than one node."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import KW_ONLY, dataclass
from typing import Any, Literal, NamedTuple
from weakref import WeakKeyDictionary

import numpy as np
from numpy.typing import ArrayLike, NDArray

from pathplugin.engine.node_costs import NodeCosts
from pathplugin.runtime import checks
from pathplugin.search import goal_table
from pathplugin.search.goal_table import SAME_DISTANCE, SEEN_PER_WORK, TOUCHING, GoalTable
from pathplugin.topology.base import CHEBYSHEV, EUCLIDEAN, MANHATTAN, ZERO, Topology
from pathplugin.topology.edits import Edit
from pathplugin.topology.numbering import Node, Nodes
from pathplugin.topology.sight import NEEDS_CELLS
from pathplugin.worlds.cells import MAX_SIDE
from pathplugin.worlds.overlays import check_extra_costs
from pathplugin.worlds.stored import Stored
from pathplugin.worlds.world import World

_BATCH, _NODES_PER_WORK = 1024, 4
_METRICS = {"euclidean": EUCLIDEAN, "chebyshev": CHEBYSHEV, "manhattan": MANHATTAN}


class AnyOf(Stored):
    """The cheapest to reach of several nodes, found in one search.

    With `extra_costs`, one for each node, the least sum of path cost and extra cost wins.
    """

    def __init__(self, nodes: Iterable[Node], *, extra_costs: ArrayLike | None = None) -> None:
        if isinstance(nodes, Mapping):
            raise TypeError(
                "AnyOf takes nodes, and would ignore a mapping's values. Pass mapping.keys(), "
                "and for weights also extra_costs=list(mapping.values())"
            )
        listed = nodes if isinstance(nodes, np.ndarray) else list(nodes)
        self._nodes = checks.numbers("the nodes of AnyOf", listed).copy()
        self._nodes.flags.writeable = False
        if self._nodes.size == 0:
            raise ValueError("AnyOf needs at least one node")
        self._extra_costs = None if extra_costs is None else self._checked(extra_costs)
        self._resolved: WeakKeyDictionary[World, GoalSet] = WeakKeyDictionary()

    @property
    def nodes(self) -> NDArray[Any]:
        return self._nodes

    @property
    def extra_costs(self) -> NDArray[np.float64] | None:
        return self._extra_costs

    def to_data(self) -> dict[str, Any]:
        extra = {} if self._extra_costs is None else {"extra_costs": self._extra_costs}
        return {"nodes": self._nodes} | extra

    def __repr__(self) -> str:
        extra = "" if self._extra_costs is None else f", extra_costs={self._extra_costs.tolist()}"
        return f"AnyOf({self.nodes.tolist()}{extra})"

    def _checked(self, extra_costs: ArrayLike) -> NDArray[np.float64]:
        costs = checks.new_floats("extra_costs", extra_costs)
        if costs.shape != self._nodes.shape[:1] or self._nodes.ndim > 2:
            raise ValueError(
                f"extra_costs has the shape {costs.shape}, and the nodes {self._nodes.shape}: "
                "give one cost for each node"
            )
        check_extra_costs("extra_costs", costs)
        costs.flags.writeable = False
        return costs


@dataclass(frozen=True)
class Within(Stored):
    """Any node within a distance of `node`, which may itself be blocked.

    That is a straight line, in cells on a square grid; on a hex grid it is a number of steps. A
    `metric` measures it otherwise. With `in_sight`, a node must also have `line_of_sight` to it.
    """

    node: Node
    distance: float
    _: KW_ONLY
    in_sight: bool = False
    metric: Literal["euclidean", "chebyshev", "manhattan"] | None = None

    def __post_init__(self) -> None:
        checks.at_least("distance", self.distance, 0)
        if self.in_sight is not False:
            checks.flag("in_sight", self.in_sight)
        if self.metric is not None:
            checks.one_of("metric", self.metric, _METRICS)

    def to_data(self) -> dict[str, Any]:
        given = {name: value for name in ("in_sight", "metric") if (value := getattr(self, name))}
        return {"node": self.node, "distance": self.distance} | given


class InRange(NamedTuple):
    """A unit's goal: `node`, or any node within a `distance` of a `point`, in world units."""

    node: Node
    point: tuple[float, ...]
    distance: float
    topology: Topology


class GoalSet:
    """Any of those goals, checked against a world: every node within `reach` of `indices`."""

    __slots__ = ("extra", "first", "in_sight", "indices", "metric", "reach", "table")

    def __init__(self, indices: Nodes, reach: float = 0.0, extra: Any = None) -> None:
        """With an `extra` cost for each, the indices must be in order, and all differ."""
        self.indices, self.first, self.reach = indices, int(indices[0]), reach
        self.metric, self.in_sight = ZERO, False
        self.table: GoalTable | None = None  # a search from one node can do without
        self.extra: NodeCosts | None = None
        if extra is not None:
            self.extra = NodeCosts()
            self.extra.nodes, self.extra.costs = indices.astype(np.int64), extra

    def lay_out(self, world: Topology, position: tuple[float, ...] | None = None) -> GoalTable:
        if self.table is None:
            table = GoalTable(len(self.indices))
            goal_table.place_goals(world, table, self.indices)
            goals, table.reach = table.array("goals"), self.reach
            table.metric, table.needs_sight = self.metric, self.in_sight
            if self.extra is not None:
                table.extra, table.least_extra = self.extra, self.extra.array("costs").min()
            if position:
                goals[0], table.metric = (*position, self.first), EUCLIDEAN
            if len(goals) > 1:
                table.goals = goals.take(goals["x"].argsort(kind="stable"))
            goal_table.finish_table(world, table)
            self.table = table
        return self.table

    def is_changed_by(self, world: Topology, edits: list[Edit]) -> bool:
        """Whether they may have changed which nodes are in sight."""
        walls = [edit.changed for edit in edits if self.in_sight and (edit.opened or edit.closed)]
        if not walls:
            return False
        left, top, right, bottom = goal_table.find_window(world, self.lay_out(world))
        y, x = np.divmod(np.concatenate(walls), world.width)
        return bool(((left <= x) & (x <= right) & (top <= y) & (y <= bottom)).any())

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
        seen = max(right - left, bottom - top) // (2 * SEEN_PER_WORK) if self.in_sight else 0
        size = _BATCH // (1 + seen)
        for first in range(0, area, size):
            y, x = np.divmod(np.arange(first, min(first + size, area), dtype="i4"), right - left)
            nodes = self.among(world, y * world.width + x + (top * world.width + left))
            yield nodes, len(x) // _NODES_PER_WORK + len(x) * seen


def resolve(world: World, goal: Any) -> int | GoalSet:
    if isinstance(goal, GoalSet):
        return goal
    if isinstance(goal, Within):
        around = _around(world, goal.node, goal.distance)
        return _narrowed(world, goal, around) if goal.in_sight or goal.metric else around
    if isinstance(goal, InRange):
        position, distance = goal.topology.unscale(goal.point, goal.distance)
        around = _around(world, goal.node, distance)
        around.lay_out(goal.topology, position)
        return around
    if not isinstance(goal, AnyOf):
        return world.numbering.index(goal)
    resolved = goal._resolved.get(world)
    if resolved is None:
        indices, extra = world.numbering.indices(goal.nodes), goal.extra_costs
        if extra is not None:
            if len(extra) != len(indices):
                raise ValueError(f"got {len(extra)} extra_costs for {len(indices)} nodes")
            order = extra.argsort()
            indices, cheapest = np.unique(indices[order], return_index=True)
            extra = extra[order[cheapest]]
        resolved = GoalSet(indices, 0.0, extra)
        resolved.lay_out(world.views.plain.topology)
        goal._resolved[world] = resolved
    return resolved


def as_set(goal: int | GoalSet) -> GoalSet:
    return goal if isinstance(goal, GoalSet) else GoalSet(np.array([goal], np.int32))


def _around(world: World, node: Node, distance: float) -> GoalSet:
    farthest = checks.HIGHEST_COST if world.is_graph else 4 * MAX_SIDE
    reach = min(distance, farthest) * SAME_DISTANCE + TOUCHING
    return GoalSet(np.array([world.numbering.index(node)], np.int32), reach)


def _narrowed(world: World, goal: Within, around: GoalSet) -> GoalSet:
    view = world.views.plain
    if goal.in_sight and world.is_graph:
        raise ValueError(f"in_sight=True {NEEDS_CELLS}")
    if goal.metric not in (None, "euclidean") and MANHATTAN not in view.traits.metrics:
        raise ValueError(
            f"metric={goal.metric!r} has no meaning among hexagons: use 'euclidean', or None to "
            "count steps"
        )
    around.metric, around.in_sight = _METRICS.get(goal.metric or "", ZERO), goal.in_sight
    around.lay_out(view.topology)
    return around

"""What a search returns."""

import enum
import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pathplugin import checks
from pathplugin.kernels import paths
from pathplugin.workspace import Nodes
from pathplugin.worlds.chart import Chart
from pathplugin.worlds.world import World


class PathStatus(enum.StrEnum):
    IN_PROGRESS = "in_progress"
    PARTIAL = "partial"
    """Finished short of the goal."""
    COMPLETE = "complete"


class PartialReason(enum.StrEnum):
    UNREACHABLE = "unreachable"
    GOAL_BLOCKED = "goal_blocked"
    START_BLOCKED = "start_blocked"
    """The start is blocked, and has nowhere to step."""
    NODE_LIMIT = "node_limit"


NO_DEARER = 1 + 1e-9
NO_LINKS = np.zeros(0, np.intp)
NO_LINKS.flags.writeable = False


class PathResult:
    """An immutable path: to the goal, or else to the closest node that the search reached."""

    __slots__ = (
        "_chart", "_cost", "_expanded", "_kept", "_links", "_nodes", "_reason", "_status",
        "_version", "_waypoints", "_world",
    )  # fmt: skip

    def __init__(
        self,
        world: World,
        chart: Chart,
        reason: PartialReason | None,
        status: PathStatus,
        nodes: Nodes,
        cost: float,
        expanded: int,
        links: NDArray[np.intp] = NO_LINKS,
        kept: Nodes | None = None,
    ) -> None:
        self._world, self._chart, self._version = world, chart, chart.version
        self._status, self._reason, self._cost, self._expanded = status, reason, cost, expanded
        self._nodes, self._links, self._kept = nodes, links, kept
        self._waypoints: NDArray[np.float64] | None = None

    @property
    def status(self) -> PathStatus:
        return self._status

    @property
    def reason(self) -> PartialReason | None:
        """Why a `PARTIAL` path stops short; otherwise None."""
        return self._reason

    @property
    def nodes(self) -> Nodes:
        """Every step, both ends included: `(n, 2)` as x, y on a grid, `(n,)` on a graph."""
        return _frozen(self._nodes)

    @property
    def waypoints(self) -> NDArray[np.float64]:
        """World coordinates: of every node or, with `smooth=True`, of the turning points."""
        if self._waypoints is None:
            nodes = self._nodes if self._kept is None else self._nodes[self._kept]
            self._waypoints = self._world._waypoints(nodes, self._chart)
        return _frozen(self._waypoints)

    @property
    def waypoint_indices(self) -> Nodes:
        """For each waypoint, its index in `nodes`."""
        return _frozen(
            np.arange(len(self._nodes), dtype=np.int32) if self._kept is None else self._kept
        )

    @property
    def links(self) -> NDArray[np.intp]:
        """Each `i` for which the step from `nodes[i]` to `nodes[i + 1]` takes a link."""
        return _frozen(self._links)

    @property
    def cost(self) -> float:
        """The cost of walking `nodes`."""
        return self._cost

    @property
    def expanded(self) -> int:
        """How many nodes the search expanded."""
        return self._expanded

    def is_valid(self) -> bool:
        """Whether the path can still be walked, and is no dearer than it was.

        This is immediate if the world has not been edited, and otherwise one pass over the path.
        """
        unedited = self._version == self._chart.version
        return unedited or self.cost_from(0) <= self._cost * NO_DEARER

    def cost_from(self, index: int) -> float:
        """What the way from `nodes[index]` on costs now; `inf` if it can no longer be walked."""
        if checks.whole("index", index, 0) >= len(self._nodes):
            raise ValueError(f"index must be from 0 to {len(self._nodes) - 1}, not {index!r}")
        return float(price_steps(self._chart, self._nodes[index:])[0].sum())

    def __repr__(self) -> str:
        why = f" ({self._reason})" if self._reason else ""
        return f"<PathResult {self._status}{why}: {len(self._nodes)} nodes, cost {self._cost:g}>"

    def __getstate__(self) -> tuple[None, dict[str, Any]]:
        """A copy leaves the world behind, and with it `is_valid`."""
        self._waypoints = self.waypoints
        return None, {name: getattr(self, name) for name in self.__slots__ if name not in _ATTACHED}


_ATTACHED = ("_chart", "_world")


def price_steps(chart: Chart, nodes: Nodes) -> tuple[NDArray[np.float64], NDArray[np.bool_]]:
    """What each step of a path costs now (`inf` if it is not possible), and which take links."""
    costs, by_link = np.empty(len(nodes) - 1), np.empty(len(nodes) - 1, np.bool_)
    paths.price_steps(chart.layer, nodes, costs, by_link)
    return costs, by_link


def priced_result(
    world: World,
    chart: Chart,
    reason: PartialReason | None,
    status: PathStatus,
    nodes: Nodes,
    expanded: int,
    kept: Nodes | None = None,
) -> PathResult:
    """A result priced on the world as it is, and cut short where it can no longer be walked."""
    costs, by_link = price_steps(chart, nodes)
    cost = float(costs.sum())
    if cost == math.inf:
        steps = int(costs.argmax())
        nodes, by_link, cost = nodes[: steps + 1], by_link[:steps], float(costs[:steps].sum())
    return PathResult(
        world, chart, reason, status, nodes, cost, expanded, by_link.nonzero()[0], kept
    )


def _frozen(array: NDArray[Any]) -> NDArray[Any]:
    array.setflags(write=False)
    return array

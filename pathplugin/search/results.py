"""What a search returns."""

import enum
import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pathplugin.runtime import checks
from pathplugin.runtime.costs import ROUNDING
from pathplugin.topology.numbering import Nodes
from pathplugin.worlds.overlays import ViewKey, profile_key
from pathplugin.worlds.stored import Stored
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
    EDITED = "edited"
    """Edits kept breaking every path that was found. Such a result is `provisional`."""


SHORTFALLS = (None, *PartialReason)  # by their numbers in `answer.py`
_COMPLETE, _PARTIAL = PathStatus.COMPLETE, PathStatus.PARTIAL
NO_LINKS = np.zeros(0, np.intp)
NO_LINKS.flags.writeable = False


class PathResult(Stored):
    """An immutable path: to the goal, or else to the closest node that the search reached."""

    __slots__ = (
        "_cost", "_expanded", "_kept", "_key", "_links", "_nodes", "_provisional", "_reason",
        "_status", "_step_costs", "_version", "_waypoints", "_world",
    )  # fmt: skip

    def __init__(
        self,
        world: World,
        key: ViewKey | None,
        reason: PartialReason | None,
        nodes: Nodes,
        cost: float,
        expanded: int,
        links: NDArray[np.intp] = NO_LINKS,
        kept: Nodes | None = None,
        version: int | None = None,
    ) -> None:
        self._world: World | None = world
        self._version = world.views.version if version is None else version
        self._key, self._provisional = key, False
        self._status = _COMPLETE if reason is None else _PARTIAL
        self._reason, self._cost, self._expanded = reason, cost, expanded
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
        """Every step, both ends included: `(n, 2)` as x, y on a grid, `(n,)` on a graph.

        On a mesh, they are the waypoints.
        """
        return frozen(self._nodes)

    @property
    def waypoints(self) -> NDArray[np.float64]:
        """World coordinates: of every node or, with `smooth=True`, of the turning points."""
        if self._waypoints is None:
            nodes = self._nodes if self._kept is None else self._nodes[self._kept]
            if nodes.dtype.kind == "f":  # a mesh's nodes are points already
                return frozen(nodes)
            topology = self._attached().views.topology(profile_key(self._key))
            self._waypoints = topology.waypoints(nodes)
        return frozen(self._waypoints)

    @property
    def waypoint_indices(self) -> Nodes:
        """For each waypoint, its index in `nodes`."""
        return frozen(
            np.arange(len(self._nodes), dtype=np.int32) if self._kept is None else self._kept
        )

    @property
    def links(self) -> NDArray[np.intp]:
        """Each `i` for which the step from `nodes[i]` to `nodes[i + 1]` takes a link."""
        return frozen(self._links)

    @property
    def cost(self) -> float:
        """The cost of walking `nodes`."""
        return self._cost

    @property
    def expanded(self) -> int:
        """How many nodes the search expanded."""
        return self._expanded

    @property
    def provisional(self) -> bool:
        """Whether edits outran the search: the path could be walked, but another may be better."""
        return self._provisional

    def is_valid(self) -> bool:
        """Whether the path can still be walked, and is no dearer than it was.

        This is immediate if the world has not been edited, and otherwise one pass over the path.
        """
        unedited = self._attached().views.version == self._version
        return unedited or self.cost_from(0) <= self._cost * ROUNDING

    def cost_from(self, index: int) -> float:
        """What the way from `nodes[index]` on costs now; `inf` if it can no longer be walked."""
        if checks.whole("index", index, 0) >= len(self._nodes):
            raise ValueError(f"index must be from 0 to {len(self._nodes) - 1}, not {index!r}")
        return float(price_steps(self._attached(), self._key, self._nodes[index:])[0].sum())

    def turns(self, movement: float) -> NDArray[np.int64]:
        """For each node, the turn on which it is reached, at `movement` a turn; 0 for the start.

        A step that does not fit waits for the next turn, and one that fits no turn takes a whole
        one. Extra costs use up no movement. On a mesh, a turn can end anywhere.
        """
        allowance = checks.positive("movement", movement) * ROUNDING
        if (costs := self._movement()) is None:
            raise RuntimeError(
                "this path was stored by an older pathplugin, without the costs of its steps: "
                "search again"
            )
        if costs.max(initial=0) == math.inf:
            raise ValueError("an edit has blocked this path, so it has no turns: search again")
        if self._nodes.dtype.kind == "f":
            return np.append(0, np.ceil(costs.cumsum() / allowance).clip(1, 2**62)).astype(np.int64)
        turns, turn, spent = [0], 1, 0.0
        for cost in costs.tolist():
            if spent and cost and spent + cost > allowance:
                turn, spent = turn + 1, 0.0
            spent += cost
            turns.append(turn)
        return np.array(turns, np.int64)

    def __repr__(self) -> str:
        why = f" ({self._reason})" if self._reason else ""
        why += ", provisional" if self._provisional else ""
        return f"<PathResult {self._status}{why}: {len(self._nodes)} nodes, cost {self._cost:g}>"

    def to_data(self) -> dict[str, Any]:
        """A copy leaves the world behind, and with it `is_valid` and `cost_from`."""
        data = {name: getattr(self, f"_{name}") for name in _STORED}
        data |= {"status": self._status.value, "reason": self._reason and self._reason.value}
        return data | {"waypoints": self.waypoints, "step_costs": self._movement()}

    def from_data(self, **data: Any) -> None:
        for name in (*_STORED, "waypoints"):
            setattr(self, f"_{name}", data[name])
        self._status, self._world = PathStatus(data["status"]), None
        self._reason = data["reason"] and PartialReason(data["reason"])
        self._step_costs: NDArray[np.float64] | None = data.get("step_costs")

    def _movement(self) -> NDArray[np.float64] | None:
        """What each step uses up. A copy knows what it did when the copy was made."""
        if self._world is None:
            return self._step_costs
        return price_steps(self._world, profile_key(self._key), self._nodes)[0]

    def _attached(self) -> World:
        if self._world is None:
            raise RuntimeError(
                "this path is a copy, and has no world to be checked against: "
                "keep the original, or search again"
            )
        return self._world


_STORED = ("cost", "expanded", "kept", "links", "nodes", "provisional")


def price_steps(
    world: World, key: ViewKey | None, nodes: Nodes
) -> tuple[NDArray[np.float64], NDArray[np.bool_]]:
    """What each step of a path costs now (`inf` if it is not possible), and which take links."""
    costs, by_link = np.empty(len(nodes) - 1), np.empty(len(nodes) - 1, np.bool_)
    topology = world.views.topology(key, lambda: world.numbering.indices(nodes))
    topology.price(nodes, costs, by_link)
    return costs, by_link


def price_path(
    world: World, key: ViewKey | None, nodes: Nodes
) -> tuple[Nodes, float, NDArray[np.intp]]:
    """A path as far as it can be walked now, with its cost and its links."""
    costs, by_link = price_steps(world, key, nodes)
    cost = float(costs.sum())
    if cost == math.inf:
        steps = int(costs.argmax())
        nodes, by_link, cost = nodes[: steps + 1], by_link[:steps], float(costs[:steps].sum())
    return nodes, cost, by_link.nonzero()[0]


def as_provisional(result: PathResult) -> PathResult:
    result._provisional = True
    return result


def as_in_progress(result: PathResult) -> PathResult:
    result._status = PathStatus.IN_PROGRESS
    return result


def frozen(array: NDArray[Any]) -> NDArray[Any]:
    array.setflags(write=False)
    return array

"""Floods: the cost from everywhere to one goal, and from one start to everywhere in range."""

import functools
import math
from collections.abc import Iterator
from typing import Any, Generic, TypeVar

import numpy as np
from numpy.typing import ArrayLike, NDArray

from pathplugin import checks, workspace
from pathplugin.chores import LONGEST_SLICE, Chore
from pathplugin.kernels import exports
from pathplugin.kernels.state import BACKWARD, FORWARD
from pathplugin.search import floods
from pathplugin.search.goals import GoalSet, resolve
from pathplugin.search.labels import Labels
from pathplugin.search.query import check_world
from pathplugin.search.results import (
    NO_DEARER,
    PartialReason,
    PathResult,
    PathStatus,
    priced_result,
)
from pathplugin.search.search import find_path
from pathplugin.workspace import Nodes, Workspace
from pathplugin.worlds.profile import Profile
from pathplugin.worlds.world import Node, World

_NO_NODES = np.empty(0, np.int32)


class _Field:
    travel: int

    def __init__(self, job: "FieldJob[Any]", seen: Labels, version: int) -> None:
        self._world, self._chart, self._profile = job.world, job.chart, job.profile
        self._source, self._limit = job.source, job.limit
        self._labels, self._version = seen, version

    @functools.cached_property
    def costs(self) -> NDArray[np.float64]:
        """Read-only and shaped like the world; `inf` where there is no way, or none in range."""
        layer, (left, top, width, height) = self._chart.layer, self._labels.window
        costs = self._labels.costs.reshape(height, width)
        if costs.size < layer.size:
            costs, window = np.full((layer.height, layer.width), math.inf), costs
            costs[top : top + height, left : left + width] = window
        costs = self._world._shaped(costs)
        costs.flags.writeable = False
        return costs

    @property
    def nodes(self) -> Nodes:
        """Every node that has a finite cost."""
        return self._world._nodes(self._labels.nodes(np.flatnonzero(self._labels.costs < math.inf)))

    @property
    def outdated(self) -> bool:
        """Whether the world has been edited since this was worked out."""
        return self._version != self._chart.version

    def cost_at(self, node: ArrayLike) -> Any:
        """The cost of a node, or an array of them, without making all of `costs`."""
        seen, world = self._labels, self._world
        if world._is_one(node):
            slot = seen.slots(world._index(node))
            return math.inf if slot < 0 else float(seen.costs[slot])
        slots = seen.slots(world._indices(node))
        return np.where(slots < 0, math.inf, seen.costs[slots])

    def __contains__(self, node: Node) -> bool:
        """Whether a node is in the world, and has a finite cost."""
        return node in self._world and self.cost_at(node) < math.inf

    def __iter__(self) -> Iterator[Any]:
        """Each of `nodes`: a tuple `(x, y)`, or a graph's index."""
        nodes = self.nodes.tolist()
        return iter(nodes) if self._world.is_graph else map(tuple, nodes)

    def __len__(self) -> int:
        return int(np.count_nonzero(self._labels.costs < math.inf))

    def _path(self, index: int, reason: PartialReason | None = None) -> PathResult | None:
        """The path between a node in the field and its root; None if an edit has spoilt it."""
        world, chart, seen = self._world, self._chart, self._labels
        follow = functools.partial(
            exports.follow_parents, chart.layer, *seen.window, seen.parents, index
        )
        chain = np.empty(follow(_NO_NODES), np.int32)
        follow(chain)
        nodes = world._nodes(chain if self.travel == BACKWARD else chain[::-1])
        cost = float(seen.costs[seen.slots(index)])
        status = PathStatus.PARTIAL if reason else PathStatus.COMPLETE
        if not self.outdated and not chart.layer.has_edges:
            return PathResult(world, chart, reason, status, nodes, cost, 0)
        path = priced_result(world, chart, reason, status, nodes, 0)
        return path if len(path.nodes) == len(nodes) and path.cost <= cost * NO_DEARER else None


class DistanceField(_Field):
    """The cost from every node to a goal, and the way there."""

    travel = BACKWARD

    def path_from(self, node: Node) -> PathResult:
        """The cheapest path to the goal.

        From a node with no cost, or one whose way an edit has spoilt, an ordinary search gives the
        path; but beyond `max_cost` the result is that node alone, and partial.
        """
        index, has_cost = self._world._index(node), node in self
        if has_cost and (path := self._path(index)):
            return path
        if has_cost or self._limit == math.inf:
            return find_path(self._world, node, self._source, profile=self._profile)
        alone, reason = self._world._nodes(np.array([index])), PartialReason.UNREACHABLE
        return PathResult(self._world, self._chart, reason, PathStatus.PARTIAL, alone, 0.0, 0)

    def next_steps(self, nodes: ArrayLike) -> Nodes:
        """For each node of an array, the next on its way.

        It is the node itself at the goal, where there is no way, and where an edit has blocked the
        step. From a blocked cell, it is the best step off.
        """
        indices, seen = self._world._indices(nodes), self._labels
        exports.step_downhill(
            self._chart.layer, *seen.window, seen.costs, seen.parents, indices, self.outdated
        )
        return self._world._nodes(indices).reshape(np.shape(nodes))


class Reachable(_Field):
    """The cost from a start to every node within its range, and the way there."""

    travel = FORWARD

    def path_to(self, node: Node) -> PathResult:
        """The cheapest path to a node; if that is out of range, to the closest that is not.

        If an edit has spoilt that path, the range is worked out again for it.
        """
        index = self._world._index(node)
        if path := self._path(index) if node in self else self._path_towards(index):
            return path
        fresh = reachable(self._world, self._source, self._limit, profile=self._profile)
        return fresh.path_to(node)

    def _path_towards(self, target: int) -> PathResult | None:
        seen = self._labels
        slots = np.flatnonzero(seen.costs < math.inf)
        nodes = seen.nodes(slots)
        closest = nodes[np.lexsort((seen.costs[slots], self._world._distances(nodes, target)))[0]]
        blocked = self._chart.layer.costs[target] == math.inf
        reason = PartialReason.GOAL_BLOCKED if blocked else PartialReason.UNREACHABLE
        return self._path(int(closest), reason)


F = TypeVar("F", bound=_Field)


class FieldJob(Generic[F]):
    """Floods a slice at a time. The first edit restarts it, with slower rules that follow more."""

    wants_tables = False

    def __init__(
        self, kind: type[F], world: World, source: Any, max_cost: Any, profile: Profile | None
    ) -> None:
        check_world(world)
        self.world, self.source, self.profile, self._kind = world, source, profile, kind
        self._seeds = resolve(world, source) if kind.travel == BACKWARD else world._index(source)
        unlimited = max_cost is None or max_cost == math.inf
        self.limit = math.inf if unlimited else checks.at_least("max_cost", max_cost, 0)
        self.chart = world._chart_for(profile)
        self.result: F | None = None
        self.space: Workspace | None = None
        self._chore: Chore[tuple[Labels, int]] | None = None
        self._version, self._outlasts_edits = 0, False

    def advance(self, budget: int) -> int:
        chart = self.chart
        if chart.groundwork:
            return chart.lay_groundwork(budget)
        edited = self.space is not None and self._version != chart.version
        if self.space is None or (edited and not self._outlasts_edits):
            self._outlasts_edits |= edited
            self._begin()
        assert self._chore is not None
        work = self._chore.advance(budget)
        if self._chore.done:
            self.result = self._kind(self, *self._chore.value)
        return work

    def estimate_work(self) -> float:
        layer = self.chart.layer
        return min(float(layer.size), 3 * min(1 + self.limit / layer.typical_cost, 1e6) ** 2)

    def best_so_far(self) -> PathResult:
        raise TypeError("only a request for a path has a best path so far")

    def release(self) -> None:
        space, self.space, self._chore = self.space, None, None
        if space:
            space.release()

    def finish(self) -> F:
        while self.result is None:
            self.advance(LONGEST_SLICE)
        self.release()
        return self.result

    def _begin(self) -> None:
        seeds, chart = self._seeds, self.chart
        nodes = (
            seeds.members(self.world) if isinstance(seeds, GoalSet) else np.array([seeds], np.int32)
        )
        rules = workspace.flood_rules(self._kind.travel, self.limit)
        rules.outlasts_edits = self._outlasts_edits
        self.space, self._version = self.space or workspace.acquire(), chart.version
        self._chore = Chore(floods.flood, self.space, chart, rules, nodes)


def distance_field(
    world: World, goal: Any, *, max_cost: float | None = None, profile: Profile | None = None
) -> DistanceField:
    """The cost from every node to a goal: a node, an `AnyOf` or a `Within`."""
    return FieldJob(DistanceField, world, goal, max_cost, profile).finish()


def reachable(
    world: World, start: Node, max_cost: float, *, profile: Profile | None = None
) -> Reachable:
    """Everywhere that an agent can get to for `max_cost`, in time that grows with that range."""
    return FieldJob(Reachable, world, start, max_cost, profile).finish()

"""Floods: the cost from everywhere to one goal, and from one start to everywhere in range."""

import functools
import math
from typing import Any, Generic, TypeVar

import numpy as np
from numpy.typing import ArrayLike, NDArray

from pathplugin import checks, workspace
from pathplugin.chores import LONGEST_SLICE, Chore, Meter, Steps
from pathplugin.kernels import paths
from pathplugin.kernels.state import BACKWARD, FORWARD
from pathplugin.search import labels
from pathplugin.search.goals import GoalSet, resolve
from pathplugin.search.labels import Labels
from pathplugin.search.query import check_world
from pathplugin.search.results import NO_LINKS, PartialReason, PathResult, PathStatus, price_steps
from pathplugin.search.search import find_path
from pathplugin.workspace import Nodes, Workspace
from pathplugin.worlds.profile import Profile
from pathplugin.worlds.world import Node, World

_RESTARTS = 3


class _Field:
    travel: int

    def __init__(self, job: "FieldJob[Any]", seen: Labels, version: int) -> None:
        self._world, self._chart, self._profile = job.world, job.chart, job.profile
        self._source, self._limit = job.source, job.limit
        self._labels, self._version = seen, version

    @functools.cached_property
    def costs(self) -> NDArray[np.float64]:
        """Read-only and shaped like the world; `inf` where there is no way, or none in range."""
        seen, layer = self._labels, self._chart.layer
        costs = seen.costs.reshape(seen.height, seen.width)
        if costs.size < layer.size:
            costs, window = np.full((layer.height, layer.width), math.inf), costs
            costs[seen.top : seen.top + seen.height, seen.left : seen.left + seen.width] = window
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

    def cost_at(self, node: Node) -> float:
        """One entry of `costs`, without making the whole array."""
        slot = self._labels.slots(self._world._index(node))
        return math.inf if slot < 0 else float(self._labels.costs[slot])

    def __contains__(self, node: Node) -> bool:
        """Whether a node has a finite cost."""
        return self.cost_at(node) < math.inf

    def _chain(self, node: Node) -> Nodes:
        """The nodes from one that is in the field to the root that it was reached from."""
        seen, slot = self._labels, self._labels.slots(self._world._index(node))
        chain = np.empty(paths.follow_parents(seen.parents, slot, np.empty(0, np.int32)), np.int32)
        paths.follow_parents(seen.parents, slot, chain)
        return self._world._nodes(seen.nodes(chain))

    def _result(self, nodes: Nodes, cost: float, reason: PartialReason | None = None) -> PathResult:
        status = PathStatus.PARTIAL if reason else PathStatus.COMPLETE
        has_links = self._chart.layer.has_edges
        links = price_steps(self._chart, nodes)[1].nonzero()[0] if has_links else NO_LINKS
        result = PathResult(self._world, self._chart, reason, status, nodes, cost, 0, links)
        result._version = self._version
        return result


class DistanceField(_Field):
    """The cost from every node to a goal, and the way there."""

    travel = BACKWARD

    def path_from(self, node: Node) -> PathResult:
        """The cheapest path to the goal.

        From a node with no cost, or one whose way an edit has spoilt, an ordinary search gives the
        path; but beyond `max_cost` the result is that node alone, and partial.
        """
        cost = self.cost_at(node)
        if cost < math.inf and (path := self._result(self._chain(node), cost)).is_valid():
            return path
        if cost < math.inf or self._limit == math.inf:
            return find_path(self._world, node, self._source, profile=self._profile)
        alone = self._world._nodes(np.array([self._world._index(node)]))
        return self._result(alone, 0.0, PartialReason.UNREACHABLE)

    def next_steps(self, nodes: ArrayLike) -> Nodes:
        """For each node of an array, the next on its way. With none to take, the node itself."""
        indices, seen = self._world._indices(nodes), self._labels
        slots = seen.slots(indices)
        parents = np.where(slots < 0, paths.NO_PARENT, seen.parents[slots])
        following = np.where(parents < 0, indices, seen.nodes(parents))
        return self._world._nodes(following).reshape(np.shape(nodes))


class Reachable(_Field):
    """The cost from a start to every node within its range, and the way there."""

    travel = FORWARD

    def path_to(self, node: Node) -> PathResult:
        """The cheapest path to a node; if that is out of range, to the closest that is not.

        If an edit has spoilt that path, the range is worked out again for it.
        """
        path = self._path_to(node)
        if path.is_valid():
            return path
        return reachable(self._world, self._source, self._limit, profile=self._profile).path_to(
            node
        )

    def _path_to(self, node: Node) -> PathResult:
        cost = self.cost_at(node)
        if cost < math.inf:
            return self._result(self._chain(node)[::-1].copy(), cost)
        seen, world, target = self._labels, self._world, self._world._index(node)
        slots = np.flatnonzero(seen.costs < math.inf)
        distances = world._distances(seen.nodes(slots), target)
        closest = slots[np.lexsort((seen.costs[slots], distances))[:1]]
        nodes = self._chain(world._nodes(seen.nodes(closest))[0])[::-1].copy()
        blocked = self._chart.layer.costs[target] == math.inf
        reason = PartialReason.GOAL_BLOCKED if blocked else PartialReason.UNREACHABLE
        return self._result(nodes, float(seen.costs[closest[0]]), reason)


F = TypeVar("F", bound=_Field)


class FieldJob(Generic[F]):
    """Floods a slice at a time. Edits restart it a few times; after that it arrives outdated."""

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
        self._restarts = 0

    def advance(self, budget: int) -> int:
        chart = self.chart
        if chart.groundwork:
            return chart.lay_groundwork(budget)
        if self.space is None or (self._version != chart.version and self._restarts < _RESTARTS):
            self._restarts += self.space is not None
            self.space = self.space or workspace.acquire()
            self._version: int = chart.version
            self._chore: Chore[Labels] | None = Chore(self._flood, self.space)
        assert self._chore is not None
        work = self._chore.advance(budget)
        if self._chore.done:
            self.result = self._kind(self, self._chore.value, self._version)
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

    def _flood(self, meter: Meter, space: Workspace) -> Steps[Labels]:
        seeds, layer = self._seeds, self.chart.layer
        nodes = (
            seeds.members(self.world) if isinstance(seeds, GoalSet) else np.array([seeds], np.int32)
        )
        rules = workspace.flood_rules(self._kind.travel, self.limit)
        yield from space.flood(meter, layer, rules, nodes)
        return (yield from labels.export(meter, space, layer))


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

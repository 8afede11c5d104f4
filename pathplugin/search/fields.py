"""Floods: the cost from everywhere to one goal, and from one start to everywhere in range."""

import functools
import math
from collections.abc import Iterator
from typing import Any, ClassVar, Generic, NoReturn, TypeVar, Unpack, cast

import numpy as np
from numpy.typing import ArrayLike, NDArray

from pathplugin.engine import workspace
from pathplugin.engine.exports import Export
from pathplugin.engine.flood import Flood
from pathplugin.engine.workspace import Workspace
from pathplugin.runtime import checks
from pathplugin.runtime.costs import ROUNDING
from pathplugin.runtime.memory import free_surplus
from pathplugin.runtime.tasks import LONGEST_SLICE, Task, run_to_end
from pathplugin.search.directions import Slopes, find_directions
from pathplugin.search.fleeing import confine, refuges
from pathplugin.search.flooding import flood, flood_through_edits
from pathplugin.search.goals import GoalSet, as_set, resolve
from pathplugin.search.options import FieldOptions
from pathplugin.search.results import PartialReason, PathResult, frozen, price_path
from pathplugin.search.search import find_path
from pathplugin.topology.base import Topology, is_blocked, measure_from
from pathplugin.topology.numbering import Node, Nodes
from pathplugin.topology.sight import NEEDS_CELLS
from pathplugin.worlds.overlays import OverlaidKey, OverlaidView, options_of, overlaid, profile_key
from pathplugin.worlds.profile import Profile
from pathplugin.worlds.view import View
from pathplugin.worlds.world import World, check_world

_shared = functools.lru_cache(maxsize=16)(Flood)  # only a flood that is repaired writes to it


class _Field:
    _is_backward: ClassVar[bool]

    def __init__(self, job: "FieldJob[Any]", seen: Export, is_current: bool) -> None:
        self._world, self._key, self._labels = job.world, job.view.key, seen
        self._roots, self._limit = job.roots, job.limit
        self._costs: NDArray[np.float64] | None = None
        self._version = job.world.views.version_for(self._key) if is_current else -1

    @property
    def costs(self) -> NDArray[np.float64]:
        """Read-only and shaped like the world; `inf` where there is no way, or none in range."""
        if self._costs is None:
            world, costs = self._world.views.plain.topology, self._labels.costs
            if len(costs) < world.size:
                left, top, width, height = self._labels.window
                costs, window = np.full((world.height, world.width), math.inf), costs
                costs[top : top + height, left : left + width] = window.reshape(height, width)
            self._costs = frozen(self._world.numbering.shaped(costs))
        return self._costs

    @property
    def nodes(self) -> Nodes:
        """Every node that has a finite cost."""
        return self._world.numbering.nodes(
            self._labels.nodes(np.flatnonzero(self._labels.costs < math.inf))
        )

    @property
    def outdated(self) -> bool:
        """Whether the world has been edited since this was worked out."""
        return self._version != self._world.views.version_for(self._key)

    def cost_at(self, node: ArrayLike) -> Any:
        """The cost of a node, or an array of them, without making all of `costs`."""
        seen, world = self._labels, self._world
        if world.numbering.is_one(node):
            slot = seen.slots(world.numbering.index(node))
            return math.inf if slot < 0 else float(seen.costs[slot])
        slots = seen.slots(world.numbering.indices(node))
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

    def __reduce__(self) -> NoReturn:
        raise TypeError("a field cannot be copied or pickled: store its costs, or make it again")

    def _topology(self, nodes: Nodes | None = None) -> Topology:
        return self._world.views.topology(
            self._key, None if nodes is None else lambda: nodes[nodes >= 0]
        )

    def _options(self) -> Any:
        return options_of(self._key, self._world.numbering)

    def _path(self, index: int, reason: PartialReason | None = None) -> PathResult | None:
        """The path between a node in the field and its root; None if an edit has spoilt it."""
        world, key, seen, plain = self._world, self._key, self._labels, self._world.views.plain
        chain = seen.way_to_root(plain.topology, index)
        nodes = world.numbering.nodes(chain if self._is_backward else chain[::-1])
        cost = float(seen.costs[seen.slots(index)])
        if self._roots.extra is not None:
            cost = cost - seen.costs[seen.slots(int(chain[-1]))] if self.outdated else math.inf
        elif not self.outdated and not plain.topology.has_edges:
            return PathResult(world, key, reason, nodes, cost, 0)
        walkable, cost_now, links = price_path(world, key, nodes)
        if len(walkable) < len(nodes) or cost_now > cost * ROUNDING:
            return None
        return PathResult(world, key, reason, nodes, cost_now, 0, links)


class DistanceField(_Field):
    """The cost from every node to a goal, and the way there."""

    _is_backward = True

    def path_from(self, node: Node) -> PathResult:
        """The cheapest path to the goal.

        From a node with no cost, or one whose way an edit has spoilt, an ordinary search gives the
        path; but beyond `max_cost` the result is that node alone, and partial.
        """
        index = self._world.numbering.index(node)
        if path := read_path(self, index):
            return path
        if node in self or self._limit == math.inf or (self.next_steps(node) != node).any():
            self._roots.lay_out(self._world.views.plain.topology)
            return find_path(self._world, node, self._roots, **self._options())
        alone, reason = self._world.numbering.nodes(np.array([index])), PartialReason.UNREACHABLE
        return PathResult(self._world, self._key, reason, alone, 0.0, 0)

    def next_steps(self, nodes: ArrayLike) -> Nodes:
        """For each node of an array, the next on its way.

        It is the node itself at the goal, where there is no way, outside the world, and where an
        edit has blocked the step. From a blocked cell, it is the best step off.
        """
        numbering = self._world.numbering
        indices = numbering.indices(nodes, strays=True)
        self._labels.step_downhill(self._topology(indices), indices, self.outdated)
        steps = numbering.nodes(indices)
        if indices.min(initial=0) < 0:
            strays = np.reshape(nodes, steps.shape)[indices < 0]
            steps[indices < 0] = strays.clip(-(2**31), 2**31 - 1)
        return steps.reshape(np.shape(nodes))

    def directions(self, points: ArrayLike) -> NDArray[np.float64]:
        """For a point in world coordinates, or each of an array, a unit vector along its way.

        It is zero in the goal's cell, where there is no way, and at the centre of a link's cell.
        """
        if self._world.is_graph:
            raise ValueError(f"directions {NEEDS_CELLS}")
        plain: Any = self._world.views.plain.topology
        vectors = plain.fold(checks.points("points", points, plain.NODE_LENGTH))
        world = self._filled_job().view.topology
        slopes = Slopes(is_outdated=self.outdated)
        slopes.costs, slopes.parents = self._labels.costs, self._labels.parents
        find_directions(world, self._labels.window, slopes, vectors)
        return vectors  # type: ignore[no-any-return]

    def flee(self, factor: float = 1.2) -> "DistanceField":
        """A field that leads away. Every node is a goal, and starts from -`factor` × its cost here.

        The higher the factor, the nearer to the threat an agent will pass to get farther from it.
        """
        factor, job = checks.at_least("factor", factor, 0), self._filled_job()
        nodes, starts = refuges(job.view.topology, self._labels, factor)
        if len(nodes) == 0:
            return self
        lowest = starts.min()  # a flood's costs cannot be negative
        job.roots = GoalSet(nodes, 0.0, starts - lowest)
        if self._limit < math.inf:
            job.limit = -factor * self._labels.costs.min() - lowest
        flight = job.finish()
        flight._labels.costs[:] += lowest
        if self._limit < math.inf:
            confine(flight._labels, self._labels)
        flight._version = self._version
        return flight

    def _filled_job(self) -> "FieldJob[DistanceField]":
        """One that sees the world as this field did, and whose topology can be read."""
        under = profile_key(self._key)
        job = FieldJob(DistanceField, self._world, self._roots, None, under and under.profile())
        view = job.filled_view()
        if isinstance(self._key, OverlaidKey):
            job.view = cast("View", OverlaidView(view, self._key))
        return job


def read_path(field: DistanceField, index: int) -> PathResult | None:
    """The path from a node's index, if the field holds one that no edit has spoilt."""
    slot = field._labels.slots(index)
    return field._path(index) if slot >= 0 and field._labels.costs[slot] < math.inf else None


class Reachable(_Field):
    """The cost from a start to every node within its range, and the way there."""

    _is_backward = False

    def path_to(self, node: Node) -> PathResult:
        """The cheapest path to a node; if that is out of range, to the closest that is not.

        If an edit has spoilt that path, the range is worked out again for it.
        """
        index = self._world.numbering.index(node)
        if path := self._path(index) if node in self else self._path_towards(index):
            return path
        start = self._world.numbering.nodes(self._roots.indices)[0]
        fresh = reachable(self._world, start, self._limit, **self._options())
        return fresh.path_to(node)

    def _path_towards(self, target: int) -> PathResult | None:
        seen = self._labels
        slots = np.flatnonzero(seen.costs < math.inf)
        nodes = seen.nodes(slots)
        world, distances = self._topology(np.array([target], np.int32)), np.empty(len(nodes))
        measure_from(world, target, nodes, distances)
        closest = nodes[np.lexsort((seen.costs[slots], distances))[0]]
        blocked = is_blocked(world, target)
        reason = PartialReason.GOAL_BLOCKED if blocked else PartialReason.UNREACHABLE
        return self._path(int(closest), reason)


F = TypeVar("F", bound=_Field)


class FieldJob(Generic[F]):
    """Floods a slice at a time. The first edit restarts it, in a way that can be repaired."""

    wants_tables, can_travel = False, True

    def __init__(
        self, kind: type[F], world: World, source: Any, max_cost: Any,
        profile: Profile | None, is_scheduled: bool = False, options: Any = None,
    ) -> None:  # fmt: skip
        check_world(world)
        if options:
            for name in options.keys() - FieldOptions.__annotations__:
                raise TypeError(checks.unknown("option", name, FieldOptions.__annotations__))
            profile = profile if options.get("profile") is None else options["profile"]
        self.world, self.profile, self._kind = world, profile, kind
        self.roots = as_set(
            resolve(world, source) if kind._is_backward else world.numbering.index(source)
        )
        unlimited = max_cost is None or max_cost == math.inf
        self.limit = math.inf if unlimited else checks.at_least("max_cost", max_cost, 0)
        self.view = world.views.kept(profile) if is_scheduled else world.views.casual(profile)
        if options:
            self.view = overlaid(self.view, world.views.plain, world.numbering, options)
        self.result: F | None = None
        self.space: Workspace | None = None
        self._task: Task[tuple[Export, bool]] | None = None
        self._version, self._is_repairable = 0, False

    def advance(self, budget: int) -> int:
        view = self.view
        if not view.is_filled:
            return view.fill(budget)
        space, self.space = self.space, None  # it is put back only if nothing interrupts
        is_edited = space is not None and self._version != view.version
        can_mend = self._is_repairable and self._version >= view.invalidated_at
        if space is None or self._task is None or (is_edited and not can_mend):
            self._is_repairable |= is_edited
            space, self._version = space or workspace.acquire(), view.version
            steps = flood_through_edits if self._is_repairable else flood
            self._task = Task(steps, space, view, self._problem(), self.roots)
        work = 0 if self._task.done else self._task.advance(budget)
        if self._task.done and not view.is_lent:
            self.result = self._kind(self, *self._task.value)
        self.space = space
        return work

    def estimate_work(self) -> float:
        world = self.view.topology
        return min(float(world.size), 3 * min(1 + self.limit / world.typical_cost, 1e6) ** 2)

    def release(self) -> int:
        space, self.space, self._task = self.space, None, None
        return space.release() if space else 0

    def finish(self) -> F:
        """All at once, in place of `advance`."""
        space, view = workspace.acquire(), self.filled_view()
        field = self._kind(self, *run_to_end(flood, space, view, self._problem(), self.roots))
        if space.release():
            free_surplus()
        return field

    def filled_view(self) -> View:
        while not self.view.is_filled:
            self.view.fill(LONGEST_SLICE)
        return self.view

    def _problem(self) -> Flood:
        make = Flood if self._is_repairable or self.roots.extra else _shared
        return make(self._kind._is_backward, self.limit, self.roots.extra)


def distance_field(
    world: World, goal: Any, *, max_cost: float | None = None, **options: Unpack[FieldOptions]
) -> DistanceField:
    """The cost from every node to a goal: a node, an `AnyOf` or a `Within`."""
    return FieldJob(DistanceField, world, goal, max_cost, None, False, options).finish()


def reachable(
    world: World, start: Node, max_cost: float, **options: Unpack[FieldOptions]
) -> Reachable:
    """Everywhere that an agent can get to for `max_cost`, in time that grows with that range."""
    return FieldJob(Reachable, world, start, max_cost, None, False, options).finish()

"""The one search that a group shares. Its result is a flow (see flows.py).

One member's path, which the tables make cheap, tells where the way ends. From there a search runs
backwards, directed at the group, until it has covered every member with room to spare. It takes no
notice of edits: the ways that it gives are checked when they arrive.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from pathplugin.crowd.commands import find_starts
from pathplugin.crowd.ground import (
    NO_NODE,
    Ground,
    barriers_between,
    is_barred,
    length,
    nodes_round,
    open_node_in,
    place_near,
    place_of,
    sees,
)
from pathplugin.crowd.habitats import Habitat
from pathplugin.crowd.readings import find_place
from pathplugin.crowd.records import Flow
from pathplugin.crowd.roster import Point, Roster, Slots
from pathplugin.engine import flood
from pathplugin.engine.best_first import PAUSED, Search, best_first, list_steps
from pathplugin.engine.exports import export
from pathplugin.engine.labels import Label, has_seen
from pathplugin.engine.workspace import Workspace
from pathplugin.jit import Int32, Span, entry, kernel, struct
from pathplugin.runtime.memory import zeros
from pathplugin.runtime.tasks import CALL_WORK, Meter, Steps, Task
from pathplugin.search.job import PathJob
from pathplugin.search.results import PathResult
from pathplugin.topology.base import BY_EDGE, WALKING, Step, Topology, distance_to, own_ways
from pathplugin.topology.numbering import Nodes

_SLICE = 1500  # nodes between two looks at whether the group is covered
_BARRIERS_PER_WORK = 8
_SPARE_STEPS = 8
_NO_NODES = np.empty(0, np.int32)


class Target(NamedTuple):
    goal: Any  # as a search takes it
    point: Point
    within: float
    in_sight: bool


class SharedWay(NamedTuple):
    """It keeps alive all that its followers hold the address of."""

    flow: Flow
    ground: Ground
    path: PathResult  # of the member that was farthest away
    version: int  # of the view, when the search began


@struct
class Gathering(flood.Flood):
    """A flood backwards from the goal, directed at the ball that holds the group."""

    ground: Ground
    x: float
    y: float
    z: float
    radius: float
    weight: float
    last_key: float

    @kernel
    def price(self, world: Topology, node: int, step: Step) -> float:
        if len(self.ground.barriers) and step.direction != BY_EDGE:
            x, y, _ = place_of(world, self.ground, node)
            to_x, to_y, _ = place_near(world, self.ground, step.node, x, y)
            if is_barred(self.ground, x, y, to_x, to_y):
                return math.inf
        return step.cost_back

    @kernel
    def expand(self, world: Topology, search: Search, node: int, label: Label) -> None:
        list_steps(world, self, search, node, label.cost, own_ways(world, node))
        if len(self.ground.barriers):
            x, side = place_of(world, self.ground, node)[0], self.ground.side
            first, last = barriers_between(self.ground, x - side, x + side)
            search.work += 1 + (last - first) // _BARRIERS_PER_WORK

    @kernel
    def key(self, world: Topology, search: Search, node: int, cost: float) -> float:
        away = distance_to(world, WALKING, node, self.x, self.y, self.z)
        return cost + self.weight * max(away - self.radius, 0.0)

    @kernel
    def is_goal(self, world: Topology, search: Search, node: int, cost: float) -> bool:
        return search.key > self.last_key


class GroupJob:
    """A job for a scheduler."""

    wants_tables = True

    def __init__(
        self, roster: Roster, slots: Slots, habitat: Habitat, ground: Ground, target: Target,
        options: dict[str, Any],
    ) -> None:  # fmt: skip
        self._roster, self._slots, self._habitat, self._ground = roster, slots, habitat, ground
        self._target, self._options = target, options | {"max_nodes": None, "smooth": False}
        self._task: Task[SharedWay] | None = None
        self._invalidated_at = 0
        self._space: Workspace | None = None
        self.space: Workspace | None = None
        self.result: SharedWay | None = None

    def advance(self, budget: int) -> int:
        if not self._habitat.view.is_filled:
            return self._habitat.view.fill(budget)
        if self._invalidated_at != self._habitat.view.invalidated_at:
            self._task, self._invalidated_at = None, self._habitat.view.invalidated_at
        # These are put back only if nothing interrupts.
        task, self._task, self.space = self._task, None, None
        task = task or Task(self._search)
        work = task.advance(budget)
        self._task, self.space, self.result = task, self._space, task.value if task.done else None
        return work

    def estimate_work(self) -> float:
        """That of one unit's path: it stands for many, so it should not wait behind them."""
        roster, world = self._roster, self._roster.topology
        away = math.dist(find_place(roster.units, self._slots[0])[:2], self._target.point[:2])
        return min(away / self._ground.side, world.width + world.height)

    def release(self) -> int:
        space, self.space, self._task = self.space, None, None
        return space.release() if space else 0

    def _search(self, meter: Meter) -> Steps[SharedWay]:
        roster, view, ground = self._roster, self._habitat.view, self._ground
        world, ways, version = roster.topology, view.topology, view.version
        starts = np.empty_like(self._slots)
        find_starts(world, roster.units, self._slots, ground, starts)
        is_clear = ways.array("costs")[starts] < math.inf
        starts = starts[is_clear] if is_clear.any() else starts[:1]
        meter.left -= CALL_WORK + len(starts) // 4
        path, space = yield from self._lead(meter, starts)
        end = roster.world.numbering.index(path.nodes[-1])

        problem = Gathering(True, math.inf)
        problem.ground = ground
        _enclose(ways, problem, starts)
        flood.start(space, ways, problem, _advance)
        yield from flood.add_roots(meter, space, self._roots(meter, end))
        outcome, covered = PAUSED, 0
        while outcome == PAUSED:
            outcome = space.run(min(max(meter.left, 1), _SLICE))
            if covered < len(starts):
                covered = _count_covered(ways, space.search, starts, covered)
                spare = (_SPARE_STEPS + 2 * math.sqrt(len(starts))) * ways.typical_cost
                problem.last_key = space.search.key + spare if covered == len(starts) else math.inf
            yield from meter.spend(space.search.work + CALL_WORK)

        seen = yield from export(meter, space)
        flow = Flow(end=end, is_short=path.reason is not None)
        flow.left, flow.top, flow.width, flow.height = seen.window
        flow.costs, flow.parents = seen.costs, seen.parents
        flow.checked = zeros(len(seen.parents), np.int32)
        return SharedWay(flow, ground, path, version)

    def _lead(self, meter: Meter, starts: Nodes) -> Steps[tuple[PathResult, Workspace]]:
        world, nodes = self._roster.world, self._roster.world.numbering.nodes(starts)
        offsets = self._habitat.view.topology.waypoints(nodes)[:, :2] - self._target.point[:2]
        start = nodes[(offsets**2).sum(axis=1).argmax()]
        job = PathJob(
            world, start, self._target.goal, {**self._options}, self._habitat.profile, True
        )
        while job.result is None or job.space is None:
            work = job.advance(max(meter.left, 1))
            self._space = job.space
            yield from meter.spend(work or 1)
        return job.result, job.space

    def _roots(self, meter: Meter, end: int) -> Nodes:
        """The end, and the other nodes that will do: those in range, or beside a barred end."""
        world, ground, (_, point, within, in_sight) = (
            self._roster.topology,
            self._ground,
            self._target,
        )
        reach = within or (ground.side if len(ground.barriers) else 0.0)
        where = world, ground, *point, reach, in_sight or not within
        roots = np.full(1 + (_list_roots(*where, _NO_NODES) if reach else 0), end, np.int32)
        if len(roots) > 1:
            _list_roots(*where, roots[1:])
        meter.left -= len(roots) // 2
        return roots


@entry
def _enclose(world: Topology, problem: Gathering, starts: Span[Int32]) -> None:
    count = len(starts)
    for index in range(count):
        x, y, z = world.position(starts[index])
        problem.x, problem.y, problem.z = (
            problem.x + x / count,
            problem.y + y / count,
            problem.z + z / count,
        )
    for index in range(count):
        away = distance_to(world, WALKING, starts[index], problem.x, problem.y, problem.z)
        problem.radius = max(problem.radius, away)
    problem.weight = 0.0 if world.has_short_cuts(WALKING) else world.min_cost
    problem.last_key = math.inf


@entry
def _advance(world: Topology, problem: Gathering, search: Search, budget: int) -> int:
    search.work = 0
    return best_first(world, problem, search, budget)


@entry
def _count_covered(world: Topology, search: Search, starts: Span[Int32], count: int) -> int:
    """How many of the first starts the search has seen, of which `count` are known."""
    while count < len(starts) and has_seen(world, search.labels, starts[count]):
        count += 1
    return count


@entry
def _list_roots(
    world: Topology, ground: Ground, x: float, y: float, z: float, reach: float, in_sight: bool,
    roots: Span[Int32],
) -> int:  # fmt: skip
    """Count the open nodes within reach of a point, and write those that fit."""
    count = 0
    left, right, top, bottom = nodes_round(world, ground, x, y, reach)
    for row in range(top, bottom + 1):
        for column in range(left, right + 1):
            node = open_node_in(world, ground, column, row)
            here_x, here_y, here_z = place_near(world, ground, max(node, 0), x, y)
            if node == NO_NODE or length(length(here_x - x, here_y - y), here_z - z) > reach:
                continue
            if not in_sight or sees(world, ground, here_x, here_y, x, y):
                if count < len(roots):
                    roots[count] = node
                count += 1
    return count

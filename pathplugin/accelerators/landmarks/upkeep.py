"""Placing landmarks, and repairing their distances after edits."""

import itertools
import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from pathplugin.accelerators.base import Accelerator
from pathplugin.accelerators.components import UNKNOWN, Forest, main_component
from pathplugin.accelerators.landmarks import distances
from pathplugin.accelerators.landmarks.bound import (
    GRAPH_LANDMARKS,
    GRID_LANDMARKS,
    UNREACHED,
    LandmarkTable,
)
from pathplugin.engine import workspace
from pathplugin.runtime import memory
from pathplugin.runtime.tasks import CALL_WORK, Meter, Steps, Task
from pathplugin.topology.base import Topology, typical_cost
from pathplugin.topology.edits import Edit
from pathplugin.topology.numbering import Nodes

_EDITS_LISTED = 64  # for each landmark, before they are merged
_SEARCHED_PER_REPAIR = 4  # nodes of searching that pay for one of repair
_TOLERATED = 1 / 256  # slack, as a part of the cost of crossing the world


class Landmarks(Accelerator):
    """Places landmarks one by one, each as far as can be from those before it.

    A cost that falls gives landmarks slack, until a flood from the edits has repaired them. While
    edits go on, that is done only where the slack has grown large, and as searches pay for it.
    Rises only weaken the bounds, until new landmarks are worth their price.
    """

    is_slow = True
    record: LandmarkTable
    _floor: NDArray[np.float64] | None

    def __init__(self, world: Topology, forest: Forest) -> None:
        super().__init__(world)
        self.record = LandmarkTable(per_node=GRID_LANDMARKS if world.HAS_CELLS else GRAPH_LANDMARKS)
        self.record.slack = np.zeros(self.record.per_node, np.int32)
        self._forest = forest

    @property
    def is_due(self) -> bool:
        return self.record.ready < self.record.per_node

    @property
    def can_wait(self) -> bool:
        if self.building:
            return False
        is_quiet = not 0 <= self.searched - self._searched_at_breach < self.world.size // 4
        return not is_quiet and self._most_urgent() is None

    @property
    def price(self) -> float:
        is_worn = 4 * self._edited > math.sqrt(self.world.size)
        return 4 * self.record.per_node * self.world.size if is_worn else math.inf

    def rebuild(self) -> None:
        table, self._floor = self.record, None
        table.ready, table.placed, table.edition = 0, 0, table.edition + 1
        self._edited = self.searched = self._searched_at_breach = 0
        self._saved, self._searched_when_saved = self.world.size, 0
        self._had_edges = self.world.has_edges
        # For each landmark begun, the edits that no repair has begun on, and their breaches.
        self._backlogs: list[list[Nodes]] = []
        self._breaches = np.zeros(table.per_node)
        self._repair: _Repair | None = None
        self.building = Task(_place, self.world, table, self._forest, self._backlogs)

    def note(self, edit: Edit) -> None:
        if self._had_edges != self.world.has_edges:  # distances are measured differently now
            self.rebuild()
        if not self._backlogs:
            return
        self._edited += len(edit.changed)
        if self._is_above_floor(edit) or not edit.eased:
            return
        world, table, too_many = self.world, self.record, self.world.size // 4 + 64
        if len(edit.around) > too_many:
            self.rebuild()
            return
        distances.adopt(world, table, edit.changed, table.placed)
        seeds, breaches = edit.around.copy(), np.zeros(len(self._backlogs))
        seeds = seeds[: distances.keep_short_cuts(world, table, seeds, breaches)].copy()
        if len(seeds):  # a storm that clears has none
            self._floor, self._searched_at_breach = None, self.searched
            self._breaches[: len(breaches)] += breaches
            table.edition += 1
            self._publish()
            for backlog in itertools.compress(self._backlogs, breaches):
                backlog.append(seeds)
                if len(backlog) > _EDITS_LISTED:
                    backlog[:] = [np.unique(np.concatenate(backlog))]
                    if len(backlog[0]) > too_many:
                        self.rebuild()

    def work(self, budget: int) -> int:
        """Repair a landmark if that is urgent, or if all are placed. Otherwise go on placing."""
        landmark = self._most_urgent()
        if landmark is None and self.building:
            work = super().work(budget)
        else:
            work = self._work_on_repair(self.record.ready if landmark is None else landmark, budget)
            self._saved = max(self._savings() - work, -budget)
            self._searched_when_saved = self.searched
        self._publish()
        return work

    def move_to(self, world: Topology) -> None:
        self.world = world
        if self.building or self._repair:
            self.rebuild()

    def _work_on_repair(self, landmark: int, budget: int) -> int:
        if self._repair is None:
            edits, self._backlogs[landmark] = self._backlogs[landmark], []
            task = Task(_repair, self.world, self.record, landmark, edits)
            self._repair = _Repair(task, landmark, self._breaches[landmark])
            self._breaches[landmark] = 0
        work = self._repair.task.advance(budget)
        if self._repair.task.done:
            self._repair = None
        return work

    def _most_urgent(self) -> int | None:
        """Where not all can be kept up, a few with little slack guide best: so, the first."""
        if self._savings() <= 0:
            return None
        if self._repair:
            return self._repair.landmark
        table, world = self.record, self.world
        tolerated = _TOLERATED * world.typical_cost * math.sqrt(world.size)
        breaches = self._breaches[: table.placed].tolist()
        return next(
            (i for i, each in enumerate(breaches) if each * table.quantum > tolerated), None
        )

    def _savings(self) -> int:
        earned = max(self.searched - self._searched_when_saved, 0) // _SEARCHED_PER_REPAIR
        return min(self._saved + earned, self.world.size)

    def _publish(self) -> None:
        table, slack = self.record, self._breaches.copy()
        if self._repair:  # a path over a new breach might meet the flood's front on both sides
            _, landmark, breach = self._repair
            slack[landmark] += 2 * breach if slack[landmark] else breach
        table.array("slack")[:] = np.minimum(slack, UNREACHED)
        table.placed = max(len(self._backlogs) - (self.building is not None), 0)
        table.ready = next(
            (i for i, each in enumerate(slack[: table.placed]) if each), table.placed
        )

    def _is_above_floor(self, edit: Edit) -> bool:
        """Whether a large edit leaves no cell cheaper than in a world for which the distances held.

        They then still do, as when one map of danger replaces another.
        """
        if edit.costs_before is None or edit.opened or self.is_due:
            return False
        floor, self._floor = edit.costs_before if self._floor is None else self._floor, None
        if not (self.world.array("costs") >= floor).all():
            return False
        self._floor = floor
        self._edited *= not edit.eased  # costs that come and go are not worth new landmarks
        return True


class _Repair(NamedTuple):
    task: Task[None]
    landmark: int
    breach: float


def _place(
    meter: Meter, world: Topology, table: LandmarkTable, forest: Forest, backlogs: list[list[Nodes]]
) -> Steps[None]:
    if not len(table.distances):
        table.distances = memory.table(meter, table.per_node * world.size, np.int32)
    typical = typical_cost(world.array("costs")) if world.HAS_CELLS else world.typical_cost
    # Leave room for a path that winds across the world hundreds of times.
    table.quantum = 2.0 ** math.ceil(math.log2(typical * 512 * math.sqrt(world.size) / UNREACHED))
    place, home, space = distances.NO_NODE, main_component(world, forest), workspace.Workspace()

    def clear(first: int, last: int) -> None:
        nonlocal place
        within = home if forest.ready else UNKNOWN
        place = distances.clear(world, table, forest, within, len(backlogs) - 1, first, last, place)

    for landmark in range(table.per_node):
        backlogs.append([])
        # The first pass also waits for the system to supply the memory.
        yield from meter.sweep(world.size, 3 if landmark else 1, clear)
        place = max(place, 0)
        table.distances[place * table.per_node + landmark] = 0
        roots = np.array([place], np.int32)
        yield from distances.lower_from(
            meter, space, world, table, landmark, roots, is_repair=False
        )
    yield from _free(meter, space)


def _repair(
    meter: Meter, world: Topology, table: LandmarkTable, landmark: int, edits: list[Nodes]
) -> Steps[None]:
    space, roots = workspace.acquire(), np.concatenate(edits)
    meter.left -= 5 * CALL_WORK
    yield from distances.lower_from(meter, space, world, table, landmark, roots, is_repair=True)
    yield from _free(meter, space)
    space.release()


def _free(meter: Meter, space: workspace.Workspace) -> Steps[None]:
    count = space.chunks_used
    space.shed()
    return meter.sweep(count, 1 / memory.FREEING_WORK, lambda a, b: memory.free_surplus(b - a))

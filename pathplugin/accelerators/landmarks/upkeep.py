"""Placing landmarks, and repairing their distances after edits."""

import math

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
_PATIENCE = 8


class Landmarks(Accelerator):
    """Places landmarks one by one, each as far as can be from those before it.

    After a cost falls, no landmark is trusted until a flood from the edit has repaired it. Rises
    only weaken the bounds, until new landmarks are worth their price.
    """

    is_slow = True
    record: LandmarkTable
    _floor: NDArray[np.float64] | None

    def __init__(self, world: Topology, forest: Forest) -> None:
        super().__init__(world)
        self.record = LandmarkTable(per_node=GRID_LANDMARKS if world.HAS_CELLS else GRAPH_LANDMARKS)
        self._forest = forest
        # Edits that have come since it was last whole, each after some work, and when the last did.
        self._setbacks, self._has_worked, self._searched_at_setback = 0, False, 0

    @property
    def is_due(self) -> bool:
        return self.record.ready < self.record.per_node

    @property
    def is_outrun(self) -> bool:
        is_recent = 0 <= self.searched - self._searched_at_setback < self.world.size
        return self._setbacks > _PATIENCE and is_recent

    @property
    def price(self) -> float:
        is_worn = 4 * self._edited > math.sqrt(self.world.size)
        return 4 * self.record.per_node * self.world.size if is_worn else math.inf

    def rebuild(self) -> None:
        self._distrust()
        self._edited = self.searched = self._repaired = 0
        self._had_edges = self.world.has_edges
        # For each landmark begun, the edits that it has yet to be repaired for.
        self._backlogs: list[list[Nodes]] = []
        self._repairing: Task[None] | None = None
        self.building = Task(_place, self.world, self.record, self._forest, self._backlogs)

    def note(self, edit: Edit) -> None:
        if self._had_edges != self.world.has_edges:  # distances are measured differently now
            self.rebuild()
        if not self._backlogs:
            return
        self._edited += len(edit.changed)
        if self._is_above_floor(edit) or not edit.eased:
            return
        too_many, seeds = self.world.size // 4 + 64, edit.around
        if len(seeds) <= too_many:
            distances.adopt(self.world, self.record, edit.changed, self._placed())
            seeds = self._shortened(seeds)
        if len(seeds) > too_many:
            self.rebuild()
        elif len(seeds):
            self._distrust()
            self._setbacks, self._has_worked = self._setbacks + self._has_worked, False
            self._searched_at_setback = self.searched
            for backlog in self._backlogs:
                backlog.append(seeds)
                if len(backlog) > _EDITS_LISTED:
                    backlog[:] = [np.unique(np.concatenate(backlog))]
            if max(len(backlog[0]) for backlog in self._backlogs) > too_many:
                self.rebuild()

    def work(self, budget: int) -> int:
        """Repair the first landmark that cannot be trusted; with none, go on placing them."""
        table, backlogs = self.record, self._backlogs
        if self._repairing is None and table.ready < self._placed():
            self._repaired, edits = table.ready, backlogs[table.ready]
            self._repairing = Task(_repair, self.world, table, table.ready, edits.copy())
            edits.clear()
        work = self._repairing.advance(budget) if self._repairing else super().work(budget)
        if self._repairing and self._repairing.done:
            self._repairing = None
        finished = self._repaired if self._repairing else self._placed()
        while table.ready < finished and not backlogs[table.ready]:
            table.ready += 1
        self._setbacks, self._has_worked = self._setbacks * self.is_due, True
        return work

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

    def _shortened(self, nodes: Nodes) -> Nodes:
        """Those that now offer a short cut, which a storm that clears does not."""
        nodes = nodes.copy()
        count = distances.keep_short_cuts(self.world, self.record, nodes, len(self._backlogs))
        return nodes[:count].copy()

    def _placed(self) -> int:
        return len(self._backlogs) - (self.building is not None)

    def _distrust(self) -> None:
        self._floor = None
        self.record.ready = 0
        self.record.edition += 1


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

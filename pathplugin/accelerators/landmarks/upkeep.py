"""Placing landmarks, and repairing their distances after edits."""

import math
from functools import partial

import numpy as np
from numpy.typing import NDArray

from pathplugin.accelerators.base import Accelerator
from pathplugin.accelerators.components import UNKNOWN, Forest, main_component
from pathplugin.accelerators.landmarks import distances, floods
from pathplugin.accelerators.landmarks.bound import (
    GRAPH_LANDMARKS,
    GRID_LANDMARKS,
    UNREACHED,
    LandmarkTable,
)
from pathplugin.accelerators.landmarks.floods import FOR_GOOD, LOWERING, RAISING, LandmarkFlood
from pathplugin.jit import entry
from pathplugin.runtime import memory
from pathplugin.runtime.tasks import CALL_WORK, LONGEST_SLICE, Meter, Steps, Task
from pathplugin.topology.base import Topology
from pathplugin.topology.edits import Edit
from pathplugin.topology.numbering import NO_NODE, NO_NODES, Nodes

_BREACHES_LISTED = 32  # for each landmark, before they are merged
_MOST_REPEATED = 8192  # nodes in a merged list, before it is worth sorting out
_SEARCHED_PER_REPAIR = 24  # nodes of searching pay for one, and one more for each useful landmark
_MOST_SAVED = 3  # for repairs: nodes of work for each of the world's
_MENDED_AT_ONCE, _FEW_BREACHES = 600, 36  # distances that an edit itself lowers, from so many nodes
_DUG_PER_WEAR = 16
_UNDONE_PER_WORK = 16
_HOPELESS = UNREACHED // 512  # slack: about the cost of crossing the world
# Either way of mending can reach most of the world, but seldom both. Lowering keeps the distances
# true, so it comes first and last. The numbers are of distances that a trial may change.
_ATTEMPTS = (LOWERING, 5000), (RAISING, 50_000), (LOWERING, FOR_GOOD)


class _Landmark:
    """One column of the table, and the edits that it has yet to be mended for."""

    def __init__(self, table: LandmarkTable, index: int) -> None:
        self.table, self.index = table, index
        self.roots: list[Nodes] = []  # at breaches
        self.repair: Task[bool] | None = None
        self.flood: LandmarkFlood | None = None  # under way
        self.is_behind = False  # so that its breaches have been merged
        self._tried: list[Nodes] = []  # the roots that a trial leaves, if it is undone

    def add(self, size: float, nodes: Nodes) -> int:
        """Put off a breach. Returns by how much its slack has risen."""
        slack = self.table.array("slack")
        before: int = slack.item(self.index)
        slack[self.index] = after = before + int(size) if before + size < _HOPELESS else UNREACHED
        self.is_behind |= _append(self.roots, nodes) and not self.flood
        return after - before

    def overhear(self, world: Topology, edit: Edit) -> None:
        """An edit has landed on its flood, which may have pruned a step on the strength of it.

        Breaches among half-mended distances do not tell what a fall in cost has gained.
        """
        table, nodes = self.table, edit.around.copy()
        if edit.eased and table.slack[self.index] < UNREACHED:
            table.slack[self.index], table.edition = UNREACHED, table.edition + UNREACHED
        if count := floods.keep_breaches(world, table, nodes, self.index, np.zeros(1)):
            _append(self.roots, nodes[:count].copy())
        if self.flood and self.flood.trial:
            _append(self._tried, edit.around)

    def mend(
        self, meter: Meter, world: Topology, spare: list[LandmarkFlood],
        attempts: tuple[tuple[int, int], ...],
    ) -> Steps[bool]:  # fmt: skip
        """All of its breaches. Returns whether that raised distances."""
        flood = self.flood = spare.pop() if spare else LandmarkFlood(self.table)
        self.is_behind = False
        for kind, trial in attempts:
            self.roots, self._tried = self.roots + self._tried, []
            floods.begin(world, flood, self.index, kind, trial)
            if (yield from self._spread(meter, world, flood)):
                break
            yield from meter.sweep(flood.logged, _UNDONE_PER_WORK, partial(floods.undo, flood))
        self.flood, self._tried, self.table.slack[self.index] = None, [], 0
        spare.append(flood)
        return flood.kind == RAISING

    def _spread(self, meter: Meter, world: Topology, flood: LandmarkFlood) -> Steps[bool]:
        """Returns whether it came to its end."""
        roots = NO_NODES
        while self.roots or flood.sown < len(roots) or flood.frontier.count:
            if flood.logged >= flood.trial > 0:
                return False
            if meter.left <= 0:
                yield
            if self.roots and flood.sown == len(roots):
                roots, self.roots, flood.sown = np.concatenate(self.roots), [], 0
                self._tried += [roots] if flood.trial else []
            degree = flood.make_room(world)
            meter.left -= CALL_WORK + floods.spread(world, flood, roots, degree, meter.left)
        return True


def _append(lists: list[Nodes], nodes: Nodes) -> bool:
    """Returns whether they had become so many that they were merged."""
    lists.append(nodes)
    if len(lists) > _BREACHES_LISTED:
        merged = np.concatenate(lists)
        lists[:] = [np.unique(merged) if len(merged) > _MOST_REPEATED else merged]
        return True
    return False


class Landmarks(Accelerator):
    """Places landmarks one by one, each as far as can be from those before it.

    A breach that its own edit cannot mend gives a landmark slack, until a flood has. While edits go
    on, searches pay for that. Where not all can be kept up, a few with little slack guide best, so
    the first comes first. Rises only weaken the bounds, until new landmarks are worth their price.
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
        is_quiet = not 0 <= self.searched - self._searched_at_breach < self.world.size // 4
        return not (self.building or is_quiet or self._is_paid_for())

    @property
    def price(self) -> float:
        return self._worn_from + 4 * self.record.per_node * self.world.size

    def rebuild(self) -> None:
        table, self._floor, self._wear, self._worn_from = self.record, None, 0.0, math.inf
        table.ready = table.useful = table.placed = 0
        table.edition += UNREACHED
        table.array("slack")[:] = self.searched = self._searched_at_breach = 0
        self._saved, self._searched_when_saved = self.world.size, 0
        self._had_edges = self.world.has_edges
        self._begun: list[_Landmark] = []
        self._spare: list[LandmarkFlood] = []
        self.building = Task(_place, self.world, table, self._forest, self._begun)

    def note(self, edit: Edit) -> bool:
        if self._had_edges != self.world.has_edges:  # distances are measured differently now
            self.rebuild()
        if not self._begun:
            return False
        worn_from, falls = self._worn_from, len(edit.changed) - len(edit.worsened)
        # Costs that come and go are not worth new landmarks.
        self._add_wear(len(edit.worsened) + falls * (1 / _DUG_PER_WEAR if edit.opened else -2))
        if self._is_above_floor(edit):
            return False
        world, table = self.world, self.record
        if edit.eased and len(edit.around) > world.size // 4 + 64:
            self.rebuild()
            return False
        if edit.opened:
            distances.adopt(world, table, edit.changed, table.placed)
        if edit.eased:
            self._note_breaches(edit, falls)
        if not self.is_due:
            return self._worn_from == worn_from
        for landmark in self._begun:
            if landmark.flood:
                landmark.overhear(world, edit)
        self._count_ready()
        return False

    def _note_breaches(self, edit: Edit, falls: int) -> None:
        table = self.record
        seeds, sizes = edit.around.copy(), np.zeros(table.placed)
        if count := floods.keep_breaches(self.world, table, seeds, 0, sizes):  # a storm has none
            self._floor, self._searched_at_breach = None, self.searched
            self._add_wear(0 if edit.opened else 2 * falls)
            seeds, breaches = seeds[:count].copy(), sizes.tolist()
            left, rise = _MENDED_AT_ONCE if count <= _FEW_BREACHES else 0, 0
            for landmark, size in zip(self._begun, breaches, strict=False):
                may_try = size and left and not (landmark.roots or landmark.flood)
                if may_try and (left := self._mend_at_once(landmark.index, seeds, left)):
                    rise = max(rise, int(size))
                elif size:
                    rise, table.ready = max(rise, landmark.add(size, seeds)), 0
            table.edition += rise

    def _mend_at_once(self, index: int, roots: Nodes, most: int) -> int:
        """Most breaches are small. Returns what is left of `most`, which is 0 if it gave up."""
        world, flood = self.world, self._spare.pop() if self._spare else LandmarkFlood(self.record)
        self._spare.append(flood)
        floods.begin(world, flood, index, LOWERING, most)
        floods.spread(world, flood, roots, flood.make_room(world), LONGEST_SLICE)
        if flood.frontier.count or flood.sown < len(roots) or flood.logged >= most:
            floods.undo(flood, 0, flood.logged)
            return 0
        return most - flood.logged

    def work(self, budget: int) -> int:
        """Mend a landmark if that is paid for, or if all are placed. Otherwise go on placing."""
        table = self.record
        if self.building and not self._is_paid_for():
            work = super().work(budget)
        else:
            landmark = self._begun[table.ready]
            task = landmark.repair or Task(landmark.mend, self.world, self._spare, _ATTEMPTS)
            landmark.repair = task
            work = task.advance(budget)
            if task.done:
                landmark.repair = None
                self._add_wear(task.value)
            self._saved = max(self._savings() - work, -2 * self.world.size)
            self._searched_when_saved = self.searched
        self._count_ready()
        return work

    def move_to(self, world: Topology) -> None:
        self.world = world
        if self.building or any(landmark.repair for landmark in self._begun):
            self.rebuild()

    def _add_wear(self, cells: float) -> None:
        """Only the searches that wear has slowed pay for new landmarks."""
        self._wear = max(self._wear + cells, 0)
        is_worn = 4 * self._wear > math.sqrt(self.world.size)
        self._worn_from = min(self._worn_from, self.searched) if is_worn else math.inf

    def _is_paid_for(self) -> bool:
        """Whether the next repair is. The later its landmark, the more must be left for others."""
        table = self.record
        if table.ready >= table.placed:
            return False
        landmark = self._begun[table.ready]
        reserve = (
            _MOST_SAVED * (table.ready > 0) if landmark.is_behind else 0.5 - 2 / (table.ready + 1)
        )
        return landmark.repair is not None or self._savings() >= reserve * self.world.size

    def _savings(self) -> int:
        searched = max(self.searched - self._searched_when_saved, 0)
        earned = searched * (self.record.useful + 1) // _SEARCHED_PER_REPAIR
        return min(self._saved + earned, _MOST_SAVED * self.world.size)

    def _count_ready(self) -> None:
        _count_ready(self.record, len(self._begun) - (self.building is not None))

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
        self._add_wear(-self._wear * edit.eased)
        return True


@entry
def _count_ready(table: LandmarkTable, placed: int) -> None:
    table.placed = table.ready = max(placed, 0)
    table.useful = 0
    for index in range(placed):
        if table.slack[index] < _HOPELESS:
            table.useful = index + 1
        if table.slack[index]:
            table.ready = min(table.ready, index)


def _place(
    meter: Meter, world: Topology, table: LandmarkTable, forest: Forest, begun: list[_Landmark]
) -> Steps[None]:
    if not len(table.distances):
        table.distances = memory.zeros(table.per_node * world.size, np.int32)
    table.quantum = distances.choose_quantum(world)
    place, home = NO_NODE, main_component(world, forest)
    spare: list[LandmarkFlood] = []

    def clear(first: int, last: int) -> None:
        nonlocal place
        within = home if forest.ready else UNKNOWN
        place = distances.clear(world, table, forest, within, len(begun) - 1, first, last, place)

    for index in range(table.per_node):
        begun.append(_Landmark(table, index))
        # The first pass also waits for the system to supply the memory.
        yield from meter.sweep(world.size, 3 if index else 1, clear)
        place = max(place, 0)
        table.distances[place * table.per_node + index] = 0
        begun[-1].add(UNREACHED, np.array([place], np.int32))
        yield from begun[-1].mend(meter, world, spare, _ATTEMPTS[-1:])

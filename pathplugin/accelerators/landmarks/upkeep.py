"""Placing landmarks, and repairing their distances after edits."""

import math
from collections import deque
from typing import NamedTuple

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
from pathplugin.accelerators.landmarks.floods import LOWERING, PLACING, RAISING
from pathplugin.engine.workspace import Workspace
from pathplugin.runtime import memory
from pathplugin.runtime.tasks import CALL_WORK, Meter, Steps, Task
from pathplugin.topology.base import Topology, typical_cost
from pathplugin.topology.edits import Edit
from pathplugin.topology.numbering import Nodes

_BREACHES_LISTED = 32  # for each landmark, before they are merged
_SEARCHED_PER_REPAIR = 2  # nodes of searching that pay for one of repair
_MEASURED_PER_WORK = 3
_DUG_PER_WEAR = 16
_HOPELESS = UNREACHED // 512  # slack: about the cost of crossing the world


class _Breach(NamedTuple):
    size: float  # in quanta
    nodes: Nodes
    may_raise: bool


class _Landmark:
    """One column of the table, and the edits that it has yet to be mended for."""

    def __init__(self, table: LandmarkTable, index: int) -> None:
        self.table, self.index = table, index
        self.breaches: list[_Breach] = []
        self.repair: Task[bool] | None = None
        self.meanwhile: deque[Nodes] | None = None  # what has eased during the flood under way
        self.is_behind = False  # so that its breaches have been merged
        self._mending = 0.0
        self._is_writing = False

    def add(self, size: float, nodes: Nodes) -> None:
        # Raising up to ground that no landmark has reached would flatten all the rest.
        self.breaches.append(_Breach(size, nodes, size < UNREACHED / 4))
        if len(self.breaches) > _BREACHES_LISTED:
            sizes, lists, _ = zip(*self.breaches, strict=True)
            self.breaches = [_Breach(sum(sizes), np.unique(np.concatenate(lists)), False)]
            self.is_behind = True
        self._publish()

    def note(self, size: float, nodes: Nodes, around: Nodes) -> None:
        """Hear of an edit that has eased some steps, with a breach of any size."""
        if self.meanwhile is not None:
            self.meanwhile.append(around)
            self._mending += math.inf if self._is_writing else size
            self.table.edition += UNREACHED * self._is_writing
            self._publish()
        elif size:
            self.add(size, nodes)

    def mend(self, meter: Meter, world: Topology) -> Steps[bool]:
        """The oldest breach. Returns whether that raised distances."""
        (self._mending, nodes, may_raise), self.is_behind = self.breaches.pop(0), False
        kinds = (LOWERING, RAISING) if may_raise else (LOWERING,)
        return (yield from self.flood(meter, [], world, nodes, kinds)) == RAISING

    def flood(
        self, meter: Meter, spaces: list[Workspace], world: Topology, roots: Nodes,
        kinds: tuple[int, ...],
    ) -> Steps[int]:  # fmt: skip
        def before_writing() -> None:
            self._is_writing = True
            if meanwhile:  # it has not seen those edits, and may make breaches at them
                self._mending, table.edition = math.inf, table.edition + UNREACHED
                self._publish()

        table, meanwhile, measured = self.table, deque[Nodes](), 0
        self.meanwhile = meanwhile
        kind = yield from floods.spread(
            meter, spaces, world, table, self.index, roots, kinds, before_writing
        )
        if kind != PLACING:  # the next landmark's flood takes as much memory
            yield from floods.release(meter, spaces)
        while meanwhile:
            nodes, size = meanwhile.popleft().copy(), np.zeros(1)
            count = floods.keep_breaches(world, table, nodes, self.index, size)
            if size[0]:
                self.add(size[0], nodes[:count].copy())
            work = CALL_WORK + len(nodes) // _MEASURED_PER_WORK
            meter.left, measured = meter.left - work, measured + work
            if meter.left <= 0 and measured > 500:  # more than a tick's edits, at any budget
                measured = 0
                yield
        self.meanwhile, self._mending, self._is_writing = None, 0.0, False
        self._publish()
        return kind

    def _publish(self) -> None:
        slack = self._mending + sum([breach.size for breach in self.breaches])
        self.table.array("slack")[self.index] = min(slack, UNREACHED)


class Landmarks(Accelerator):
    """Places landmarks one by one, each as far as can be from those before it.

    A cost that falls gives landmarks slack, until floods from the edit have mended them. While
    edits go on, searches pay for that. Where not all can be kept up, a few with little slack guide
    best, so the first comes first. Rises only weaken the bounds, until new landmarks are worth
    their price.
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
        self.building = Task(_place, self.world, table, self._forest, self._begun)

    def note(self, edit: Edit) -> None:
        if self._had_edges != self.world.has_edges:  # distances are measured differently now
            self.rebuild()
        if not self._begun:
            return
        falls = len(edit.changed) - len(edit.worsened)
        # Costs that come and go are not worth new landmarks.
        self._add_wear(len(edit.worsened) + falls * (1 / _DUG_PER_WEAR if edit.opened else -2))
        if self._is_above_floor(edit) or not edit.eased:
            return
        world, table = self.world, self.record
        if len(edit.around) > world.size // 4 + 64:
            self.rebuild()
            return
        if edit.opened:
            distances.adopt(world, table, edit.changed, table.placed)
        seeds, sizes = edit.around.copy(), np.zeros(len(self._begun))
        count = floods.keep_breaches(world, table, seeds, 0, sizes[: table.placed])
        if count:  # a storm that clears has none
            self._floor, self._searched_at_breach = None, self.searched
            self._add_wear(0 if edit.opened else 2 * falls)
            table.edition += int(max(sizes.tolist()))
        if count or self.is_due:
            seeds = seeds[:count].copy()
            for landmark, size in zip(self._begun, sizes.tolist(), strict=True):
                landmark.note(size, seeds, edit.around)
            self._count_ready()

    def work(self, budget: int) -> int:
        """Mend a landmark if that is paid for, or if all are placed. Otherwise go on placing."""
        table = self.record
        if self.building and not self._is_paid_for():
            work = super().work(budget)
        else:
            landmark = self._begun[table.ready]
            task = landmark.repair = landmark.repair or Task(landmark.mend, self.world)
            work = task.advance(budget) + CALL_WORK
            if task.done:
                landmark.repair = None
                self._add_wear(task.value)
            self._saved = max(self._savings() - work, -budget)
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
        """Whether the next repair is. For a landmark that is behind, it may flood the world."""
        table = self.record
        return table.ready < table.placed and self._savings() >= (
            self.world.size if self._begun[table.ready].is_behind else 1
        )

    def _savings(self) -> int:
        earned = max(self.searched - self._searched_when_saved, 0) // _SEARCHED_PER_REPAIR
        return min(self._saved + earned, self.world.size)

    def _count_ready(self) -> None:
        table = self.record
        table.placed = placed = max(len(self._begun) - (self.building is not None), 0)
        slack = table.array("slack")[:placed].tolist()
        table.useful = max([i + 1 for i, each in enumerate(slack) if each < _HOPELESS], default=0)
        table.ready = next((index for index, each in enumerate(slack) if each), placed)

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


def _place(
    meter: Meter, world: Topology, table: LandmarkTable, forest: Forest, begun: list[_Landmark]
) -> Steps[None]:
    if not len(table.distances):
        table.distances = memory.table(meter, table.per_node * world.size, np.int32)
    typical = typical_cost(world.array("costs")) if world.HAS_CELLS else world.typical_cost
    # Leave room for a path that winds across the world hundreds of times.
    table.quantum = 2.0 ** math.ceil(math.log2(typical * 512 * math.sqrt(world.size) / UNREACHED))
    place, home = distances.NO_NODE, main_component(world, forest)
    spaces: list[Workspace] = []

    def clear(first: int, last: int) -> None:
        nonlocal place
        within = home if forest.ready else UNKNOWN
        place = distances.clear(world, table, forest, within, len(begun) - 1, first, last, place)

    for index in range(table.per_node):
        begun.append(_Landmark(table, index))
        # The first pass also waits for the system to supply the memory.
        yield from meter.sweep(world.size, 3 if index else 1, clear)
        place = max(place, 0)
        yield from begun[-1].flood(meter, spaces, world, np.array([place], np.int32), (PLACING,))
    yield from floods.release(meter, spaces)

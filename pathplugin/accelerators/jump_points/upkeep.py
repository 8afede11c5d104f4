"""Building the table of jumps, and repairing it after edits."""

import math
from collections import deque
from typing import Any

import numpy as np

from pathplugin.accelerators.base import Accelerator
from pathplugin.accelerators.jump_points import table as kernels
from pathplugin.accelerators.jump_points.table import JumpTable
from pathplugin.engine.trail import Visit
from pathplugin.runtime import memory
from pathplugin.runtime.tasks import LONGEST_SLICE, Meter, Steps, Task
from pathplugin.topology.base import Topology
from pathplugin.topology.edits import Edit
from pathplugin.topology.numbering import Nodes
from pathplugin.topology.square import NEVER, Square

_REPAIRED_AT_ONCE, _HUGE = 36, 10_000  # cells
_PRICE, _UNEVEN_PRICE = 4, 40  # nodes for each cell


class JumpPoints(Accelerator):
    """Repairs a small edit at once, queues a larger one, and rebuilds after a huge one.

    If large edits come faster than it can follow, it waits until searches have cost as much.
    It waits far longer where they leave no even ground, as it is then dear and gains little.
    """

    record: JumpTable
    world: Square

    def __init__(self, world: Topology) -> None:
        super().__init__(world)
        self.record = JumpTable()
        self._backlog: deque[Nodes] = deque()
        self._backlog_size = 0
        self._is_waiting = self._was_wrecked = False
        self._price = _PRICE
        self._done = 0  # of the repair of the first in the backlog

    @staticmethod
    def suits(world: Topology) -> bool:
        # Where two straight steps beat a diagonal, so many paths tie that jumps would not pay.
        return isinstance(world, Square) and (world.diagonal == NEVER or world.diagonal_cost <= 2)

    @property
    def is_due(self) -> bool:
        return not self.record.ready and not self._is_waiting

    @property
    def price(self) -> float:
        return self._price * self.world.size if self._is_waiting else math.inf

    def rebuild(self) -> None:
        self._backlog, self._backlog_size, self._done = deque(), 0, 0
        self._is_waiting, self.record.built_at = False, self.record.clock + 1
        self.record.clock += 1
        self.building = Task(_build, self.world, self.record)

    def note(self, edit: Edit) -> bool:
        table = self.record
        table.is_edited = True
        if len(edit.worsened):
            table.risen_at = table.clock + 1
        if table.ready and len(edit.around) <= _REPAIRED_AT_ONCE:
            kernels.repair(self.world, table, edit.around, 0, LONGEST_SLICE)
        elif len(table.halts):
            table.ready, size, count = False, self.world.size, len(edit.around)
            self._backlog_size += count
            is_large, is_huge = (count > max(size // part, _HUGE) for part in (64, 8))
            if is_huge:
                self._price = _UNEVEN_PRICE if _is_uneven(self.world) else _PRICE
            if self._is_waiting:
                self.searched *= not is_large
            elif is_huge or self._backlog_size > size // 2 or (is_large and self._was_wrecked):
                self._start_over()
            else:
                self._backlog.append(np.sort(edit.around))
                self._was_wrecked |= is_large
        return table.ready

    def work(self, budget: int) -> int:
        if self.building:
            work = super().work(budget)
        else:
            cells = self._backlog[0]
            self._done, work = kernels.repair(self.world, self.record, cells, self._done, budget)
            if self._done == kernels.REPAIR_PASSES * len(cells):
                self._backlog_size -= len(self._backlog.popleft())
                self._done = 0
        self.record.ready = not self.building and not self._backlog
        self._was_wrecked &= not self.record.ready
        return work

    def _start_over(self) -> None:
        self.rebuild()
        if self._was_wrecked or self._price > _PRICE:
            self._is_waiting, self.building, self.searched = True, None, 0
        self._was_wrecked = True


def _is_uneven(world: Square) -> bool:
    """Whether most of a sample of the open cells cost something other than the next does."""
    costs, stride = world.array("costs"), world.size // 1024 | 1
    one, other = costs[:-1:stride], costs[1::stride]
    are_open = one + other < math.inf
    return bool(2 * (one != other)[are_open].sum() > are_open.sum())


def _build(meter: Meter, world: Square, table: JumpTable) -> Steps[None]:
    size = world.size
    if not len(table.halts):
        table.onward = memory.zeros(kernels.CELL_BYTES * size, np.uint8)
        table.runs = table.array("onward").view(np.int16)
        table.patterns = np.zeros(256 * kernels.PATTERN_BYTES, np.uint8)
        table.ring, table.stamps = np.empty(8), memory.zeros(world.page_count, np.int64)
        table.recent = Visit.zeros(kernels.RECENT)
        table.halts = memory.zeros(kernels.halts_needed(world), np.int64)
    done = 0
    while done < 2 * size:
        done, work = kernels.build(world, table, done, meter.left, world.is_private)
        yield from meter.spend(work)
    seams, done = _cells_at_seams(world), 0
    while done < kernels.REPAIR_PASSES * len(seams):
        done, work = kernels.repair(world, table, seams, done, meter.left)
        yield from meter.spend(work)


def _cells_at_seams(world: Square) -> Nodes:
    """Those at which rows or columns begin and end, in order."""
    sides, rows = world.sides, np.arange(0, world.size, world.width, dtype=np.int32)
    ends: list[Any] = [rows, rows + (world.width - 1)] * sides.wraps_x
    if sides.wraps_y:
        floors = rows.reshape(-1, int(sides.period_y))
        ends.append((floors[:, [0, -1], None] + np.arange(world.width, dtype=np.int32)).ravel())
    return np.unique(np.concatenate(ends)) if ends else rows[:0]

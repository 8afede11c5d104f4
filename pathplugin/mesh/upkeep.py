"""A mesh's tables: the sightlines of its corners, its dead ends, and distances from landmarks."""

import math
from functools import partial
from typing import ClassVar

import numpy as np

from pathplugin.accelerators.base import Accelerator
from pathplugin.accelerators.tables import Tables
from pathplugin.engine.best_first import PAUSED
from pathplugin.jit import Int32, Span, entry, kernel
from pathplugin.mesh import sightlines, stages
from pathplugin.mesh.bound import LANDMARKS, UNREACHED, LandmarkTable
from pathplugin.mesh.options import FLOODING
from pathplugin.mesh.pockets import PocketTable, dissolve, find_pockets
from pathplugin.mesh.problem import NO_LANDMARK, Records, SightTable
from pathplugin.mesh.records import FIRST_LINK_END, UNUSED, Extent, Mesh, triangle_of
from pathplugin.mesh.sheet import ONE_EACH
from pathplugin.mesh.sight import Eye, Sightlines
from pathplugin.mesh.space import acquire
from pathplugin.mesh.surface import Surface
from pathplugin.runtime.memory import lazy_zeros, zeros
from pathplugin.runtime.tasks import Meter, Steps, Task
from pathplugin.topology.edits import Edit

_LINES_EACH, _LINES_BESIDES = 128, 1 << 22  # that there is room for; none costs until it is used
_AT_ONCE = 4000  # nodes of mending that an edit does itself
_QUANTA_ACROSS = 1 << 22


class Sight(Accelerator):
    """Keeps every node's sightlines. An edit mends a bounded number, and leaves the rest."""

    world: Surface
    record: SightTable

    def __init__(self, world: Surface, records: Records, eye: Eye) -> None:
        super().__init__(world)
        self.record, self._records, self._eye = records.sight, records, eye

    @property
    def is_due(self) -> bool:
        return self._next < self.world.size or self._has_gaps

    def rebuild(self) -> None:
        table, size = self.record, self.world.size
        self._eye.fit(self.world.mesh)
        if not len(table.extents):  # the landmarks rely on these, so they stay
            table.extents = lazy_zeros(size, Extent.zeros(0).dtype)
        table.sightlines, table.used = lazy_zeros(size, Sightlines.zeros(0).dtype), 1
        table.nodes = lazy_zeros(_LINES_EACH * size + _LINES_BESIDES, np.int32)
        self._next, self._has_gaps, self._has_waste = FIRST_LINK_END, False, False

    def note(self, edit: Edit) -> None:
        change = edit.changed, edit.bounds, edit.opened, _AT_ONCE
        self._has_gaps |= not sightlines.refresh(self.world.mesh, self._records, self._eye, *change)
        self._has_waste = True

    def work(self, budget: int) -> int:
        if self._next == self.world.size:
            self._next, self._has_gaps = FIRST_LINK_END, False
        mesh, table = self.world.mesh, self.record
        self._next, work = sightlines.fill(mesh, table, self._eye, self._next, budget)
        if table.used == len(table.nodes) and self._has_waste:
            self.rebuild()
        return work


class _Wearing(Accelerator):
    """Edits leave it right, but less useful. It is rebuilt once searches have paid for that."""

    PRICE: ClassVar[float]  # in nodes of searching, for each of the mesh's
    world: Surface
    record: PocketTable | LandmarkTable

    def __init__(
        self, world: Surface, record: PocketTable | LandmarkTable, records: Records
    ) -> None:
        super().__init__(world)
        self.record, self._records, self._edition, self._is_worn = record, records, 0, False

    @property
    def price(self) -> float:
        return self.PRICE * self.world.size if self._is_worn and not self.building else math.inf

    def rebuild(self) -> None:
        self.record.edition, self._edition = 0, self._edition + 1
        self.searched, self._is_worn = 0, False


class Pockets(_Wearing):
    PRICE = 16

    def rebuild(self) -> None:
        super().rebuild()
        self.building = Task(find_pockets, self.world.mesh, self._records.pockets, self._edition)

    def note(self, edit: Edit) -> None:
        self.building, self._is_worn = None, True
        if self.record.edition:  # an edit would cut a new one short, so that waits for a lull
            dissolve(self.world.mesh, self.record, edit.changed)
            self.searched = 0


class Landmarks(_Wearing):
    """Places landmarks one by one, each as far as can be from those before it."""

    PRICE, is_slow = 64 * LANDMARKS, True
    record: LandmarkTable

    def __init__(self, world: Surface, records: Records, eye: Eye) -> None:
        super().__init__(world, records.landmarks, records)
        self._eye = eye

    @property
    def is_due(self) -> bool:
        return not self.record.edition

    def rebuild(self) -> None:
        super().rebuild()
        self.building = Task(self._build)

    def note(self, edit: Edit) -> None:
        self._is_worn = True
        if not self.building:
            self.work(_AT_ONCE // 3)

    def work(self, budget: int) -> int:
        if self.building:
            return super().work(budget)
        table = self.record
        work = sightlines.relax(self.world.mesh, self._records, self._eye, budget)
        self._edition, table.has_fallen = self._edition + table.has_fallen, False
        table.edition = 0 if table.doubted else self._edition
        return work

    def _build(self, meter: Meter) -> Steps[None]:
        """It carries on through edits, and what they spoil is evened out afterwards."""
        yield from _place(meter, self.world, self._records)
        if self._is_worn:
            _doubt_all(self.record)


def _blank_records() -> Records:
    return Records(sight=SightTable(), pockets=PocketTable(), landmarks=LandmarkTable())


class MeshTables(Tables):
    NOTHING_READY = _blank_records()

    @staticmethod
    def make_accelerators(world: Surface) -> tuple[Records, dict[str, Accelerator]]:
        records, eye = _blank_records(), Eye()
        return records, {
            "sight": Sight(world, records, eye),
            "pockets": Pockets(world, records.pockets, records),
            "landmarks": Landmarks(world, records, eye),
        }


def _place(meter: Meter, world: Surface, records: Records) -> Steps[None]:
    mesh, table, space = world.mesh, records.landmarks, acquire()
    buckets, problem = mesh.buckets, space.problem
    if not len(table.distances):
        table.distances = zeros(LANDMARKS * (world.size + 1), np.int32)
        start = -table.array("distances").ctypes.data // 4 % LANDMARKS  # of a cache line
        table.distances = table.array("distances")[start:]
        table.exact = zeros(LANDMARKS * world.size, np.float64)
        table.queue, table.is_queued = zeros(world.size, np.int32), zeros(world.size, np.bool_)
    across = buckets.side * (buckets.columns + buckets.rows)
    table.quantum = max(across / _QUANTA_ACROSS, 8 * mesh.hair)
    components = mesh.array("components")[:: len(mesh.components) // 256 | 1]
    sizes = np.bincount(components[components != UNUSED], minlength=1)
    best = np.full(1, UNUSED, np.int32)
    for landmark in range(LANDMARKS):
        seek = partial(_seek_farthest, mesh, table, int(sizes.argmax()), landmark, best)
        yield from meter.sweep(world.size, 4, seek)
        if best[0] != UNUSED:
            corner, problem.landmark = mesh.corners[int(best[0])], landmark
            space.suit(world)
            question = ONE_EACH, 0, corner.x, corner.y, 0.0, 0.0
            stages.pose_one(problem, mesh, records, FLOODING, space.sheet, *question)
            while space.run(max(meter.left, 1)) == PAUSED:
                yield from meter.spend(space.search.work + 1)
            yield from meter.spend(space.search.work)
    problem.landmark = NO_LANDMARK
    space.release()


@entry
def _seek_farthest(
    mesh: Mesh, table: LandmarkTable, component: int, landmark: int, best: Span[Int32],
    first: int, last: int,
) -> None:  # fmt: skip
    """Look in a range of nodes for a better place for a landmark. The first clears them too."""
    farthest = -1 if best[0] == UNUSED else _distance_to_earlier(table, landmark, best[0])
    for node in range(first, last):
        if landmark == 0:
            table.forget(node)
        edge, distance = mesh.corners[node].edge, _distance_to_earlier(table, landmark, node)
        if (
            edge != UNUSED
            and distance > farthest
            and mesh.components[triangle_of(edge)] == component
        ):
            best[0], farthest = node, distance


@kernel
def _distance_to_earlier(table: LandmarkTable, landmark: int, node: int) -> int:
    distance = UNREACHED
    for earlier in range(landmark):
        distance = min(distance, table.distances[node * LANDMARKS + earlier])
    return distance


@entry
def _doubt_all(table: LandmarkTable) -> None:
    for node in range(FIRST_LINK_END, len(table.queue)):
        table.doubt(node)

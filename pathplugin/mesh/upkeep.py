"""A mesh's tables: the sightlines of its corners, its dead ends, and distances from landmarks."""

from abc import abstractmethod
from functools import partial
from typing import ClassVar

import numpy as np

from pathplugin.accelerators.base import Accelerator
from pathplugin.accelerators.tables import Tables
from pathplugin.engine.best_first import PAUSED
from pathplugin.jit import Int32, Span, entry, kernel
from pathplugin.mesh import stages
from pathplugin.mesh.bound import LANDMARKS, UNREACHED, LandmarkTable
from pathplugin.mesh.options import FLOODING
from pathplugin.mesh.pockets import PocketTable, find_pockets
from pathplugin.mesh.problem import NO_LANDMARK, Records, SightTable
from pathplugin.mesh.records import FIRST_LINK_END, UNUSED, Bounds, Extent, Mesh, triangle_of
from pathplugin.mesh.sheet import ONE_EACH
from pathplugin.mesh.sight import Eye, Sightlines, look_from_node
from pathplugin.mesh.space import acquire
from pathplugin.mesh.surface import Surface
from pathplugin.runtime.memory import lazy_zeros, zeros
from pathplugin.runtime.tasks import Meter, Steps, Task
from pathplugin.topology.edits import Edit

_LINES_EACH, _LINES_BESIDES = 128, 1 << 22  # that there is room for; none costs until it is used
_SKIPPED_PER_WORK = 32
_QUANTA_ACROSS = 1 << 22


class Sight(Accelerator):
    """Keeps every node's sightlines. An edit drops those of the nodes that looked where it is."""

    world: Surface
    record: SightTable

    def __init__(self, world: Surface, record: SightTable) -> None:
        super().__init__(world)
        self.record, self._eye, self._next, self._is_edited = record, Eye(), 0, False

    @property
    def is_due(self) -> bool:
        return self._next < self.world.size or self._is_edited

    def rebuild(self) -> None:
        table, size = self.record, self.world.size
        self._eye.fit(self.world.mesh)
        table.extents, table.used, table.known = lazy_zeros(size, Extent.zeros(0).dtype), 1, 0
        table.sightlines = lazy_zeros(size, Sightlines.zeros(0).dtype)
        table.nodes = lazy_zeros(_LINES_EACH * size + _LINES_BESIDES, np.int32)
        self._next, self._is_edited, self._has_waste = FIRST_LINK_END, False, False

    def note(self, edit: Edit) -> None:
        _forget(self.record, edit.bounds)
        self._is_edited = self._has_waste = True

    def work(self, budget: int) -> int:
        if self._next == self.world.size:
            self._next, self._is_edited = FIRST_LINK_END, False
        self._next, work = _fill(self.world.mesh, self.record, self._eye, self._next, budget)
        if self.record.used == len(self.record.nodes) and self._has_waste:
            self.rebuild()
        return work


class _Whole(Accelerator):
    """Every edit spoils it. It then takes no budget from searches until they have paid for it."""

    PRICE: ClassVar[float]  # in nodes of searching, for each of the mesh's
    world: Surface
    record: PocketTable | LandmarkTable

    def __init__(
        self, world: Surface, record: PocketTable | LandmarkTable, records: Records
    ) -> None:
        super().__init__(world)
        self.record, self.records, self._editions = record, records, 0

    @property
    def can_wait(self) -> bool:
        return self._editions > 1 and self.searched < self.PRICE * self.world.size

    def rebuild(self) -> None:
        self.record.edition, self._editions, self.searched = 0, self._editions + 1, 0
        self.building = Task(self.build, self._editions)

    def note(self, edit: Edit) -> None:
        self.rebuild()

    @abstractmethod
    def build(self, meter: Meter, edition: int) -> Steps[None]: ...


class Pockets(_Whole):
    PRICE = 1

    def build(self, meter: Meter, edition: int) -> Steps[None]:
        return find_pockets(meter, self.world.mesh, self.records.pockets, edition)


class Landmarks(_Whole):
    """Places landmarks one by one, each as far as can be from those before it."""

    PRICE, is_slow = 8 * LANDMARKS, True

    def build(self, meter: Meter, edition: int) -> Steps[None]:
        return _place(meter, self.world, self.records, edition)


def _blank_records() -> Records:
    return Records(sight=SightTable(), pockets=PocketTable(), landmarks=LandmarkTable())


class MeshTables(Tables):
    NOTHING_READY = _blank_records()

    @staticmethod
    def make_accelerators(world: Surface) -> tuple[Records, dict[str, Accelerator]]:
        records = _blank_records()
        return records, {
            "sight": Sight(world, records.sight),
            "pockets": Pockets(world, records.pockets, records),
            "landmarks": Landmarks(world, records.landmarks, records),
        }


def _place(meter: Meter, world: Surface, records: Records, edition: int) -> Steps[None]:
    mesh, table, space = world.mesh, records.landmarks, acquire()
    buckets, problem = mesh.buckets, space.problem
    if not len(table.distances):
        table.distances = zeros(LANDMARKS * (world.size + 1), np.int32)
        start = -table.array("distances").ctypes.data // 4 % LANDMARKS  # of a cache line
        table.distances = table.array("distances")[start:]
    across = buckets.side * (buckets.columns + buckets.rows)
    table.quantum = max(across / _QUANTA_ACROSS, 8 * mesh.hair)
    regions = mesh.array("regions")[:: len(mesh.regions) // 256 | 1]
    sizes = np.bincount(regions[regions != UNUSED], minlength=1)
    best = np.full(1, UNUSED, np.int32)
    for landmark in range(LANDMARKS):
        clear = partial(_clear, mesh, table, int(sizes.argmax()), landmark, best)
        yield from meter.sweep(world.size, 4, clear)
        if best[0] != UNUSED:
            corner, problem.landmark = mesh.corners[int(best[0])], landmark
            space.suit(world)
            question = ONE_EACH, 0, corner.x, corner.y, 0.0, 0.0
            stages.pose_one(problem, mesh, records, FLOODING, space.sheet, *question)
            while space.run(max(meter.left, 1)) == PAUSED:
                yield from meter.spend(space.search.work + 1)
            yield from meter.spend(space.search.work)
    problem.landmark, table.edition = NO_LANDMARK, edition
    space.release()


@entry
def _clear(
    mesh: Mesh, table: LandmarkTable, region: int, landmark: int, best: Span[Int32],
    first: int, last: int,
) -> None:  # fmt: skip
    """Mark a range of nodes as unreached from a landmark, and look in it for a better place."""
    farthest = -1 if best[0] == UNUSED else _distance_to_earlier(table, landmark, best[0])
    for node in range(first, last):
        table.distances[node * LANDMARKS + landmark] = UNREACHED
        edge, distance = mesh.corners[node].edge, _distance_to_earlier(table, landmark, node)
        if edge != UNUSED and distance > farthest and mesh.regions[triangle_of(edge)] == region:
            best[0], farthest = node, distance


@kernel
def _distance_to_earlier(table: LandmarkTable, landmark: int, node: int) -> int:
    distance = UNREACHED
    for earlier in range(landmark):
        distance = min(distance, table.distances[node * LANDMARKS + earlier])
    return distance


@entry
def _fill(mesh: Mesh, table: SightTable, eye: Eye, first: int, budget: int) -> tuple[int, int]:
    """Keep the sightlines that are missing, from a node on. Returns the next, and the work."""
    node, work = first, 0
    while node < len(mesh.corners) and work + (node - first) // _SKIPPED_PER_WORK < max(budget, 1):
        kept, found = table.sightlines[node], eye.sightlines
        if kept.end == 0 and mesh.corners[node].edge != UNUSED and table.used < len(table.nodes):
            work += look_from_node(mesh, eye, node)
            count = found.end - found.first
            if kept.first == 0 or kept.first + count > kept.room_end:
                kept.first = table.used
                kept.room_end = table.used = min(table.used + count + count // 8, len(table.nodes))
            if kept.first + count <= kept.room_end:
                table.known = max(table.known, node + 1)
                shift, extent = kept.first - found.first, table.extents[node]
                for index in range(found.first, found.end):
                    table.nodes[index + shift] = eye.sorted[index]
                kept.rights_end, kept.lefts_end = found.rights_end + shift, found.lefts_end + shift
                kept.links_end, kept.end = found.links_end + shift, found.end + shift
                extent.left, extent.bottom = eye.extent.left, eye.extent.bottom
                extent.right, extent.top = eye.extent.right, eye.extent.top
        node += 1
    return node, work + (node - first) // _SKIPPED_PER_WORK


@entry
def _forget(table: SightTable, box: Bounds) -> None:
    for node in range(table.known):
        extent = table.extents[node]
        is_across = (extent.left <= box[2]) & (extent.right >= box[0])
        if is_across & (extent.bottom <= box[3]) & (extent.top >= box[1]):
            table.sightlines[node].end = 0

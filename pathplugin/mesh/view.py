"""A mesh at one clearance: how it is built, and how an edit changes it.

The triangles near an edit are cut out. Shapely works out the open ground that takes their place,
which is cut into new triangles and sewn in along the old seams. Within a budget, an inset is built
in the same way, by opening up one small box after another.
"""

import contextlib
import math
import weakref
from collections import deque
from collections.abc import Callable, Mapping
from functools import partial
from typing import Any, Self, cast

import numpy as np

from pathplugin.jit import load_entries
from pathplugin.mesh import patches, shapes, splicing
from pathplugin.mesh.borders import has_more_vertices
from pathplugin.mesh.changes import Change, MeshCopy, Swap
from pathplugin.mesh.layout import CALLS_WORK, PIECE, Layout
from pathplugin.mesh.libraries import shapely
from pathplugin.mesh.records import EVERYWHERE, FIRST_LINK_END, Bounds, Extent, Mesh
from pathplugin.mesh.shapes import Shape
from pathplugin.mesh.space import MeshLane
from pathplugin.mesh.surface import Surface
from pathplugin.mesh.upkeep import MeshTables
from pathplugin.runtime.tasks import Meter, Steps, Task, run_to_end
from pathplugin.worlds.profile import ProfileKey
from pathplugin.worlds.view import LinkDetails, View
from pathplugin.worlds.views import Views

_SPARE_LINK_ENDS = 62
_LEAST_CLEARANCE = 1024  # hairs
_UNHURRIED = 100_000  # nodes: a caller that gives so many at once keeps no frame waiting
_MOST = 6 * PIECE  # vertices of open ground in one box
_SPLIT = 0.4871  # of a box: a half would often run along a wall
_ROOM_EACH = 3.5, 16  # triangles of an inset, for a vertex and for an obstacle
_BOX_WORK, _SEWING_WORK = 200, 40  # the second for each triangle


class MeshView(View):
    """Until an inset is filled, its topology shows the plain mesh, on which units can make do."""

    LANE = MeshLane

    topology: Surface
    mesh: Mesh
    last_change: Change

    def __init__(
        self, layout: Layout, views: "MeshViews | None" = None, key: ProfileKey | None = None
    ) -> None:
        """The plain view, which has no `views`, must hear of each edit before the others."""
        if key and (key.size != 1 or key.terrain_costs):
            raise ValueError(
                f"{key.profile()} needs a grid: a mesh has no footprints or terrain costs, "
                "so give only a clearance"
            )
        self._layout, clearance = layout, key.clearance if key else layout.radius
        self.clearance = clearance if clearance > _LEAST_CLEARANCE * layout.hair else 0.0
        super().__init__(Surface(layout.radius))
        self.key, self.tables, self.is_filled = key, MeshTables(self.topology), False
        self._views = views if self.clearance else None
        self._filling: Task[None] | None = None
        self._owed = 0
        self._piece: Bounds | None = None  # what the box under way reaches, until that is edited
        self._is_drafted = False  # whether its mesh has every edit, as far as it goes
        self.stand_in()

    def load_kernels(self) -> None:
        load_entries(Surface, "mesh")

    def link_details(self) -> tuple[Mapping[tuple[int, int], LinkDetails], int]:
        return self._layout.link_details, self._layout.relinked

    def copy(self) -> Any:
        return MeshCopy(self)

    def fill(self, budget: int) -> int:
        """Shapely cannot pause, so a step that is larger than a slice is paid for by several."""
        if not self._views or (budget >= _UNHURRIED and not self.schedulers):
            return self.filled().topology.size
        if self._owed < budget:
            task, self._filling = self._filling, None  # it is put back only if nothing interrupts
            task = task or Task(self._build_in_pieces)
            self._owed += task.advance(budget - self._owed)
            self._filling = None if task.done else task
        work = self._owed if self.is_filled else min(self._owed, budget)
        self._owed -= work
        return work

    def filled(self) -> Self:
        """All in one go, which is several times quicker."""
        if not self.is_filled:
            self._build()
        return self

    def stand_in(self) -> None:
        """See that kernels can read its topology, filled or not."""
        if not self._views:
            self.filled()
        elif not self.is_filled:
            plain = cast("MeshView", self._views.plain).filled()
            self.topology.take(plain.mesh, shapes.BULGE * self.clearance - plain.clearance)

    def prepare(self) -> None:
        self.filled()
        super().prepare()

    def invalidate(self) -> None:
        self.is_filled, self._filling = False, None
        super().invalidate()

    def add(self, handle: int) -> None:
        layout, solid = self._layout, self._layout.index.solid(handle)
        if self.clearance:
            obstacle = np.array([layout.obstacles[handle]], object)
            (solid,) = shapes.solid(obstacle, self.clearance, layout.hair)
        if not solid.is_empty:
            self._reshape(solid.bounds, solid)

    def remove(self, obstacle: Shape) -> None:
        if not obstacle.is_empty:
            reach = shapes.widened(obstacle.bounds, shapes.BULGE * self.clearance)
            self._reshape(reach, None)

    def relink(self, end: int) -> None:
        x, y = self._layout.link_ends[["x", "y"]][end].tolist()
        if self.is_filled and not self._has_room_for_links():
            self._remake(patches.whole(self.mesh))
        else:
            self._note((x, y, x, y), None, opened=True, is_link=True)

    def _build(self) -> None:
        ground = self._layout.ground(self.clearance)
        self._filling = None
        self._remake(patches.triangulate(ground, self._layout.hair), is_whole=True)

    def _build_in_pieces(self, meter: Meter) -> Steps[None]:
        layout, self._is_drafted = self._layout, False
        self.stand_in()
        plain, boxes = self.topology.mesh, deque([_loose(layout.bounds, layout.hair)])
        counts = len(layout.index.borders.sides), len(layout.obstacles)
        room = int(np.dot(_ROOM_EACH, counts)) + splicing.SPARE
        growth = max(room / len(plain.components), 1)
        self.mesh = yield from splicing.blank_mesh(
            meter, layout.bounds, layout.hair, self._link_room(), room,
            plain.buckets.side / math.sqrt(growth),
        )  # fmt: skip
        splicing.allow_entries(self.mesh, int(2 * growth * len(plain.buckets.entries)))
        self._is_drafted = True
        while boxes:  # the largest first, as those would cut out many of the others' triangles
            box = boxes.popleft()
            yield from meter.spend(_BOX_WORK)
            boxes += [] if (yield from self._open_up(meter, box)) else _halves(box)
            if self.is_filled:  # rounding has defeated it, and so it was built in one go
                return
        version = self.version
        for _ in splicing.number_components(meter, self.mesh):
            yield
            if version != self.version:  # or edits could keep it from ever ending
                run_to_end(splicing.number_components, self.mesh)
                break
        if self._has_room_for_links():
            self._publish()
        else:
            self._remake(patches.whole(self.mesh), is_whole=True)

    def _open_up(self, meter: Meter, box: Bounds) -> Steps[bool]:
        """Returns False if there is too much in the box, and less in its halves."""
        layout, clearance = self._layout, self.clearance
        is_small = max(box[2] - box[0], box[3] - box[1]) < 2 * clearance
        box = _loose(box, layout.hair)
        self._piece = layout.reach(box, clearance)
        if not is_small and has_more_vertices(layout.index.borders, self._piece, PIECE):
            return False
        freed = yield from layout.ground_in(meter, box, clearance, math.inf if is_small else _MOST)
        if freed is None:
            return False
        if self._piece is None:
            freed = run_to_end(layout.ground_in, box, clearance)
        if freed and (swap := self._swap(box, partial(shapes.joined, freed, hair=layout.hair))):
            self._draft(swap)
            yield from meter.spend(4 * CALLS_WORK + _SEWING_WORK * len(swap.new) // 3)
        return True

    def _reshape(self, bounds: Bounds, solid: Shape | None) -> None:
        """Block a `solid` that lies within some bounds, or else open up all that is free there."""
        layout, swap = self._layout, None
        lowest, highest = layout.bounds[:2] * 2, layout.bounds[2:] * 2
        bounds = _loose(np.minimum(np.maximum(bounds, lowest), highest).tolist(), layout.hair)
        if self._piece and shapely.box(*self._piece).intersects(shapely.box(*bounds)):
            self._piece = None
        if self.is_filled or (self._filling and self._is_drafted):
            if solid is None:
                freed = run_to_end(layout.ground_in, bounds, self.clearance)
                change = partial(shapes.joined, freed, hair=layout.hair)
            else:
                change = partial(shapes.without, other=solid, hair=layout.hair)
            if not (swap := self._swap(bounds, change)):
                return
            if not self.is_filled:
                self._draft(swap)
        self._note(bounds, swap, opened=solid is None)

    def _swap(self, bounds: Bounds, change: Callable[[Shape], Shape]) -> Swap | None:
        """What puts changed ground in place of that round a box. None if all is built afresh."""
        hair, size = self._layout.hair, bounds[2] - bounds[0] + bounds[3] - bounds[1]
        for margin in (1024 * hair, size / 4, size):  # other seams may fit where those do not
            with contextlib.suppress(patches.MisfitError, shapely.errors.GEOSException):
                while True:
                    triangles = splicing.triangles_in(self.mesh, shapes.widened(bounds, margin))
                    old = patches.cut_out(self.mesh, triangles)
                    new = patches.triangulate(change(patches.ground_of(old)), hair, old)
                    if splicing.has_room(self.mesh, new):
                        return Swap(triangles, old, new)
                    self._remake(patches.whole(self.mesh), len(new))
        self._build()
        return None

    def _draft(self, swap: Swap) -> None:
        components = np.zeros(len(swap.new) // 3, np.int32)  # they are numbered at the end
        splicing.sew(self.mesh, swap.triangles, swap.new, components, Extent())

    def _link_room(self) -> int:
        return 2 * len(self._layout.link_ends) + _SPARE_LINK_ENDS

    def _has_room_for_links(self) -> bool:
        return FIRST_LINK_END + len(self._layout.link_ends) <= self.mesh.first_corner

    def _remake(self, patch: patches.Patch, extra: int = 0, is_whole: bool = False) -> None:
        bounds, hair = self._layout.bounds, self._layout.hair
        self.mesh = splicing.make_mesh(patch, bounds, hair, self._link_room(), extra)
        if is_whole or self.is_filled:
            self._publish()

    def _publish(self) -> None:
        self.mesh.margin = shapes.BULGE * self.clearance + self._layout.hair
        self.tables.discard()
        self.topology.take(self.mesh)
        try:
            self.is_filled = True
            self._note(EVERYWHERE, None, opened=True, is_link=True)
            if self._views and self.schedulers:
                self._views.version += 1  # so that crowds look
        except BaseException:
            self.invalidate()
            raise

    def _note(self, bounds: Bounds, swap: Swap | None, opened: bool, is_link: bool = False) -> None:
        """Make a change, and tell the tables and the searches."""
        layout = self._layout
        ends, borders = layout.link_ends.copy(), layout.index.borders
        change = self.last_change = Change(
            swap, ends, borders, bounds, opened, is_link, self.version
        )
        self.note(change.make(self.topology) if self.is_filled else change.as_edit())
        self.stand_in()


def _loose(bounds: Bounds, hair: float) -> Bounds:
    size = bounds[2] - bounds[0] + bounds[3] - bounds[1]
    return shapes.widened(bounds, size / 200 + 1024 * hair)


def _halves(box: Bounds) -> list[Bounds]:
    left, bottom, right, top = box
    x, y = left + _SPLIT * (right - left), bottom + _SPLIT * (top - bottom)
    if right - left > top - bottom:
        return [(x, bottom, right, top), (left, bottom, x, top)]
    return [(left, y, right, top), (left, bottom, right, y)]


class MeshViews(Views):
    def __init__(self, layout: Layout) -> None:
        super().__init__(MeshView(layout), partial(MeshView, layout, weakref.proxy(self)))

    def topology(self, key: Any, nodes: object = None) -> Surface:
        """No part of an inset is quick to make, so one that is made again is kept for a while."""
        return cast("MeshView", self.casual(key and key.profile())).filled().topology

"""A mesh at one clearance, and how an edit changes it.

The triangles near an edit are cut out. Shapely works out the open ground that takes their place,
which is cut into new triangles and sewn in along the old seams.
"""

import ctypes
from collections.abc import Mapping
from typing import Any, Self, cast

import numpy as np

from pathplugin.jit import load_entries
from pathplugin.mesh import patches, shapes, splicing
from pathplugin.mesh.libraries import shapely
from pathplugin.mesh.linking import attach_links
from pathplugin.mesh.records import EVERYWHERE, FIRST_LINK_END, Extent, LinkEnd
from pathplugin.mesh.shapes import Shape
from pathplugin.mesh.surface import Surface
from pathplugin.mesh.upkeep import MeshTables
from pathplugin.topology.edits import Edit
from pathplugin.worlds.profile import ProfileKey
from pathplugin.worlds.view import LinkDetails, View
from pathplugin.worlds.views import Views

_SPARE_LINK_ENDS = 62
_NO_NODES = np.empty(0, np.int32)
_LEAST_CLEARANCE = 1024  # hairs


class Layout:
    """What a mesh's user has said of it."""

    def __init__(self, outline: Shape, obstacles: dict[int, Shape], radius: float) -> None:
        self.outline, self.obstacles, self.radius = outline, obstacles, radius
        self.hair = shapes.hair_of(outline)
        self.link_ends = LinkEnd.zeros(0)  # in pairs; one that is not in use costs infinity
        self.link_details: dict[tuple[int, int], LinkDetails] = {}
        self.relinked = 0


class MeshView(View):
    CAN_BE_MIRRORED = False

    topology: Surface

    def __init__(
        self, layout: Layout, bare: "MeshView | None" = None, key: ProfileKey | None = None
    ) -> None:
        """An inset is given the view with no clearance, which must hear of each edit before it."""
        if key and (key.size != 1 or key.terrain_costs):
            raise ValueError(
                f"{key.profile()} needs a grid: a mesh has no footprints or terrain costs, "
                "so give only a clearance"
            )
        self._layout, clearance = layout, key.clearance if key else layout.radius
        self.clearance = clearance if bare and clearance > _LEAST_CLEARANCE * layout.hair else 0.0
        self._bare = bare if self.clearance else None
        super().__init__(Surface(layout.radius))
        self.key, self.tables = key, MeshTables(self.topology)
        self.fill(0)

    def load_kernels(self) -> None:
        load_entries(Surface, "mesh")

    def link_details(self) -> tuple[Mapping[tuple[int, int], LinkDetails], int]:
        return self._layout.link_details, self._layout.relinked

    def fill(self, budget: int) -> int:
        """All at once, as Shapely cannot pause. It is only left undone by an exception."""
        layout, clearance = self._layout, self.clearance
        obstacles = np.array([*layout.obstacles.values()], object)
        self._solids = shapes.Solids(
            layout.obstacles, shapes.solid(obstacles, clearance, layout.hair), layout.hair
        )
        self._frame = (
            shapes.offset(layout.outline, -clearance, layout.hair) if clearance else layout.outline
        )
        self._remake(patches.triangulate(self._solids.cut_from(self._frame), layout.hair))
        self.is_filled = True
        return self.topology.size

    def filled(self) -> Self:
        if not self.is_filled:
            self.fill(0)
        return self

    def invalidate(self) -> None:
        self.is_filled = False
        super().invalidate()

    def add(self, handle: int, obstacle: Shape) -> None:
        (solid,) = shapes.solid(np.array([obstacle], object), self.clearance, self._layout.hair)
        self._solids.add(handle, solid)
        self._reshape(solid, is_added=True)

    def remove(self, handle: int) -> None:
        self._reshape(self._solids.pop(handle), is_added=False)

    def relink(self, end: int) -> None:
        ends = self._layout.link_ends
        if FIRST_LINK_END + len(ends) > self.mesh.first_corner:
            self._remake(patches.whole(self.mesh))
        else:
            x, y = ends[end]["x"], ends[end]["y"]
            self._note(Extent(x, y, x, y), opened=True, is_link=True)

    def _reshape(self, solid: Shape, is_added: bool) -> None:
        if solid.is_empty:
            return
        hair, (left, bottom, right, top) = self._layout.hair, solid.bounds
        bounds = shapes.widened(solid.bounds, (right - left + top - bottom) / 200 + 1024 * hair)
        try:
            while True:
                triangles = splicing.triangles_in(self.mesh, shapes.widened(bounds, 1024 * hair))
                old = patches.cut_out(self.mesh, triangles)
                ground = patches.ground_of(old)
                if is_added:
                    ground = shapes.without(ground, solid, hair)
                else:
                    freed = shapes.areas(shapely.intersection(self._frame, shapely.box(*bounds)))
                    freed = self._solids.cut_from(shapely.MultiPolygon([*freed]))
                    freed = shapely.MultiPolygon([*shapes.areas(freed)])
                    ground = shapely.union(ground, freed, grid_size=shapes.precision(hair))
                new = patches.triangulate(ground, hair, old)
                if splicing.has_room(self.mesh, new):
                    break
                self._remake(patches.whole(self.mesh), len(new))
        except (patches.MisfitError, shapely.errors.GEOSException):
            self.fill(0)
            return
        changed = Extent(*bounds)
        joins = splicing.replace(self.mesh, triangles, old, new, changed) and not is_added
        self._note(changed, opened=not is_added, joins=joins)

    def _remake(self, patch: patches.Patch, extra: int = 0) -> None:
        layout = self._layout
        link_room = 2 * len(layout.link_ends) + _SPARE_LINK_ENDS
        mesh = splicing.make_mesh(patch, layout.outline.bounds, layout.hair, link_room, extra)
        mesh.margin = shapes.BULGE * self.clearance + layout.hair
        self.tables.discard()
        self.topology.take(mesh)
        self.mesh = mesh
        self._note(Extent(*EVERYWHERE), opened=True, is_link=True)

    def _note(
        self, changed: Extent, opened: bool, is_link: bool = False, joins: bool = False
    ) -> None:
        """Put the ends of links where they belong now, and tell the tables and the searches."""
        closed, ends = is_link or not opened, self._layout.link_ends
        if self._bare:
            bare = self._bare.filled().mesh
            vars(self.mesh).update(kept_alive=bare)
            self.mesh.bare = ctypes.addressof(bare)
        if len(ends):
            self.mesh.link_ends = ends.copy()
            joins |= attach_links(self.mesh, self.topology.nearest, changed)
        if joins or is_link:
            self.mesh.joined_at, opened = self.version + 1, True
        bounds = changed.left, changed.bottom, changed.right, changed.top
        edit = Edit(_NO_NODES, _NO_NODES, _NO_NODES, opened, opened, closed, is_link, bounds=bounds)
        self.note(edit)


class MeshViews(Views):
    def topology(self, key: Any, nodes: object = None) -> Surface:
        """No part of an inset is quick to make, so one that is made again is kept for a while."""
        return cast("MeshView", self.casual(key and key.profile())).filled().topology

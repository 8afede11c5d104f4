"""One edit of a mesh, in a form that can be made again on the copy that worker threads search."""

import weakref
from typing import Any, NamedTuple

from numpy.typing import NDArray

from pathplugin.mesh import splicing
from pathplugin.mesh.linking import attach_links
from pathplugin.mesh.patches import Patch
from pathplugin.mesh.records import Borders, Bounds, Extent, Mesh
from pathplugin.mesh.surface import Surface
from pathplugin.runtime.tasks import Meter, Steps, run_to_end
from pathplugin.topology.copying import Copy
from pathplugin.topology.edits import Edit
from pathplugin.topology.numbering import NO_NODES, Nodes


class Swap(NamedTuple):
    triangles: Nodes
    old: Patch  # a copy of those
    new: Patch


class Change(NamedTuple):
    swap: Swap | None
    link_ends: NDArray[Any]
    borders: Borders
    bounds: Bounds
    opened: bool
    is_link: bool
    version: int  # of the view, before it

    def make(self, surface: Surface) -> Edit:
        """Two meshes that were alike stay so, down to their numbers."""
        mesh, changed, triangles, joins = surface.mesh, Extent(*self.bounds), NO_NODES, False
        mesh.borders = self.borders
        if self.swap:
            triangles, joins = splicing.replace(mesh, *self.swap, changed)
        joins = self.is_link or (joins and self.opened)
        if len(self.link_ends):
            mesh.link_ends = self.link_ends.copy()
            joins |= attach_links(mesh, surface.nearest, changed)
        if joins:
            mesh.joined_at = self.version + 1
        bounds, opened = (changed.left, changed.bottom, changed.right, changed.top), self.opened
        edit = self.as_edit()
        return edit._replace(changed=triangles, opened=opened or joins, bounds=bounds)

    def as_edit(self) -> Edit:
        opened, closed = self.opened, self.is_link or not self.opened
        return Edit(
            NO_NODES, NO_NODES, NO_NODES, opened, opened, closed, self.is_link, bounds=self.bounds
        )


class MeshCopy:
    """As `Copy`. Only a whole mesh can be changed, so a change that comes sooner finishes it."""

    def __init__(self, view: Any) -> None:
        self._view, self.topology, self._is_whole = weakref.proxy(view), Surface(0), False
        self.topology.take(view.topology.mesh)

    def fill(self, meter: Meter) -> Steps[None]:
        self._is_whole = False
        copy = Copy(self._view.topology)
        for _ in copy.fill(meter):
            yield
            if self._is_whole:
                return
        mesh: Mesh = copy.topology.mesh
        mesh.borders = self._view.mesh.borders
        self.topology.take(mesh)
        self._is_whole = True

    def excerpt(self, nodes: Nodes) -> Change:
        return self._view.last_change  # type: ignore[no-any-return]

    def apply(self, change: Change) -> None:
        if self._is_whole:
            change.make(self.topology)
        else:
            run_to_end(self.fill)

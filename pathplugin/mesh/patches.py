"""Patches: triangles on their way into a mesh or out of it, whose twins count from their own first.

An edge that a patch shares with the rest of a mesh is a *seam*. Its twin is `SEAM - h`, where `h`
is the half-edge on the far side.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from pathplugin.jit import Int32, Span, Struct, entry, kernel, struct
from pathplugin.mesh import shapes
from pathplugin.mesh.libraries import pythoncdt, shapely
from pathplugin.mesh.records import (
    NO_CORNER,
    UNUSED,
    WALL,
    HalfEdge,
    Mesh,
    cross,
    gap_to,
    length,
    next_edge,
    previous_edge,
    triangle_of,
)
from pathplugin.topology.numbering import Nodes

Patch = NDArray[Any]  # of half-edges
SEAM = -2
UNSEEN = UNUSED - 1  # as a component
_WIDEST_FAN, _FLATTEST = 32, 1e-6  # triangles; and the least height of a new one, for its base
_ONWARD = np.array([1, 1, -2])
NOTHING: Patch = HalfEdge.zeros(0)


class MisfitError(Exception):
    """Rounding has moved the edges along which a patch should join its mesh."""


@struct
class Flood(Struct):
    stack: Span[Int32]
    waiting: int
    seed: int
    count: int  # of the components so far

    def __init__(self, triangles: int) -> None:
        self.stack = np.empty(triangles, np.int32)

    @kernel
    def reach(self, pieces: Span[Int32], triangle: int) -> None:
        if pieces[triangle] == UNSEEN:
            pieces[triangle], self.stack[self.waiting] = self.count - 1, triangle
            self.waiting += 1


def cut_out(mesh: Mesh, triangles: Nodes) -> Patch:
    """A copy of some triangles, which must be in rising order."""
    patch = HalfEdge.zeros(3 * len(triangles))
    _copy(mesh, triangles, patch)
    return patch


def whole(mesh: Mesh) -> Patch:
    return cut_out(mesh, np.flatnonzero(mesh.array("components") != UNUSED).astype(np.int32))


def corners_of(patch: Patch) -> NDArray[np.float64]:
    return _starts(patch).view(np.float64).reshape(-1, 3, 2)


def walls_of(patch: Patch) -> NDArray[np.float64]:
    walls = np.flatnonzero(patch["twin"] == WALL)
    ends = np.column_stack([walls, _following(walls)])
    return np.take(corners_of(patch).reshape(-1, 2), ends, axis=0)


def ground_of(patch: Patch) -> shapes.Shape:
    return shapely.coverage_union_all(shapely.polygons(corners_of(patch)))


def triangulate(ground: shapes.Shape, hair: float, old: Patch = NOTHING) -> Patch:
    """Cut ground into triangles that can take the place of an `old` patch."""
    seams = np.flatnonzero(old["twin"] <= SEAM)
    before = _starts(old)
    seam_ends = before[seams], before[_following(seams)]
    pinned = np.concatenate(seam_ends)
    try:
        patch = _delaunay(*_outlines(ground, pinned, hair / 4), may_cross=False)
    except RuntimeError:  # a wall has been straightened across a vertex that all but touched it
        patch = _delaunay(*_outlines(ground, pinned, -1.0), may_cross=True)
    if len(old):
        after, rim = _starts(patch), np.flatnonzero(patch["twin"] == WALL)
        by_ends = zip(after[rim].tolist(), after[_following(rim)].tolist(), strict=True)
        rim_at = dict(zip(by_ends, rim.tolist(), strict=True))
        wanted = zip(*(ends.tolist() for ends in seam_ends), strict=True)
        joins: Any = [*map(rim_at.get, wanted)]
        if None in joins:
            raise MisfitError
        patch["twin"][joins] = old["twin"][seams]
        # Corners keep their numbers, so that searches under way can carry on.
        kept = np.flatnonzero(old["corner"] != NO_CORNER)
        numbers = dict(zip(before[kept].tolist(), old["corner"][kept].tolist(), strict=True))
        patch["corner"] = [numbers.get(point, NO_CORNER) for point in after.tolist()]
    is_kept = np.ones(len(patch) // 3, np.bool_)
    if _seal(patch, is_kept, hair):
        twins, is_inner = patch["twin"], patch["twin"] >= 0
        twins[is_inner] -= 3 * np.cumsum(~is_kept)[twins[is_inner] // 3]
        return patch[is_kept.repeat(3)]
    return patch


def in_order(patch: Patch) -> Patch:
    """A whole mesh's, so that triangles that are near each other are so in memory too."""
    order = shapes.strip_order(patch["x"][::3], patch["y"][::3])
    shifts = np.empty(len(order), np.int32)
    shifts[order] = 3 * (np.arange(len(order)) - order)
    rows = patch.view(np.uint8).reshape(-1, 3 * patch.itemsize).take(order, axis=0)
    patch = rows.reshape(-1).view(patch.dtype)
    twins = patch["twin"]
    twins += shifts[twins // 3] * (twins != WALL)
    return patch


def pieces_of(patch: Patch) -> tuple[Nodes, int]:
    """Each triangle's connected component, and their number."""
    pieces, flood = np.full(len(patch) // 3, UNSEEN, np.int32), Flood(len(patch) // 3)
    number_pieces(flood, patch, pieces, 2 * len(pieces) + 1)
    return pieces, flood.count


def _starts(patch: Patch) -> NDArray[np.complex128]:
    """Points are complex numbers here, as those can be sorted and hashed."""
    return patch.view(np.float64).reshape(-1, 3)[:, :2].copy().view(np.complex128)[:, 0]


def _following(edges: NDArray[np.intp]) -> NDArray[np.intp]:
    return edges + _ONWARD[edges % 3]  # type: ignore[no-any-return]


def _outlines(
    ground: shapes.Shape, pinned: NDArray[np.complex128], tolerance: float
) -> tuple[NDArray[np.complex128], NDArray[np.uint32]]:
    """The vertices and sides of the ground, without those that only lie along a straight wall."""
    rings = shapely.get_rings(shapes.areas(ground))
    points = shapely.get_coordinates(rings)
    ends = np.cumsum(shapely.get_num_coordinates(rings), dtype=np.int32)
    known = np.concatenate([points.view(np.complex128)[:, 0], pinned])
    vertices, indices, uses = np.unique(known, return_inverse=True, return_counts=True)
    uses -= np.bincount(indices[ends - 1], minlength=len(uses))  # a ring ends where it began
    sides = np.empty((len(points), 2), np.int32)
    count = _list_sides(vertices.view(np.float64), indices, uses, ends, tolerance, sides)
    is_used = np.zeros(len(vertices), np.bool_)
    is_used[sides[:count]] = True
    return vertices[is_used], is_used.cumsum(dtype=np.uint32)[sides[:count]] - 1


def _delaunay(
    vertices: NDArray[np.complex128], sides: NDArray[np.uint32], may_cross: bool
) -> Patch:
    if len(vertices) < 3:
        return HalfEdge.zeros(0)
    rules = pythoncdt.IntersectingConstraintEdges
    rule = rules.TRY_RESOLVE if may_cross else rules.NOT_ALLOWED
    cut: Any = pythoncdt.Triangulation(pythoncdt.VertexInsertionOrder.AUTO, rule, 0.0)
    cut.insert_vertices(vertices.view(np.float64).reshape(-1, 2))
    cut.insert_edges(sides)
    cut.erase_outer_triangles_and_holes()
    triangles = cut.triangles_array()
    patch = HalfEdge.zeros(3 * len(triangles))
    corners, neighbours = (triangles[name].astype(np.int32) for name in ("vertices", "neighbors"))
    _pair_up(patch, cut.vertices_array().view(np.float64), corners, neighbours)
    _narrow_fans(patch, corners, np.bincount(corners.ravel()))
    return patch


@entry
def _list_sides(
    points: Span[float], indices: Span[int], uses: Span[int], ends: Span[Int32], tolerance: float,
    sides: Span[Int32],
) -> int:  # fmt: skip
    """A vertex that has a second use stays. Returns the number of sides."""
    count = first = 0
    for ring in range(len(ends)):
        size, lowest, begun = ends[ring] - 1 - first, 0, count
        for place in range(size):  # the first vertex in sorted order is a true corner
            lowest = place if indices[first + place] < indices[first + lowest] else lowest
        kept = indices[first + lowest]
        for step in range(1, size + 1):
            here = indices[first + (lowest + step) % size]
            after = indices[first + (lowest + step + 1) % size]
            x, y, to_x, to_y = points[2 * here], points[2 * here + 1], 2 * after, 2 * after + 1
            gap = gap_to(x, y, points[2 * kept], points[2 * kept + 1], points[to_x], points[to_y])
            if here != kept and (gap > tolerance or uses[here] > 1 or step == size):
                sides[2 * count], sides[2 * count + 1], kept, count = kept, here, here, count + 1
        count, first = count if count - begun > 2 else begun, ends[ring]
    return count


@entry
def _pair_up(
    patch: Span[HalfEdge], points: Span[float], vertices: Span[Int32], neighbours: Span[Int32]
) -> None:
    for index in range(len(patch)):
        edge, vertex, beyond = patch[index], vertices[index], 3 * neighbours[index]
        edge.x, edge.y = points[2 * vertex], points[2 * vertex + 1]
        edge.twin, edge.corner = WALL, NO_CORNER
        for twin in range(beyond, beyond + 3 if beyond >= 0 else beyond):
            if vertices[twin] == vertices[next_edge(index)]:
                edge.twin = twin


@entry
def _narrow_fans(patch: Span[HalfEdge], vertices: Span[Int32], degrees: Span[int]) -> None:
    """Flip edges away from a vertex that has very many, as a change there cuts them all out.

    Delaunay's rule joins all of a round room's wall to anything that stands in it.
    """
    is_flipping = True
    while is_flipping:
        is_flipping = False
        for index in range(len(patch)):
            twin, a, b = patch[index].twin, vertices[index], vertices[next_edge(index)]
            if twin == WALL or degrees[a] <= _WIDEST_FAN:
                continue
            before, beyond = previous_edge(index), previous_edge(twin)
            c, d = vertices[before], vertices[beyond]
            is_evener = degrees[c] + degrees[d] + 2 < degrees[a] + degrees[b]
            if is_evener and _can_flip(patch[index], patch[twin], patch[before], patch[beyond]):
                degrees[a], degrees[b] = degrees[a] - 1, degrees[b] - 1
                degrees[c], degrees[d] = degrees[c] + 1, degrees[d] + 1
                for edge, source in ((index, beyond), (twin, before)):
                    new, old, vertices[edge] = patch[edge], patch[source], vertices[source]
                    new.x, new.y, new.twin = old.x, old.y, old.twin
                    if new.twin != WALL:
                        patch[new.twin].twin = edge
                patch[before].twin, patch[beyond].twin, is_flipping = beyond, before, True


@kernel
def _can_flip(a: HalfEdge, b: HalfEdge, c: HalfEdge, d: HalfEdge) -> bool:
    """Whether the edge from d to c has a clearly on its left, and b on its right."""
    dx, dy = c.x - d.x, c.y - d.y
    least = min(cross(dx, dy, a.x - d.x, a.y - d.y), cross(b.x - d.x, b.y - d.y, dx, dy))
    return least > _FLATTEST * (dx * dx + dy * dy)


@entry
def _seal(patch: Span[HalfEdge], is_kept: Span[bool], hair: float) -> bool:
    """Close the gaps that rounding leaves between shapes that touch. Returns whether it has.

    Such a gap is a very short edge, or a sliver between a wall and a vertex.
    """
    passes, is_sealing = 0, True
    while is_sealing:
        passes, is_sealing = passes + 1, False
        for index in range(len(patch)):
            a, b, c = patch[index], patch[next_edge(index)], patch[previous_edge(index)]
            if a.twin >= 0 and length(b.x - a.x, b.y - a.y) < hair:
                _close(patch, index)
                is_sealing = True
            is_loose = a.twin == WALL and min(b.twin, c.twin) > SEAM and is_kept[triangle_of(index)]
            if is_loose and gap_to(c.x, c.y, a.x, a.y, b.x, b.y) < hair:
                _close(patch, next_edge(index))
                _close(patch, previous_edge(index))
                is_kept[triangle_of(index)], is_sealing = False, True
    return passes > 1


@kernel
def _close(patch: Span[HalfEdge], index: int) -> None:
    if patch[index].twin >= 0:
        patch[patch[index].twin].twin = WALL
        patch[index].twin = WALL


@entry
def _copy(mesh: Mesh, triangles: Span[Int32], patch: Span[HalfEdge]) -> None:
    for index in range(len(patch)):
        place = triangle_of(index)
        edge, copy = mesh.edges[3 * (triangles[place] - place) + index], patch[index]
        copy.x, copy.y, copy.twin, copy.corner = edge.x, edge.y, WALL, edge.corner
        if edge.twin != WALL:
            beyond, low, high = triangle_of(edge.twin), 0, len(triangles) - 1
            while low < high:
                middle = (low + high) >> 1
                low, high = (middle + 1, high) if triangles[middle] < beyond else (low, middle)
            is_inner = triangles[low] == beyond
            copy.twin = edge.twin + 3 * (low - beyond) if is_inner else SEAM - edge.twin


@entry
def number_pieces(flood: Flood, edges: Span[HalfEdge], pieces: Span[Int32], most: int) -> bool:
    """Number the connected components of so many more triangles. Returns whether it is done."""
    stack = flood.stack
    for _ in range(most):
        if flood.waiting:
            flood.waiting -= 1
            first = 3 * stack[flood.waiting]
            for index in range(first, first + 3):
                if edges[index].twin >= 0:
                    flood.reach(pieces, triangle_of(edges[index].twin))
        elif flood.seed == len(pieces):
            return True
        else:
            flood.count += pieces[flood.seed] == UNSEEN
            flood.reach(pieces, flood.seed)
            flood.seed += 1
    return False

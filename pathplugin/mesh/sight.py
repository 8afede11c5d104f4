"""The corners that a point sees, by triangular expansion (Bungiu and others, 2014).

A cone of sight enters a triangle through one edge. The opposite vertex either splits it in two, or
lies to one side and leaves it one way on. A vertex exactly behind another is not seen: a path
reaches it through the nearer one.
"""

import numpy as np

from pathplugin.jit import Int32, Span, Struct, kernel, nan_free_kernel, routine, struct
from pathplugin.mesh.pockets import Scope
from pathplugin.mesh.records import (
    FIRST_LINK_END,
    WALL,
    Corner,
    Extent,
    Mesh,
    cross,
    next_edge,
    previous_edge,
    triangle_of,
)
from pathplugin.runtime.memory import lazy_zeros

_CONES_PER_WORK, _SORTED_PER_WORK = 10, 6
_RIGHT, _LEFT, _LINK, _HEAD_ON = 1, 2, 4, 8  # the groups of sightlines
_WIDER = 1e-3  # radians: a corner looks this much beyond its tangents


@struct
class Cone(Struct):
    right_x: float  # its two rays
    right_y: float
    left_x: float
    left_y: float
    edge: int  # that it enters through


@struct
class Sightlines(Struct):
    """What a node sees: a list of nodes, in four groups.

    A path goes on to the first group with the node's walls on its right, and to the second with
    them on its left. Then come the ends of links, and last the corners that a path would run into
    and not round.
    """

    first: Int32
    rights_end: Int32
    lefts_end: Int32
    links_end: Int32
    end: Int32  # 0 if it is not known
    room_end: Int32


@struct
class Eye(Struct):
    cones: Span[Cone]  # a ring, whose length is a power of two
    cone_count: int
    seen: Span[Int32]
    seen_count: int
    groups: Span[Int32]  # of each of those
    extent: Extent  # of the triangles that a node has looked into
    sightlines: Sightlines  # into `sorted`
    sorted: Span[Int32]
    scope: Scope  # of what a point sees

    def __init__(self) -> None:
        self.extent, self.sightlines, self.scope = Extent(), Sightlines(), Scope()

    def fit(self, mesh: Mesh) -> None:
        most = 4 * len(mesh.corners)
        if len(self.seen) < most:
            self.cones = lazy_zeros(1 << most.bit_length(), Cone.zeros(0).dtype)
            self.sorted, self.groups = lazy_zeros(2 * most, np.int32), lazy_zeros(most, np.int32)
            self.seen = lazy_zeros(most, np.int32)


@kernel
def has_walls_on(corner: Corner, dx: float, dy: float, hair: float) -> tuple[bool, bool]:
    """Whether a line that grazes a corner has its walls on the right, and whether on the left."""
    size = abs(dx) + abs(dy)
    one, other = (
        cross(dx, dy, corner.right_x, corner.right_y),
        cross(dx, dy, corner.left_x, corner.left_y),
    )
    slack_one = hair * (size + abs(corner.right_x) + abs(corner.right_y))
    slack_other = hair * (size + abs(corner.left_x) + abs(corner.left_y))
    return (one <= slack_one) & (other <= slack_other), (one >= -slack_one) & (
        other >= -slack_other
    )


@kernel
def is_tangent(corner: Corner, dx: float, dy: float, hair: float) -> bool:
    on_right, on_left = has_walls_on(corner, dx, dy, hair)
    return on_right | on_left


@routine
def look_from_point(mesh: Mesh, eye: Eye, first: int, x: float, y: float) -> int:
    """Fill `seen`, from within the triangle of the half-edge `first`. Returns the work."""
    _open_all_round(mesh, eye, first, x, y)
    return _expand(mesh, eye, x, y, False)


@routine
def keep_tangents(mesh: Mesh, eye: Eye, x: float, y: float) -> None:
    """Leave in `seen` only the nodes round which a path from a point could bend."""
    seen, count = eye.seen, 0
    for index in range(eye.seen_count):
        corner, seen[count] = mesh.corners[seen[index]], seen[index]
        count += is_tangent(corner, corner.x - x, corner.y - y, mesh.hair)
    eye.seen_count = count


@routine
def look_from_node(mesh: Mesh, eye: Eye, node: int) -> int:
    """Fill `sightlines` and `extent`. Returns the work."""
    open_cones(mesh, eye, node)
    return spread_cones(mesh, eye, node) + sort_seen(mesh, eye, node)


@routine
def open_cones(mesh: Mesh, eye: Eye, node: int) -> None:
    corner, extent = mesh.corners[node], eye.extent
    extent.left, extent.bottom, extent.right, extent.top = corner.x, corner.y, corner.x, corner.y
    if node < mesh.first_corner:
        _open_all_round(mesh, eye, corner.edge, corner.x, corner.y)
    else:
        _open_tangents(mesh, eye, corner)


@routine
def spread_cones(mesh: Mesh, eye: Eye, node: int) -> int:
    return _expand(mesh, eye, mesh.corners[node].x, mesh.corners[node].y, True)


@routine
def sort_seen(mesh: Mesh, eye: Eye, node: int) -> int:
    corner, sightlines, is_corner = mesh.corners[node], eye.sightlines, node >= mesh.first_corner
    for index in range(eye.seen_count):
        other, target = eye.seen[index], mesh.corners[eye.seen[index]]
        dx, dy = target.x - corner.x, target.y - corner.y
        on_right, on_left = has_walls_on(corner, dx, dy, mesh.hair)
        groups = on_right * _RIGHT + (on_left & is_corner) * _LEFT
        if other < mesh.first_corner:
            groups = (groups != 0 and other != node) * _LINK
        elif not is_tangent(target, dx, dy, mesh.hair):
            groups = (groups != 0) * _HEAD_ON
        eye.groups[index] = groups
    sightlines.first = 1  # so that no list ends at 0
    sightlines.rights_end = _take_group(eye, _RIGHT, 1)
    sightlines.lefts_end = _take_group(eye, _LEFT, sightlines.rights_end)
    sightlines.links_end = _take_group(eye, _LINK, sightlines.lefts_end)
    sightlines.end = _take_group(eye, _HEAD_ON, sightlines.links_end)
    return eye.seen_count // _SORTED_PER_WORK


@kernel
def _take_group(eye: Eye, group: int, end: int) -> int:
    seen, groups, taken = eye.seen, eye.groups, eye.sorted
    for index in range(eye.seen_count):
        taken[end] = seen[index]
        end += groups[index] & group != 0
    return end


@kernel
def _open_all_round(mesh: Mesh, eye: Eye, first: int, x: float, y: float) -> None:
    eye.seen_count = eye.cone_count = 0
    for edge in range(3 * triangle_of(first), 3 * triangle_of(first) + 3):
        a, b = mesh.edges[edge], mesh.edges[next_edge(edge)]
        _see(eye, a.corner)
        eye.extent.enclose(a.x, a.y)
        _open(eye, a.twin, a.x - x, a.y - y, b.x - x, b.y - y)
    _see_link_ends(mesh, eye, first, x, y, 0.0, 0.0, 0.0, 0.0)


@kernel
def _open_tangents(mesh: Mesh, eye: Eye, corner: Corner) -> None:
    """Leave out the directions, straight away from its walls, in which no path leaves a corner."""
    eye.seen_count = eye.cone_count = 0
    x, y, edge = corner.x, corner.y, corner.edge
    low_x, low_y = _WIDER * corner.left_y - corner.left_x, -_WIDER * corner.left_x - corner.left_y
    high_x = -_WIDER * corner.right_y - corner.right_x
    high_y = _WIDER * corner.right_x - corner.right_y
    has_gap = cross(low_x, low_y, high_x, high_y) > 0
    has_gap &= cross(corner.left_x, corner.left_y, corner.right_x, corner.right_y) > 0
    _see(eye, mesh.edges[next_edge(edge)].corner)
    while edge != WALL:
        a, b = mesh.edges[next_edge(edge)], mesh.edges[previous_edge(edge)]
        ax, ay, bx, by = a.x - x, a.y - y, b.x - x, b.y - y
        _see(eye, b.corner)
        eye.extent.enclose(a.x, a.y)
        eye.extent.enclose(b.x, b.y)
        _see_link_ends(mesh, eye, edge, x, y, 0.0, 0.0, 0.0, 0.0)
        enters = has_gap and cross(ax, ay, low_x, low_y) > 0 and cross(low_x, low_y, bx, by) >= 0
        leaves = (
            has_gap and cross(ax, ay, high_x, high_y) >= 0 and cross(high_x, high_y, bx, by) > 0
        )
        is_within = cross(low_x, low_y, ax, ay) >= 0 and cross(ax, ay, high_x, high_y) >= 0
        if enters:
            _open(eye, a.twin, ax, ay, low_x, low_y)
        if leaves:
            _open(eye, a.twin, high_x, high_y, bx, by)
        if not (enters or leaves or (has_gap and is_within)):
            _open(eye, a.twin, ax, ay, bx, by)
        edge = b.twin


@nan_free_kernel
def _expand(mesh: Mesh, eye: Eye, x: float, y: float, is_node: bool) -> int:
    """Breadth first and with no branches, so that the processor works on several cones at once."""
    edges, cones, seen = mesh.edges, eye.cones, eye.seen
    done, opened, count, mask = 0, eye.cone_count, eye.seen_count, len(cones) - 1
    most, has_links = len(seen) - len(mesh.link_ends) - 1, len(mesh.link_ends) > 0
    scope = eye.scope
    prunes, low, high = not is_node and scope.edition != 0, scope.sought.low, scope.sought.high
    while done < opened and count < most:
        cone, done = cones[done & mask], done + 1
        right_x, right_y, left_x, left_y = cone.right_x, cone.right_y, cone.left_x, cone.left_y
        apex, right_way = edges[previous_edge(cone.edge)], edges[next_edge(cone.edge)].twin
        is_right_open, is_left_open = right_way >= 0, apex.twin >= 0
        if prunes:
            is_right_open &= scope.table.beyond[next_edge(cone.edge)].meets(low, high)
            is_left_open &= scope.table.beyond[previous_edge(cone.edge)].meets(low, high)
        if has_links:
            eye.seen_count = count
            _see_link_ends(mesh, eye, cone.edge, x, y, right_x, right_y, left_x, left_y)
            count = eye.seen_count
        if is_node:
            eye.extent.enclose(apex.x, apex.y)
        dx, dy = apex.x - x, apex.y - y
        goes_right, goes_left = right_x * dy > right_y * dx, left_x * dy < left_y * dx
        seen[count] = apex.corner
        count += goes_right & goes_left & (apex.corner >= 0)
        cone = cones[opened & mask]
        cone.right_x, cone.right_y, cone.edge = right_x, right_y, right_way
        cone.left_x, cone.left_y = dx if goes_left else left_x, dy if goes_left else left_y
        opened += goes_right & is_right_open
        cone = cones[opened & mask]
        cone.right_x, cone.right_y = dx if goes_right else right_x, dy if goes_right else right_y
        cone.left_x, cone.left_y, cone.edge = left_x, left_y, apex.twin
        opened += goes_left & is_left_open
    eye.seen_count = count
    return 1 + done // _CONES_PER_WORK


@kernel
def _open(
    eye: Eye, edge: int, right_x: float, right_y: float, left_x: float, left_y: float
) -> None:
    cone = eye.cones[eye.cone_count]
    cone.right_x, cone.right_y, cone.left_x, cone.left_y = right_x, right_y, left_x, left_y
    cone.edge = edge
    eye.cone_count += edge != WALL


@kernel
def _see(eye: Eye, corner: int) -> None:
    eye.seen[eye.seen_count] = corner
    eye.seen_count += corner >= 0


@kernel
def _see_link_ends(
    mesh: Mesh, eye: Eye, edge: int, x: float, y: float,
    right_x: float, right_y: float, left_x: float, left_y: float,
) -> None:  # fmt: skip
    node = mesh.link_ends_in[triangle_of(edge)] if len(mesh.link_ends) else 0
    while node:
        dx, dy = mesh.corners[node].x - x, mesh.corners[node].y - y
        if cross(right_x, right_y, dx, dy) >= 0 >= cross(left_x, left_y, dx, dy):
            _see(eye, node)
        node = mesh.link_ends[node - FIRST_LINK_END].next

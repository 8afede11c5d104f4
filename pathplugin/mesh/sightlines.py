"""Keeping what each node sees, and the landmarks' distances, right through edits.

An edit changes what a node sees only in its own direction, so the node looks again only there.

Landmarks bound a path as long as no two neighbours differ by more than the way between them. An
obstacle cannot break that, so only new corners and new sightlines are relaxed, as by Bellman-Ford.
"""

from pathplugin.jit import Int32, Span, entry, kernel, routine
from pathplugin.mesh.problem import Records, SightTable
from pathplugin.mesh.records import FIRST_LINK_END, UNUSED, Bounds, Corner, Mesh, cross, length
from pathplugin.mesh.sight import (
    Eye,
    has_walls_on,
    look_from_node,
    open_cones,
    sort_seen,
    spread_cones,
)

_SKIPPED_PER_WORK, _RELAXED_PER_WORK = 32, 3
Wedge = tuple[float, float, float, float]  # its right ray and its left, less than 180° apart


@entry
def fill(mesh: Mesh, table: SightTable, eye: Eye, first: int, budget: int) -> tuple[int, int]:
    """Keep the sightlines that are missing, from a node on. Returns the next, and the work."""
    node, work = first, 0
    while node < len(mesh.corners) and work + (node - first) // _SKIPPED_PER_WORK < max(budget, 1):
        if table.sightlines[node].end == 0 and mesh.corners[node].edge != UNUSED:
            work += look_from_node(mesh, eye, node)
            _keep(table, eye, node)
        node += 1
    return node, work + (node - first) // _SKIPPED_PER_WORK


@routine
def _keep(table: SightTable, eye: Eye, node: int) -> None:
    """What the eye has sorted, if there is room."""
    kept, found, extent = table.sightlines[node], eye.sightlines, table.extents[node]
    extent.left, extent.bottom = eye.extent.left, eye.extent.bottom
    extent.right, extent.top = eye.extent.right, eye.extent.top
    count, kept.end, table.known = found.end - found.first, 0, max(table.known, node + 1)
    if kept.first == 0 or kept.first + count > kept.room_end:
        kept.first = table.used
        kept.room_end = table.used = min(table.used + count + count // 8, len(table.nodes))
    if kept.first + count <= kept.room_end:
        shift = kept.first - found.first
        for index in range(found.first, found.end):
            table.nodes[index + shift] = eye.sorted[index]
        kept.rights_end, kept.lefts_end = found.rights_end + shift, found.lefts_end + shift
        kept.links_end, kept.end = found.links_end + shift, found.end + shift


@entry
def refresh(
    mesh: Mesh, records: Records, eye: Eye, triangles: Span[Int32], box: Bounds, opened: bool,
    budget: int,
) -> bool:  # fmt: skip
    """After an edit within a box, which made some triangles. Returns whether the budget sufficed.

    If not, the other nodes that looked there forget what they saw.
    """
    table, landmarks, is_done = records.sight, records.landmarks, True
    margin = (box[2] - box[0] + box[3] - box[1]) / 64 + 1024 * mesh.hair
    for index in range(3 * len(triangles)):
        _take_in(mesh, table, mesh.edges[3 * triangles[index // 3] + index % 3].corner, box)
    for node in range(FIRST_LINK_END, FIRST_LINK_END + len(mesh.link_ends)):
        _take_in(mesh, table, node, box)
        landmarks.doubt(node)  # its link may have a new price
    for node in range(FIRST_LINK_END, table.known):
        extent = table.extents[node]
        if not _meets(box, extent.left, extent.bottom, extent.right, extent.top, 0.0):
            continue
        corner, kept = mesh.corners[node], table.sightlines[node]
        if corner.edge == UNUSED:
            kept.end = 0
            landmarks.forget(node)
            continue
        is_near = _meets(box, corner.x, corner.y, corner.x, corner.y, 3 * margin)
        is_changed = True
        if budget <= 0 or not (is_near or kept.end):
            kept.end, is_done = 0, False
        elif is_near:
            budget -= look_from_node(mesh, eye, node)
            _keep(table, eye, node)
        else:
            work, is_changed = _look_again(mesh, table, eye, node, box, margin)
            budget -= work
        if is_near or (opened and is_changed):
            landmarks.doubt(node)
    return is_done


@kernel
def _take_in(mesh: Mesh, table: SightTable, node: int, box: Bounds) -> None:
    """A node that may be new has not looked anywhere, so it is given its own place."""
    corner = mesh.corners[max(node, 0)]
    if node >= 0 and _meets(box, corner.x, corner.y, corner.x, corner.y, 0.0):
        extent, table.known = table.extents[node], max(table.known, node + 1)
        extent.left, extent.bottom, extent.right, extent.top = (
            corner.x,
            corner.y,
            corner.x,
            corner.y,
        )


@kernel
def _meets(box: Bounds, left: float, bottom: float, right: float, top: float, gap: float) -> bool:
    is_across = (left <= box[2] + gap) & (right >= box[0] - gap)
    return is_across & (bottom <= box[3] + gap) & (top >= box[1] - gap)


@routine
def _look_again(
    mesh: Mesh, table: SightTable, eye: Eye, node: int, box: Bounds, margin: float
) -> tuple[int, bool]:
    """Towards a box. Returns the work, and whether it sees as far as that."""
    corner, kept, extent = mesh.corners[node], table.sightlines[node], eye.extent
    open_cones(mesh, eye, node)
    _narrow(eye, _wedge(corner, box, 2 * margin))
    work = 1 + spread_cones(mesh, eye, node)
    if not _meets(box, extent.left, extent.bottom, extent.right, extent.top, 0.0):
        return work, False
    wedge, seen, count = _wedge(corner, box, margin), eye.seen, 0
    for index in range(eye.seen_count):
        other, seen[count] = mesh.corners[seen[index]], seen[index]
        count += _holds(wedge, other.x - corner.x, other.y - corner.y)
    for index in range(kept.first, kept.end):
        other, seen[count] = mesh.corners[table.nodes[index]], table.nodes[index]
        dx, dy = other.x - corner.x, other.y - corner.y
        is_left = kept.rights_end <= index < kept.lefts_end
        is_repeat = is_left and has_walls_on(corner, dx, dy, mesh.hair)[0]
        count += not (is_repeat or _holds(wedge, dx, dy))
    before, eye.seen_count = table.extents[node], count
    extent.enclose(before.left, before.bottom)
    extent.enclose(before.right, before.top)
    work += sort_seen(mesh, eye, node)
    _keep(table, eye, node)
    return work, True


@routine
def _wedge(corner: Corner, box: Bounds, margin: float) -> Wedge:
    """In which a corner sees a box that it is outside of."""
    xs = box[0] - margin - corner.x, box[2] + margin - corner.x
    ys = box[1] - margin - corner.y, box[3] + margin - corner.y
    right_x, right_y, left_x, left_y = xs[0], ys[0], xs[0], ys[0]
    for x in xs:
        for y in ys:
            if cross(right_x, right_y, x, y) < 0:
                right_x, right_y = x, y
            if cross(left_x, left_y, x, y) > 0:
                left_x, left_y = x, y
    return right_x, right_y, left_x, left_y


@kernel
def _holds(wedge: Wedge, dx: float, dy: float) -> bool:
    return (cross(wedge[0], wedge[1], dx, dy) >= 0) & (cross(dx, dy, wedge[2], wedge[3]) >= 0)


@kernel
def _narrow(eye: Eye, wedge: Wedge) -> None:
    """Leave of the cones only what lies within a wedge."""
    count = 0
    for index in range(eye.cone_count):
        cone, kept = eye.cones[index], eye.cones[count]
        own = cone.right_x, cone.right_y, cone.left_x, cone.left_y
        cuts_right, cuts_left = _holds(own, wedge[0], wedge[1]), _holds(own, wedge[2], wedge[3])
        kept.right_x, kept.right_y = (wedge[0], wedge[1]) if cuts_right else (own[0], own[1])
        kept.left_x, kept.left_y = (wedge[2], wedge[3]) if cuts_left else (own[2], own[3])
        kept.edge = cone.edge
        count += cuts_right or _holds(wedge, own[0], own[1])
    eye.cone_count = count


@entry
def relax(mesh: Mesh, records: Records, eye: Eye, budget: int) -> int:
    """Even out the landmarks' distances round the nodes that are doubted. Returns the work."""
    table, landmarks, work = records.sight, records.landmarks, 0
    while landmarks.doubted and work < budget:
        node, work = landmarks.take_doubted(), work + 1
        corner, lines, nodes = mesh.corners[node], table.sightlines[node], table.nodes
        if corner.edge == UNUSED:
            continue
        if lines.end == 0:
            work += look_from_node(mesh, eye, node)
            _keep(table, eye, node)
            lines, nodes = eye.sightlines, eye.sorted
        for index in range(lines.first, lines.links_end):
            other = mesh.corners[nodes[index]]
            landmarks.even_out(node, nodes[index], length(other.x - corner.x, other.y - corner.y))
        if node < mesh.first_corner and mesh.corners[node ^ 1].edge != UNUSED:
            ends, end = mesh.link_ends, node - FIRST_LINK_END
            landmarks.even_out(node, node ^ 1, min(ends[end].cost, ends[end ^ 1].cost))
        work += (lines.links_end - lines.first) // _RELAXED_PER_WORK
    return work

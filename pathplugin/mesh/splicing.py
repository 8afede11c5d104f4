"""Making a mesh from a patch, and swapping one patch of it for another."""

import math

import numpy as np

from pathplugin.jit import Int32, Span, entry, kernel, routine
from pathplugin.mesh.patches import (
    NOTHING,
    SEAM,
    UNSEEN,
    Flood,
    Patch,
    in_order,
    number_pieces,
    pieces_of,
)
from pathplugin.mesh.records import (
    FIRST_LINK_END,
    NO_CORNER,
    UNUSED,
    WALL,
    Bounds,
    Buckets,
    Corner,
    Entry,
    Extent,
    HalfEdge,
    LinkEnd,
    Mesh,
    Pool,
    cross,
    next_edge,
    previous_edge,
    triangle_of,
)
from pathplugin.runtime.memory import zeros
from pathplugin.runtime.tasks import Meter, Steps, run_to_end
from pathplugin.topology.base import PAGE_SIZE
from pathplugin.topology.numbering import NO_NODES, Nodes

SPARE = 1024  # triangles, besides half as many as there are
_ENTRIES_EACH = 8  # about, for a triangle
_CLEARED_PER_WORK, _NUMBERED_AT_ONCE = 2, 2048
_COUNT, _ADD, _DROP = range(3)
_UNNUMBERED, _RETIRED = -2, -2


def make_mesh(patch: Patch, bounds: Bounds, hair: float, link_ends: int, extra: int = 0) -> Mesh:
    """With room for so many ends of links, and for `extra` triangles."""
    patch, count = in_order(patch), len(patch) // 3
    room, (width, height) = count + count // 2 + extra + SPARE, np.subtract(bounds[2:], bounds[:2])
    # Buckets are larger where triangles are long, so that none is entered too often.
    spread = sum(np.abs(patch[axis][1::3] - patch[axis][::3]).sum() for axis in "xy")
    side = max(math.sqrt(width * height / room), max(width, height, spread / _ENTRIES_EACH) / room)
    mesh = run_to_end(blank_mesh, bounds, hair, link_ends, room, side)
    allow_entries(mesh, 2 * (_count_entries(mesh, patch) + _ENTRIES_EACH * (extra + 4 * SPARE)))
    patch["corner"] = NO_CORNER
    components, mesh.component_count = pieces_of(patch)
    sew(mesh, NO_NODES, patch, components, Extent())
    return mesh


def blank_mesh(
    meter: Meter, bounds: Bounds, hair: float, link_ends: int, room: int, side: float
) -> Steps[Mesh]:
    """With room for so many triangles, and buckets of some side."""
    mesh = Mesh(hair=hair, first_corner=FIRST_LINK_END + link_ends)
    nodes = -(-(mesh.first_corner + room) // PAGE_SIZE) * PAGE_SIZE
    mesh.edges, mesh.components = zeros(3 * room, NOTHING.dtype), zeros(room, np.int32)
    mesh.corners = corners = zeros(nodes, Corner.zeros(0).dtype)
    mesh.unused_triangles, mesh.unused_corners = Pool(0, room), Pool(mesh.first_corner, nodes)
    mesh.link_ends, mesh.link_ends_in = LinkEnd.zeros(0), zeros(room, np.int32)
    columns, rows = int((bounds[2] - bounds[0]) / side) + 1, int((bounds[3] - bounds[1]) / side) + 1
    mesh.buckets = Buckets(bounds[0], bounds[1], side, 1 / side, columns, rows)
    mesh.buckets.first = zeros(columns * rows, np.int32)

    def clear(first: int, last: int) -> None:
        corners["edge"][first:last] = mesh.array("components")[first:last] = UNUSED

    yield from meter.sweep(nodes, _CLEARED_PER_WORK, clear)
    return mesh


def allow_entries(mesh: Mesh, count: int) -> None:
    mesh.buckets.entries, mesh.buckets.unused = zeros(count, Entry.zeros(0).dtype), Pool(1, count)


def has_room(mesh: Mesh, patch: Patch) -> bool:
    return (
        len(patch) // 3 <= mesh.unused_triangles.count
        and len(patch) <= mesh.unused_corners.count
        and _count_entries(mesh, patch) <= mesh.buckets.unused.count
    )


def triangles_in(mesh: Mesh, bounds: Bounds) -> Nodes:
    """Those that touch a box, in rising order."""
    found = np.empty(256, np.int32)
    while (count := _list_touching(mesh, *bounds, found)) > len(found):
        found = np.empty(count, np.int32)
    return np.unique(found[:count])


def sew(mesh: Mesh, triangles: Nodes, patch: Patch, components: Nodes, changed: Extent) -> Nodes:
    """Put a patch in place of some triangles. `changed` takes in the corners that come or go."""
    slots = np.empty(len(components), np.int32)
    _splice(mesh, triangles, patch, components, slots, changed)
    return slots


def number_components(meter: Meter, mesh: Mesh) -> Steps[None]:
    used = mesh.array("components")[: mesh.unused_triangles.fresh]
    np.copyto(used, UNSEEN, where=used != UNUSED)
    flood = Flood(len(used))
    while not number_pieces(flood, mesh.array("edges"), used, _NUMBERED_AT_ONCE):
        yield from meter.spend(_NUMBERED_AT_ONCE // 2)
    mesh.component_count = flood.count


def replace(
    mesh: Mesh, triangles: Nodes, old: Patch, new: Patch, changed: Extent
) -> tuple[Nodes, bool]:
    """As `sew`. Returns the new triangles, and whether components may have joined.

    Components are numbered afresh only if the patches join their seams differently.
    """
    (before, old_count), (after, count) = pieces_of(old), pieces_of(new)
    pieces = [
        dict(zip(patch["twin"][seams].tolist(), numbers[seams // 3].tolist(), strict=True))
        for patch, numbers in ((old, before), (new, after))
        for seams in [np.flatnonzero(patch["twin"] <= SEAM)]
    ]
    pairs = {(pieces[0][seam], piece) for seam, piece in pieces[1].items()}
    components = np.full(count, UNUSED, np.int32)
    for seam, piece in pieces[1].items():
        components[piece] = mesh.components[(SEAM - seam) // 3]
    islands = np.flatnonzero(components == UNUSED)
    components[islands] = mesh.component_count + np.arange(len(islands))
    mesh.component_count += len(islands)
    is_full = mesh.component_count > len(mesh.components)
    components *= not is_full
    slots = sew(mesh, triangles, new, components[after], changed)
    is_alike = all(len({*each.values()}) == len(pairs) for each in pieces)
    if not is_alike or is_full:
        run_to_end(number_components, mesh)
    return slots, not is_alike or old_count != len(pairs)


@entry
def _splice(
    mesh: Mesh, old: Span[Int32], patch: Span[HalfEdge], components: Span[Int32],
    slots: Span[Int32], changed: Extent,
) -> None:  # fmt: skip
    """A half-edge's `corner` in the patch is the number that it should keep, if it can."""
    edges, corners = mesh.edges, mesh.corners
    for index in range(len(old)):
        _enter(mesh, edges, old[index], _DROP)
        mesh.components[old[index]] = UNUSED
        for place in range(3 * old[index], 3 * old[index] + 3):
            if edges[place].corner != NO_CORNER:
                corners[edges[place].corner].edge = _RETIRED
    for index in range(len(slots)):
        slots[index] = mesh.unused_triangles.take()
    for index in range(len(patch)):
        place, given = _placed(slots, index), patch[index]
        edge = edges[place]
        edge.x, edge.y, edge.corner = given.x, given.y, _UNNUMBERED
        edge.twin = _placed(slots, given.twin) if given.twin >= 0 else WALL
        if given.twin <= SEAM:
            edge.twin, edges[SEAM - given.twin].twin = SEAM - given.twin, place
    for index in range(len(slots)):
        mesh.components[slots[index]] = components[index]
        _enter(mesh, edges, slots[index], _ADD)
    for index in range(len(patch)):
        if edges[_placed(slots, index)].corner == _UNNUMBERED:
            _number_fan(mesh, _placed(slots, index), patch[index].corner, changed)
    for index in range(len(old)):
        mesh.unused_triangles.put(old[index])
        for edge_index in range(3 * old[index], 3 * old[index] + 3):
            number = edges[edge_index].corner
            if number != NO_CORNER and corners[number].edge == _RETIRED:
                corners[number].edge = UNUSED
                mesh.unused_corners.put(number)
                changed.enclose(corners[number].x, corners[number].y)


@kernel
def _placed(slots: Span[Int32], index: int) -> int:
    return index + 3 * (slots[triangle_of(index)] - triangle_of(index))


@routine
def _number_fan(mesh: Mesh, member: int, wanted: int, changed: Extent) -> None:
    edges, first = mesh.edges, member
    while edges[first].twin != WALL and next_edge(edges[first].twin) != member:
        first = next_edge(edges[first].twin)
    here, right, last, is_wide = edges[first], edges[next_edge(first)], first, False
    right_x, right_y = right.x - here.x, right.y - here.y
    while True:
        left = edges[previous_edge(last)]
        left_x, left_y = left.x - here.x, left.y - here.y
        slack = mesh.hair * (abs(right_x) + abs(right_y) + abs(left_x) + abs(left_y))
        turn, is_behind = (
            cross(right_x, right_y, left_x, left_y),
            right_x * left_x < -right_y * left_y,
        )
        is_wide |= turn < 0 or (turn <= slack and is_behind)
        if left.twin == WALL or left.twin == first:
            break
        last = left.twin
    number = NO_CORNER
    if is_wide and left.twin == WALL:
        is_free = wanted != NO_CORNER and mesh.corners[wanted].edge == _RETIRED
        number = wanted if is_free else mesh.unused_corners.take()
        if not is_free:
            changed.enclose(here.x, here.y)
        corner = mesh.corners[number]
        corner.x, corner.y, corner.edge = here.x, here.y, first
        corner.right_x, corner.right_y, corner.left_x, corner.left_y = (
            right_x,
            right_y,
            left_x,
            left_y,
        )
    edges[last].corner = number
    while first != last:
        edges[first].corner, first = number, edges[previous_edge(first)].twin


@entry
def _count_entries(mesh: Mesh, patch: Span[HalfEdge]) -> int:
    count = 0
    for triangle in range(len(patch) // 3):
        count += _enter(mesh, patch, triangle, _COUNT)
    return count


@routine
def _enter(mesh: Mesh, edges: Span[HalfEdge], triangle: int, action: int) -> int:
    """Count, add or drop the entries for every bucket within a few hairs of a triangle."""
    buckets, slack, count = mesh.buckets, 4 * mesh.hair, 0
    a, b, c = edges[3 * triangle], edges[3 * triangle + 1], edges[3 * triangle + 2]
    low, high = min(a.y, b.y, c.y) - slack, max(a.y, b.y, c.y) + slack
    for row in range(buckets.row(low), buckets.row(high) + 1):
        bottom, left, right = buckets.y + row * buckets.side, math.inf, -math.inf
        for edge in range(3 * triangle, 3 * triangle + 3):
            least, most = _span(
                edges[edge], edges[next_edge(edge)], bottom - slack, bottom + buckets.side + slack
            )
            left, right = min(left, least), max(right, most)
        first, last = buckets.column(left - slack), buckets.column(right + slack)
        for bucket in range(row * buckets.columns + first, row * buckets.columns + last + 1):
            count += 1
            if action == _ADD:
                index = buckets.unused.take()
                buckets.entries[index].triangle = triangle
                buckets.entries[index].next, buckets.first[bucket] = buckets.first[bucket], index
            elif action == _DROP:
                _drop(buckets, bucket, triangle)
    return count


@kernel
def _span(a: HalfEdge, b: HalfEdge, bottom: float, top: float) -> tuple[float, float]:
    """The least and greatest x of a side, between two heights."""
    if max(a.y, b.y) < bottom or min(a.y, b.y) > top:
        return math.inf, -math.inf
    one, other = a.x, b.x
    if a.y != b.y:
        one = a.x + (b.x - a.x) * max(min((bottom - a.y) / (b.y - a.y), 1.0), 0.0)
        other = a.x + (b.x - a.x) * max(min((top - a.y) / (b.y - a.y), 1.0), 0.0)
    return min(one, other), max(one, other)


@kernel
def _drop(buckets: Buckets, bucket: int, triangle: int) -> None:
    """The first entry takes the place of the triangle's."""
    entries, index = buckets.entries, buckets.first[bucket]
    first = index
    while entries[index].triangle != triangle:
        index = entries[index].next
    entries[index].triangle, buckets.first[bucket] = entries[first].triangle, entries[first].next
    buckets.unused.put(first)


@entry
def _list_touching(
    mesh: Mesh, left: float, bottom: float, right: float, top: float, found: Span[Int32]
) -> int:
    """Returns how many there are, with repeats, whether or not they fit."""
    buckets, count = mesh.buckets, 0
    for row in range(buckets.row(bottom), buckets.row(top) + 1):
        for column in range(buckets.column(left), buckets.column(right) + 1):
            index = buckets.first[row * buckets.columns + column]
            while index:
                triangle, index = buckets.entries[index].triangle, buckets.entries[index].next
                low, high = math.inf, -math.inf
                for edge in range(3 * triangle, 3 * triangle + 3):
                    least, most = _span(mesh.edges[edge], mesh.edges[next_edge(edge)], bottom, top)
                    low, high = min(low, least), max(high, most)
                if count < len(found):
                    found[count] = triangle
                count += low <= right and high >= left
    return count

"""Keeping the ends of links on a mesh. An end is closed while it lies in an obstacle."""

import math

from pathplugin.jit import entry
from pathplugin.mesh.locating import Nearest
from pathplugin.mesh.records import FIRST_LINK_END, UNUSED, Extent, Mesh, length, triangle_of
from pathplugin.mesh.walking import is_in_clearance


@entry
def attach_links(mesh: Mesh, nearest: Nearest, changed: Extent) -> bool:
    """Step each end out to open ground, and add those steps to the costs, which are as given.

    Returns whether any has moved, or opened.
    """
    ends, has_opened = mesh.link_ends, False
    for node in range(FIRST_LINK_END, FIRST_LINK_END + len(ends)):
        if mesh.corners[node].edge != UNUSED:
            mesh.link_ends_in[triangle_of(mesh.corners[node].edge)] = 0
    for index in range(len(ends)):
        end, corner, spot = ends[index], mesh.corners[FIRST_LINK_END + index], nearest.spots[0]
        is_used = min(end.cost, ends[index ^ 1].cost) < math.inf
        limit = mesh.margin if is_in_clearance(mesh, end.x, end.y) else mesh.hair
        is_open = is_used and nearest.step_out(mesh, end.x, end.y, limit, mesh.is_inset())
        has_moved = is_open and (spot.eye_x != corner.x or spot.eye_y != corner.y)
        if corner.edge != UNUSED and (has_moved or not is_open):
            changed.enclose(corner.x, corner.y)
        if is_open and (has_moved or corner.edge == UNUSED):
            changed.enclose(spot.eye_x, spot.eye_y)
            has_opened = True
        corner.edge = spot.edge if is_open else UNUSED
        if is_open:
            corner.x, corner.y, end.open_x, end.open_y = spot.eye_x, spot.eye_y, spot.x, spot.y
            step = length(spot.x - end.x, spot.y - end.y)
            end.cost += step
            ends[index ^ 1].cost += step
            end.next = mesh.link_ends_in[triangle_of(spot.edge)]
            mesh.link_ends_in[triangle_of(spot.edge)] = FIRST_LINK_END + index
    return has_opened

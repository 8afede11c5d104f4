"""What the legs of a path cost on a mesh as it is now."""

import math

from pathplugin.jit import Span, kernel, routine
from pathplugin.mesh.borders import enters_obstacle, girth_at
from pathplugin.mesh.locating import ASIDE, Nearest
from pathplugin.mesh.records import FIRST_LINK_END, NOWHERE, UNUSED, Mesh, length
from pathplugin.mesh.walking import ARRIVED, cast, walk
from pathplugin.runtime.costs import ROUNDING


@routine
def price_leg(
    mesh: Mesh, nearest: Nearest, path: Span[float], leg: int, is_first: bool, edge: int
) -> tuple[float, bool, int]:
    """What a leg of a path costs now, which may be infinite, and whether it takes a link.

    Also returns the `edge` with which to price the next, so that no path bends through a point
    where two obstacles touch.
    """
    x, y, to_x, to_y = path[2 * leg], path[2 * leg + 1], path[2 * leg + 2], path[2 * leg + 3]
    reached, edge = (
        cast(mesh, x, y, to_x, to_y) if edge == NOWHERE else walk(mesh, edge, x, y, to_x, to_y)
    )
    cost, link_cost = length(to_x - x, to_y - y), _link_cost(mesh, x, y, to_x, to_y)
    if reached < ARRIVED:
        is_way_out = is_first and _is_way_out(mesh, nearest, x, y, to_x, to_y)
        cost, edge = cost if is_way_out else math.inf, NOWHERE
    return (link_cost, True, NOWHERE) if link_cost < cost else (cost, False, edge)


@kernel
def _is_way_out(mesh: Mesh, nearest: Nearest, x: float, y: float, to_x: float, to_y: float) -> bool:
    if cast(mesh, to_x, to_y, to_x, to_y)[0] != ARRIVED:
        return False
    cost, hair, is_solid = length(to_x - x, to_y - y), mesh.hair, mesh.is_inset()
    enters = is_solid and enters_obstacle(mesh.borders, x, y, to_x, to_y, hair)
    if enters and girth_at(mesh.borders, x, y, hair) == 0:
        return False
    is_out = nearest.step_out(mesh, x, y, math.inf if enters else cost * ROUNDING, is_solid)
    is_shortest = cost <= nearest.gap * ROUNDING + 2 * ASIDE * hair
    return is_out and is_shortest and not (enters and nearest.is_walked)


@kernel
def _link_cost(mesh: Mesh, x: float, y: float, to_x: float, to_y: float) -> float:
    cost = math.inf
    for end in range(len(mesh.link_ends)):
        here, there = mesh.corners[FIRST_LINK_END + end], mesh.corners[FIRST_LINK_END + (end ^ 1)]
        a, b = mesh.link_ends[end], mesh.link_ends[end ^ 1]
        off = abs(a.open_x - x) + abs(a.open_y - y) + abs(b.open_x - to_x) + abs(b.open_y - to_y)
        if off <= 4 * mesh.hair and here.edge != UNUSED and there.edge != UNUSED:
            cost = min(cost, a.cost)
    return cost

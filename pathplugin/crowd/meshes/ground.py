"""What `crowd/ground.py` asks of a world, answered by a mesh.

A body's *walls* are the polygons themselves, and its *ways* are the mesh at its clearance. The ways
round a corner keep a little further out than the body must, so it may stand just beside them. The
only nodes that a unit knows of are the ends of links.
"""

import math
from typing import ClassVar

from pathplugin.crowd import ground as general
from pathplugin.crowd import walls
from pathplugin.crowd.ground import Ground, is_barred, length
from pathplugin.crowd.lines import way_cost_near
from pathplugin.crowd.places import nearest_room
from pathplugin.crowd.plotting import leg_cost, read_path
from pathplugin.crowd.records import Footing, Units, Waypoint, standpoint
from pathplugin.jit import Int32, Span, at_like, entry, kernel, routine, struct, variant_of
from pathplugin.mesh.records import FIRST_LINK_END, UNUSED, WALL, Mesh, foot, next_edge, triangle_of
from pathplugin.mesh.surface import Surface
from pathplugin.mesh.walking import ARRIVED, cast

_BESIDE = 0.05  # of the clearance: how far from its ways a body that keeps it can be
_DEEPEST = 0.5  # and in a gap that they do not pass


@struct
class Floor(Surface):
    """A mesh with no clearance. Bodies roam over it as they do over cells, not along edges."""

    HAS_CELLS: ClassVar[bool] = True


@kernel
def ways_of(world: Floor, ground: Ground) -> Mesh:
    return at_like(world, ground.ways).mesh


@routine
def onto_ways(
    world: Floor, ground: Ground, x: float, y: float, limit: float
) -> tuple[float, float, bool]:
    """The nearest point of the ways that no wall hides, and whether there is one within a limit."""
    nearest = at_like(world, ground.ways).nearest
    if nearest.step_out(ways_of(world, ground), x, y, limit, True):
        return nearest.spots[0].x, nearest.spots[0].y, True
    return x, y, False


@variant_of(general.place_of)
def _place_of_link_end(world: Floor, ground: Ground, node: int) -> tuple[float, float, float]:
    ends, end = ways_of(world, ground).link_ends, node - FIRST_LINK_END
    return (ends[end].open_x, ends[end].open_y, 0.0) if 0 <= end < len(ends) else (0.0, 0.0, 0.0)


@variant_of(general.is_open)
def _is_open(world: Floor, ground: Ground, node: int) -> bool:
    return True


@variant_of(general.step_cost)
def _link_cost(world: Floor, ground: Ground, node: int, target: int) -> float:
    mesh = ways_of(world, ground)
    if target != node ^ 1 or not 0 <= node - FIRST_LINK_END < len(mesh.link_ends):
        return math.inf
    is_shut = mesh.corners[node].edge == UNUSED or mesh.corners[target].edge == UNUSED
    return math.inf if is_shut else mesh.link_ends[node - FIRST_LINK_END].cost


@variant_of(general.is_link)
def _is_link(world: Floor, ground: Ground, node: int, target: int) -> bool:
    return general.step_cost(world, ground, node, target) < math.inf


@variant_of(read_path)
def _read_nothing(
    world: Floor, units: Units, slot: int, ground: Ground, nodes: Span[Int32], kept: Span[Int32],
    route: Span[Waypoint],
) -> None:  # fmt: skip
    """A mesh's path has no nodes: `plot_points` has written it."""


@variant_of(leg_cost)
def _leg_cost(world: Floor, ground: Ground, start: Waypoint, end: Waypoint) -> float:
    """An edit may move a link's end, or give its number to another link."""
    if not end.by_link:
        return general.way_cost(world, ground, start.x, start.y, end.x, end.y)
    is_same = _lies_at(world, ground, start.node, start) and _lies_at(world, ground, end.node, end)
    return general.step_cost(world, ground, start.node, end.node) if is_same else math.inf


@kernel
def _lies_at(world: Floor, ground: Ground, node: int, waypoint: Waypoint) -> bool:
    x, y, _ = general.place_of(world, ground, node)
    return length(x - waypoint.x, y - waypoint.y) <= 4 * world.mesh.hair


@variant_of(general.cell_cost_at)
def _cost_at_point(world: Floor, ground: Ground, x: float, y: float) -> float:
    return 1.0 if cast(world.mesh, x, y, x, y)[0] == ARRIVED else math.inf


@variant_of(general.nearest_wall)
def _nearest_side(
    world: Floor, ground: Ground, x: float, y: float, reach: float
) -> tuple[float, float, float]:
    mesh, buckets = world.mesh, world.mesh.buckets
    least, wall_x, wall_y = reach * reach, math.inf, math.inf
    for row in range(buckets.row(y - reach), buckets.row(y + reach) + 1):
        for column in range(buckets.column(x - reach), buckets.column(x + reach) + 1):
            index = buckets.first[row * buckets.columns + column]
            while index:
                triangle, index = buckets.entries[index].triangle, buckets.entries[index].next
                for edge in range(3 * triangle, 3 * triangle + 3):
                    if mesh.edges[edge].twin == WALL:
                        a, b = mesh.edges[edge], mesh.edges[next_edge(edge)]
                        near_x, near_y = foot(x, y, a.x, a.y, b.x, b.y)
                        squared = (near_x - x) ** 2 + (near_y - y) ** 2
                        if squared < least:
                            least, wall_x, wall_y = squared, near_x, near_y
    return math.sqrt(least), wall_x, wall_y


@variant_of(walls.measure)
def _measure(world: Floor, footing: Footing, ground: Ground) -> float:
    """Its leeway ends where its ways may, so that it passes no narrow place unseen."""
    x, y, room = footing.x, footing.y, footing.room
    gap, footing.wall_x, footing.wall_y = general.nearest_wall(
        world, ground, x, y, room + ground.side
    )
    footing.anchor_x, footing.anchor_y, footing.leeway = x, y, max(gap - (1 + _BESIDE) * room, 0.0)
    return gap


@variant_of(walls.is_cut_off)
def _is_cut_off(world: Floor, ground: Ground, x: float, y: float, to_x: float, to_y: float) -> bool:
    """A body may just fit a gap beside a corner that its ways do not."""
    if not ways_of(world, ground).is_inset():
        return False
    here, there = _component_near(world, ground, x, y), _component_near(world, ground, to_x, to_y)
    return here != there and min(here, there) != UNUSED


@routine
def _component_near(world: Floor, ground: Ground, x: float, y: float) -> int:
    mesh, nearest = ways_of(world, ground), at_like(world, ground.ways).nearest
    if nearest.find(mesh, x, y, _DEEPEST * mesh.margin, False):
        return mesh.components[triangle_of(nearest.spots[0].edge)]
    return UNUSED


@variant_of(general.nearest_floor)
def _nearest_floor(world: Floor, ground: Ground, x: float, y: float) -> tuple[float, float]:
    x, y, is_any = onto_ways(world, ground, x, y, math.inf)
    return (x, y) if is_any else (math.inf, math.inf)


@variant_of(nearest_room)
def _nearest_room(world: Floor, ground: Ground, x: float, y: float) -> tuple[float, float]:
    x, y, _ = onto_ways(world, ground, x, y, math.inf)
    return x, y


@routine
def _flanks_reach(
    world: Floor, ground: Ground, x: float, y: float, to_x: float, to_y: float
) -> float:
    """Until a body's inset is built, it goes only as far as both of its flanks are clear."""
    mesh, lacking, reached = ways_of(world, ground), at_like(world, ground.ways).lacking, ARRIVED
    if lacking > 0:
        part = lacking / max(length(to_x - x, to_y - y), mesh.hair)
        for side in (part, -part):
            dx, dy = (to_y - y) * side, (x - to_x) * side
            reached = min(reached, cast(mesh, x + dx, y + dy, to_x + dx, to_y + dy)[0])
    return reached


@variant_of(general.way_cost)
def _way_cost(world: Floor, ground: Ground, x: float, y: float, to_x: float, to_y: float) -> float:
    if len(ground.barriers) and is_barred(ground, x, y, to_x, to_y):
        return math.inf
    if _flanks_reach(world, ground, x, y, to_x, to_y) < ARRIVED:
        return math.inf
    mesh = ways_of(world, ground)
    if cast(mesh, x, y, to_x, to_y)[0] == ARRIVED:
        return 1.0
    start_x, start_y, _ = onto_ways(world, ground, x, y, mesh.margin)
    end_x, end_y, _ = onto_ways(world, ground, to_x, to_y, _BESIDE * mesh.margin)
    is_beside = start_x != x or start_y != y or end_x != to_x or end_y != to_y
    is_clear = is_beside and cast(mesh, start_x, start_y, end_x, end_y)[0] == ARRIVED
    return 1.0 if is_clear and cast(world.mesh, x, y, to_x, to_y)[0] == ARRIVED else math.inf


@variant_of(way_cost_near)
def _way_cost_near(
    world: Floor, ground: Ground, x: float, y: float, to_x: float, to_y: float
) -> float:
    """If it can be walked from a step to one side, it leads through no gap that is too narrow."""
    if general.way_cost(world, ground, x, y, to_x, to_y) < math.inf:
        return 1.0
    if cast(world.mesh, x, y, to_x, to_y)[0] < ARRIVED or is_barred(ground, x, y, to_x, to_y):
        return math.inf
    mesh = ways_of(world, ground)
    part = mesh.margin / max(length(to_x - x, to_y - y), 1e-300)
    for side in (part, -part, 2 * part, -2 * part):
        side_x, side_y = x + (to_y - y) * side, y - (to_x - x) * side
        is_clear = cast(mesh, side_x, side_y, to_x, to_y)[0] == ARRIVED
        if is_clear and general.way_cost(world, ground, x, y, side_x, side_y) < math.inf:
            return 1.0
    return math.inf


@variant_of(general.clear_part)
def _clear_part(
    world: Floor, ground: Ground, x: float, y: float, to_x: float, to_y: float, dearest: float
) -> float:
    reached = cast(world.mesh, x, y, to_x, to_y)[0]
    reached = min(reached, _flanks_reach(world, ground, x, y, to_x, to_y))
    if reached == ARRIVED:
        return 1.0
    return min(max(reached, 0.0) / max(length(to_x - x, to_y - y), 1e-300), 1 - 1e-12)


@variant_of(general.sees)
def _sees(world: Floor, ground: Ground, x: float, y: float, to_x: float, to_y: float) -> bool:
    """A point in an obstacle is seen with the nearest part of its wall, or of the body's ways."""
    reached, mesh, nearest = cast(world.mesh, x, y, to_x, to_y)[0], world.mesh, world.nearest
    if reached == ARRIVED or reached < 0:
        return reached == ARRIVED
    rest = length(to_x - x, to_y - y) - reached
    if not nearest.find(mesh, to_x, to_y, rest + mesh.hair, False) or nearest.gap < mesh.hair:
        return False
    if rest <= 1.5 * nearest.gap:
        return True
    ways, nearest = ways_of(world, ground), at_like(world, ground.ways).nearest
    is_any, spot = nearest.find(ways, to_x, to_y, math.inf, False), nearest.spots[0]
    return is_any and cast(mesh, x, y, spot.eye_x, spot.eye_y)[0] == ARRIVED


@entry
def find_start(world: Floor, units: Units, slot: int) -> tuple[float, float]:
    """Where a unit's search starts: the nearest point of its ways that no wall hides from it."""
    ground, (x, y) = units.traits[slot].ground, standpoint(units, slot)
    start_x, start_y, _ = onto_ways(world, ground, x, y, math.inf)
    return start_x, start_y


@entry
def plot_points(
    world: Floor, ground: Ground, points: Span[float], links: Span[int], route: Span[Waypoint]
) -> None:
    """Write a path into a route."""
    for index in range(len(points) // 2):
        route[index].x, route[index].y = points[2 * index], points[2 * index + 1]
    for index in range(len(links)):
        start, end = route[links[index]], route[links[index] + 1]
        end.by_link = True
        for node in range(FIRST_LINK_END, FIRST_LINK_END + len(ways_of(world, ground).link_ends)):
            is_open = general.step_cost(world, ground, node, node ^ 1) < math.inf
            joins = _lies_at(world, ground, node, start) and _lies_at(world, ground, node ^ 1, end)
            if is_open and joins:
                start.node, end.node = node, node ^ 1

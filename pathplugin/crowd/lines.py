"""The lines that a unit may walk off its way: to a subgoal, and from its end to the goal."""

import math

from pathplugin.crowd.ground import (
    Ground,
    cell_cost_at,
    clear_part,
    is_overlaid,
    least_cost,
    length,
    sees,
    way_cost,
)
from pathplugin.crowd.records import (
    ARRIVED,
    CLOSEST,
    Course,
    Units,
)
from pathplugin.crowd.seams import climb, copy_near
from pathplugin.crowd.walls import slide
from pathplugin.jit import kernel, routine
from pathplugin.topology.base import Topology

# In cells:
WATCHED = 4.0  # of the line to its subgoal, that a unit keeps in sight
SURVEYED = 16.0  # of the line to a new subgoal, that must be clear
_SAME_PLACE = 1e-5
_TOLERABLE = 4.0  # times the least cost


@kernel
def way_cost_near(
    world: Topology, ground: Ground, x: float, y: float, to_x: float, to_y: float
) -> float:
    """As `way_cost`, but the line may graze a corner, as `skirt` takes a body round that."""
    return way_cost(world, ground, x, y, to_x, to_y)


@kernel
def mean_cost(
    world: Topology, ground: Ground, x: float, y: float, to_x: float, to_y: float, cells: float
) -> float:
    """Of the first so many cells of a line; infinite if they cannot be walked."""
    if climb(ground.seams, to_y - y) != 0:
        return math.inf
    part = min(cells * ground.side / max(length(to_x - x, to_y - y), 1e-300), 1.0)
    return way_cost_near(world, ground, x, y, x + (to_x - x) * part, y + (to_y - y) * part)


@routine
def line_price(
    world: Topology, ground: Ground, x: float, y: float, to_x: float, to_y: float
) -> float:
    """Its mean cost times its length."""
    away = length(to_x - x, to_y - y)
    return away * mean_cost(world, ground, x, y, to_x, to_y, math.inf) if away else 0.0


@kernel
def has_subgoal_in_sight(world: Topology, course: Course, x: float, y: float) -> bool:
    return (
        mean_cost(world, course.ground, x, y, course.subgoal_x, course.subgoal_y, WATCHED)
        < math.inf
    )


@routine
def may_cut(world: Topology, ground: Ground, x: float, y: float, to_x: float, to_y: float) -> bool:
    """Whether a line can be walked, over ground that is worth crossing to get out of a crush."""
    dearest = _TOLERABLE * least_cost(world, ground)
    return (
        mean_cost(world, ground, x, y, to_x, to_y, SURVEYED) <= dearest
        and clear_part(world, ground, x, y, to_x, to_y, dearest) == 1
    )


@routine
def last_stretch(
    world: Topology, units: Units, slot: int, x: float, y: float
) -> tuple[float, float, int]:
    """From a search's last node: how near the body gets to the goal itself, and the verdict."""
    task, traits = units.tasks[slot], units.traits[slot]
    ground, own = traits.ground, units.courses[slot].ground
    goal_x, goal_y = copy_near(ground.seams, task.goal_x, task.goal_y, x, y)
    away = length(goal_x - x, goal_y - y)
    if away <= task.within and (not task.in_sight or sees(world, ground, x, y, goal_x, goal_y)):
        is_clear = way_cost(world, ground, x, y, goal_x, goal_y) < math.inf
        is_clear &= not _is_avoided(world, own, ground, x, y, goal_x, goal_y)
        return (goal_x, goal_y, ARRIVED) if is_clear else (x, y, ARRIVED)
    if away - task.within > 2 * ground.side + traits.clearance:
        return x, y, CLOSEST
    part = 1 - task.within * (1 - _SAME_PLACE) / max(away, task.within, 1e-300)
    to_x, to_y = x + (goal_x - x) * part, y + (goal_y - y) * part
    if cell_cost_at(world, ground, to_x, to_y) == math.inf or not sees(
        world, ground, x, y, to_x, to_y
    ):
        return x, y, CLOSEST
    if _is_avoided(world, own, ground, x, y, to_x, to_y):
        return x, y, CLOSEST
    end_x, end_y = slide(world, ground, x, y, to_x, to_y, traits.clearance)
    if length(end_x - to_x, end_y - to_y) > _SAME_PLACE * ground.side:
        end_x, end_y = slide(world, ground, end_x, end_y, to_x, to_y, traits.clearance)
    is_there = length(end_x - to_x, end_y - to_y) <= _SAME_PLACE * ground.side
    return end_x, end_y, ARRIVED if is_there else CLOSEST


@kernel
def _is_avoided(
    world: Topology, own: Ground, ground: Ground, x: float, y: float, to_x: float, to_y: float
) -> bool:
    """Whether a line is barred by an order's overlay alone."""
    is_barred = is_overlaid(world, own) and way_cost(world, own, x, y, to_x, to_y) == math.inf
    return is_barred and way_cost(world, ground, x, y, to_x, to_y) < math.inf

"""Moving a place in a formation to the nearest point at which its unit fits.

The way out of a thick wall takes long to find, so an order leaves such a place where it is. Each
step then moves a few, long before their units get there.
"""

import math

from pathplugin.crowd.ground import (
    NO_NODE,
    Ground,
    cell_cost_at,
    length,
    nearest_floor,
    nodes_round,
    open_node_in,
    place_near,
)
from pathplugin.crowd.records import FLOW, TRAVELLING, Units
from pathplugin.crowd.walls import push_out
from pathplugin.jit import kernel, routine
from pathplugin.topology.base import Topology


@kernel
def is_walled_in(world: Topology, units: Units, slot: int) -> bool:
    body, task = units.bodies[slot], units.tasks[slot]
    return (
        body.party < 0
        and body.state == TRAVELLING
        and cell_cost_at(world, units.traits[slot].ground, task.goal_x, task.goal_y) == math.inf
    )


@routine
def open_place(world: Topology, units: Units, slot: int) -> float:
    """Returns the square of how many cells it has moved, which is a measure of the work."""
    body, course, task = units.bodies[slot], units.courses[slot], units.tasks[slot]
    ground, x, y = units.traits[slot].ground, task.goal_x, task.goal_y
    if is_walled_in(world, units, slot):
        x, y = nearest_floor(world, ground, x, y)
    if x == math.inf:
        x, y = body.x, body.y
    clear_x, clear_y, fits = push_out(world, ground, x, y, units.traits[slot].clearance)
    x, y = (clear_x, clear_y) if fits else nearest_room(world, ground, x, y)
    moved = length(x - task.goal_x, y - task.goal_y) / ground.side
    task.goal_x, task.goal_y, task.best = x, y, math.inf
    # Two that have been moved to the same point must share it.
    body.party = -1 - int(abs(math.sin(x + math.pi * y)) * 2.0**52)
    if course.guide == FLOW and task.in_formation:
        course.end_x, course.end_y, course.due = x, y, True
    return moved * moved


@kernel
def nearest_room(world: Topology, ground: Ground, x: float, y: float) -> tuple[float, float]:
    best_x, best_y, nearest = x, y, math.inf
    left, right, top, bottom = nodes_round(world, ground, x, y, 4 * (ground.fringe + ground.side))
    for row in range(top, bottom + 1):
        for column in range(left, right + 1):
            node = open_node_in(world, ground, column, row)
            there_x, there_y, _ = place_near(world, ground, max(node, 0), x, y)
            if node != NO_NODE and length(there_x - x, there_y - y) < nearest:
                best_x, best_y, nearest = there_x, there_y, length(there_x - x, there_y - y)
    return best_x, best_y

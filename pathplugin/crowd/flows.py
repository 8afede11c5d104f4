"""Following a flow: the distance field that a group shares.

A unit on a flow has no route. When it needs a subgoal, it reads the next few nodes off the field,
and takes the farthest that it can walk to in a straight line. So a thousand units set off on the
step after the field arrives, and one that is pushed aside still knows its way.
"""

import math

from pathplugin.crowd.ground import (
    NO_NODE,
    Ground,
    is_barred,
    is_level,
    is_link,
    is_open,
    least_cost,
    length,
    node_at,
    nodes_round,
    open_node_in,
    place_near,
    place_of,
    sees,
    step_cost,
    way_cost,
)
from pathplugin.crowd.lines import last_stretch, may_cut
from pathplugin.crowd.plotting import take_way
from pathplugin.crowd.records import (
    ARRIVED,
    CLOSEST,
    FINISH,
    FLOW,
    LINK,
    LOST,
    STALE,
    TRAVELLING,
    TURN,
    UNDECIDED,
    WAIT,
    Course,
    Flow,
    Units,
    alert,
    latitude,
    standpoint,
)
from pathplugin.crowd.seams import apart, copy_near
from pathplugin.engine.exports import Window, slot_of
from pathplugin.jit import Int32, Span, entry, kernel, routine
from pathplugin.topology.base import Topology

LOOKAHEAD = 32  # nodes
_NO_DEARER = 1.05


@kernel
def flow_slot(world: Topology, flow: Flow, node: int) -> int:
    return slot_of(world, Window(flow.left, flow.top, flow.width, flow.height), node)


@kernel
def cost_to_go(world: Topology, flow: Flow, node: int) -> float:
    slot = flow_slot(world, flow, node)
    return flow.costs[slot] if slot >= 0 else math.inf


@kernel
def downhill(world: Topology, flow: Flow, node: int) -> int:
    """For a node that has a cost. At the goal, it is the node itself."""
    return flow.parents[flow_slot(world, flow, node)]


@routine
def start_node(world: Topology, units: Units, slot: int, ground: Ground) -> int:
    """Where a unit's search starts. A body may stand beside the nodes that are open to it."""
    if not world.HAS_CELLS:
        return units.courses[slot].node
    x, y = standpoint(units, slot)
    best, nearest = node_at(world, ground, x, y), math.inf
    if is_open(world, ground, best) and len(ground.barriers) == 0:
        return best
    left, right, top, bottom = nodes_round(world, ground, x, y, 4 * ground.fringe + 2 * ground.side)
    for row in range(top, bottom + 1):
        for column in range(left, right + 1):
            node = open_node_in(world, ground, column, row)
            there_x, there_y, _ = place_near(world, ground, max(node, 0), x, y)
            away = length(there_x - x, there_y - y)
            if (
                node != NO_NODE
                and away < nearest
                and sees(world, ground, x, y, there_x, there_y)
                and not is_barred(ground, x, y, there_x, there_y)
            ):
                best, nearest = node, away
    return best


@entry
def follow_flow(
    world: Topology, units: Units, slots: Span[Int32], ground: Ground, flow: Flow, taken: Span[bool]
) -> None:
    """Put on a flow those of some units that it reaches, and say which they are."""
    for index in range(len(slots)):
        slot = slots[index]
        cost = cost_to_go(world, flow, start_node(world, units, slot, ground))
        taken[index] = cost < math.inf and units.bodies[slot].state == TRAVELLING
        if taken[index]:
            ending = CLOSEST if flow.is_short else ARRIVED
            take_way(units, slot, ground, ending, _length_of(world, ground, cost))
            _join(world, units, slot, ground, flow)


@kernel
def _join(world: Topology, units: Units, slot: int, ground: Ground, flow: Flow) -> None:
    course, task = units.courses[slot], units.tasks[slot]
    course.guide, course.flow, course.ground = FLOW, flow, ground
    task.in_formation = units.bodies[slot].party < 0 and len(ground.barriers) == 0
    course.due, course.then, course.ending = True, WAIT, CLOSEST if flow.is_short else ARRIVED
    course.end_x, course.end_y, _ = place_of(world, ground, flow.end)
    if not world.HAS_CELLS:
        _join_on_edge(world, units, slot)
    elif task.in_formation:
        course.end_x, course.end_y, course.ending = task.goal_x, task.goal_y, ARRIVED
    else:
        course.end_x, course.end_y, course.ending = last_stretch(
            world, units, slot, course.end_x, course.end_y
        )


@routine
def _join_on_edge(world: Topology, units: Units, slot: int) -> None:
    """Head for the better end of the edge."""
    course, body, ground = units.courses[slot], units.bodies[slot], units.courses[slot].ground
    ahead, behind = course.node, course.other_node
    price = step_cost(world, ground, ahead, behind)
    if price < math.inf:
        x, y, _ = place_of(world, ground, ahead)
        back_x, back_y, _ = place_of(world, ground, behind)
        part = length(x - body.x, y - body.y) / max(length(x - back_x, y - back_y), 1e-300)
        onward = part * price + cost_to_go(world, course.flow, ahead)
        if (1 - part) * price + cost_to_go(world, course.flow, behind) < onward:
            ahead, course.other_node = behind, ahead
    seek_node(world, course, ahead, body.x, body.y)
    course.due = False


@kernel
def _length_of(world: Topology, ground: Ground, cost: float) -> float:
    """The most that a way of some cost can measure."""
    return cost * (ground.side if world.HAS_CELLS else 1.0) / max(least_cost(world, ground), 1e-100)


@routine
def seek_node(world: Topology, course: Course, node: int, x: float, y: float) -> None:
    """From a point."""
    course.subgoal_x, course.subgoal_y, course.subgoal_z = place_near(
        world, course.ground, node, x, y
    )
    course.node, course.then = node, TURN
    course.left = _length_of(world, course.ground, cost_to_go(world, course.flow, node))


@routine
def go_downhill(world: Topology, units: Units, slot: int) -> None:
    """On a graph, take the next edge, having reached a node."""
    course = units.courses[slot]
    after = downhill(world, course.flow, course.node)
    if after == course.node:
        course.then = FINISH
    else:
        seek_node(world, course, after, course.subgoal_x, course.subgoal_y)


@routine
def look_along_flow(world: Topology, units: Units, slot: int, has_reached_subgoal: bool) -> None:
    """On a grid, find a unit's next subgoal."""
    course, task, chain = units.courses[slot], units.tasks[slot], units.chain
    ground, flow = course.ground, course.flow
    x, y = standpoint(units, slot)
    first = course.node if has_reached_subgoal else start_node(world, units, slot, ground)
    if cost_to_go(world, flow, first) == math.inf:
        course.then = WAIT
        alert(units, slot, LOST)
        return
    last, after = _read_chain(world, ground, flow, first, chain, LOOKAHEAD if course.smooth else 1)
    free = latitude(units, slot)
    index = _farthest_in_sight(world, ground, flow, chain, last, x, y, has_reached_subgoal, free)
    seek_node(world, course, chain[index], x, y)
    course.strayed = False
    offset = _offset(world, course) if task.in_formation else 0.0
    course.left += offset
    is_at_end = index == last and after == chain[last]
    may_go_straight = course.smooth and (index == last or task.in_formation)
    if (may_go_straight or (is_at_end and last == 0)) and _seeks_end(world, units, slot, first):
        return
    if index < last:
        return
    if is_at_end and task.in_formation:
        if (
            course.left + length(course.subgoal_x - x, course.subgoal_y - y)
            < 3 * offset + ground.side
        ):
            course.ending = UNDECIDED  # its place is out of sight, so it needs a way of its own
            alert(units, slot, LOST)
    elif is_at_end and last == 0:
        _finish_from(world, units, slot, course.subgoal_x, course.subgoal_y)
    elif after == NO_NODE:
        alert(units, slot, STALE)
    elif is_link(world, ground, chain[last], after):
        course.then, course.other_node = LINK, after


@kernel
def _offset(world: Topology, course: Course) -> float:
    """How far a unit's place lies from where its formation's flow ends."""
    x, y, _ = place_of(world, course.ground, course.flow.end)
    return apart(course.ground.seams, x, y, course.end_x, course.end_y)


@kernel
def _read_chain(
    world: Topology, ground: Ground, flow: Flow, node: int, chain: Span[Int32], most: int
) -> tuple[int, int]:
    """List the nodes from one on, up to the goal or a link.

    Returns the index of the last, and the node after it: `NO_NODE` if an edit has closed that.
    """
    last = 0
    while True:
        chain[last], after = node, downhill(world, flow, node)
        if not is_open(world, ground, after):
            return last, NO_NODE
        if after == node or last == most or is_link(world, ground, node, after):
            return last, after
        node, last = after, last + 1


@kernel
def _farthest_in_sight(
    world: Topology, ground: Ground, flow: Flow, chain: Span[Int32], last: int,
    x: float, y: float, is_on: bool, free: float,
) -> int:  # fmt: skip
    """An index into the chain. A unit that `is_on` its first node can always take the next step."""
    index, saved = last, _price(world, ground, flow, chain, 0, last)
    while index > is_on:
        to_x, to_y, _ = place_near(world, ground, chain[index], x, y)
        is_near = length(to_x - x, to_y - y) < free
        if _is_worth_it(world, ground, x, y, to_x, to_y, saved) or (
            is_near and not is_level(world, ground) and may_cut(world, ground, x, y, to_x, to_y)
        ):
            break
        saved -= _price(world, ground, flow, chain, index * 3 // 5, index)
        index = index * 3 // 5
    return index


@routine
def _price(
    world: Topology, ground: Ground, flow: Flow, chain: Span[Int32], first: int, last: int
) -> float:
    """Of part of the chain. After an edit, the flow's own figures may make all lines look dear."""
    if flow.checks == 0 or is_level(world, ground):
        return cost_to_go(world, flow, chain[first]) - cost_to_go(world, flow, chain[last])
    price = 0.0
    for index in range(first, last):
        price += step_cost(world, ground, chain[index], chain[index + 1])
    return price


@routine
def _is_worth_it(
    world: Topology, ground: Ground, x: float, y: float, to_x: float, to_y: float, cost: float
) -> bool:
    """Whether a line can be walked, for about what the field's own way costs."""
    mean = way_cost(world, ground, x, y, to_x, to_y)
    if mean == math.inf or (is_level(world, ground) and not world.has_links()):
        return mean < math.inf
    return mean * (length(to_x - x, to_y - y) / ground.side - 1) <= cost * _NO_DEARER


@routine
def _seeks_end(world: Topology, units: Units, slot: int, node: int) -> bool:
    """Head straight for the end of the way, if that is worth it."""
    course, task = units.courses[slot], units.tasks[slot]
    ground, (x, y) = course.ground, standpoint(units, slot)
    to_x, to_y = copy_near(ground.seams, course.end_x, course.end_y, x, y)
    cost = cost_to_go(world, course.flow, node)
    if task.in_formation:
        cost += cost_to_go(world, course.flow, node_at(world, ground, to_x, to_y))
    if not _is_worth_it(world, ground, x, y, to_x, to_y, cost):
        return False
    course.subgoal_x, course.subgoal_y, course.then, course.left = to_x, to_y, FINISH, 0.0
    return True


@kernel
def _finish_from(world: Topology, units: Units, slot: int, x: float, y: float) -> None:
    course = units.courses[slot]
    course.subgoal_x, course.subgoal_y, course.ending = last_stretch(world, units, slot, x, y)
    course.end_x, course.end_y, course.then, course.left = (
        course.subgoal_x,
        course.subgoal_y,
        FINISH,
        0.0,
    )

"""The entries that take a sheet's rows from question to answer. Any stage can pause.

An edit may land during a pause. That can spoil an answer (see `answering.py`), but nothing here
trusts a triangle that it found before one.
"""

import math

from pathplugin.engine import frontier as queue
from pathplugin.engine.best_first import (
    AT_LIMIT,
    FOUND,
    NEEDS_ROOM,
    NO_LIMIT,
    PAUSED,
    Search,
    best_first,
    offer,
    restart,
)
from pathplugin.engine.labels import AS_ROOT, Labels, arrival_in, has_seen, label_of, parent_in
from pathplugin.jit import (
    Span,
    Struct,
    entry,
    kernel,
    routine,
    struct,
    variant_of,
)
from pathplugin.mesh.problem import BY_LINK, NO_LANDMARK, ON_FOOT, MeshProblem, Records
from pathplugin.mesh.records import FIRST_LINK_END, GOAL, Mesh, length
from pathplugin.mesh.sheet import Goals, Sheet
from pathplugin.mesh.surface import Surface
from pathplugin.mesh.targets import READY
from pathplugin.search.answer import COMPLETE, EDITED, NODE_LIMIT, START_BLOCKED
from pathplugin.search.rules import Rules
from pathplugin.search.stages import RELAYING, run_slices, run_stages
from pathplugin.topology.base import PAGE_SIZE

POSED, _STEPPING_OUT, _MARKING, SEARCHING, _SETTLING, _TRACING, ANSWERED = range(7)
_ROW_WORK, _GOALS_PER_WORK = 6, 32
_BUCKETS = 40.0  # of the frontier, for the side of one of the mesh's


@struct
class Labelled(Struct):
    x: float
    y: float
    parent_x: float
    parent_y: float
    g: float
    h: float
    is_closed: bool


@entry
def pose(problem: MeshProblem, mesh: Mesh, records: Records, rules: Rules, sheet: Sheet) -> None:
    """Go on with a sheet, from the start of the row that it has got to."""
    _pose(problem, mesh, records, rules, sheet)


@entry
def pose_one(
    problem: MeshProblem, mesh: Mesh, records: Records, rules: Rules, sheet: Sheet, goals: Goals,
    version: int, start_x: float, start_y: float, goal_x: float, goal_y: float,
) -> None:  # fmt: skip
    """Write a question on a sheet of one row, and pose that."""
    row = sheet.rows[0]
    row.start_x, row.start_y, row.goal_x, row.goal_y = start_x, start_y, goal_x, goal_y
    row.expanded = 0
    sheet.goals, sheet.version, sheet.done, sheet.used = goals, version, 0, 0
    _pose(problem, mesh, records, rules, sheet)


@kernel
def _pose(problem: MeshProblem, mesh: Mesh, records: Records, rules: Rules, sheet: Sheet) -> None:
    problem.mesh, problem.records, problem.rules, problem.sheet = mesh, records, rules, sheet
    problem.stage = POSED if sheet.done < len(sheet.waiting) else ANSWERED


@entry
def advance(world: Surface, problem: MeshProblem, search: Search, budget: int) -> int:
    """Returns `FOUND` once every waiting row is answered."""
    drops_gil = problem.stage != RELAYING and problem.sheet.drops_gil
    return run_slices(world, problem, search, budget, drops_gil)


@variant_of(run_stages)
def _run_stages(world: Surface, problem: MeshProblem, search: Search, budget: int) -> int:
    bound, search.work = problem.targets.bound, 0
    outcome = FOUND if problem.stage == ANSWERED else PAUSED
    bound.edition *= bound.edition == problem.records.landmarks.edition
    scope = problem.targets.eye.scope
    scope.edition *= scope.edition == problem.records.pockets.edition
    while outcome == PAUSED:
        if problem.stage == POSED:
            _begin(problem, search)
        if problem.stage < SEARCHING:
            _find_ends(world, problem, search, budget)
        if problem.stage == SEARCHING:
            outcome = problem.outcome = _search(world, problem, search, budget)
            if FOUND <= outcome <= AT_LIMIT:
                problem.stage = _TRACING if outcome == FOUND else _SETTLING
                problem.closest.reset()
        if problem.stage == _SETTLING:
            is_done = _seek_closest(world, problem, search, budget)
            problem.stage, outcome = _TRACING if is_done else _SETTLING, PAUSED
        if problem.stage == _TRACING:
            outcome = _conclude(world, problem, search)
        if search.work >= budget:
            break
    return outcome


@kernel
def _begin(problem: MeshProblem, search: Search) -> None:
    sheet, targets, rules = problem.sheet, problem.targets, problem.rules
    problem.row = row = sheet.rows[sheet.waiting[sheet.done]]
    row.began, row.is_stale, row.is_provisional = sheet.version, False, False
    targets.goals, targets.own.x, targets.own.y = sheet.goals, row.goal_x, row.goal_y
    restart(search, _BUCKETS * problem.mesh.buckets.per_unit, False)
    search.expanded, search.node_limit = 0, rules.node_limit
    targets.bound.reset(problem.records.landmarks, rules.bounds_by_tables)
    is_pruned = rules.uses_tables and problem.landmark == NO_LANDMARK
    targets.eye.scope.reset(problem.records.pockets, is_pruned)
    mesh, targets.starts.work = problem.mesh, 0
    targets.starts.begin_way_out(mesh, row.start_x, row.start_y, math.inf, mesh.is_inset())
    problem.stage = _STEPPING_OUT


@kernel
def _find_ends(world: Surface, problem: MeshProblem, search: Search, budget: int) -> None:
    mesh, targets, starts = problem.mesh, problem.targets, problem.targets.starts
    problem.row.is_stale |= problem.row.began != problem.sheet.version
    if problem.stage == _STEPPING_OUT:
        is_out = starts.reach == 0 or starts.carry_on(mesh, budget - search.work)
        search.work, starts.work = search.work + starts.work, 0
        if not is_out:
            return
        targets.begin(mesh)
        problem.stage = _MARKING
    if problem.landmark == NO_LANDMARK and starts.count:
        search.work += targets.carry_on(mesh, budget - search.work)
        if targets.stage != READY:
            return
        targets.bound.allow_for_links(mesh)
    for node in range(0 if targets.is_straight else starts.count):
        offer(world, search, node, starts.gap, node, AS_ROOT)
    if targets.finish.cost < math.inf:
        offer(world, search, GOAL, targets.finish.cost, targets.finish.node, ON_FOOT)
    problem.stage = SEARCHING


@routine
def _search(world: Surface, problem: MeshProblem, search: Search, budget: int) -> int:
    return best_first(world, problem, search, budget)


@routine
def _conclude(world: Surface, problem: MeshProblem, search: Search) -> int:
    sheet, row, targets = problem.sheet, problem.row, problem.targets
    if problem.landmark != NO_LANDMARK:
        return FOUND
    if not _trace(world, problem, search, problem.outcome == FOUND):
        return NEEDS_ROOM
    row.shortfall, row.radius = targets.shortfall, math.inf
    if problem.outcome == FOUND:
        gap = targets.goals.reach if targets.shortfall == COMPLETE else 3 * targets.nearest.gap
        # The two costs differ if an edit has given a corner's number to another.
        row.radius = max(targets.finish.cost, row.cost) + gap + 2 * targets.starts.gap
    elif targets.starts.count == 0:
        row.shortfall = START_BLOCKED
    else:
        row.shortfall = NODE_LIMIT if problem.outcome == AT_LIMIT else EDITED
        row.is_stale |= row.shortfall == EDITED and row.began != sheet.version
    row.expanded = search.expanded + (0 if problem.outcome == AT_LIMIT else row.expanded)
    row.ended, sheet.used, sheet.done = sheet.version, sheet.wanted, sheet.done + 1
    search.work += _ROW_WORK
    problem.stage = ANSWERED if sheet.done == len(sheet.waiting) else POSED
    return FOUND if problem.stage == ANSWERED else PAUSED


@routine
def _trace(world: Surface, problem: MeshProblem, search: Search, is_found: bool) -> bool:
    """Write the way to the goal, or else to the closest node. Returns whether it fitted."""
    mesh, sheet, row, labels = problem.mesh, problem.sheet, problem.row, search.labels
    finish, starts, hair = problem.targets.finish, problem.targets.starts, mesh.hair / 4
    node = last = finish.node if is_found else problem.closest.node
    count = 3
    while node > GOAL:
        node, count = parent_in(label_of(world, labels, node).origin), count + 1
    if not sheet.begin_path(row, count):
        return False
    if is_found:
        sheet.put(row, finish.x, finish.y, hair, math.inf)
    node, link_cost = last, math.inf
    while node > GOAL:
        x, y = _spot_of(problem, node)
        sheet.put(row, x, y, hair, link_cost)
        origin = label_of(world, labels, node).origin
        node, link_cost = parent_in(origin), math.inf
        if arrival_in(origin) == BY_LINK:
            link_cost = mesh.link_ends[node - FIRST_LINK_END].cost
    if starts.gap > mesh.hair and problem.stage > _STEPPING_OUT and starts.count:
        sheet.put(row, starts.spots[node].x, starts.spots[node].y, hair, math.inf)
        hair = 0.0  # the way out stays a leg of its own
    sheet.put(row, row.start_x, row.start_y, hair, math.inf)
    sheet.end_path(row)
    return True


@kernel
def _spot_of(problem: MeshProblem, node: int) -> tuple[float, float]:
    """Where a node is, as paths give it."""
    mesh, targets = problem.mesh, problem.targets
    if node < GOAL:
        return targets.starts.spots[node].x, targets.starts.spots[node].y
    if node == GOAL:
        return targets.finish.x, targets.finish.y
    if node < mesh.first_corner:
        end = mesh.link_ends[node - FIRST_LINK_END]
        return end.open_x, end.open_y
    return mesh.corners[node].x, mesh.corners[node].y


@kernel
def _labelled(world: Surface, labels: Labels, index: int) -> int:
    """The node in a place of the pages that a search has touched; -1 if it has no label."""
    node = labels.touched[index // PAGE_SIZE] * PAGE_SIZE + index % PAGE_SIZE
    return node if has_seen(world, labels, node) else -1


@routine
def _seek_closest(world: Surface, problem: MeshProblem, search: Search, budget: int) -> bool:
    """Among the nodes that it has seen. Returns whether it is done."""
    targets, closest = problem.targets, problem.closest
    while closest.cursor < search.labels.touched_count * PAGE_SIZE:
        node, closest.cursor = _labelled(world, search.labels, closest.cursor), closest.cursor + 1
        if node >= 0 and node != GOAL:
            x, y = _spot_of(problem, node)
            for each in range(targets.count()):
                gap = length(targets.goal(each).x - x, targets.goal(each).y - y)
                if gap < closest.gap:
                    closest.node, closest.gap = node, gap
            search.work += targets.count() // _GOALS_PER_WORK
            if search.work >= budget and targets.count() >= _GOALS_PER_WORK:
                return False
    return True


@entry
def trace_so_far(world: Surface, problem: MeshProblem, search: Search) -> bool:
    """Returns whether it fitted. Once a round has ended, its own path is there already."""
    if problem.stage == SEARCHING:
        problem.closest.reset()
        _seek_closest(world, problem, search, NO_LIMIT)
    return problem.stage == ANSWERED or _trace(world, problem, search, False)


@entry
def list_labelled(
    world: Surface, problem: MeshProblem, search: Search, found: Span[Labelled]
) -> int:
    count = 0
    for index in range(len(found)):
        node = _labelled(world, search.labels, index)
        if node >= 0:
            label, each = label_of(world, search.labels, node), found[count]
            each.x, each.y = _spot_of(problem, node)
            each.parent_x, each.parent_y = _spot_of(problem, parent_in(label.origin))
            each.g, each.h = label.cost, problem.estimate(node) if node > GOAL else 0.0
            each.is_closed, count = label.stamp != search.labels.stamp, count + 1
    return count


@entry
def accept_estimate(problem: MeshProblem, search: Search, estimate: float) -> None:
    """Queue the successor that Python was asked about."""
    successor = search.successors[search.relaxed - 1]
    queue.push(search.frontier, problem.key_for(successor.cost, estimate), successor.node)

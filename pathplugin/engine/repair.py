"""Bringing a search that has stopped up to date with edits (after Ramalingam and Reps, 1996).

Labels form trees. Where an edit has broken the step from a label's parent, or made it dearer, that
label is forgotten with all that grew from it. The closed labels around the gap and around the edit
are opened again, and the search runs on from them. This holds for any search whose labels are one
step from their parents, and that leaves no step to a node that it has yet to expand.

`nodes` lists the labels in doubt, each at most twice: when it is opened and when it is forgotten.
If the keys have changed, it also takes what is in the frontier.
Every edit so far must be in it before the search runs on, or a label that has lost its root
unnoticed could be built on.
"""

from collections.abc import Callable
from functools import partial

import numpy as np

from pathplugin.engine import frontier as queue
from pathplugin.engine.best_first import Problem, Search, offer
from pathplugin.engine.labels import UNSEEN, arrival_in, has_seen, label_of, parent_in
from pathplugin.engine.workspace import Workspace
from pathplugin.jit import Int32, Span, Struct, entry, kernel, struct
from pathplugin.runtime.memory import lazy_zeros
from pathplugin.runtime.tasks import CALL_WORK, Meter, Steps
from pathplugin.topology.base import PAGE_SIZE, Topology, own_step, own_ways
from pathplugin.topology.numbering import Nodes

Doubt = Callable[..., tuple[bool, int]]  # an entry that runs `doubt` for one class of problem

_UNSEEN_PER_WORK = 8


@struct
class Doubts(Struct):
    edited: Span[Int32]
    checked: int  # how many of those have been looked at
    nodes: Span[Int32]
    count: int
    followed: int  # how many of those have had their neighbours looked at

    def __init__(self, space: Workspace) -> None:
        most = 2 * PAGE_SIZE * space.labels.touched_count + space.search.frontier.count
        self.nodes = lazy_zeros(most, np.int32)

    def add(self, meter: Meter, space: Workspace, doubt: Doubt, edited: Nodes) -> Steps[None]:
        """Take in every node whose steps some edits changed."""
        self.edited, self.checked = edited, 0
        meter.left -= 2 * CALL_WORK
        yield from meter.repeat(partial(doubt, space.world, space.problem, space.search, self))

    def take_frontier(self, meter: Meter, space: Workspace) -> Steps[None]:
        """Take in every open label, so that `reopen` gives each a new key."""
        count = space.search.frontier.count
        return meter.sweep(count, 4, lambda a, b: _take(space.world, space.search, self, b - a))

    def reopen(self, meter: Meter, space: Workspace) -> Steps[None]:
        nodes = self.array("nodes")[: self.count]
        return space.sow(meter, partial(_list_again, space.world, space.search), nodes)


@kernel
def doubt(
    world: Topology, problem: Problem, search: Search, doubts: Doubts, budget: int
) -> tuple[bool, int]:
    """Returns whether it is done, and the work."""
    labels, work = search.labels, 0
    while doubts.checked < len(doubts.edited) and work < budget * _UNSEEN_PER_WORK:
        node = doubts.edited[doubts.checked]
        doubts.checked, work = doubts.checked + 1, work + 1
        if has_seen(world, labels, node):
            _add(world, problem, search, doubts, node, not _holds(world, problem, search, node))
            work += _UNSEEN_PER_WORK
    work //= _UNSEEN_PER_WORK
    while doubts.followed < doubts.count and work < budget:
        node = doubts.nodes[doubts.followed]
        doubts.followed, work = doubts.followed + 1, work + 1
        ways = 0 if has_seen(world, labels, node) else world.ways_from(node)
        while ways:
            step, ways = world.next_step(node, ways)
            if has_seen(world, labels, step.node):
                is_child = parent_in(label_of(world, labels, step.node).origin) == node
                _add(world, problem, search, doubts, step.node, is_child)
    return doubts.checked == len(doubts.edited) and doubts.followed == doubts.count, work


@kernel
def _holds(world: Topology, problem: Problem, search: Search, node: int) -> bool:
    label = label_of(world, search.labels, node)
    parent = parent_in(label.origin)
    if parent == node:
        return problem.may_start_at(world, node)
    if not has_seen(world, search.labels, parent):  # forgotten while the step was closed
        return False
    before, ways = label_of(world, search.labels, parent).cost, own_ways(world, parent)
    while ways:
        step, ways = own_step(world, parent, ways)
        if step.node == node and before + problem.price(world, parent, step) <= label.cost:
            return True
    return False


@kernel
def _add(
    world: Topology, problem: Problem, search: Search, doubts: Doubts, node: int, forget: bool
) -> None:
    label, is_open = label_of(world, search.labels, node), search.labels.stamp
    if forget:
        problem.note_forgotten(world, node)
    elif label.stamp == is_open:
        return  # it is listed already, here or in the frontier
    label.stamp = UNSEEN if forget else is_open
    doubts.nodes[doubts.count] = node
    doubts.count += 1


@entry
def _take(world: Topology, search: Search, doubts: Doubts, count: int) -> None:
    for _ in range(count):
        node = queue.pop(search.frontier)[1]
        doubts.nodes[doubts.count] = node
        doubts.count += label_of(world, search.labels, node).stamp == search.labels.stamp


@entry
def _list_again(world: Topology, search: Search, nodes: Span[Int32]) -> None:
    """List the labels that were not forgotten as successors, just as they are."""
    frontier = search.frontier
    if frontier.count == 0:  # its keys start low again
        queue.clear(frontier, frontier.buckets_per_cost, frontier.loose)
    for index in range(len(nodes)):
        if has_seen(world, search.labels, nodes[index]):
            label = label_of(world, search.labels, nodes[index])
            label.stamp, origin = UNSEEN, label.origin
            offer(world, search, nodes[index], label.cost, parent_in(origin), arrival_in(origin))

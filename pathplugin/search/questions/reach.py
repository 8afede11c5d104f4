"""Exactly which nodes can be reached from which.

The components that searches use may be too large, ignore which way a step leads, and belong to the
scheduler. These are the same forest, but of the steps that lead both ways, and used only while it
is exact. The one-way steps that are left join its components.
"""

import math
import threading
import weakref
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from pathplugin.accelerators.components import EMPTY, MIXED, Components, Forest, component_of
from pathplugin.engine.node_costs import bisect
from pathplugin.jit import Int32, Span, Struct, entry, kernel, routine, struct
from pathplugin.runtime.memory import zeros
from pathplugin.runtime.tasks import LONGEST_SLICE
from pathplugin.search.questions.asking import own_answers, paired, shaped_indices, view_of
from pathplugin.search.search import find_path
from pathplugin.topology.base import Topology
from pathplugin.topology.numbering import Nodes
from pathplugin.worlds.profile import Profile
from pathplugin.worlds.view import View
from pathplugin.worlds.world import World

ANYWHERE = -1  # as a start
_NO_SOURCE = -1
_SEARCH_WORK, _BUILT_PER_WORK = 200, 8
_HALF = 32  # bits
_NO_STEPS = np.empty(0, np.int64)


@struct
class Reach(Struct):
    forest: Forest
    one_way: Span[int]  # sorted pairs of components: whence in the high half, whither in the low
    source: int  # the component, or blocked node, from which the marked ones can be reached
    marks: Span[bool]
    marked: Span[Int32]
    marked_count: int

    @kernel
    def leads(self, world: Topology, start: int, node: int) -> bool:
        """Whether a node is open, and can be reached from a start."""
        if world.costs[node] == math.inf or start == ANYWHERE:
            return world.costs[node] < math.inf
        home, component = component_of(self.forest, start), component_of(self.forest, node)
        if home == component or (len(self.one_way) == 0 and world.costs[start] < math.inf):
            return home == component
        if home != self.source:
            self._spread(world, start, home)
        return self.marks[component]

    @kernel
    def may_enter(self, world: Topology, start: int, node: int) -> bool:
        """False only if `leads` is so for all of a node's page."""
        summary = MIXED if start == ANYWHERE else self.forest.pages[world.page_of(node)[0]]
        return summary == MIXED or (summary != EMPTY and self.leads(world, start, summary))

    @routine
    def _spread(self, world: Topology, start: int, home: int) -> None:
        for index in range(self.marked_count):
            self.marks[self.marked[index]] = False
        self.source, self.marked_count = home, 0
        self._mark(home)
        ways = world.ways_from(start)  # a blocked node is alone, but an agent may step off it
        while ways:
            step, ways = world.next_step(start, ways)
            if step.cost < math.inf:
                self._mark(component_of(self.forest, step.node))
        done, steps = 0, self.one_way
        while done < self.marked_count:
            component = self.marked[done]
            low = bisect(steps, component << _HALF)
            while low < len(steps) and steps[low] >> _HALF == component:
                self._mark(steps[low] - (component << _HALF))
                low += 1
            done += 1

    @kernel
    def _mark(self, component: int) -> None:
        if not self.marks[component]:
            self.marks[component], self.marked[self.marked_count] = True, component
            self.marked_count += 1


class _Upkeep:
    """The reach of one view. It follows edits that only open ways, and is otherwise rebuilt."""

    def __init__(self, view: View) -> None:
        world = view.topology
        self.version, self.searched = view.version, 0
        self._components = components = Components(world)
        components.record.needs_both_ways = True
        components.rebuild()
        while components.is_due:
            components.work(LONGEST_SLICE)
        self.reach = reach = Reach(source=_NO_SOURCE)
        reach.forest = components.record
        reach.marks, reach.marked = zeros(world.size, np.bool_), zeros(world.size, np.int32)
        reach.one_way = self._one_way(np.arange(world.size, dtype=np.int32))

    def follow(self, view: View) -> bool:
        """Catch up with a view's edits if that is quick, and return whether it has."""
        edits = view.edits_since(self.version) if not self.searched else None
        has_grown = view.topology.size != len(self.reach.marks)
        if edits is None or has_grown or any(edit.closed for edit in edits):
            return False
        if opening := [edit for edit in edits if edit.opened]:
            for edit in opening:
                self._components.note(edit)
            around = np.concatenate([edit.around for edit in opening])
            if len(self.reach.one_way) or len(self._one_way(around)):
                return False
            self.reach.source = _NO_SOURCE
        self.version = view.version
        return True

    def _one_way(self, nodes: Nodes) -> Any:
        where = self._components.world, self.reach.forest, nodes
        steps = np.empty(_list_one_way(*where, _NO_STEPS), np.int64)
        if len(steps):
            _list_one_way(*where, steps)
        return np.unique(steps)


_upkeeps: weakref.WeakKeyDictionary[View, _Upkeep] = weakref.WeakKeyDictionary()
_planting = threading.RLock()


def reach_of(view: View) -> Reach:
    upkeep = _upkeeps.get(view)
    if upkeep is None or upkeep.version != view.version:
        with _planting:
            if upkeep is None or not upkeep.follow(view):
                upkeep = _upkeeps[view] = _Upkeep(view)
    return upkeep.reach


def connected(world: World, a: ArrayLike, b: ArrayLike, *, profile: Profile | None = None) -> Any:
    """Whether `find_path` from `a` to `b` would be complete. Either may be an array of nodes."""
    if own := own_answers(world):
        return own.connected(world, a, b, profile)
    view, numbering = view_of(world, profile), world.numbering
    if not (numbering.is_one(a) and numbering.is_one(b)):
        starts, goals = paired(shaped_indices(world, a), shaped_indices(world, b))
        answers = np.empty(starts.shape, np.bool_)
        _connect_each(view.topology, reach_of(view), starts, goals, answers)
        return answers
    start, goal, upkeep = numbering.index(a), numbering.index(b), _upkeeps.get(view)
    if upkeep and upkeep.version == view.version:
        return _connects(view.topology, upkeep.reach, start, goal)
    # After a wall is built, searches answer until they have cost as much as a rebuild will.
    size = view.topology.size
    if upkeep and upkeep.searched * _BUILT_PER_WORK < size and not upkeep.follow(view):
        path = find_path(world, a, b, profile=profile)
        upkeep.searched += _SEARCH_WORK + path.expanded
        return path.reason is None
    return _connects(view.topology, reach_of(view), start, goal)


@entry
def _connects(world: Topology, reach: Reach, start: int, goal: int) -> bool:
    return start == goal or reach.leads(world, start, goal)


@entry
def _connect_each(
    world: Topology, reach: Reach, starts: Span[Int32], goals: Span[Int32], answers: Span[bool]
) -> None:
    for index in range(len(answers)):
        start, goal = starts[index], goals[index]
        answers[index] = start == goal or reach.leads(world, start, goal)


@entry
def _list_one_way(world: Topology, forest: Forest, nodes: Span[Int32], steps: Span[int]) -> int:
    """Count the steps from these nodes into other components, and write those that fit."""
    count = 0
    for index in range(len(nodes)):
        node = nodes[index]
        ways = world.ways_from(node) if world.costs[node] < math.inf else 0
        while ways:
            step, ways = world.next_step(node, ways)
            if step.cost < step.cost_back == math.inf:
                whence, whither = component_of(forest, node), component_of(forest, step.node)
                if whence != whither and count < len(steps):
                    steps[count] = whence << _HALF | whither
                count += whence != whither
    return count

"""Finding out that avoided nodes have cut a goal off, which the components cannot know.

A search would have to expand all that it can reach, twice. So a long one also fills outwards from
its goal, and from its start, at a tenth of the price. Either the two fills meet, or one runs dry
and then stands in for a component. If that is the goal's, the start's may later rule out more.
"""

import math

import numpy as np

from pathplugin.jit import Byte, Int32, Span, Struct, kernel, routine, struct
from pathplugin.runtime.memory import lazy_zeros
from pathplugin.topology.base import BY_EDGE, Topology

IDLE, WAITING, SPREADING, CUT_OFF = range(4)
FIRST_LOOK = 64  # expansions
_START, _GOAL = 1, 2  # as marks
_MOST_NODES = 1 << 14  # in each fill
_NODES_PER_WORK = 12
_WORLDS_SHARE = 64  # a search that has expanded one node in so many can afford to fill them all
_TURN = 32  # nodes


@struct
class _Front(Struct):
    mark: int
    nodes: Span[Int32]  # in the order in which they were marked
    count: int
    done: int


@struct
class FloodFill(Struct):
    state: int
    size: int  # of the world
    marks: Span[Byte]
    near: _Front
    far: _Front
    allowed: int  # how many nodes the two may have done
    is_thorough: bool  # otherwise it only looks for a small enclosure round the goal
    dry: int  # the mark of the fill that stands in for a component, or 0

    def __init__(self) -> None:
        self.near, self.far = _Front(_START), _Front(_GOAL)

    def make_room(self) -> None:
        if len(self.marks) < self.size:
            for front in self.near, self.far:
                front.nodes, front.count = lazy_zeros(_MOST_NODES, np.int32), 0
            self.marks = lazy_zeros(self.size, np.uint8)

    @kernel
    def allow(self, world: Topology, expanded: int, has_strayed: bool) -> None:
        """Go on, as far as a search of this length can afford."""
        self.is_thorough = has_strayed and _WORLDS_SHARE * expanded >= world.size
        self.allowed = 2 * _MOST_NODES if self.is_thorough else expanded
        self.state = SPREADING

    @routine
    def begin(self, world: Topology, start: int, goal: int) -> bool:
        """Returns whether it has room."""
        self.size = world.size
        for front in self.near, self.far:
            for index in range(front.count):
                self.marks[front.nodes[index]] = 0
            front.count = front.done = 0
        if len(self.marks) < self.size:
            return False
        for front, root in (self.near, start), (self.far, goal):
            front.nodes[0], front.count, self.marks[root] = root, 1, front.mark
        return True

    @routine
    def spread(self, world: Topology, budget: int) -> int:
        """Returns the work. It is still `SPREADING` if the budget ran out."""
        near, far = self.near, self.far
        first = near.done + far.done
        last = min(self.allowed, (first // _NODES_PER_WORK + max(budget, 1)) * _NODES_PER_WORK)
        while near.done + far.done < last and self.state == SPREADING:
            done = near.done + far.done
            is_nears_turn = near.done == 0 or self.is_thorough & (done & _TURN > 0)
            front = near if is_nears_turn or self.dry else far
            count = min(_TURN - done % _TURN, last - done) if near.done else 1
            if not self._take_turn(world, front, front.done + count):
                self.state = IDLE
            elif front.done == front.count:
                self.state, self.dry = CUT_OFF, front.mark
        if self.state == SPREADING and near.done + far.done >= self.allowed:
            self.state = WAITING
        return (near.done + far.done) // _NODES_PER_WORK - first // _NODES_PER_WORK

    @kernel
    def _take_turn(self, world: Topology, front: _Front, until: int) -> bool:
        """Returns False on meeting the other front, or with no room left.

        An avoided node is marked like any other, but leads nowhere.
        """
        marks, nodes, done, count, own = (
            self.marks,
            front.nodes,
            front.done,
            front.count,
            front.mark,
        )
        room = _MOST_NODES - BY_EDGE - (world.edges.max_degree if world.has_edges else 0)
        is_apart = True
        while is_apart & (done < min(until, count)):
            node, is_apart = nodes[done], count < room
            is_shut = world.overlay.avoids(node) and not (done == 0 and own == _START)
            ways = 0 if is_shut else world.spanning_ways(world.ways_from(node))
            while ways and is_apart:
                if world.HAS_CELLS and ways & world.USUAL_WAYS:
                    step, ways = world.usual_step(node, ways)
                else:
                    step, ways = world.next_step(node, ways)
                    if min(step.cost, step.cost_back) == math.inf:
                        continue
                mark = marks[step.node]
                is_apart = mark != _START + _GOAL - own or world.overlay.avoids(step.node)
                nodes[count], marks[step.node] = step.node, own
                count += mark == 0
            done += is_apart
        front.count, front.done = count, done
        return is_apart

    @kernel
    def rules_out(self, node: int) -> bool:
        """Whether it has shown that the start cannot reach a node."""
        return self.dry != 0 and (self.marks[node] == self.dry) == (self.dry == _GOAL)

    @kernel
    def rest(self) -> None:
        """After `CUT_OFF`."""
        self.state = WAITING if self.dry == _GOAL else IDLE

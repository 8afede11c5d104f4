"""Many questions with one set of options, and their answers, as kernels see them."""

import ctypes
import math

import numpy as np

from pathplugin.jit import Byte, Int32, Span, Struct, count_up, entry, kernel, struct
from pathplugin.search.answer import Answer
from pathplugin.search.results import NO_LINKS, SHORTFALLS, PathResult, as_provisional
from pathplugin.topology.base import Topology
from pathplugin.topology.numbering import Nodes
from pathplugin.worlds.overlays import ViewKey
from pathplugin.worlds.world import World

_NODES_A_ROW = 1024  # at first and at most: memory that is never touched costs nothing
_ROW_WORK = 4
_NONE = np.zeros(1, np.int32)


@struct
class Row(Struct):
    """The answer to one question. Its nodes lie in the batch that is its `owner`."""

    cost: float
    expanded: int
    first: int  # of its nodes
    work: int  # of its batch, up to here
    start: Int32
    goal: Int32  # `NO_NODE` for a table that all rows share
    owner: Int32
    first_index: Int32
    length: Int32
    link_count: Int32
    kept_count: Int32
    shortfall: Byte
    is_provisional: bool
    is_stale: bool  # an edit may have spoilt it


_ROW_BYTES = ctypes.sizeof(Row)
_read_row = Row.reader(
    "cost", "expanded", "first", "first_index", "length", "link_count", "kept_count", "shortfall",
    "is_provisional",
)  # fmt: skip


@struct
class Backlog(Struct):
    """The questions, from which batches on several threads can take."""

    taken: int  # of those that wait
    count: int
    waiting: Span[Int32]  # their places
    starts: Span[Int32]
    goals: Span[Int32]
    is_answered: Span[bool]
    rows: Span[Row]

    def __init__(self, starts: Nodes, goals: Nodes) -> None:
        count = len(starts)
        self.starts, self.goals, self.waiting = starts, goals, np.empty(count, np.int32)
        self.is_answered = np.zeros(count, np.bool_)
        self.rows = self.table = Row.zeros(count)


@struct
class Batch(Struct):
    """The rows that one search answers in turn, in one version of the world."""

    backlog: Backlog
    number: int
    places: Span[Int32]  # of the rows that it has answered, and then of the one under way
    done: int
    numbers: Span[Int32]  # each row's nodes in turn, as users write them
    numbers_used: int
    indices: Span[Int32]  # each row's links, and then the nodes that its waypoints keep
    indices_used: int
    row_work: int  # is added for each
    earlier_work: int  # than that of the call under way
    version: int  # of the view, for which its rows are right unless they are stale
    has_reach: bool  # its goal is a range
    ignores_costs: bool  # its paths are not chosen by their costs alone
    drops_gil: bool
    may_hand_over: bool  # its row may well not finish, and then goes on as a search of its own

    def __init__(self, world: Topology, backlog: Backlog, most: int) -> None:
        self.backlog, self.places, self.row_work = backlog, np.empty(most, np.int32), _ROW_WORK
        self.table, length = backlog.table, most * min(world.size // 8, _NODES_A_ROW)
        shape = (length, world.NODE_LENGTH) if world.NODE_LENGTH > 1 else length
        self.numbers = self.nodes = np.empty(shape, np.int32)

    def make_room(self, answer: Answer) -> None:
        old, size = self.nodes, math.prod(self.nodes.shape[1:])
        used = self.numbers_used // size
        if used + answer.length > len(old):
            nodes = np.empty((3 * (used + answer.length), *old.shape[1:]), np.int32)
            nodes[:used] = old[:used]
            self.numbers = self.nodes = nodes
        needed = self.indices_used + answer.link_count + answer.smoothing.kept_count
        if needed > len(self.indices):
            self.indices = np.resize(self.array("indices") if self.indices else _NONE, 4 * needed)

    def result(self, place: int, world: World, key: ViewKey | None, version: int) -> PathResult:
        row = _read_row(self.table, place * _ROW_BYTES)
        cost, expanded, first, index, length, link_count, kept_count, shortfall, provisional = row
        nodes = self.nodes[first : first + length].copy()
        links, kept = NO_LINKS, None
        if link_count or kept_count:
            indices = self.array("indices")[index : index + link_count + kept_count]
            links = indices[:link_count].astype(np.intp)
            kept = indices[link_count:].copy() if kept_count else None
        result = PathResult(
            world, key, SHORTFALLS[shortfall], nodes, cost, expanded, links, kept, version
        )
        return as_provisional(result) if provisional else result

    @kernel
    def row(self, index: int) -> Row:
        return self.backlog.rows[self.places[index]]

    @kernel
    def take(self) -> bool:
        """Take the next question. Returns False if there is none, or no room for it."""
        backlog = self.backlog
        index = count_up(backlog) if self.done < len(self.places) else backlog.count
        if index < backlog.count:
            self.places[self.done] = backlog.waiting[index]
        return index < backlog.count

    @kernel
    def keep(self, world: Topology, answer: Answer, work: int) -> bool:
        """Take the answer to that question. Returns False if that needs more room."""
        count, kept_count = answer.length * world.NODE_LENGTH, answer.smoothing.kept_count
        if self.numbers_used + count > len(self.numbers):
            return False
        if self.indices_used + answer.link_count + kept_count > len(self.indices):
            return False
        backlog, place, row = self.backlog, self.places[self.done], self.row(self.done)
        row.start, row.goal, row.owner = backlog.starts[place], backlog.goals[place], self.number
        row.cost, row.expanded, row.shortfall = answer.cost, answer.expanded, answer.shortfall
        row.length, row.link_count, row.kept_count = answer.length, answer.link_count, kept_count
        row.first, row.first_index = self.numbers_used // world.NODE_LENGTH, self.indices_used
        row.work, row.is_stale, row.is_provisional = self.earlier_work + work, False, False
        first = answer.first * world.NODE_LENGTH
        self.numbers_used = _append(self.numbers, self.numbers_used, answer.path, first, count)
        used = _append(self.indices, self.indices_used, answer.links, 0, answer.link_count)
        self.indices_used = _append(self.indices, used, answer.smoothing.kept, 0, kept_count)
        self.done, backlog.is_answered[place] = self.done + 1, True
        return True


@entry
def line_up(backlog: Backlog) -> int:
    """Make all that are not answered wait. Returns how many they are."""
    backlog.taken = backlog.count = 0
    for place in range(len(backlog.waiting)):
        backlog.waiting[backlog.count] = place
        backlog.count += not backlog.is_answered[place]
    return backlog.count


@entry
def keep_answer(world: Topology, batch: Batch, answer: Answer) -> bool:
    return batch.keep(world, answer, 0)


@entry
def sum_lengths(rows: Span[Row], offsets: Span[int]) -> None:
    offsets[0] = 0
    for place in range(len(rows)):
        offsets[place + 1] = offsets[place] + rows[place].length


@entry
def copy_nodes(batch: Batch, offsets: Span[int], size: int, nodes: Span[Int32]) -> None:
    """Of the rows that this batch still owns, to their offsets. A node is `size` numbers."""
    for index in range(batch.done):
        row = batch.row(index)
        if row.owner == batch.number:
            at = offsets[batch.places[index]] * size
            _append(nodes, at, batch.numbers, row.first * size, row.length * size)


@kernel
def _append(target: Span[Int32], used: int, source: Span[Int32], first: int, count: int) -> int:
    for index in range(count):
        target[used + index] = source[first + index]
    return used + count

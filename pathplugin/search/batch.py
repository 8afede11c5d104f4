"""Many questions with one set of options, and their answers, as kernels see them."""

import numpy as np

from pathplugin.jit import Byte, Int32, Span, Struct, count_up, entry, kernel, struct
from pathplugin.search.answer import Answer
from pathplugin.topology.base import Topology
from pathplugin.topology.numbering import Nodes

_NUMBERS_A_ROW = 512  # at first: memory that is never touched costs nothing
_NOTHING = np.empty(0, np.int32)


@struct
class Row(Struct):
    place: int  # among all the questions that were asked together
    start: Int32
    goal: Int32  # `NO_NODE` for a table that all rows share
    cost: float
    expanded: int
    first: int  # of its nodes in `numbers`
    first_index: Int32
    length: Int32
    link_count: Int32
    kept_count: Int32
    shortfall: Byte
    is_provisional: bool
    is_stale: bool  # an edit may have spoilt it
    is_replaced: bool


@struct
class Backlog(Struct):
    """The questions, from which batches on several threads can take."""

    starts: Span[Int32]
    goals: Span[Int32]
    is_answered: Span[bool]
    waiting: Span[int]  # their places
    taken: Span[int]  # one number: how many of those

    def __init__(self, starts: Nodes, goals: Nodes) -> None:
        self.starts, self.goals, self.is_answered = starts, goals, np.zeros(len(starts), np.bool_)
        self.taken = np.zeros(1, np.int64)

    @property
    def left(self) -> int:
        return max(len(self.array("waiting")) - int(self.array("taken")[0]), 0)

    def line_up(self) -> None:
        """All that are not answered."""
        self.waiting, self.array("taken")[0] = (~self.array("is_answered")).nonzero()[0], 0


@struct
class Batch(Struct):
    backlog: Backlog
    rows: Span[Row]
    done: int
    numbers: Span[Int32]  # each row's nodes in turn, as users write them
    numbers_used: int
    indices: Span[Int32]  # each row's links, and then the nodes that its waypoints keep
    indices_used: int
    version: int  # of the view, for which its rows are right unless they are stale
    has_reach: bool  # its goal is a range
    ignores_costs: bool  # its paths are not chosen by their costs alone
    drops_gil: bool

    def __init__(self, backlog: Backlog, most: int) -> None:
        self.backlog, self.rows = backlog, Row.zeros(most)
        self.numbers, self.indices = np.empty(_NUMBERS_A_ROW * most, np.int32), _NOTHING

    def make_room(self, answer: Answer) -> None:
        needed = self.numbers_used + 3 * answer.length
        if needed > len(self.numbers):
            self.grow("numbers", 3 * needed)
        needed = self.indices_used + answer.link_count + answer.smoothing.kept_count
        if needed > len(self.indices):
            self.grow("indices", 4 * needed)

    @kernel
    def take(self) -> bool:
        """Put a question into the next row. Returns False if there is no row, or no question."""
        backlog = self.backlog
        index = count_up(backlog.taken) if self.done < len(self.rows) else len(backlog.waiting)
        if index < len(backlog.waiting):
            row, place = self.rows[self.done], backlog.waiting[index]
            row.place, row.start, row.goal = place, backlog.starts[place], backlog.goals[place]
        return index < len(backlog.waiting)

    @kernel
    def keep(self, world: Topology, answer: Answer) -> bool:
        """Take the answer to the next row. Returns False if that needs more room."""
        count, kept_count = answer.length * world.NODE_LENGTH, answer.smoothing.kept_count
        if self.numbers_used + count > len(self.numbers):
            return False
        if self.indices_used + answer.link_count + kept_count > len(self.indices):
            return False
        row = self.rows[self.done]
        row.cost, row.expanded, row.shortfall = answer.cost, answer.expanded, answer.shortfall
        row.length, row.link_count, row.kept_count = answer.length, answer.link_count, kept_count
        row.first, row.first_index = self.numbers_used // world.NODE_LENGTH, self.indices_used
        first = answer.first * world.NODE_LENGTH
        self.numbers_used = _append(self.numbers, self.numbers_used, answer.path, first, count)
        used = _append(self.indices, self.indices_used, answer.links, 0, answer.link_count)
        self.indices_used = _append(self.indices, used, answer.smoothing.kept, 0, kept_count)
        self.done, self.backlog.is_answered[row.place] = self.done + 1, True
        return True


@entry
def keep_answer(world: Topology, batch: Batch, answer: Answer) -> bool:
    return batch.keep(world, answer)


@entry
def copy_nodes(
    batch: Batch, number: int, owners: Span[int], offsets: Span[int], size: int, nodes: Span[Int32]
) -> None:
    """Of the rows that this batch owns, to their offsets. A node is `size` numbers."""
    for index in range(batch.done):
        row = batch.rows[index]
        if owners[row.place] == number:
            at = offsets[row.place] * size
            _append(nodes, at, batch.numbers, row.first * size, row.length * size)


@kernel
def _append(target: Span[Int32], used: int, source: Span[Int32], first: int, count: int) -> int:
    for index in range(count):
        target[used + index] = source[first + index]
    return used + count

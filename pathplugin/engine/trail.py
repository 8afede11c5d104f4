"""The record of a search's expansions, from which it can be repaired though its steps are long.

Each `Visit` holds a node, a box round the cells that its expansion came to, and when that was.
`accelerators/jump_points/repair.py` is its reader.
"""

import math

import numpy as np

from pathplugin.jit import Byte, Int32, Span, Struct, kernel, struct
from pathplugin.runtime.memory import lazy_zeros

MARKS_WIDE = 64
_FAR = 2**31 - 1
_FIRST_ROOM = 1 << 13


@struct
class Visit(Struct):
    clock: int
    node: Int32
    left: Int32
    top: Int32
    right: Int32
    bottom: Int32

    @kernel
    def clear(self) -> None:
        self.left = self.top = _FAR
        self.right = self.bottom = -1

    @kernel
    def enclose(self, x: int, y: int) -> None:
        self.left, self.right = min(self.left, x), max(self.right, x)
        self.top, self.bottom = min(self.top, y), max(self.bottom, y)


@struct
class Trail(Struct):
    visits: Span[Visit]
    count: int
    latest: Visit  # the one that is being made

    # Of the rounds of repair:
    rounds: int  # since it first ended
    phase: int
    cursor: int
    since: int  # the clock when the last one began
    before: int  # and the one before it
    edited: Visit  # a box round the edits between those two
    marks: Span[Byte]  # on pages, of which those `MARKS_WIDE` apart share theirs
    is_touched: bool  # by an edit
    has_lost: bool  # in this pass
    leeway: float  # the bound has weakened, so that keys may be this much too high
    trusted: float  # but any that belongs below this is there
    rekeys: bool  # in this round

    def __init__(self) -> None:
        self.latest, self.edited, self.marks = Visit(), Visit(), np.empty(MARKS_WIDE**2, np.uint8)
        self.shed()

    def shed(self) -> None:
        self.visits = Visit.zeros(0)

    def make_room(self) -> None:
        if self.count >= len(self.visits):
            self.grow("visits", max(4 * self.count, _FIRST_ROOM), lazy_zeros)

    @kernel
    def begin(self, clock: int) -> None:
        self.count = self.rounds = self.phase = 0
        self.since, self.leeway, self.trusted = clock, 0.0, math.inf
        self.latest.clear()

    @kernel
    def add(self, node: int) -> None:
        """The latest visit. There must be room."""
        visit, box = self.visits[self.count], self.latest
        visit.node, visit.clock, self.count = node, box.clock, self.count + 1
        visit.left, visit.top, visit.right, visit.bottom = box.left, box.top, box.right, box.bottom
        box.clear()

"""The record of a search's expansions, from which it can be repaired though its steps are long.

Each `Visit` holds a node, a box round the cells that its expansion came to, and when that was.
`accelerators/jump_points/repair.py` is its reader.
"""

from pathplugin.jit import Int32, Span, Struct, kernel, struct
from pathplugin.runtime.memory import lazy_zeros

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
    lost: Visit  # a box round the labels that a repair has forgotten

    # Of the rounds of repair:
    rounds: int
    phase: int
    cursor: int
    kept: int  # visits before the cursor
    since: int  # the clock when the last one began
    before: int  # and the one before it
    needs_round: bool  # whatever the visits show: keys may be too high, for one

    def __init__(self) -> None:
        self.latest, self.lost = Visit(), Visit()
        self.shed()

    def shed(self) -> None:
        self.visits = Visit.zeros(0)

    def make_room(self, more: int) -> None:
        if self.count + more + 1 >= len(self.visits):
            self.grow("visits", max(4 * (self.count + more), _FIRST_ROOM), lazy_zeros)

    @kernel
    def begin(self, clock: int) -> None:
        self.count = self.rounds = self.phase = 0
        self.since, self.needs_round = clock, False
        self.latest.clear()

    @kernel
    def has_room(self, more: int) -> bool:
        return self.count + more + 1 < len(self.visits)

    @kernel
    def write(self, index: int, node: int, clock: int, box: Visit) -> None:
        visit = self.visits[index]
        visit.node, visit.clock = node, clock
        visit.left, visit.top, visit.right, visit.bottom = box.left, box.top, box.right, box.bottom

"""What makes a step between neighbouring cells irregular: thin walls, and the seams of a wrap.

Bit `d` of `closed[cell]` says that the cell's side in direction `d` is closed to those who leave,
and bit `d + 8` that it is closed to those who enter. All views of a grid share that array.

Bit `d` of `irregular[node]` says that the step in direction `d` crosses a seam, or can be taken one
way only. Such a step is listed from both of its ends, as a link is.
"""

import math

from pathplugin.jit import Byte, Int16, Span, Struct, kernel, struct

# What lies across a step: nothing, an edge that is closed in its direction, or one closed in both.
NO_FENCE, LEDGE, WALL = 0, 1, 3
BOTH_WAYS = 0x101  # the two bits of direction 0


@struct
class Sides(Struct):
    are_plain: bool  # then both arrays are empty
    closed: Span[Int16]  # empty until an edge is closed
    irregular: Span[Byte]
    has_ledges: bool  # some edge is, or has been, closed one way only
    wraps_x: bool
    wraps_y: bool
    period_x: float  # in the units of `position`; infinite along an axis that does not wrap
    period_y: float

    def __init__(self) -> None:
        self.are_plain, self.period_x, self.period_y = True, math.inf, math.inf


PLAIN_SIDES = Sides()  # shared by all the views that have neither


@kernel
def fence_in(closed: int, direction: int) -> int:
    """From a cell's entry in `closed`."""
    bits = closed >> direction & BOTH_WAYS
    return WALL if bits == BOTH_WAYS else bits & LEDGE


@kernel
def nearest_copy(value: float, near: float, period: float) -> float:
    """Of the values that lie a whole number of periods from one. It wins a tie itself."""
    if 2 * abs(near - value) > period:
        return value + period * math.floor((near - value) / period + 0.5)
    return value


@kernel
def wrapped(index: int, count: int, wraps: bool) -> int:
    """A column or row within the grid, or -1."""
    if 0 <= index < count:
        return index
    return index % count if wraps else -1


@kernel
def clipped(low: int, high: int, count: int, wraps: bool) -> tuple[int, int]:
    """A range of columns or rows, cut to the grid. One that crosses a seam takes in them all."""
    if wraps and (low < 0 or high >= count):
        return 0, count - 1
    return max(low, 0), min(high, count - 1)

"""Between the game's coordinates, and columns and rows."""

import math

from pathplugin.jit import Struct, kernel, struct

_FAR = 2.0**52


@struct
class Placement(Struct):
    """Where a grid lies in the game's coordinates."""

    origin_x: float
    origin_y: float
    pitch_x: float
    pitch_y: float
    flip_y: bool
    rows: int  # of each floor
    floors_per_row: float


@kernel
def to_lines(placement: Placement, x: float, y: float) -> tuple[float, float]:
    """A point's distance from the origin, in columns and rows."""
    column = (x - placement.origin_x) / placement.pitch_x
    return column, (y - placement.origin_y) / placement.pitch_y


@kernel
def from_lines(placement: Placement, column: float, row: float) -> tuple[float, float]:
    x = placement.origin_x + column * placement.pitch_x
    return x, placement.origin_y + row * placement.pitch_y


@kernel
def clamped_floor(value: float) -> int:
    return math.floor(max(min(value, _FAR), -_FAR))

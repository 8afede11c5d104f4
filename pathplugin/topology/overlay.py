"""What one search lays over a world: nodes to avoid, and extra costs.

It only raises costs, so the world's components and landmarks stay sound under it, and it needs no
tables. Its size follows the number of avoided nodes, not the area of the world.

`numbers` has three parts, in one array as that is quicker to make:

- The avoided nodes, as a hash set with linear probing. A slot holds 0, or a node plus 1.
- For each of a grid's rows, and then each column, the start of a chain of *stops*: the cells beside
  avoided ones, at which moves and jumps are not what the world says.
- The links of those chains. Each is the first and last place of a run of stops, and the next link.
"""

import math

import numpy as np

from pathplugin.jit import Int16, Int32, Span, Struct, kernel, routine, struct

_GOLDEN, _HASH_SHIFT = 0x9E3779B1, 13
_SLOTS_A_NODE, _LINKS_A_NODE, _LINK = 2, 16, 3


@struct
class Overlay(Struct):
    is_on: bool
    slots: int
    used: int  # of `numbers`
    is_dense: bool  # any cell may be a stop, and none is listed
    has_stops: bool
    numbers: Span[Int32]
    extra: Span[float]  # for each cell, or empty
    has_walls: bool  # an infinite extra cost is to be avoided too
    # A large agent pays for the dearest cell under it, and so needs the cells' own costs.
    cell_costs: Span[float]
    terrain: Span[Int16]
    terrain_costs: Span[float]

    def __init__(self, count: int, lines: int) -> None:
        """With room for so many nodes, in a grid with so many rows and columns together."""
        slots, has_stops = 1 << (_SLOTS_A_NODE * count).bit_length(), 0 < count <= lines
        super().__init__(True, slots, slots + lines, count > lines, has_stops)
        self.numbers = np.zeros(slots + has_stops * (lines + count * _LINKS_A_NODE * _LINK), "i4")

    @kernel
    def avoid(self, node: int) -> bool:
        """Returns whether it is new."""
        slot = self._slot_of(node)
        is_new, self.numbers[slot] = self.numbers[slot] == 0, node + 1
        return is_new

    @kernel
    def avoids(self, node: int) -> bool:
        return self.is_on and self._avoids(node)

    @routine
    def _avoids(self, node: int) -> bool:
        is_wall = self.has_walls and node < len(self.extra) and self.extra[node] == math.inf
        return is_wall or self.numbers[self._slot_of(node)] != 0

    @kernel
    def _slot_of(self, node: int) -> int:
        slot = node * _GOLDEN >> _HASH_SHIFT & (self.slots - 1)
        while self.numbers[slot] != 0 and self.numbers[slot] != node + 1:
            slot = (slot + 1) & (self.slots - 1)
        return slot

    @kernel
    def first_link(self, line: int) -> int:
        return self.numbers[self.slots + line]

    @kernel
    def add_stop(self, line: int, place: int) -> None:
        """It joins the newest run if at most the avoided cell itself lies between."""
        numbers, link = self.numbers, self.first_link(line)
        if link and numbers[link] - 2 <= place <= numbers[link + 1] + 2:
            numbers[link], numbers[link + 1] = (
                min(numbers[link], place),
                max(numbers[link + 1], place),
            )
        else:
            numbers[self.used], numbers[self.used + 1], numbers[self.used + 2] = place, place, link
            numbers[self.slots + line], self.used = self.used, self.used + _LINK

    @kernel
    def steps_to_stop(self, line: int, place: int, step: int, most: int) -> int:
        """Along a row or column, by 1 or -1 a step; `most` if there is none that near."""
        numbers, link = self.numbers, self.first_link(line)
        while link:
            one, other = (numbers[link] - place) * step, (numbers[link + 1] - place) * step
            steps = max(min(one, other), 1) if max(one, other) > 0 else most
            most, link = min(most, steps), numbers[link + 2]
        return most

    @kernel
    def is_stop(self, x: int, y: int) -> bool:
        return self.steps_to_stop(y, x - 1, 1, 2) == 1 if self.has_stops else self.is_dense


NO_OVERLAY = Overlay(0, 0)
NO_OVERLAY.is_on = False

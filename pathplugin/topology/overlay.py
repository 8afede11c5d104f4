"""What one search lays over a world: nodes to avoid, and extra costs.

It only raises costs, so the world's components and landmarks stay sound under it, and it needs no
tables. Its size follows the number of avoided nodes, not that of the world.

`avoided` is a hash set with linear probing, in which 0 is an empty slot and any other number is a
node plus 1. `beside` has a flag for all the nodes that share their low bits, set if one of them
borders on an avoided node.

Jumps must stop at such nodes, so `stops` lists them by row and by column. It begins with the start
of a chain for each row and then each column. A link is a place along that line, and the next link.
"""

import math

import numpy as np

from pathplugin.jit import Int16, Int32, Span, Struct, kernel, routine, struct

_GOLDEN, _HASH_SHIFT = 0x9E3779B1, 13
_SLOTS_A_NODE, _FLAGS_A_SLOT = 4, 32
_STOPS_A_NODE, _NUMBERS_A_STOP = 8, 4
_MOST_FOR_EACH_LINE = 2  # avoided nodes: beyond this, jumps are too short to pay


@struct
class Overlay(Struct):
    is_on: bool
    avoided: Span[Int32]
    beside: Span[bool]
    stops: Span[Int32]  # empty if the search cannot jump
    stops_used: int
    extra: Span[float]  # for each cell, or empty
    has_walls: bool  # an infinite extra cost is to be avoided too
    # A large agent pays for the dearest cell under it, and so needs the cells' own costs.
    cell_costs: Span[float]
    terrain: Span[Int16]
    terrain_costs: Span[float]

    def make_room(self, count: int, width: int, height: int, may_jump: bool) -> None:
        """For so many nodes, of a world of this size."""
        size, lines = width * height, width + height
        slots = 1 << (_SLOTS_A_NODE * min(count, size)).bit_length()
        self.avoided = np.zeros(slots, np.int32)
        self.beside = np.zeros(min(slots * _FLAGS_A_SLOT, 1 << size.bit_length()), np.bool_)
        if may_jump and count <= _MOST_FOR_EACH_LINE * lines:
            self.stops = np.zeros(lines + count * _STOPS_A_NODE * _NUMBERS_A_STOP, np.int32)
            self.stops_used = lines

    @kernel
    def add_stop(self, line: int, place: int) -> None:
        link = self.stops_used
        self.stops[link], self.stops[link + 1] = place, self.stops[line]
        self.stops[line], self.stops_used = link, link + 2

    @kernel
    def steps_to_stop(self, line: int, place: int, step: int, most: int) -> int:
        """Along a row or column, by 1 or -1 a step; `most` if there is none that near."""
        link = self.stops[line]
        while link:
            steps, link = (self.stops[link] - place) * step, self.stops[link + 1]
            most = min(most, steps) if steps > 0 else most
        return most

    @kernel
    def avoid(self, node: int) -> bool:
        """Returns whether it is new."""
        slot = self._slot_of(node)
        is_new, self.avoided[slot] = self.avoided[slot] == 0, node + 1
        return is_new

    @kernel
    def avoids(self, node: int) -> bool:
        return self.is_on and self._avoids(node)

    @routine
    def _avoids(self, node: int) -> bool:
        is_wall = self.has_walls and node < len(self.extra) and self.extra[node] == math.inf
        return is_wall or self.avoided[self._slot_of(node)] != 0

    @kernel
    def note_beside(self, node: int) -> None:
        self.beside[node & (len(self.beside) - 1)] = True

    @kernel
    def may_be_beside(self, node: int) -> bool:
        return self.beside[node & (len(self.beside) - 1)] | self.has_walls

    @kernel
    def _slot_of(self, node: int) -> int:
        last = len(self.avoided) - 1
        slot = node * _GOLDEN >> _HASH_SHIFT & last
        while self.avoided[slot] != 0 and self.avoided[slot] != node + 1:
            slot = (slot + 1) & last
        return slot


NO_OVERLAY = Overlay()

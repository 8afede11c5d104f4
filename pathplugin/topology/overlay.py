"""What one search lays over a world: nodes to avoid, and extra costs.

It only raises costs, so the world's components and landmarks stay sound under it, and it needs no
tables. A grid's *stops* are the cells on and beside avoided ones, at which moves and jumps are not
what the world says.

One sparse set of bits has a *plane* for each of these, in turn: the avoided nodes; the stops, row
by row; the stops, column by column; and the rows and then the columns that have any. Its array
holds a block of zeros, then the start of every block of words, and then the blocks that are in use.
"""

import functools
import math

import numpy as np

from pathplugin.jit import Int16, Int32, Span, Struct, kernel, lowest_bit, struct

BY_ROWS, BY_COLUMNS, LINES = 1, 2, 3  # the planes after the first
FARTHEST_LOOK = 256  # beyond the end of a line
_WORD_SHIFT, _WORD = 5, 32
_FULL = (1 << _WORD) - 1
_BLOCKS_A_NODE = 17  # one, and eight rows of three bits that may each lie across two


@struct
class Overlay(Struct):
    is_on: bool
    prices_steps: bool  # taking moves away is not enough
    has_stops: bool
    size: int  # of the world, when the set was made
    stride: int  # between planes, which leaves room for what spills over their ends
    shift: int  # a block has 2 ** shift words
    room: int  # for this many nodes
    reserved: int  # how many `numbers` come before the blocks in use
    used: int
    numbers: Span[Int32]
    extra: Span[float]  # for each cell, or empty
    has_walls: bool  # an infinite extra cost is to be avoided too, so any cell may be a stop
    # A large agent pays for the dearest cell under it, and so needs the cells' own costs.
    cell_costs: Span[float]
    terrain: Span[Int16]
    terrain_costs: Span[float]

    @classmethod
    def with_room(cls, count: int, size: int, lines: int) -> "Overlay":
        """For so many nodes. `lines` counts a grid's rows and columns, and is 0 for a graph."""
        fields, length = _layout(count, size, lines)
        overlay = cls.from_buffer_copy(fields)
        overlay.numbers = np.zeros(length, np.int32)
        return overlay

    @kernel
    def clear(self) -> None:
        for index in range(self.used):
            self.numbers[index] = 0
        self.used = self.reserved

    @kernel
    def add(self, index: int, bits: int) -> None:
        """Set a few bits, of which the lowest has an index."""
        numbers, word, bits = self.numbers, index >> _WORD_SHIFT, bits << (index & _WORD - 1)
        while bits:
            block = (1 << self.shift) + (word >> self.shift)
            is_new = numbers[block] == 0
            numbers[block] |= self.used & -int(is_new)
            self.used += is_new << self.shift
            numbers[self._slot_of(word)] |= bits & _FULL
            word, bits = word + 1, bits >> _WORD

    @kernel
    def _slot_of(self, word: int) -> int:
        return self.numbers[(1 << self.shift) + (word >> self.shift)] + (
            word & (1 << self.shift) - 1
        )

    @kernel
    def has(self, index: int) -> bool:
        return self.numbers[self._slot_of(index >> _WORD_SHIFT)] >> (index & _WORD - 1) & 1 != 0

    @kernel
    def avoids(self, node: int) -> bool:
        is_wall = self.has_walls and node < len(self.extra) and self.extra[node] == math.inf
        return is_wall or (node < self.size and self.has(node))

    @kernel
    def is_stop(self, node: int) -> bool:
        return self.has_walls or (self.has_stops and self.has(BY_ROWS * self.stride + node))

    @kernel
    def steps_to_bit(self, index: int, step: int, most: int) -> int:
        """From an index to the next bit that is set, by 1 or -1 a step; at most `most`."""
        steps = 1
        while True:
            at = index + steps * step
            word, place = self.numbers[self._slot_of(at >> _WORD_SHIFT)] & _FULL, at & _WORD - 1
            # The bit at `at` becomes the lowest, and one beyond the word's end is set.
            ahead = word >> place if step > 0 else _reversed(word) >> (_WORD - 1 - place)
            steps += lowest_bit(ahead | 1 << (_WORD - place if step > 0 else place + 1))
            if (ahead != 0) | (steps >= most):
                return min(steps, most)


@kernel
def _reversed(word: int) -> int:
    word = (word >> 1 & 0x55555555) | (word & 0x55555555) << 1
    word = (word >> 2 & 0x33333333) | (word & 0x33333333) << 2
    word = (word >> 4 & 0x0F0F0F0F) | (word & 0x0F0F0F0F) << 4
    word = (word >> 8 & 0x00FF00FF) | (word & 0x00FF00FF) << 8
    return word >> 16 | (word & 0xFFFF) << 16


@functools.lru_cache(maxsize=256)
def _layout(count: int, size: int, lines: int) -> tuple[bytes, int]:
    """The bytes of an empty overlay, and the length of its array."""
    margin, shift = lines + FARTHEST_LOOK, max(size.bit_length() // 2 - 6, 2)
    bits = LINES * (size + margin) + margin if lines else size
    blocks = (bits >> _WORD_SHIFT + shift) + 1
    used, most = (1 << shift) + blocks, min(count * (_BLOCKS_A_NODE if lines else 1), blocks)
    empty = Overlay(
        True, not lines, count * lines > 0, size, size + margin, shift, count, used, used
    )
    return bytes(empty), used + (most << shift)


NO_OVERLAY = Overlay()

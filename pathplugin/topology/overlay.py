"""What one search lays over a world: nodes to avoid, and extra costs.

It only raises costs, so the world's components and landmarks stay sound under it, and it needs no
tables. Its size follows the number of avoided nodes, not that of the world.

`avoided` is a hash set with linear probing, in which 0 is an empty slot and any other number is a
node plus 1. `beside` has a flag for each hash, set where a node of that hash may border on one.
"""

import numpy as np

from pathplugin.jit import Int16, Int32, Span, Struct, kernel, struct

_GOLDEN, _HASH_SHIFT = 0x9E3779B1, 13
_SLOTS_A_NODE, _FLAGS_A_SLOT = 4, 32
_MOST_FLAGS = 1 << 24


@struct
class Overlay(Struct):
    is_on: bool
    avoided: Span[Int32]
    beside: Span[bool]
    extra: Span[float]  # for each cell, or empty
    # A large agent pays for the dearest cell under it, and so needs the cells' own costs.
    cell_costs: Span[float]
    terrain: Span[Int16]
    terrain_costs: Span[float]

    def make_room(self, count: int) -> None:
        slots = 1 << (_SLOTS_A_NODE * count).bit_length()
        self.avoided = np.zeros(slots, np.int32)
        self.beside = np.zeros(min(slots * _FLAGS_A_SLOT, _MOST_FLAGS), np.bool_)

    @kernel
    def avoid(self, node: int) -> None:
        self.avoided[self._slot_of(node)] = node + 1

    @kernel
    def avoids(self, node: int) -> bool:
        return self.is_on and self.avoided[self._slot_of(node)] != 0

    @kernel
    def note_beside(self, node: int) -> None:
        self.beside[_hash(node) & (len(self.beside) - 1)] = True

    @kernel
    def may_be_beside(self, node: int) -> bool:
        return self.beside[_hash(node) & (len(self.beside) - 1)]

    @kernel
    def _slot_of(self, node: int) -> int:
        last = len(self.avoided) - 1
        slot = _hash(node) & last
        while self.avoided[slot] != 0 and self.avoided[slot] != node + 1:
            slot = (slot + 1) & last
        return slot


@kernel
def _hash(node: int) -> int:
    return node * _GOLDEN >> _HASH_SHIFT


NO_OVERLAY = Overlay()

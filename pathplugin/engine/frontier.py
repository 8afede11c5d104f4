"""The open list: an exact priority queue, tuned for keys that mostly rise a little at a time.

An entry waits in one of three places:

- `tied`, a stack of entries whose key equals the last one popped, or is `near` to that. Last in,
  first out, which carries A* straight through a plateau of equally good cells.
- A ring of buckets, each `1 / buckets_per_cost` wide, for keys a little higher. A bucket is an
  unsorted chain. When its turn comes it becomes `tied` if its keys are equal, as they mostly
  are, and is otherwise poured into the heap, which so stays tiny.
- A binary heap for the rest. Any spread of costs, and keys that fall, are merely slower.

A `loose` frontier hands out a whole bucket as if it were tied, unless it is told to `tighten`.
That suits floods, where no step is shorter than a bucket is wide. Chains are indices into
`entries`, and end at 0.
"""

import numpy as np

from pathplugin.jit import Int32, Span, Struct, kernel, lowest_bit, nan_free_kernel, struct
from pathplugin.runtime.memory import lazy_zeros

_LARGE = 1 << 15  # entries
_RING = 4096
_BUCKETS_PER_WORD = 32
TIE = 1e-12  # sums of the same steps in another order differ by less than this, relatively
_NEAR_TIE = 1e-8  # as near as the keys of equal paths are, if their estimates come from a table
_LAST_BUCKET = 2.0**52
_WITHIN = 0.999  # of a bucket: surely not in the next


@struct
class Entry(Struct):
    key: float
    node: Int32
    next: Int32


@struct
class Frontier(Struct):
    count: int
    level: float  # the key of the tied entries
    tolerance: float  # a key that is this near to it is tied too
    near: float  # the most by which keys may differ, and be a near tie
    tied: int
    loose: bool
    is_mixed: bool  # the tied entries are a whole bucket, whose keys differ

    entries: Span[Entry]
    entries_used: int
    recycled: int

    heap: Span[Entry]
    heap_size: int

    buckets: Span[Int32]
    occupied: Span[int]  # a bit for each bucket; the head of an unoccupied one is stale
    buckets_per_cost: float
    bucket: int  # the ring holds the _RING - 1 buckets after this one

    def __init__(self) -> None:
        self.entries, self.heap = Entry.zeros(1024), Entry.zeros(1024)
        self.buckets = np.zeros(_RING, np.int32)
        self.occupied = np.zeros(_RING // _BUCKETS_PER_WORD, np.int64)

    def make_room(self, more: int, likely_most: int = 0) -> None:
        """`push` checks nothing, so there must be room for each entry that it is given.

        Copying a large frontier would drop a frame, so one that is getting large grows at once to
        `likely_most`. That costs nothing until it is used.
        """
        length = 2 * (self.count + more)
        if length >= 2 * len(self.array("entries")):
            length = max(length, likely_most) if length > _LARGE else length
            for field in ("heap", "entries"):
                self.grow(field, length, lazy_zeros if length > _LARGE else np.empty)


@kernel
def clear(frontier: Frontier, buckets_per_cost: float, loose: bool) -> None:
    for word in range(_RING // _BUCKETS_PER_WORD if frontier.count else 0):
        frontier.occupied[word] = 0
    frontier.count = frontier.tied = frontier.recycled = frontier.entries_used = 0
    frontier.heap_size = frontier.bucket = 0
    frontier.level = frontier.tolerance = frontier.near = 0.0
    frontier.buckets_per_cost = buckets_per_cost
    frontier.loose, frontier.is_mixed = loose, False


@kernel
def push(frontier: Frontier, key: float, node: int) -> None:
    frontier.count += 1
    ahead = key * frontier.buckets_per_cost - frontier.bucket
    if abs(key - frontier.level) <= frontier.tolerance:
        frontier.tied = _chain(frontier, key, node, frontier.tied)
    elif 1.0 <= ahead < _RING:
        slot = (frontier.bucket + int(ahead)) & (_RING - 1)
        word, bit = slot // _BUCKETS_PER_WORD, slot % _BUCKETS_PER_WORD
        head = frontier.buckets[slot] * (frontier.occupied[word] >> bit & 1)
        frontier.buckets[slot] = _chain(frontier, key, node, head)
        frontier.occupied[word] |= 1 << bit
    else:
        _heap_push(frontier, key, node)


@nan_free_kernel
def pop(frontier: Frontier) -> tuple[float, int]:
    """Take the lowest key, and its node. The frontier must not be empty."""
    frontier.count -= 1
    if frontier.tied == 0:
        _open_next_bucket(frontier)
    undercut = frontier.heap_size > 0 and frontier.heap[0].key < frontier.level * (1 - TIE)
    if frontier.tied and not undercut:
        entry = _unchain(frontier)
        return entry.key, entry.node
    if frontier.tied == 0:
        _set_level(frontier, frontier.heap[0].key)
        reached = int(min(frontier.level * frontier.buckets_per_cost, _LAST_BUCKET))
        frontier.bucket = max(frontier.bucket, reached)
    lowest = frontier.heap[0].key
    return lowest, _heap_pop(frontier)


@kernel
def upcoming(frontier: Frontier) -> int:
    """The node that may be popped after the next, or else node 0."""
    return frontier.entries[frontier.entries[frontier.tied].next].node


@kernel
def _set_level(frontier: Frontier, key: float) -> None:
    frontier.level, frontier.is_mixed = key, False
    frontier.tolerance = max(key * TIE, min(key * _NEAR_TIE, frontier.near))


@kernel
def tighten(frontier: Frontier) -> None:
    """Hand out the rest of a loose frontier's bucket in its true order."""
    if frontier.is_mixed:
        _pour(frontier)
        _set_level(frontier, frontier.level)


@kernel
def _pour(frontier: Frontier) -> None:
    while frontier.tied:
        entry = _unchain(frontier)
        _heap_push(frontier, entry.key, entry.node)


@kernel
def places(frontier: Frontier) -> int:
    return 2 * max(frontier.entries_used, frontier.heap_size)


@kernel
def entry_in(frontier: Frontier, place: int) -> tuple[float, int]:
    """Going up through the `places` meets each key and node, even if more are pushed meanwhile.

    It also meets some that have been popped, and the node -1.
    """
    index = place >> 1
    if index >= (frontier.heap_size if place & 1 else frontier.entries_used):
        return 0.0, -1
    entry = frontier.heap[index] if place & 1 else frontier.entries[index + 1]
    return entry.key, entry.node


@nan_free_kernel
def _open_next_bucket(frontier: Frontier) -> None:
    """Empty the lowest bucket into the heap, unless the heap has something lower.

    The entry that is being popped is no longer in `count`.
    """
    lowest = frontier.heap[0].key * frontier.buckets_per_cost if frontier.heap_size else 1e300
    if frontier.count < frontier.heap_size or lowest < frontier.bucket + 1:
        return
    bucket = _next_occupied(frontier)
    if lowest < bucket:
        return
    slot = bucket & (_RING - 1)
    frontier.occupied[slot // _BUCKETS_PER_WORD] &= ~(1 << slot % _BUCKETS_PER_WORD)
    frontier.bucket = bucket
    frontier.tied = index = frontier.buckets[slot]
    if frontier.loose:
        width, frontier.is_mixed = 1 / frontier.buckets_per_cost, True
        frontier.level, frontier.tolerance = bucket * width, _WITHIN * width
        return
    low = high = frontier.entries[index].key
    while index:
        entry = frontier.entries[index]
        low, high, index = min(low, entry.key), max(high, entry.key), entry.next
    _set_level(frontier, low)
    if high - low > frontier.tolerance:
        _pour(frontier)


@kernel
def _next_occupied(frontier: Frontier) -> int:
    bucket = frontier.bucket + 1
    while True:
        slot = bucket & (_RING - 1)
        rest = frontier.occupied[slot // _BUCKETS_PER_WORD] >> slot % _BUCKETS_PER_WORD
        if rest:
            return bucket + lowest_bit(rest)
        bucket += _BUCKETS_PER_WORD - slot % _BUCKETS_PER_WORD


@kernel
def _chain(frontier: Frontier, key: float, node: int, head: int) -> int:
    index = frontier.recycled
    if index:
        frontier.recycled = frontier.entries[index].next
    else:
        index = frontier.entries_used = frontier.entries_used + 1
    entry = frontier.entries[index]
    entry.key, entry.node, entry.next = key, node, head
    return index


@kernel
def _unchain(frontier: Frontier) -> Entry:
    index = frontier.tied
    entry = frontier.entries[index]
    frontier.tied, entry.next = entry.next, frontier.recycled
    frontier.recycled = index
    return entry


@kernel
def _heap_push(frontier: Frontier, key: float, node: int) -> None:
    heap, hole = frontier.heap, frontier.heap_size
    frontier.heap_size += 1
    while hole > 0 and key <= heap[(hole - 1) >> 1].key:
        above = (hole - 1) >> 1
        heap[hole].key, heap[hole].node = heap[above].key, heap[above].node
        hole = above
    heap[hole].key, heap[hole].node = key, node


@nan_free_kernel
def _heap_pop(frontier: Frontier) -> int:
    heap, size = frontier.heap, frontier.heap_size - 1
    frontier.heap_size = size
    top, key, node = heap[0].node, heap[size].key, heap[size].node
    hole, child = 0, 1
    while child < size:
        first, second = heap[child].key, heap[child + 1].key
        child += second < first
        if min(first, second) >= key:
            break
        heap[hole].key, heap[hole].node = min(first, second), heap[child].node
        hole, child = child, 2 * child + 1
    heap[hole].key, heap[hole].node = key, node
    return top

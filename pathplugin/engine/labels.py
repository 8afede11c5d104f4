"""What a search knows of each node that it has seen: its `Label`.

Labels come in pages, taken from the current chunk of memory on first touch, so memory grows with
the area searched. `pages[page]` is a page's address, or 0. Pages are never wiped: a label counts
only if its `stamp` is the search's own (open) or one more (closed).

A label's `origin` holds the parent, and how the node was entered: in one of the eight directions,
`BY_EDGE`, or `AS_ROOT` (its own parent).
"""

import ctypes

from pathplugin.jit import Int32, Span, Struct, kernel, prefetch, struct, viewer
from pathplugin.runtime.memory import CHUNK_BYTES
from pathplugin.topology.base import BY_EDGE, PAGE_SIZE, Topology

AS_ROOT = BY_EDGE + 1
UNSEEN = 0  # as a stamp


@struct
class Label(Struct):
    cost: float
    origin: Int32
    stamp: Int32


@struct
class Labels(Struct):
    pages: Span[int]
    touched: Span[Int32]  # the pages that have an address
    touched_count: int
    chunks: Span[int]  # the address of each that its workspace holds
    chunk_next: int
    chunk_end: int
    stamp: int


LABEL_BYTES = ctypes.sizeof(Label)
PAGE_BYTES = PAGE_SIZE * LABEL_BYTES
label_at = viewer(Label)


@kernel
def label_of(world: Topology, labels: Labels, node: int) -> Label:
    """The label of a node whose page has been taken."""
    page, place = world.page_of(node)
    return label_in(labels, page, place)


@kernel
def label_in(labels: Labels, page: int, place: int) -> Label:
    return label_at(labels.pages[page] + place * LABEL_BYTES)


@kernel
def has_seen(world: Topology, labels: Labels, node: int) -> bool:
    page, _ = world.page_of(node)
    return labels.pages[page] != 0 and label_of(world, labels, node).stamp >= labels.stamp


@kernel
def prefetch_label(world: Topology, labels: Labels, node: int) -> None:
    page, place = world.page_of(node)
    prefetch(label_at((labels.pages[page] or labels.chunk_next) + place * LABEL_BYTES))


@kernel
def take_page(labels: Labels, page: int) -> bool:
    """Make sure that a page has labels. Returns False if that needs a new chunk."""
    if labels.pages[page] == 0:
        if labels.chunk_next == labels.chunk_end and not take_chunk(labels):
            return False
        labels.pages[page] = labels.chunk_next
        label_at(labels.chunk_next).stamp = UNSEEN  # reading new memory first would fault twice
        labels.chunk_next += PAGE_BYTES
        labels.touched[labels.touched_count] = page
        labels.touched_count += 1
    return True


@kernel
def forget_all(labels: Labels) -> None:
    for index in range(labels.touched_count):
        labels.pages[labels.touched[index]] = 0
    labels.touched_count = 0
    labels.stamp += 2
    take_chunk(labels)


@kernel
def take_chunk(labels: Labels) -> bool:
    """Go on to the next chunk, if the workspace holds one."""
    index = labels.touched_count * PAGE_BYTES // CHUNK_BYTES
    if index < len(labels.chunks):
        labels.chunk_next = labels.chunks[index]
        labels.chunk_end = labels.chunk_next + CHUNK_BYTES
    return index < len(labels.chunks)


@kernel
def origin_of(parent: int, arrival: int) -> int:
    return parent << 4 | arrival


@kernel
def parent_in(origin: int) -> int:
    return origin >> 4


@kernel
def arrival_in(origin: int) -> int:
    return origin & 15

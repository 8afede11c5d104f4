"""Memory that is taken from the system, and given back, a little at a time."""

import ctypes
import mmap
import weakref
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from pathplugin.runtime.tasks import LONGEST_SLICE

CHUNK_BYTES = 256 << 10
FREEING_WORK = 400  # for a chunk, in nodes
SMALL = 1 << 19  # items: for fewer, NumPy asks for no huge pages
_CHUNKS_KEPT = (96 << 20) // CHUNK_BYTES

_chunks: "weakref.WeakSet[Chunk]" = weakref.WeakSet()
_surplus: list["Chunk"] = []


class Chunk:
    """A block of zeros, which goes back to the system with this object."""

    def __init__(self) -> None:
        self._memory = _map(CHUNK_BYTES)
        self.address = ctypes.addressof(ctypes.c_char.from_buffer(self._memory))
        _chunks.add(self)


def excess_chunks() -> int:
    """How many more chunks are held than are worth keeping for later searches."""
    return len(_chunks) - len(_surplus) - _CHUNKS_KEPT


def discard(chunks: list[Chunk]) -> None:
    """Hand chunks to `free_surplus`. Freeing those of a large search at once would drop a frame."""
    _surplus.extend(chunks)


def free_surplus(most: int = LONGEST_SLICE) -> None:
    del _surplus[:most]


def lazy_zeros(count: int, dtype: DTypeLike) -> NDArray[Any]:
    """Zeros that cost nothing until they are touched, 4 kB at a time."""
    return np.frombuffer(_map(max(count, 1) * np.dtype(dtype).itemsize), dtype, count)


def zeros(count: int, dtype: DTypeLike) -> NDArray[Any]:
    """Lazy ones if NumPy would ask for huge pages.

    One of those can take a whole tick to touch, and tables in them are slower to search.
    """
    return np.zeros(count, dtype) if count < SMALL else lazy_zeros(count, dtype)


def _map(size: int) -> mmap.mmap:
    return mmap.mmap(-1, size, access=mmap.ACCESS_COPY)

"""The memory of one search, grown as its kernel asks, and pooled between searches."""

import contextlib
import ctypes
import math
import mmap
import weakref
from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from pathplugin.chores import CALL_WORK, Meter, Steps
from pathplugin.kernels import best_first, paths, smoothing
from pathplugin.kernels.frontier import BUCKETS_PER_WORD, RING, Entry, Frontier
from pathplugin.kernels.jumps import MOST_SUCCESSORS
from pathplugin.kernels.layer import GRAPH_LANDMARKS, Layer
from pathplugin.kernels.state import (
    CHUNK_BYTES,
    EXHAUSTED,
    IMPROVEMENT,
    NEEDS_ENTRIES,
    NEEDS_PAGES,
    PAGE_BYTES,
    SURVEY,
    Aim,
    Goal,
    Rules,
    State,
    Successor,
)

Nodes = NDArray[np.int32]

NO_LIMIT = 1 << 62
_MOST_IDLE = 80
_CHUNKS_KEPT = (96 << 20) // CHUNK_BYTES  # beyond this, idle workspaces give their memory back
_SEEDS_AT_ONCE = 256
_idle: list["Workspace"] = []
_mapped: "weakref.WeakSet[mmap.mmap]" = weakref.WeakSet()


class Workspace:
    """Holds a `State`. Whoever begins a search keeps its layer and rules alive."""

    __slots__ = ("_cells", "_chunks", "_frontier", "_indices", "_smoothing", "ask", "state")

    def __init__(self) -> None:
        self.state = state = State()
        state.frontier = self._frontier = frontier = Frontier()
        frontier.entries, frontier.heap = Entry.zeros(1024), Entry.zeros(1024)
        frontier.buckets = np.zeros(RING, np.int32)
        frontier.occupied = np.zeros(RING // BUCKETS_PER_WORD, np.int64)
        state.aim = aim = Aim()
        aim.nearest, aim.farthest = np.zeros((2, GRAPH_LANDMARKS), np.int32)
        state.goals = Goal.zeros(1)
        state.successors = Successor.zeros(2 * MOST_SUCCESSORS)
        self._chunks: list[tuple[int, mmap.mmap]] = []
        state.first_chunk = self._map_chunk()
        self._make_path(1024)
        self._smoothing = smoothing.Smoothing()
        self.ask: Callable[[State], int] | None = None

    def begin(self, layer: Layer, rules: Rules, start: int, goal: int, reach: float = 0.0) -> int:
        """Start a search (see `best_first.begin`), and return the work."""
        work = best_first.begin(self.state, layer, rules, start, goal, reach)
        if work != best_first.NEEDS_REFIT:
            return work
        self._refit(max(layer.page_count, self.state.pages_length))
        return self.begin(layer, rules, start, goal, reach)

    def run(self, budget: int) -> int:
        """Search on, and return the outcome. `state.work` is the work done."""
        state = self.state
        outcome = best_first.advance(state, budget)
        work = 0
        while outcome >= NEEDS_PAGES:
            work += state.work
            if outcome == NEEDS_PAGES:
                self._next_chunk()
            elif outcome == NEEDS_ENTRIES:
                self.make_room()
            elif self.ask:
                work += self.ask(state)
            outcome = best_first.advance(state, budget - work)
        if work:
            state.work += work
        return outcome

    def flood(self, meter: Meter, layer: Layer, rules: Rules, seeds: Nodes) -> Steps[None]:
        """Run a search with no goal from some nodes."""
        self.begin(layer, rules, best_first.NO_NODE, best_first.NO_NODE)
        yield from self.sow(meter, best_first.seed, seeds)
        yield from self.drain(meter)

    def sow(self, meter: Meter, offer: Callable[[State, Nodes], None], nodes: Nodes) -> Steps[None]:
        """Put into the frontier the successors that a kernel lists for some nodes."""
        for first in range(0, len(nodes), _SEEDS_AT_ONCE):
            batch = nodes[first : first + _SEEDS_AT_ONCE]
            offer(self.state, batch)
            self.run(0)
            yield from meter.spend(CALL_WORK + len(batch))

    def drain(self, meter: Meter) -> Steps[None]:
        """Search on until the frontier is empty."""
        while self.run(meter.left) != EXHAUSTED:
            yield from meter.spend(self.state.work)
        yield from meter.spend(self.state.work)

    def trace(self, on_graph: bool) -> Nodes:
        """The way to the closest node: cells, or a graph's nodes."""
        path, count = self._indices if on_graph else self._cells, paths.trace(self.state)
        if count <= len(path):
            return path[-count:].copy()
        self._make_path(count)
        return self.trace(on_graph)

    def smooth(
        self, layer: Layer, nodes: Nodes, budget: int, resume: bool
    ) -> tuple[int, Nodes | None]:
        """Returns the work and, once done, the indices of the nodes that waypoints keep."""
        job = self._smoothing
        if not resume:
            job.count = 0
            if len(nodes) > job.kept_length:
                job.corners = np.empty(2 * len(nodes), smoothing.Corner.dtype)
                job.kept = np.empty(2 * len(nodes), np.int32)
        work = smoothing.smooth(job, layer, nodes, budget)
        return work, job.array("kept")[: job.kept_count].copy() if job.anchor == job.count else None

    def make_room(self) -> None:
        """Grow the frontier and the successors, wherever they could overflow."""
        state, frontier = self.state, self._frontier
        needed = frontier.count + state.pending + 1
        if needed > len(frontier.array("entries")):
            frontier.entries = _grown(frontier.array("entries"), 2 * needed)
            frontier.heap = _grown(frontier.array("heap"), 2 * needed)
        needed = MOST_SUCCESSORS + state.layer.max_degree
        if needed > len(state.array("successors")):
            state.successors = _grown(state.array("successors"), 2 * needed)

    def shed_chunk(self) -> bool:
        """Give one spare chunk back to the system, if there is one. The labels are lost."""
        return len(self._chunks) > 1 and bool(self._chunks.pop())

    def release(self) -> None:
        """Return to the pool."""
        self.ask = None
        if len(_idle) < _MOST_IDLE:
            _idle.append(self)
        if len(self._chunks) > 1 and len(_mapped) > _CHUNKS_KEPT:
            _trim_idle()

    def _refit(self, page_count: int) -> None:
        """Start afresh: for a larger world than any so far, or as the stamps have run out."""
        state = self.state
        state.pages, state.touched = np.zeros(page_count, np.int64), np.empty(page_count, np.int32)
        state.touched_count = 0
        if state.stamp >= best_first.LAST_STAMP:
            self._chunks.clear()
            state.first_chunk, state.stamp = self._map_chunk(), 0

    def _make_path(self, length: int) -> None:
        self._cells = np.empty((length, 2), np.int32)
        self.state.path = self._indices = self._cells.reshape(-1)

    def _next_chunk(self) -> None:
        state = self.state
        index = state.touched_count * PAGE_BYTES // CHUNK_BYTES
        address = self._chunks[index][0] if index < len(self._chunks) else self._map_chunk()
        state.chunk_next, state.chunk_end = address, address + CHUNK_BYTES

    def _map_chunk(self) -> int:
        memory = map_memory(CHUNK_BYTES)
        _mapped.add(memory)
        self._chunks.append((ctypes.addressof(ctypes.c_char.from_buffer(memory)), memory))
        return self._chunks[-1][0]


def map_memory(size: int) -> mmap.mmap:
    """Zeros that cost nothing until they are touched, and really are given back when dropped."""
    return mmap.mmap(-1, size, access=mmap.ACCESS_COPY)


def stock_up(count: int) -> None:
    """Make workspaces now, so that a tick does not have to."""
    _idle[:0] = [Workspace() for _ in range(min(count, _MOST_IDLE) - len(_idle))]


def acquire() -> Workspace:
    try:
        return _idle.pop()
    except IndexError:
        return Workspace()


def _trim_idle() -> None:
    """Give memory back, first from the workspaces that have been idle longest."""
    for space in [space for space in _idle if len(space._chunks) > 1]:
        with contextlib.suppress(ValueError):  # another thread has just acquired it
            _idle.remove(space)
            del space._chunks[1:]
            _idle.insert(0, space)
        if len(_mapped) <= _CHUNKS_KEPT:
            return


def _grown(array: NDArray[np.void], length: int) -> NDArray[np.void]:
    grown = np.empty(length, array.dtype)
    grown.view(np.uint8)[: array.nbytes] = array.view(np.uint8)
    return grown


def flood_rules(travel: int, max_cost: float, landmark: int = 0, mends: bool = False) -> Rules:
    return Rules(
        travel=travel,
        landmark=landmark,
        mends=mends,
        outlasts_edits=travel == SURVEY,
        cost_limit=math.nextafter(max_cost / IMPROVEMENT, math.inf),  # ten steps of 0.1 are 1
        node_limit=NO_LIMIT,
        improvement=IMPROVEMENT,
        reopens=True,
    )

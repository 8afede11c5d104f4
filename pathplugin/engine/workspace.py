"""The memory of one search, grown as its kernels ask, and pooled between searches.

A workspace that an exception has interrupted may be in any state, so it is dropped, not released.
"""

import contextlib
from collections.abc import Callable
from typing import Any, ClassVar

import numpy as np

from pathplugin.engine.best_first import (
    EXHAUSTED,
    LAST_STAMP,
    MOST_SUCCESSORS,
    NEEDS_FITTING,
    NEEDS_PAGES,
    NEEDS_ROOM,
    Problem,
    Search,
    Successor,
)
from pathplugin.engine.frontier import Frontier
from pathplugin.engine.labels import PAGE_BYTES, Label, Labels
from pathplugin.engine.trail import Trail
from pathplugin.runtime import memory
from pathplugin.runtime.memory import CHUNK_BYTES, Chunk
from pathplugin.runtime.tasks import CALL_WORK, Meter, Steps
from pathplugin.topology.base import Topology
from pathplugin.topology.numbering import Nodes

Advance = Callable[..., int]  # an entry that runs `best_first` for one class of problem

_MOST_IDLE = 80
_idle: list["Workspace"] = []


class Workspace:
    __slots__ = ("advance", "ask", "chunks", "labels", "problem", "scratch", "search", "world")

    HAS_OWN_LABELS: ClassVar[bool] = True

    # What it is searching. Kernels hold only their addresses, so these also keep them alive.
    world: Topology
    problem: Problem
    advance: Advance

    def __init__(self) -> None:
        self.search = search = Search()
        search.frontier, search.successors = Frontier(), Successor.zeros(2 * MOST_SUCCESSORS)
        search.labels = self.labels = Labels()
        search.trail, search.spare = Trail(), Label()
        self.chunks: list[Chunk] = []
        self._hold([Chunk()])
        self.ask: Callable[[], int] | None = None  # supplies a key, and returns the work
        self.scratch: Any = None  # records that are pooled with it, as they are slow to make

    def fit(self) -> None:
        """Start afresh: for a larger world than any so far, or as the stamps have run out."""
        labels = self.labels
        page_count = max(self.world.page_count, len(labels.pages))
        labels.pages = memory.lazy_zeros(page_count, np.int64)
        labels.touched, labels.touched_count = memory.lazy_zeros(page_count, np.int32), 0
        if labels.stamp >= LAST_STAMP:
            self._hold([Chunk()])
            labels.stamp = 0
        self._make_room()

    def run(self, budget: int) -> int:
        """Search on, and return the outcome. `search.work` is the work done."""
        outcome = self.advance(self.world, self.problem, self.search, budget)
        return outcome if outcome < NEEDS_PAGES else self.supply(outcome, budget)

    def supply(self, need: int, budget: int) -> int:
        """The same, for a search that has just said what it needs."""
        search, work = self.search, 0
        while need >= NEEDS_PAGES:
            work += search.work
            work += self.meet(need)
            need = self.advance(self.world, self.problem, search, budget - work)
        search.work += work
        return need

    def meet(self, need: int) -> int:
        """Returns the work."""
        if need == NEEDS_PAGES:
            self._add_chunk()
        elif need == NEEDS_ROOM:
            self._make_room()
            self.problem.make_room()
        elif need == NEEDS_FITTING:
            self.fit()
        elif self.ask:
            return self.ask()
        return 0

    def sow(self, meter: Meter, offer: Callable[[Nodes], None], nodes: Nodes) -> Steps[None]:
        """Put into the frontier the successors that a kernel lists, one for each of some nodes."""
        for first in range(0, len(nodes), MOST_SUCCESSORS):
            if first and meter.left <= 0:
                yield
            batch = nodes[first : first + MOST_SUCCESSORS]
            offer(batch)
            self.run(0)
            meter.left -= CALL_WORK + len(batch) + self.search.work

    def drain(self, meter: Meter) -> Steps[None]:
        """Search on until the frontier is empty."""
        while self.run(max(meter.left, 1)) != EXHAUSTED:
            meter.left -= self.search.work
            yield
        meter.left -= self.search.work

    @property
    def chunks_used(self) -> int:
        """Besides the first. Unlike how many it holds, this owes nothing to earlier searches."""
        return (
            (self.labels.touched_count - 1) * PAGE_BYTES // CHUNK_BYTES
            if self.labels.touched_count
            else 0
        )

    def release(self) -> int:
        """Return to the pool. Memory that the pool has no room for is left to `free_surplus`.

        Returns how many chunks that should be allowed to free.
        """
        self.ask = self.world = self.problem = None  # type: ignore[assignment]
        used = self.chunks_used if len(self.chunks) > 1 else 0
        if len(_idle) < _MOST_IDLE:
            _idle.append(self)
        else:
            self.shed()
        if used and memory.excess_chunks() > 0:
            _trim_idle()
        return used

    def shed(self) -> None:
        """Discard every chunk but the first. The labels are lost."""
        spare = self.chunks[1:]
        self._hold(self.chunks[:1])
        self.search.trail.shed()
        memory.discard(spare)

    def _make_room(self) -> None:
        search = self.search
        search.frontier.make_room(search.listed, self.world.size // 2)
        if search.has_trail:
            search.trail.make_room()
        needed = MOST_SUCCESSORS + self.world.max_degree
        if needed > len(search.successors):
            search.grow("successors", 2 * needed)

    def _add_chunk(self) -> None:
        self.chunks.append(Chunk())
        self.labels.chunks = np.append(self.labels.array("chunks"), self.chunks[-1].address)

    def _hold(self, chunks: list[Chunk]) -> None:
        self.labels.chunks = np.array([chunk.address for chunk in chunks], np.int64)
        self.chunks[:] = chunks


def stock_up(count: int, make_scratch: Callable[[], Any]) -> None:
    """Make workspaces now, so that a tick does not have to."""
    _idle[:0] = [Workspace() for _ in range(min(count, _MOST_IDLE) - len(_idle))]
    for space in _idle.copy():
        space.scratch = space.scratch or make_scratch()


def acquire() -> Workspace:
    try:
        return _idle.pop()
    except IndexError:
        return Workspace()


def _trim_idle() -> None:
    """Give memory back, first from the workspaces that have been idle longest."""
    for space in [space for space in _idle if len(space.chunks) > 1]:
        with contextlib.suppress(ValueError):  # another thread has just acquired it
            _idle.remove(space)
            space.shed()
            _idle.insert(0, space)
        if memory.excess_chunks() <= 0:
            return

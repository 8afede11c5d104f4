"""One worker thread's searches for paths in one tick: all in one call, without the GIL.

A thread that has given the GIL up may wait milliseconds to get it back from a busy game. So the
kernel goes from one search to the next by itself, and comes back only for more memory.
"""

from ctypes import addressof
from typing import Any, ClassVar

import numpy as np

from pathplugin.engine import workspace
from pathplugin.engine.best_first import NEEDS_PAGES
from pathplugin.engine.workspace import Workspace
from pathplugin.search.path_space import Scratch
from pathplugin.search.problem import PathProblem
from pathplugin.search.relay import NOT_BEGUN, Relay, Slice
from pathplugin.search.stages import RELAYING

_SLICE = Slice.zeros(0).dtype
_MOST_IDLE = 512


class Guest(Workspace):
    """For a search that should be over soon, and borrows another workspace's labels meanwhile."""

    __slots__ = ()

    HAS_OWN_LABELS = False
    idle: ClassVar[list[Any]] = []

    def __init__(self) -> None:
        self.scratch, self.ask = Scratch(), None

    def visit(self, host: Workspace) -> None:
        self.search, self.labels, self.chunks = host.search, host.labels, host.chunks

    def leave_to(self, host: Workspace) -> None:
        host.world, host.problem, host.advance = self.world, self.problem, self.advance
        host.scratch, self.scratch = self.scratch, host.scratch or Scratch()

    def release(self) -> int:
        del self.search, self.labels, self.chunks, self.world
        if len(self.idle) < _MOST_IDLE:
            self.idle.append(self)
        return 0


class Lane:
    """Runs slices in their order, until its budget is spent. A world may name its own kind."""

    GUEST: ClassVar[type[Guest]] = Guest
    CARRIER: ClassVar[Any] = PathProblem
    acquire = staticmethod(workspace.acquire)

    def __init__(self) -> None:
        self.host, self._carrier = self.acquire(), self.CARRIER()
        self._carrier.relay, self._carrier.stage = Relay(), RELAYING

    def guest(self) -> Guest:
        guest: Guest = self.GUEST.idle.pop() if self.GUEST.idle else self.GUEST()
        guest.visit(self.host)
        return guest

    def run(self, slices: list[tuple[Any, int]], budget: int) -> list[list[int]]:
        """Each is a workspace and its own budget. Returns each one's work and outcome."""
        relay = self._carrier.relay
        numbers: list[int] = []
        for space, most in slices:
            numbers += addressof(space.world), addressof(space.problem), addressof(space.search)
            numbers += most, 0, NOT_BEGUN
        rows = np.array(numbers, np.int64)
        relay.slices, relay.done, relay.left = rows.view(_SLICE), 0, budget
        while relay.goes_on():
            space = slices[relay.done][0]
            outcome = space.advance(space.world, self._carrier, space.search, 0)
            if outcome >= NEEDS_PAGES:
                slices[relay.done][0].meet(outcome)
        return rows.reshape(-1, 6)[:, 4:].tolist()  # type: ignore[no-any-return]

    def hand_over(self, guest: Guest) -> Workspace:
        """The host, which takes over the search of its last guest. The lane gets another."""
        host, self.host = self.host, self.acquire()
        guest.leave_to(host)
        guest.release()
        return host

"""A view: a world as one profile sees it, with its tables and its recent edits."""

from collections import deque
from collections.abc import Collection, Mapping, Sequence
from itertools import islice
from typing import Any, ClassVar, NamedTuple

import numpy as np
from numpy.typing import NDArray

from pathplugin.accelerators.tables import Tables
from pathplugin.jit import load_entries
from pathplugin.runtime.tasks import LONGEST_SLICE, Steps
from pathplugin.topology.base import Topology
from pathplugin.topology.copying import Copy
from pathplugin.topology.edits import Edit
from pathplugin.topology.numbering import Nodes
from pathplugin.worlds.profile import ProfileKey

_EDITS_KEPT = 4096


class LinkDetails(NamedTuple):
    """What a link means to those who cross it, and not to searches."""

    duration: float
    kind: Any


class View:
    LANE: ClassVar[Any] = None  # how worker threads run its searches, if not as on a grid

    def __init__(self, topology: Topology) -> None:
        self.topology, self.tables = topology, Tables(topology)
        self.key: ProfileKey | None = None  # None for the world's own costs
        self.traits, self.node_length = topology.traits(), topology.NODE_LENGTH
        self.default_plan: Any = None  # searches keep it here, as a look-up would slow them
        self.spare_overlay: deque[Any] = deque(maxlen=1)  # see `OverlaidView.recycle`
        self.schedulers: Collection[object] = ()  # while there are any, only they change its tables
        self.is_filled = True  # until it is, the topology must not be searched
        self.is_prepared = False
        self.is_lent = False  # to worker threads
        self.version = 0  # counts edits
        self.invalidated_at = 0  # a search from before this version has to start again
        self._edits: deque[Edit] = deque()
        self._edits_size = 0

    @property
    def is_due(self) -> bool:
        return not self.is_filled or self.tables.is_due

    @property
    def was_swept(self) -> bool:
        """Whether the last edit was too large for a search to be repaired after it."""
        return bool(self._edits) and len(self._edits[-1].around) > self.topology.size // 16 + 64

    def load_kernels(self) -> None:
        """Compile or load all that a search can need, so that no frame has to."""
        load_entries(type(self.topology), "runtime", "topology", "engine", "accelerators", "search")

    def terrain(self) -> tuple[NDArray[np.int16], NDArray[np.float64]]:
        """Each cell's terrain code, and this view's own cost for each code, if it has any."""
        return np.empty(0, np.int16), np.empty(0)

    def link_details(self) -> tuple[Mapping[tuple[int, int], LinkDetails], int]:
        """Those that were given, by the links' two nodes; and a count of their changes."""
        return {}, 0

    def copy(self) -> Copy:
        """Of its topology, for a mirror."""
        return Copy(self.topology)

    def fill(self, budget: int) -> int:
        """Work out some of the topology's costs and steps, and return the work."""
        return 0

    def fill_around(self, nodes: Nodes) -> None:
        """Work out only the steps from these nodes."""

    def note(self, edit: Edit) -> None:
        """Tell the tables and the searches of a change that has been made to the topology."""
        self.version += 1
        self._edits.append(edit if edit.costs_before is None else edit._replace(costs_before=None))
        self._edits_size += len(edit.around)
        room = self.topology.size + 10 * _EDITS_KEPT
        while len(self._edits) > _EDITS_KEPT or self._edits_size > room:
            self._edits_size -= len(self._edits.popleft().around)
        self.tables.note(edit)

    def settle(self) -> None:
        """Wait for worker threads, and catch up with the edits that have waited for them."""

    def await_tick(self) -> Steps[None]:
        """Pause while on a worker thread, which does not see the latest edits."""
        while self.is_lent:
            yield

    def edits_since(self, version: int) -> list[Edit] | None:
        """The edits after a version, newest first; None if they are too many to remember."""
        count = self.version - version
        return list(islice(reversed(self._edits), count)) if count <= len(self._edits) else None

    def invalidate(self) -> None:
        """An edit was interrupted, or the world has grown: trust nothing that follows from it."""
        self.version = self.invalidated_at = self.version + 1
        self._edits, self._edits_size = deque(), 0
        self.tables.discard()

    def prepare(self) -> None:
        while not self.is_filled:
            self.fill(LONGEST_SLICE)
        self.tables.prepare()
        self.is_prepared = True


def upkeep_all(
    views: Sequence[View], budget: int, *, is_spare: bool, is_quick: bool = False
) -> int:
    """Share upkeep among views: the quick tables of all of them come before any slow one."""
    work = 0
    for with_slow_tables in (False,) if is_quick else (False, True):
        for view in views:
            if work < budget and not view.is_filled:
                work += view.fill(budget - work)
            if work < budget and view.is_filled and view.tables.is_due:
                work += view.tables.upkeep(
                    budget - work, with_slow_tables=with_slow_tables, is_spare=is_spare
                )
    return work

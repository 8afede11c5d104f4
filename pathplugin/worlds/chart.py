"""A chart: one layer of a world, with its tables and its recent edits."""

import math
import threading
from collections import deque
from collections.abc import Sequence
from itertools import islice
from typing import Any

import numpy as np

from pathplugin.chores import CALL_WORK, LONGEST_SLICE
from pathplugin.kernels.cells import HIGHEST_COST
from pathplugin.kernels.layer import (
    GRAPH,
    GRAPH_LANDMARKS,
    GRID_LANDMARKS,
    NEVER,
    PAGE_SIDE,
    SQUARE,
    Layer,
)
from pathplugin.worlds.signposts import Signposts
from pathplugin.worlds.tables import Edit, Jumps, Landmarks, Regions, Table

_EDITS_KEPT = 4096
# Callers with no scheduler pay for tables out of their own time: this much a call, in nodes.
_STEADY_INVESTMENT, _LARGEST_INVESTMENT = 10_000, 200_000


def new_layer(shape: int, width: int, height: int, metric: int) -> Layer:
    pages_wide = -(-width // PAGE_SIDE)
    return Layer(
        shape=shape,
        width=width,
        per_width=1 / width,
        height=height,
        size=width * height,
        metric=metric,
        min_cost=HIGHEST_COST,
        typical_cost=1,
        footprint=1,
        landmark_count=GRAPH_LANDMARKS if shape == GRAPH else GRID_LANDMARKS,
        pages_wide=pages_wide,
        page_count=pages_wide * -(-height // PAGE_SIDE),
    )


class Chart:
    """Tables are made on first need, so a world that is searched once pays nothing for them."""

    def __init__(self, layer: Layer) -> None:
        self.layer = layer
        self.kind = (layer.shape, layer.metric, layer.diagonal_cost)  # what options depend on
        self.default_plan: Any = None  # searches keep it here, as a look-up would slow them
        # A profile's costs and moves, until they are filled in.
        self.groundwork: Table | None = None
        self.marks = np.zeros(layer.size, np.uint8)  # scratch for kernels, which leave it zero
        self.version = 0  # counts edits
        self.revision = 0  # counts edits, and tables that became ready
        self.searched = 0  # the work of all accelerated searches
        self.due_from = 0.0  # upkeep has nothing to do until `searched` is this much
        self._searched_when_invested = self._searched_when_fresh = self._searched_when_edited = 0
        self._edits: deque[Edit] = deque()
        self._edits_size = 0
        self._tables: list[Regions | Jumps | Landmarks | Signposts] = []
        self._signposts: Signposts | None = None
        self._lock = threading.Lock()

    @property
    def due(self) -> bool:
        return self.searched >= self.due_from

    def note(self, edit: Edit) -> None:
        """Tell the tables and the searches of a change that has been made to the layer."""
        self.version += 1
        self.revision += 1
        self.due_from, self._searched_when_edited = 0, self.searched
        self._edits.append(edit)
        self._edits_size += len(edit.around)
        while (
            len(self._edits) > _EDITS_KEPT or self._edits_size > self.layer.size + 10 * _EDITS_KEPT
        ):
            self._edits_size -= len(self._edits.popleft().around)
        for table in self._tables:
            table.note(edit)

    def edits_since(self, version: int) -> list[Edit] | None:
        """The edits after a version, newest first; None if they are too many to remember."""
        count = self.version - version
        return list(islice(reversed(self._edits), count)) if count <= len(self._edits) else None

    def refresh_regions(self) -> None:
        """A search has found that a region is not as connected as it was."""
        if self._tables:
            self._regions.refresh()
            self.due_from = 0

    def discard_landmarks(self) -> None:
        if self._tables:
            self._landmarks.discard()
            self._searched_when_fresh, self.due_from = self.searched, 0

    def lay_groundwork(self, budget: int) -> int:
        assert self.groundwork is not None
        work = self.groundwork.work(budget)
        if not self.groundwork.due:
            self.groundwork = None
        return work

    def upkeep(self, budget: int, *, with_slow_tables: bool = True) -> int:
        """Build and repair tables for about `budget` nodes at most, and return the work."""
        if not self._lock.acquire(blocking=False):
            return 0
        try:
            return self._upkeep(budget, with_slow_tables)
        except BaseException:
            # An interrupt or a lack of memory has killed a generator halfway: start afresh.
            layer = self.layer
            layer.regions_ready = layer.jumps_ready = layer.signposts_ready = False
            layer.landmarks_ready, self._tables = 0, []
            raise
        finally:
            self._lock.release()

    def invest(self, most: int = _LARGEST_INVESTMENT) -> int:
        """Do upkeep in step with the searches so far, once they show that it will pay."""
        if 16 * self.searched <= self.layer.size:
            return 0
        recent = self.searched - self._searched_when_invested
        self._searched_when_invested = self.searched
        steady = min(self.searched // 4, _STEADY_INVESTMENT)
        return self.upkeep(min(max(2 * recent, steady), most))

    def prepare(self) -> None:
        self.refresh_regions()
        self.upkeep(0)  # makes the tables, unless there is groundwork to come first
        if self._tables and self._landmarks.is_worn:
            self.discard_landmarks()
        if self._signposts:
            self._signposts.build()
        while self.upkeep(LONGEST_SLICE):
            pass

    def _upkeep(self, budget: int, with_slow_tables: bool) -> int:
        work = self.lay_groundwork(budget) if self.groundwork else 0
        if self.groundwork:
            return work
        if not self._tables:
            self._make_tables()
        next_rebuild = self._rebuild_what_has_paid()
        for table in self._tables:
            if table is self._landmarks and not with_slow_tables:
                return work
            while table.due:
                if work >= budget:
                    return work
                work += table.work(budget - work) + CALL_WORK
                self.revision += not table.due
        self.due_from = next_rebuild
        return work

    def _rebuild_what_has_paid(self) -> float:
        """Start on a dear table only once searches have cost more than it will.

        Returns what `searched` must reach for the next.
        """
        layer, next_rebuild = self.layer, math.inf
        if self._landmarks.is_worn:
            next_rebuild = self._searched_when_fresh + 4 * layer.landmark_count * layer.size
            if self.searched >= next_rebuild:
                self.discard_landmarks()
        if self._signposts and not layer.signposts_ready:
            paid_at = self._searched_when_edited + self._signposts.price
            next_rebuild = min(next_rebuild, paid_at)
            if self.searched >= paid_at:
                self._signposts.build()
        return next_rebuild

    def _make_tables(self) -> None:
        layer = self.layer
        self._regions, self._landmarks = Regions(layer), Landmarks(layer)
        # Where two straight steps beat a diagonal, so many paths tie that jumps would not pay.
        jumps_pay = layer.shape == SQUARE and (layer.diagonal == NEVER or layer.diagonal_cost <= 2)
        self._tables = [self._regions, *([Jumps(layer)] if jumps_pay else []), self._landmarks]
        if Signposts.suit(layer):
            self._signposts = Signposts(layer)
            self._tables.append(self._signposts)


def upkeep_all(charts: Sequence[Chart], budget: int) -> int:
    """Share upkeep among charts: the quick tables of all of them come before any slow one."""
    work = 0
    for with_slow_tables in (False, True):
        for chart in charts:
            if chart.due and work < budget:
                work += chart.upkeep(budget - work, with_slow_tables=with_slow_tables)
    return work

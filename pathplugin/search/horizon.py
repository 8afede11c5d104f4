"""Whether a search can ignore the edits that have landed since it began.

It can if its path costs less than any way that comes near them could, before or after. That lower
bound is its *horizon*. A search goes on while its keys stay below it, and otherwise begins again.
"""

import math

import numpy as np

from pathplugin.accelerators.lower_bound import LowerBound
from pathplugin.runtime.tasks import CALL_WORK
from pathplugin.search.query import Query
from pathplugin.search.staleness import least_through

MOST_EDITED = 2048  # nodes: beyond this, searching again is quicker than checking
_ROUNDING = 1 + 1e-9
_bounds = LowerBound(), LowerBound()


class Horizon:
    def __init__(self) -> None:
        self._whole = self._before = self._after = math.inf
        self._has_worsened = False

    def admits(self, cost: float) -> bool:
        # Tables need not bound a way that has since been broken, but for its two untouched ends.
        least = self._before + self._after if self._has_worsened else self._whole
        return cost * _ROUNDING < least

    def lower(self, query: Query, *, has_ended: bool) -> int:
        """Allow for the edits since a query was posed, or last seen here. Returns the work.

        Once a search has ended, costs that rise matter only on its path, which must be priced.
        """
        view = query.view
        edits, query.version = view.edits_since(query.version), view.version
        lists = [edit.around for edit in edits or () if edit.eased or not has_ended]
        if edits is None or sum(map(len, lists)) > MOST_EDITED:
            self._whole = self._before = self._after = 0.0
            return 0
        if not lists:
            return 0
        ends = [query.start, query.goal] if type(query.goal) is int else [query.start]
        nodes, records = np.concatenate(lists), view.tables.records
        whole, before, after = least_through(
            view.topology, records, *_bounds, np.array(ends, np.int32), nodes
        )
        self._whole = min(self._whole, whole)
        self._before, self._after = min(self._before, before), min(self._after, after)
        self._has_worsened |= not has_ended and any(len(edit.worsened) for edit in edits)
        return 3 * CALL_WORK + len(nodes) // 3

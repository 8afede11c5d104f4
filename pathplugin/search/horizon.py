"""Whether a search can ignore the edits that have landed since it began.

It can if its path costs less than any way that comes near them could, before or after. That lower
bound is its *horizon*. A search goes on while its keys stay below it, and otherwise begins again.
"""

import math

import numpy as np

from pathplugin.accelerators.lower_bound import LowerBound
from pathplugin.runtime.costs import ROUNDING
from pathplugin.runtime.tasks import CALL_WORK
from pathplugin.search.query import Query
from pathplugin.search.staleness import is_dead_end, least_through
from pathplugin.topology.edits import Edit
from pathplugin.topology.numbering import NO_NODE

MOST_EDITED = 2048  # nodes: beyond this, searching again is quicker than checking
_bounds = LowerBound(), LowerBound()


class Horizon:
    _whole = _before = _after = math.inf
    _has_worsened = False  # before the search ended
    may_be_broken = False  # or dearer: its path must be priced again

    def admits(self, cost: float) -> bool:
        # Tables need not bound a way that has since been broken, but for its two untouched ends.
        least = self._before + self._after if self._has_worsened else self._whole
        return cost * ROUNDING < least

    def lower(self, query: Query, *, has_ended: bool) -> int:
        """Allow for the edits since a query was posed, or last seen here. Returns the work.

        Once a search has ended, costs that rise matter only on its path.
        """
        view, goal, lists, count = query.view, query.goal, [], 0
        edits, query.version = view.edits_since(query.version), view.version
        for edit in edits or ():
            if len(edit.worsened):
                self.may_be_broken, self._has_worsened = True, self._has_worsened or not has_ended
            if not has_ended or (edit.eased and not _leads_nowhere(query, edit)):
                lists.append(edit.around)
                count += len(edit.around)
        if edits is None or count > MOST_EDITED:
            self._whole = self._before = self._after = 0.0
        elif lists:
            nodes = np.concatenate(lists) if len(lists) > 1 else lists[0]
            goal = goal if type(goal) is int else NO_NODE
            whole, before, after = least_through(
                view.topology, view.tables.records, *_bounds, query.start, goal, nodes
            )
            self._whole = min(self._whole, whole)
            self._before, self._after = min(self._before, before), min(self._after, after)
            return 2 * CALL_WORK + count // 3
        return 0


def _leads_nowhere(query: Query, edit: Edit) -> bool:
    world = query.view.topology
    is_start_open = world.array("costs")[query.start] < math.inf  # or it may step into a dead end
    if not (is_start_open and len(edit.changed) == 1 and type(query.goal) is int):
        return False
    node = edit.changed.item()
    return node != query.goal and is_dead_end(world, node)

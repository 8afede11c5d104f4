"""Marking the rows of a batch that edits may have spoilt, with the kernels of `staleness.py`."""

import numpy as np
from numpy.typing import NDArray

from pathplugin.accelerators.lower_bound import LowerBound
from pathplugin.runtime import memory
from pathplugin.runtime.tasks import CALL_WORK
from pathplugin.search import staleness
from pathplugin.search.batch import Batch
from pathplugin.search.goals import GoalSet
from pathplugin.search.query import Query
from pathplugin.search.rules import BY_DEPTH
from pathplugin.topology.edits import Edit
from pathplugin.topology.numbering import NO_NODE

_EDITS_APART = 8  # beyond this, several share one lower bound
_bounds = LowerBound(), LowerBound()


class StaleRows:
    def __init__(self, most_edited: int) -> None:
        """After edits of more nodes than that, it marks every row without looking."""
        self._most_edited = most_edited
        self._touched: NDArray[np.bool_] | None = None  # all False

    def mark(self, query: Query, batch: Batch) -> int:
        """For the edits since the batch's version, which this renews. Returns the work."""
        view, goal = query.view, query.goal
        edits, work = view.edits_since(batch.version), 0
        if edits is None or sum([len(edit.around) for edit in edits]) > self._most_edited:
            are_all_stale = True
        else:
            are_all_stale = type(goal) is GoalSet and goal.is_changed_by(view.topology, edits)
        if are_all_stale:
            batch.table["is_stale"][batch.array("places")[: batch.done]] = True
        elif edits:
            work = self._check(query, batch, edits)
        batch.version = view.version
        return work

    def _check(self, query: Query, batch: Batch, edits: list[Edit]) -> int:
        world, records, goal, work = query.view.topology, query.view.tables.records, query.goal, 0
        batch.has_reach = type(goal) is GoalSet and goal.reach > 0
        batch.ignores_costs = query.plan.book.rules.order == BY_DEPTH
        batch.ignores_costs |= type(goal) is GoalSet and goal.extra is not None
        if worsened := [edit.around for edit in edits if len(edit.worsened)]:
            touched, self._touched = self._touched, None  # it is put back only if it is clear
            if touched is None or len(touched) < world.size:
                touched = memory.zeros(world.size, np.bool_)
            nodes = np.concatenate(worsened)
            touched[nodes] = True
            work += CALL_WORK + staleness.doubt_touched(world, batch, touched)
            touched[nodes], self._touched = False, touched
        eased = [edit for edit in edits if edit.eased]
        for first in range(min(len(eased), _EDITS_APART)):
            edit, *others = group = eased[first::_EDITS_APART]
            nodes = np.concatenate([each.around for each in group]) if others else edit.around
            only = NO_NODE if others or len(edit.changed) != 1 else edit.changed.item()
            work += CALL_WORK + staleness.doubt_outdone(
                world, batch, records, *_bounds, nodes, only
            )
        if query.plan.smooth:
            changed = np.concatenate([edit.changed for edit in edits])
            work += CALL_WORK + staleness.doubt_lines(world, batch, changed)
        return work

"""Keeping a search that takes many slices up with edits, so that it is right when it ends.

The search first runs to its end, whatever happens meanwhile. Then come rounds: each repairs its
labels for the edits so far, and runs it to its end again. It is right once no edit has landed
during a round. One edit can change every label, which no tick may be able to afford, so its owner
gives up if edits keep undoing more than is mended.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from pathplugin.engine.repair import Doubt, Doubts
from pathplugin.engine.workspace import Workspace
from pathplugin.runtime.tasks import Meter, Steps
from pathplugin.topology.edits import Edit
from pathplugin.topology.numbering import Nodes
from pathplugin.worlds.view import View

# It is outrun after this many rounds, once they have cost as many searches and a tick's budget.
_PATIENCE, _ALLOWANCE = 3, 20_000
SHORTEST_ROUND = 500  # nodes: under the smallest budget, a round of little work still fits a slice
_EDITED_PER_WORK = 8
_SMALL_EDIT, _MERGED_AT_ONCE, _PART = 128, 32, 4096


class Round(NamedTuple):
    doubts: Doubts  # to be reopened
    edits: list[Edit]


class Repairs:
    def __init__(self, meter: Meter, view: View, version: int, earlier_work: int = 0) -> None:
        """For a search that began at `version`, and has just run to its end."""
        self._meter, self._view, self.version = meter, view, version
        self._first_work, self._rounds = meter.spent + earlier_work, 0
        self._allowance = meter.spent + _PATIENCE * self._first_work + _ALLOWANCE

    @property
    def is_current(self) -> bool:
        return self.version == self._view.version

    @property
    def is_outrun(self) -> bool:
        return self._rounds >= _PATIENCE and self._meter.spent > self._allowance

    def doubt(self, space: Workspace, doubt: Doubt, roots: Nodes) -> Steps[Round | None]:
        """Begin a round. After None, the search can only be begun again.

        Any `roots` that may be blocked have to be given, as no step leads back to them.
        """
        meter, view, begun = self._meter, self._view, Round(Doubts(space), [])
        room = _EDITED_PER_WORK * (self._first_work + SHORTEST_ROUND)  # beyond it, begin again
        while not self.is_current:  # a label that has lost its root unnoticed must not be built on
            if self.is_outrun:
                return None
            edits, self.version = view.edits_since(self.version), view.version
            self._rounds += 1
            meter.raise_to(SHORTEST_ROUND)
            if edits is None:
                return None
            begun.edits.extend(edits)
            for nodes in merged([roots, *(edit.around for edit in edits)]):
                room -= len(nodes)
                if room < 0:
                    return None
                yield from begun.doubts.add(meter, space, doubt, nodes)
        return begun

    def start_afresh(self) -> None:
        self.version = self._view.version
        self._rounds += 1


def merged(lists: list[Nodes]) -> Iterator[Nodes]:
    """Small edits together, which saves calls; and large ones in parts."""
    for first in range(0, len(lists), _MERGED_AT_ONCE):
        batch = lists[first : first + _MERGED_AT_ONCE]
        if max(map(len, batch)) <= _SMALL_EDIT:
            yield np.concatenate(batch)
        else:
            for nodes in batch:
                yield from (nodes[at : at + _PART] for at in range(0, len(nodes), _PART))

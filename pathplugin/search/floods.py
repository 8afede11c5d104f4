"""A flood that keeps up with edits, so that it is right for the world in which it ends.

One edit can change every cost, which no tick may be able to afford. So if edits keep undoing more
than is mended, the flood ends as it last stood whole, and says how old that is.
"""

import itertools

import numpy as np

from pathplugin import workspace
from pathplugin.chores import CALL_WORK, Meter, Steps
from pathplugin.kernels import best_first, uprooting
from pathplugin.kernels.layer import PAGE_SIDE
from pathplugin.kernels.state import Rules
from pathplugin.search import labels
from pathplugin.search.labels import Labels
from pathplugin.workspace import Nodes, Workspace
from pathplugin.worlds.chart import Chart
from pathplugin.worlds.tables import Edit

# It gives up after this many tries at catching up, once they have cost as many floods too.
_PATIENCE = 3


def flood(
    meter: Meter, space: Workspace, chart: Chart, rules: Rules, seeds: Nodes
) -> Steps[tuple[Labels, int]]:
    """Returns the labels, and the version of the chart that they hold for.

    Unless the rules outlast edits, none may land meanwhile.
    """
    layer, version = chart.layer, chart.version
    if rules.outlasts_edits:
        space.state.stale = np.zeros(layer.page_count, np.uint8)
    yield from space.flood(meter, layer, rules, seeds)
    seen = yield from labels.export(meter, space, layer)
    allowance, checked, doubts = (1 + _PATIENCE) * meter.spent, version, None
    for attempt in itertools.count():
        if version == chart.version or (attempt >= _PATIENCE and meter.spent > allowance):
            break
        edits, checked = chart.edits_since(checked), chart.version
        if edits is None:
            yield from space.flood(meter, layer, rules, seeds)
            seen = yield from labels.export(meter, space, layer)
        else:
            doubts = doubts or _Doubts(space)
            yield from doubts.follow(meter, edits)
            if checked != chart.version:
                continue  # a label that has lost its root unnoticed must not be built on
            yield from space.sow(meter, uprooting.reopen, doubts.nodes)
            yield from space.sow(meter, best_first.seed, seeds)
            yield from space.drain(meter)
            seen = yield from labels.export(meter, space, layer, seen)
        version, doubts = checked, None
    return seen, version


class _Doubts:
    """The labels that edits have put in doubt (see kernels/uprooting.py)."""

    def __init__(self, space: Workspace) -> None:
        self._state, self._count = space.state, 0
        most = 2 * PAGE_SIDE**2 * space.state.touched_count + 1
        self._list = np.frombuffer(workspace.map_memory(4 * most), np.int32)

    @property
    def nodes(self) -> Nodes:
        return self._list[: self._count]

    def follow(self, meter: Meter, edits: list[Edit]) -> Steps[None]:
        edited, done = np.concatenate([edit.around for edit in edits]), self._count
        meter.left -= 2 * CALL_WORK + len(edits)

        def doubt(first: int, last: int) -> None:
            nodes = edited[first:last]
            self._count = uprooting.doubt_edited(self._state, nodes, self._list, self._count)

        yield from meter.sweep(len(edited), 1, doubt)
        while done < self._count:
            first = done
            done, self._count = uprooting.doubt_neighbours(
                self._state, self._list, first, self._count, meter.left
            )
            yield from meter.spend(done - first)

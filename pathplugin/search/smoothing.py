"""Choosing the nodes of a path that any-angle waypoints keep."""

import numpy as np

from pathplugin.chores import CALL_WORK, Chore, Meter, Steps
from pathplugin.kernels.smoothing import Corner, find_corners, pull_taut
from pathplugin.search.results import price_steps
from pathplugin.workspace import Nodes
from pathplugin.worlds.chart import Chart

_NO_LINKS = np.zeros(0, np.bool_)
_NODES_PER_WORK = 10


def keep_turning_points(meter: Meter, chart: Chart, nodes: Nodes) -> Steps[Nodes]:
    """The indices of the nodes to keep."""
    layer = chart.layer
    by_link = price_steps(chart, nodes)[1] if chart.has_links else _NO_LINKS
    corners, kept = np.empty(len(nodes), Corner.dtype), np.empty(len(nodes), np.int32)
    count = find_corners(layer, nodes, by_link, corners)
    meter.left -= 2 * CALL_WORK + len(nodes) // _NODES_PER_WORK
    anchor = kept_count = 0
    while True:
        anchor, kept_count, work = pull_taut(
            layer, nodes, corners, count, anchor, kept, kept_count, max(meter.left, 1)
        )
        meter.left -= work
        if anchor == count:
            return kept[:kept_count]
        yield


def keep_at_once(meter: Meter, chart: Chart, nodes: Nodes) -> Nodes:
    """The same with no pause, in which an edit could block a line."""
    chore = Chore(keep_turning_points, chart, nodes)
    meter.left -= chore.advance(1 << 40)
    return chore.value

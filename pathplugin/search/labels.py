"""A search's labels, copied out of its pages into arrays."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from pathplugin.chores import Meter, Steps
from pathplugin.kernels import exports
from pathplugin.kernels.layer import PAGE_SIDE, Layer
from pathplugin.workspace import Nodes, Workspace


class Labels(NamedTuple):
    """Flat arrays over a window that holds every label. A slot is an index into them."""

    window: tuple[int, int, int, int]  # left, top, width and height
    stride: int  # the layer's width
    costs: NDArray[np.float64]  # infinite where the search has not been
    parents: Nodes  # in the layer

    def slots(self, nodes: Any) -> Any:
        """The slot of a node in the layer, or of an array of them; -1 outside the window."""
        left, top, width, height = self.window
        y, x = divmod(nodes, self.stride)
        x, y = x - left, y - top
        inside = (x >= 0) & (x < width) & (y >= 0) & (y < height)
        return inside * (y * width + x + 1) - 1

    def nodes(self, slots: NDArray[Any]) -> Nodes:
        left, top, width, _ = self.window
        y, x = np.divmod(slots, width)
        nodes: Nodes = ((y + top) * self.stride + x + left).astype(np.int32, copy=False)
        return nodes


def export(
    meter: Meter, space: Workspace, layer: Layer, earlier: Labels | None = None
) -> Steps[Labels]:
    """Into an `earlier` export that has room for them, only the stale pages are copied."""
    state, window = space.state, exports.find_window(space.state)
    _, _, width, height = window
    if earlier and earlier.window == window:
        seen = earlier
    else:
        seen = Labels(window, layer.width, np.empty(width * height), np.empty(width * height, "i4"))
    page, pages = 0, -(-width // PAGE_SIDE) * -(-height // PAGE_SIDE)
    while page < pages:
        if page:
            yield
        page, work = exports.export_pages(
            state, *window, seen.costs, seen.parents, seen is earlier, page, meter.left
        )
        meter.left -= work
    return seen

"""A search's labels, copied out of its pages into arrays."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from pathplugin.chores import Meter, Steps
from pathplugin.kernels import paths
from pathplugin.kernels.layer import Layer
from pathplugin.workspace import Nodes, Workspace

_EXPORTED_PER_WORK = 8


class Labels(NamedTuple):
    """Flat arrays over a window that holds every label. A slot is an index into them."""

    left: int
    top: int
    width: int
    height: int
    stride: int  # the layer's width
    costs: NDArray[np.float64]  # infinite where the search has not been
    parents: Nodes  # slots
    closed: NDArray[np.bool_]

    def slots(self, nodes: Any) -> Any:
        """The slot of a node in the layer, or of an array of them; -1 outside the window."""
        y, x = divmod(nodes, self.stride)
        x, y = x - self.left, y - self.top
        inside = (x >= 0) & (x < self.width) & (y >= 0) & (y < self.height)
        return inside * (y * self.width + x + 1) - 1

    def nodes(self, slots: NDArray[Any]) -> Nodes:
        y, x = np.divmod(slots, self.width)
        nodes: Nodes = ((y + self.top) * self.stride + x + self.left).astype(np.int32, copy=False)
        return nodes


def export(meter: Meter, space: Workspace, layer: Layer) -> Steps[Labels]:
    left, top, width, height = paths.find_window(space.state)
    size = width * height
    arrays = np.empty(size), np.empty(size, np.int32), np.empty(size, np.bool_)
    yield from meter.sweep(
        size,
        _EXPORTED_PER_WORK,
        lambda first, last: paths.export_labels(
            space.state, left, top, width, first, last, *arrays
        ),
    )
    return Labels(left, top, width, height, layer.width, *arrays)

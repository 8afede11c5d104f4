"""A small graph's table of first steps (see kernels/signposts.py)."""

import numpy as np

from pathplugin import workspace
from pathplugin.chores import CALL_WORK, Chore, Meter, Steps
from pathplugin.kernels import signposts
from pathplugin.kernels.layer import GRAPH, Layer
from pathplugin.kernels.state import BACKWARD
from pathplugin.worlds.tables import Edit, Table

_MOST_EDGES = 32_768  # about a second to build
_FLOOD = workspace.flood_rules(BACKWARD, np.inf)


class Signposts(Table):
    """Takes a flood for every node, so it is only built when asked to be."""

    @staticmethod
    def suit(layer: Layer) -> bool:
        is_small = layer.size <= signposts.MOST_NODES and layer.edges_length <= _MOST_EDGES
        return layer.shape == GRAPH and is_small

    @property
    def price(self) -> int:
        """About the work of building it."""
        return int(self.layer.size * (self.layer.size + self.layer.edges_length // 4))

    def build(self) -> None:
        if not self.layer.signposts_ready and not self.building:
            self.building = Chore(_post_signs, self.layer)

    def note(self, edit: Edit) -> None:
        self.layer.signposts_ready, self.building = False, None


def _post_signs(meter: Meter, layer: Layer) -> Steps[None]:
    if not layer.signposts_length:
        layer.signposts = np.frombuffer(workspace.map_memory(2 * layer.size**2), np.int16)
    space = workspace.acquire()
    for goal in range(layer.size):
        yield from space.flood(meter, layer, _FLOOD, np.array([goal], np.int32))
        signposts.post_signs(space.state, goal)
        yield from meter.spend(3 * CALL_WORK + layer.size // 4)
    space.release()
    layer.signposts_ready = True

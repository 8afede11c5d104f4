"""What an edit tells the tables and the searches."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from pathplugin.topology.numbering import Nodes


class Edit(NamedTuple):
    """What one edit changed in one topology."""

    changed: Nodes
    worsened: Nodes  # those that it blocked or made dearer; for an edge, both ends
    around: Nodes  # every node that has, or had, a step that it changed
    eased: bool  # some cost fell, perhaps from infinity
    opened: bool
    closed: bool
    undercuts: bool  # it lowered `min_cost` or eased a link, so that a heuristic may be too high
    costs_before: NDArray[np.float64] | None = None  # of every cell, if it changed a large part
    bounds: tuple[float, float, float, float] | None = None  # on a mesh, in place of any nodes

"""Between thin walls as users name them, by two cells, and as a grid keeps them."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

from pathplugin.topology.cell_costs import find_neighbours, find_sides
from pathplugin.topology.lattice import Lattice
from pathplugin.topology.numbering import Nodes, Numbering


def find(
    world: Lattice, numbering: Numbering, a: ArrayLike, b: ArrayLike
) -> tuple[Nodes, Nodes, NDArray[np.uint8]]:
    """Check pairs of cells. Gives both indices, and a bit for the first's side that they share."""
    cells, others = numbering.indices(a), numbering.indices(b)
    if len(cells) != len(others):
        raise ValueError(f"edges join pairs of cells, but got {len(cells)} and {len(others)} cells")
    sides = np.empty(len(cells), np.uint8)
    if (index := find_sides(world, cells, others, sides)) >= 0:
        one, other = numbering.describe(int(cells[index])), numbering.describe(int(others[index]))
        raise ValueError(f"the cells {one} and {other} share no side, so no edge lies between them")
    return cells, others, sides


def closed_steps(world: Lattice) -> Nodes:
    """A pair of indices for each."""
    if not len(world.sides.closed):
        return np.empty((0, 2), np.int32)
    closed = world.sides.array("closed")
    fenced = np.flatnonzero(closed)
    places, sides = np.nonzero(closed[fenced, None] >> np.arange(8) & 1)
    cells, others = fenced[places].astype(np.int32), sides.astype(np.int32)
    find_neighbours(world, cells, others)
    return np.column_stack([cells, others])

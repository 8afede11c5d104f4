"""Lists of cells, which a kernel reads, against arrays of them, which NumPy does."""

import sys

import numpy as np
import pytest

from pathplugin import Floors, Grid

WORLDS = {2: Grid(np.ones((5, 7))), 3: Floors(np.ones((2, 5, 7)))}


@pytest.mark.parametrize("axes", WORLDS)
@pytest.mark.parametrize("written", [tuple, list, np.array, lambda cell: (*np.int16(cell),)])
def test_a_list_gives_the_same_nodes_however_its_cells_are_written(axes, written):
    shape = WORLDS[axes].numbering.shape
    cells = np.argwhere(np.ones(shape))[:, ::-1].tolist()
    listed = [*map(written, cells)]
    counts = [*map(sys.getrefcount, listed)]
    assert WORLDS[axes].numbering.indices(listed).tolist() == [*range(len(cells))]
    assert [*map(sys.getrefcount, listed)] == counts


@pytest.mark.parametrize(
    "cell", [(1,), (1, 1, 1), (1.5, 1), (1, -1), (7, 1), (1, 2**70), (1, None), "ab", 3, None]
)
def test_a_wrong_cell_in_a_list_is_refused(cell):
    with pytest.raises((TypeError, ValueError), match="cell"):
        WORLDS[2].numbering.indices([(0, 0), cell, (1, 1)])

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from pathplugin.maps.shapes import Shapes, covered

SIDE = 6
halves = st.integers(-4, 2 * SIDE + 4).map(lambda n: n / 2)
triangles = st.tuples(*[st.tuples(halves, halves)] * 3).filter(
    lambda corners: abs(np.linalg.det(np.subtract(corners[1:], corners[0]))) > 0.1
)


SQUARE = np.array([(0, 0), (1, 0), (1, 1), (0, 1)])
TIP = 0.25
HEXAGON = np.array([(0, TIP), (0.5, -TIP), (1, TIP), (1, 1 - TIP), (0.5, 1 + TIP), (0, 1 - TIP)])


def overlaps(one, other):
    """By the separating axis theorem."""
    normals = [(dy, -dx) for each in (one, other) for dx, dy in each - np.roll(each, 1, axis=0)]
    return all(
        (one @ axis).max() > (other @ axis).min() and (one @ axis).min() < (other @ axis).max()
        for axis in normals
    )


@pytest.mark.parametrize(("cell", "tip"), [(SQUARE, 0), (HEXAGON, TIP)], ids=["square", "hexagon"])
@given(st.lists(triangles, max_size=3))
def test_polygons_cover_exactly_the_cells_that_they_overlap(cell, tip, shapes):
    expected = [
        [
            any(overlaps(np.array(shape), np.add(cell, (x, y))) for shape in shapes)
            for x in range(SIDE)
        ]
        for y in range(SIDE)
    ]
    assert covered(SIDE, SIDE, Shapes.of(shapes), tip=tip).tolist() == expected


def test_a_concave_polygon_leaves_its_hollow_open():
    cup = [(0, 0), (1, 0), (1, 1), (2, 1), (2, 0), (3, 0), (3, 2), (0, 2)]
    assert covered(3, 2, Shapes.of([cup])).tolist() == [[1, 0, 1], [1, 1, 1]]


def test_a_line_on_a_border_still_covers_cells():
    mask = covered(3, 2, Shapes.of([]), Shapes.of([[(0, 1), (2, 1)]]))
    assert mask.tolist() == [[0, 0, 0], [1, 1, 0]]

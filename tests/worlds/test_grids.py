import contextlib
import copy
import math
import pickle

import numpy as np
import pytest

from pathplugin import Grid, HexGrid, Profile, distance_field, find_path, reachable
from tests.scenes import LAYOUTS, drawn

OPEN = np.array([[1, 0, 1], [1, 1, 1]])


@pytest.mark.parametrize(
    "costs",
    [
        OPEN.astype(bool),
        OPEN.astype(np.int8),
        OPEN.astype(">f4"),
        np.asfortranarray(OPEN.astype(float)),
        OPEN.repeat(2, axis=1)[:, ::2],
        np.where(OPEN, 1, -3).tolist(),
        np.where(OPEN, 1, math.inf),
    ],
)
def test_any_kind_of_array_gives_the_same_path(costs):
    assert find_path(Grid(costs, diagonal="never"), (0, 0), (2, 0)).cost == 4


def test_a_grid_keeps_its_own_read_only_copy():
    costs = np.ones((2, 2))
    grid = Grid(costs)
    costs[0, 0] = 5
    assert grid.costs[0, 0] == 1
    with pytest.raises(ValueError, match="read-only"):
        grid.costs[0, 0] = 5


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: Grid([[1, 1], [1]]), "ragged"),
        (lambda: Grid([]), "empty"),
        (lambda: Grid(np.ones((2, 2, 3))), r"2-D.*\(2, 2, 3\)"),
        (lambda: Grid([[1, math.nan]]), r"costs\[0, 1\] is NaN"),
        (lambda: Grid([[1e300]]), "or inf to block"),
        (lambda: Grid([["1"]]), "must hold numbers"),
        (lambda: Grid(np.broadcast_to(1, (9000, 10**6))), "at most 8,192"),
        (lambda: Grid(OPEN, diagonal="no_corner"), "Did you mean 'no_corners'"),
        (lambda: Grid(OPEN, diagonal_cost=0.5), "at least 1"),
        (lambda: Grid(OPEN, cell_size=0), "cell_size must be a finite, positive"),
        (lambda: Grid(OPEN, origin=(0, math.nan)), "origin must be finite"),
        (lambda: HexGrid(OPEN, layout="odd"), "unknown layout"),
        (lambda: Grid.from_text("..\n."), "line 2 has 1 cells"),
        (lambda: Grid.from_text("..\n.?"), r"line 2, column 2: unknown character '\?'"),
        (lambda: Grid.from_text("\n \n"), "empty"),
        (lambda: Grid.from_terrain([[0, 7]], {0: 1}), "unknown terrain 7"),
    ],
)
def test_a_bad_grid_is_refused(make, message):
    with pytest.raises((ValueError, TypeError), match=message):
        make()


@pytest.mark.parametrize(
    ("edit", "message"),
    [
        (lambda grid: grid.set_cost([(0, 0), (3, 0)], 2), r"\(3, 0\) is outside the 3 × 2"),
        (lambda grid: grid.set_cost((-1, 0), 2), "outside"),
        (lambda grid: grid.set_cost((0.5, 0), 2), "to_cell"),
        (lambda grid: grid.set_cost((0, 0), math.nan), "NaN"),
        (lambda grid: grid.set_cost([(0, 0), (1, 1)], [1, 2, 3]), "3 values for 2 cells"),
        (lambda grid: grid.paste(np.full((2, 2), 2), at=(2, 0)), "reaches outside"),
        (lambda grid: grid.set_terrain((0, 0), "~"), "unknown terrain '~'"),
        (lambda grid: grid.add_link((0, 0), (2, 0), -1), "at least 0"),
        (lambda grid: grid.add_link((0, 0), (0, 0), 1), "both of its ends"),
        (lambda grid: grid.remove_link((0, 0), (2, 0)), "no link"),
    ],
)
def test_a_bad_edit_changes_nothing(edit, message):
    grid = drawn(".#./...")
    field = distance_field(grid, (2, 0))
    with pytest.raises(ValueError, match=message):
        edit(grid)
    assert not field.outdated
    assert grid.costs.tolist() == drawn(".#./...").costs.tolist()


def test_a_cell_off_the_board_is_in_neither_the_grid_nor_a_range():
    grid = drawn(".#2/...")
    moves = reachable(grid, (0, 0), 2)
    assert [cell in grid for cell in [(1, 0), (-1, 0), (3, 1), [2, 1]]] == [
        True,
        False,
        False,
        True,
    ]
    assert ((-1, 0) in moves, len(moves), set(moves)) == (False, 3, {(0, 0), (0, 1), (1, 1)})
    assert (grid.cost_at((2, 0)), grid.cost_at({(1, 0)}).tolist()) == (2, [math.inf])
    with pytest.raises(ValueError, match="one cell"):
        assert [(0, 0), (0, 1)] in moves


@pytest.mark.parametrize("cells", [[], (1, 0), [(1, 0), (1, 0), (3, 0)]])
def test_cells_that_are_blocked_for_a_while_get_their_terrain_back(cells):
    grid, ranger = Grid.from_text(".f.#", {"f": 3}), Profile(terrain_costs={"f": 1})
    with contextlib.suppress(KeyError), grid.blocking(cells):
        status = find_path(grid, (0, 0), (2, 0), profile=ranger).status
        raise KeyError
    assert status == ("partial" if cells else "complete")
    assert grid.costs.tolist() == [[1, 3, 1, math.inf]]
    assert find_path(grid, (0, 0), (2, 0), profile=ranger).cost == 2


def test_a_field_knows_when_an_edit_has_outdated_it():
    grid = drawn("...")
    field = distance_field(grid, (0, 0))
    grid.set_cost((1, 0), 1)
    assert not field.outdated
    grid.set_cost((1, 0), 2)
    assert field.outdated


@pytest.mark.parametrize(
    "text", [".#2\n...", "\ufeff.#2\r\n...\r\n\r\n", "\n    .#2\n    ...  \n  "]
)
def test_text_as_people_write_it_reads_the_same(text):
    assert Grid.from_text(text).costs.tolist() == [[1, math.inf, 2], [1, 1, 1]]


def test_a_legend_can_give_spaces_a_cost():
    assert Grid.from_text(" ~\n. ", {" ": 2, "~": 3}).costs.tolist() == [[2, 3], [1, 2]]


def test_points_floor_and_nothing_wraps():
    grid = Grid(OPEN, cell_size=32)
    assert grid.to_cell((-1, -1)) == (-1, -1)
    assert grid.to_cell([(31.9, 32), (64, 0)]).tolist() == [[0, 1], [2, 0]]
    with pytest.raises(ValueError, match="outside"):
        find_path(grid, grid.to_cell((-1, -1)), (0, 0))


def test_flip_y_puts_row_zero_on_top():
    grid = Grid(OPEN, cell_size=(10, 20), origin=(100, 200), flip_y=True)
    assert grid.to_world((0, 0)) == (105, 230)
    assert grid.to_cell((129, 200)) == (2, 1)


@pytest.mark.parametrize("flip_y", [False, True])
@pytest.mark.parametrize("layout", LAYOUTS)
def test_a_point_lies_in_the_hex_with_the_nearest_centre(layout, flip_y):
    grid = HexGrid(np.ones((7, 8)), layout=layout, cell_size=10, origin=(-5, 3), flip_y=flip_y)
    cells = np.argwhere(np.ones((8, 7)))
    centres = grid.to_world(cells)
    points = np.random.default_rng(0).uniform((5, 13), (55, 55), (500, 2))
    nearest = np.linalg.norm(points[:, None] - centres, axis=2).argmin(axis=1)
    assert grid.to_cell(points).tolist() == cells[nearest].tolist()
    steps = np.diff(find_path(grid, (0, 0), (7, 6)).waypoints, axis=0)
    np.testing.assert_allclose(np.linalg.norm(steps, axis=1), 10)


@pytest.mark.parametrize(
    "duplicate", [copy.copy, copy.deepcopy, lambda grid: pickle.loads(pickle.dumps(grid))]
)
def test_a_copy_is_a_grid_of_its_own(duplicate):
    grid = drawn("..#.")
    grid.add_link((1, 0), (3, 0), 1)
    grid.set_cost((1, 0), 0.5)
    grid.prepare()
    other = duplicate(grid)
    grid.set_cost((1, 0), 0)
    del grid
    assert find_path(other, (0, 0), (3, 0)).cost == 1.5

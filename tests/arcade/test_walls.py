import arcade
import numpy as np
import pytest
from arcade.hitbox import RotatableHitBox

from pathplugin import find_path
from pathplugin.arcade import grid_from_sprites
from tests.maps.drawing import drawn


def wall(x, y, width=10, height=10, angle=0):
    return arcade.SpriteSolidColor(width, height, x, y, angle=angle)


def test_a_wall_that_fills_a_cell_blocks_only_that_cell():
    walls = arcade.SpriteList(lazy=True)
    walls.extend([wall(15, 5), wall(25, 15)])
    grid = grid_from_sprites(walls, 10, diagonal="never")
    assert (drawn(grid), grid.diagonal) == (["....", ".#..", "..#.", "...."], "never")
    assert grid.to_world((2, 2)) == (25, 15)


def test_a_wall_thinner_than_a_cell_blocks_every_cell_that_it_crosses():
    grid = grid_from_sprites([wall(11, 10, width=20, height=1, angle=90)], 10, size=(30, 25))
    assert drawn(grid) == [".#.", ".#.", "..."]


def test_the_hit_box_counts_and_not_the_picture():
    ramp = wall(10, 10, 20, 20)
    ramp.hit_box = RotatableHitBox([(-10, -10), (10, -10), (-10, 10)], position=ramp.position)
    assert drawn(grid_from_sprites([ramp], 10, size=(20, 20))) == ["##", "#."]


@pytest.mark.parametrize("flip_y", [False, True])
def test_the_grid_grows_to_walls_left_of_and_below_zero(flip_y):
    grid = grid_from_sprites([wall(-15, -5), wall(5, 15)], 10, flip_y=flip_y)
    assert (grid.origin, grid.width, grid.height) == ((-30, -20), 5, 5)
    assert drawn(grid)[grid.to_cell((-15, -5))[1]] == ".#..."


def test_a_size_and_origin_leave_out_the_walls_beyond_them():
    grid = grid_from_sprites(
        [wall(5, 5), wall(110, 5, 20)], (20, 10), size=(40, 10), origin=(80, 0)
    )
    assert drawn(grid) == [".#"]


@pytest.mark.parametrize("size", [None, (400, 300)])
@pytest.mark.parametrize(("cell", "side"), [(32, 32), (32, 20), (38.4, 38.4), (16, 32)])
@pytest.mark.parametrize("shift", [0, 5])
def test_cells_line_up_with_walls_on_any_lattice(cell, side, shift, size):
    walls = [wall(shift + 3 * x * cell, y * cell * 2, side, side) for x in (1, 2) for y in (1, 3)]
    grid = grid_from_sprites(walls, cell, size=size)
    assert np.isinf(grid.costs).sum() == 4 * np.ceil(side / cell) ** 2
    assert all(grid.to_cell(point) in grid for point in [(0, 0), np.subtract(size or (1, 1), 1)])


def test_a_stray_wall_does_not_move_the_cells_off_the_others():
    grid = grid_from_sprites([wall(13, 77), *(wall(x, 20) for x in range(20, 90, 10))], 10)
    assert grid.to_world(grid.to_cell((21, 19))) == (20, 20)


def test_scattered_walls_leave_the_cells_on_multiples_of_their_size():
    places = np.random.default_rng(0).uniform(30, 300, (40, 2))
    assert grid_from_sprites([wall(*place) for place in places], 10).origin == (0, 0)


def test_a_given_origin_stays_where_it_is():
    grid = grid_from_sprites([wall(10, 10)], 10, origin=(0, 0))
    assert drawn(grid) == ["##.", "##.", "..."]


@pytest.mark.parametrize("step", [(10, 0), (0, 10)])
def test_there_is_room_to_walk_round_both_ends_of_a_wall(step):
    grid = grid_from_sprites([wall(5, 5)], 10, diagonal="never")
    ends = grid.to_cell([np.subtract((5, 5), step), np.add((5, 5), step)])
    assert (drawn(grid), find_path(grid, *ends).cost) == (["...", ".#.", "..."], 4)


def test_with_no_walls_it_needs_a_size():
    assert drawn(grid_from_sprites([], 10, size=(20, 10))) == [".."]
    with pytest.raises(ValueError, match="give size"):
        grid_from_sprites([], 10)


def test_far_apart_walls_are_refused():
    with pytest.raises(ValueError, match="too large"):
        grid_from_sprites([wall(1e9, 1e9)], 10)

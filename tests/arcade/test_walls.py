import arcade
import pytest
from arcade.hitbox import RotatableHitBox

from pathplugin.arcade import grid_from_sprites
from tests.maps.drawing import drawn


def wall(x, y, width=10, height=10, angle=0):
    return arcade.SpriteSolidColor(width, height, x, y, angle=angle)


def test_a_wall_that_fills_a_cell_blocks_only_that_cell():
    walls = arcade.SpriteList(lazy=True)
    walls.extend([wall(15, 5), wall(25, 15)])
    grid = grid_from_sprites(walls, 10, diagonal="never")
    assert (drawn(grid), grid.diagonal) == ([".#.", "..#"], "never")
    assert grid.to_world((2, 1)) == (25, 15)


def test_a_wall_thinner_than_a_cell_blocks_every_cell_that_it_crosses():
    grid = grid_from_sprites([wall(11, 10, width=20, height=1, angle=90)], 10, size=(30, 25))
    assert drawn(grid) == [".#.", ".#.", "..."]


def test_the_hit_box_counts_and_not_the_picture():
    ramp = wall(10, 10, 20, 20)
    ramp.hit_box = RotatableHitBox([(-10, -10), (10, -10), (-10, 10)], position=ramp.position)
    assert drawn(grid_from_sprites([ramp], 10)) == ["##", "#."]


@pytest.mark.parametrize("flip_y", [False, True])
def test_the_grid_grows_to_walls_left_of_and_below_zero(flip_y):
    grid = grid_from_sprites([wall(-15, -5), wall(5, 15)], 10, flip_y=flip_y)
    assert (grid.origin, grid.width, grid.height) == ((-20, -10), 3, 3)
    assert drawn(grid)[grid.to_cell((-15, -5))[1]] == "#.."


def test_a_size_and_origin_leave_out_the_walls_beyond_them():
    grid = grid_from_sprites(
        [wall(5, 5), wall(110, 5, 20)], (20, 10), size=(40, 10), origin=(80, 0)
    )
    assert drawn(grid) == [".#"]


def test_with_no_walls_it_needs_a_size():
    assert drawn(grid_from_sprites([], 10, size=(20, 10))) == [".."]
    with pytest.raises(ValueError, match="give size"):
        grid_from_sprites([], 10)


def test_far_apart_walls_are_refused():
    with pytest.raises(ValueError, match="too large"):
        grid_from_sprites([wall(1e9, 1e9)], 10)

"""Tiles and objects block the cells over which Tiled draws them."""

import numpy as np
import pytest

from pathplugin import load_map
from tests.maps.drawing import drawn
from tests.maps.tiled import chunk, layer, objects, tmx

FLIP_X, FLIP_Y, DIAGONAL = 1 << 31, 1 << 30, 1 << 29
ISOMETRIC = {"orientation": "isometric", "tilewidth": 20}
HEXAGONAL = {"orientation": "hexagonal", "tilewidth": 20, "tileheight": 24, "hexsidelength": 8}
CORNER = '<object x="1" y="1" width="8" height="8"/>'


def art(width, height, shapes="", attributes="", inner=""):
    tile = f'<tile id="0"><objectgroup>{shapes}</objectgroup></tile>'
    size = f'tilewidth="{width}" tileheight="{height}"'
    return f'<tileset firstgid="1" {size} {attributes}>{inner}{tile}</tileset>'


def one_tile(gid=1, attributes=""):
    """In the cell (1, 2)."""
    data = ",".join(map(str, [0] * 9 + [gid] + [0] * 6))
    return f'<layer name="Walls" width="4" height="4" {attributes}><data>{data}</data></layer>'


@pytest.fixture
def walls(write):
    def walls(body, tileset="", **changes):
        file = write("a.tmx", tmx(body, tileset, width=4, height=4, **changes))
        return " ".join(drawn(load_map(file, blocked_layers=["Walls"])))

    return walls


@pytest.mark.parametrize(
    ("tileset", "gid", "expected"),
    [
        (art(20, 30), 1, ".##. .##. .##. ...."),
        (art(20, 30), 1 | DIAGONAL, ".... .### .### ...."),
        (art(90, 90), 1, ".### .### .### ...."),
        (art(3, 3), 1, ".... .... .#.. ...."),
        (art(20, 10, inner='<tileoffset x="-10" y="10"/>'), 1, ".... .... .... ##.."),
        (art(20, 30, attributes='tilerendersize="grid"'), 1, ".... .... .#.. ...."),
        (art(20, 30, CORNER), 1, ".#.. .... .... ...."),
        (art(20, 30, CORNER), 1 | FLIP_X, "..#. .... .... ...."),
        (art(20, 30, CORNER), 1 | FLIP_Y, ".... .... .#.. ...."),
        (art(20, 30, CORNER), 1 | DIAGONAL | FLIP_X, ".... ...# .... ...."),
    ],
    ids=range(10),
)
def test_a_tile_blocks_the_cells_under_its_shapes_or_else_its_picture(
    walls, tileset, gid, expected
):
    assert walls(one_tile(gid), tileset) == expected


@pytest.mark.parametrize(
    "shape",
    [
        '<object x="-0.3" y="-0.2" width="10.7" height="10.6"/>',
        '<object x="0" y="10"><polyline points="0,0 10,0"/></object>',
        '<object x="10" y="0"><polyline points="0,0 0,10"/></object>',
        '<object x="9.9" y="0" width="0.1" height="10"/>',
    ],
)
@pytest.mark.parametrize("body", [one_tile(), objects('<object gid="1" x="10" y="30"/>')])
def test_a_shape_drawn_to_a_tiles_edge_leaves_the_next_cell_open(walls, shape, body):
    assert walls(body, art(10, 10, shape)) == ".... .... .#.. ...."


def test_a_concave_shape_on_a_tile_leaves_its_hollow_open(walls):
    bracket = '<object><polygon points="0,0 30,0 30,10 10,10 10,30 0,30"/></object>'
    assert walls(one_tile(), art(30, 30, bracket)) == ".### .#.. .#.. ...."


@pytest.mark.parametrize(
    ("offset", "shape", "expected"),
    [
        ('offsetx="20" offsety="-10"', {}, ".... ...# .... ...."),
        ('offsetx="3" offsety="8"', {}, ".... .... .... .#.."),
        ('offsetx="10" offsety="5"', ISOMETRIC, ".... .... ..#. ...."),
        ('offsetx="10" offsety="16"', HEXAGONAL, ".... .... .... .#.."),
    ],
)
def test_a_tile_layers_offset_moves_it_to_the_nearest_cells(walls, offset, shape, expected):
    assert walls(one_tile(1, offset), art(10, 10), **shape) == expected


def test_an_infinite_map_grows_to_where_an_offset_puts_its_tiles(write):
    body = f'<group offsetx="40">{layer("a", chunk(0, 0))}</group>'
    assert drawn(load_map(write("a.tmx", tmx(body, infinite=1)))) == ["....#", "....."]


@pytest.mark.parametrize("shape", [ISOMETRIC, HEXAGONAL])
def test_a_tall_tile_on_other_grids_blocks_only_its_own_cell(walls, shape):
    assert walls(one_tile(), art(20, 50), **shape) == ".... .... .#.. ...."


@pytest.mark.parametrize(
    ("tileset", "attributes", "expected"),
    [
        (art(20, 10), "", ".... ..## .... ...."),
        (art(20, 10), 'rotation="90"', ".... .... ..#. ..#."),
        (art(20, 10, attributes='objectalignment="topright"'), "", ".... .... ##.. ...."),
        (art(20, 20, attributes='objectalignment="center"'), "", ".... .##. .##. ...."),
        (
            art(5, 5, inner='<tileoffset x="-5" y="5"/>'),
            'width="10" height="10"',
            ".... .... .#.. ....",
        ),
        (art(20, 20, CORNER), 'rotation="180"', ".... .... .... .#.."),
        (art(40, 40, CORNER), 'width="20" height="20"', "..#. .... .... ...."),
        (
            art(10, 10, attributes='objectalignment="center" fillmode="preserve-aspect-fit"'),
            'width="40" height="20"',
            ".... .##. .##. ....",
        ),
    ],
    ids=range(8),
)
def test_a_tile_object_is_aligned_scaled_and_turned(walls, tileset, attributes, expected):
    assert walls(objects(f'<object gid="1" x="20" y="20" {attributes}/>'), tileset) == expected


def test_a_tile_in_a_collection_has_the_size_of_its_own_image(walls):
    images = '<tile id="0"><image width="10" height="20"/></tile>'
    images += '<tile id="1" width="20" height="10"><image width="90" height="90"/></tile>'
    tileset = f'<tileset firstgid="1" tilewidth="90" tileheight="90">{images}</tileset>'
    assert walls(one_tile(1), tileset) == ".... .#.. .#.. ...."
    assert walls(one_tile(2), tileset) == ".... .... .##. ...."


def test_a_capsule_has_round_ends_and_straight_sides(walls):
    shape = '<object x="7" y="-90" width="26" height="123"><capsule/></object>'
    assert walls(objects(shape)) == "#### #### #### .##."


def test_an_isometric_object_turns_on_the_screen(walls):
    # On the screen it runs 20 down; turned, 20 to the left, which is one cell along each axis.
    line = '<object x="25" y="15" rotation="90"><polyline points="0,0 20,20"/></object>'
    assert walls(objects(line), **ISOMETRIC) == ".... ..#. .#.. ...."


def test_an_isometric_tile_object_follows_its_alignment(walls):
    tileset = art(20, 30, attributes='objectalignment="top"')
    assert walls(objects('<object gid="1"/>'), tileset, **ISOMETRIC) == ".... .... ..#. ...."


def test_shapes_on_an_isometric_tileset_lie_on_the_ground(walls):
    grid = '<grid orientation="isometric" width="20" height="10"/>'
    tileset = art(20, 40, '<object x="-10" width="20" height="10"/>', inner=grid)
    assert walls(one_tile(), tileset, **ISOMETRIC) == ".... .... ##.. ...."


def test_a_hexagons_tips_belong_to_it(walls):
    assert walls(objects('<object x="30" y="23"><point/></object>'), **HEXAGONAL) == (
        ".#.. .... .... ...."
    )
    outline = '<object><polygon points="10,0 20,8 20,16 10,24 0,16 0,8"/></object>'
    assert walls(one_tile(), art(20, 24, outline), **HEXAGONAL) == ".... .... .#.. ...."


@pytest.mark.parametrize("axis", "xy")
def test_hexagons_of_odd_sizes_are_rounded_as_in_tiled(write, axis):
    # Tiled makes these 20 wide, and puts their rows 7 + 9 pixels apart.
    order = slice(None, None, 1 if axis == "y" else -1)
    (width, height), (x, y) = (21, 24)[order], (30 * 20 + 10, 40 * 16 + 11.5)[order]
    shape = HEXAGONAL | {"tilewidth": width, "tileheight": height, "hexsidelength": 9}
    body = objects(f'<object x="{x}" y="{y}"><point/></object>')
    file = write("a.tmx", tmx(body, width=50, height=50, staggeraxis=axis, **shape))
    grid = load_map(file, blocked_layers=["Walls"], flip_y=False)
    assert grid.to_world((30, 40)[order]) == pytest.approx((x, y))
    assert np.argwhere(np.isinf(grid.costs)).tolist() == [[40, 30][order]]


def test_a_tile_larger_than_any_map_is_refused(walls, refused_cheaply):
    with refused_cheaply():
        walls(one_tile(), art(10**7, 10**7))


def test_arcades_own_map_has_walls_under_its_sprites():
    arcade = pytest.importorskip("arcade")
    name = ":resources:tiled_maps/map2_level_1.json"  # one tile's shape overshoots by a sliver
    sprites = arcade.TileMap(name, lazy=True).sprite_lists["Platforms"]
    grid = load_map(name, blocked_layers=["Platforms"])
    centres = grid.to_world(np.argwhere(np.isinf(grid.costs))[:, ::-1])
    assert centres.tolist() == [[*wall.position] for wall in sprites]

import json
from pathlib import Path

import numpy as np
import pytest

from pathplugin import HexGrid, Profile, find_path, load_map
from tests.maps.drawing import drawn
from tests.maps.tiled import (
    BRIDGE,
    FLIPPED,
    FLOWER,
    MUD,
    PACKERS,
    PLAIN,
    ROCK,
    TILESET,
    WATER,
    chunk,
    layer,
    objects,
    packed,
    tmj,
    tmx,
)

RIVER = Path(__file__).parents[2] / "examples" / "maps" / "river.tmx"
GIDS = [PLAIN, MUD | FLIPPED, 0, WATER | FLIPPED, PLAIN, ROCK]
DRAWN = [".3.", "#.#"]


@pytest.mark.parametrize(
    "body",
    [
        layer("a", GIDS),
        layer("a", "".join(f'<tile gid="{gid}"/>' if gid else "<tile/>" for gid in GIDS), ""),
        *(layer("a", packed(GIDS, c), f'encoding="base64" compression="{c}"') for c in PACKERS),
    ],
    ids=["csv", "xml", "base64", "zlib", "gzip", "zstd"],
)
def test_every_encoding_of_an_old_tmx_reads_alike_with_a_bom_and_crlf(write, body):
    assert drawn(load_map(write("A.TMX", "\ufeff" + tmx(body).replace("\n", "\r\n")))) == DRAWN


@pytest.mark.parametrize("compression", [None, *PACKERS])
def test_every_encoding_of_json_reads_alike_with_an_external_tileset(write, compression):
    write("art/t.tsx", f"<tileset {TILESET}")
    raw = {"type": "tilelayer", "name": "a", "width": 3, "height": 2, "data": GIDS}
    if compression is not None:
        raw |= {"data": packed(GIDS, compression), "encoding": "base64", "compression": compression}
    text = tmj(raw, tilesets=[{"firstgid": 1, "source": "art/t.tsx"}])
    assert drawn(load_map(write("a.tmj", "\ufeff" + text))) == DRAWN


@pytest.mark.parametrize(
    "tiles",
    [
        {"tiles": [{"id": 1, "type": "ice", "properties": [{"name": "blocked", "value": True}]}]},
        {"tiles": {"1": {"type": "ice"}}, "tileproperties": {"1": {"blocked": "true"}}},
    ],
)
def test_new_and_old_json_tilesets_count_from_their_first_gid(write, tiles):
    write("t.json", json.dumps({"tilewidth": 10, "tileheight": 10} | tiles))
    text = tmx(layer("a", [2, 20, 21, 0, 0, 0]), '<tileset firstgid="20" source="t.json"/>')
    grid = load_map(write("a.tmx", text))
    assert (drawn(grid), grid.terrain_at((2, 0))) == (["..#", "..."], "ice")


def test_a_named_group_blocks_with_all_its_layers_even_hidden(write):
    inner = layer("a", [1, 0, 0, 0, 0, 0]) + objects('<object x="20" y="10" width="9" height="9"/>')
    body = f'<group name="g" visible="0"><group name="h">{inner}</group></group>'
    file = write("a.tmx", tmx(layer("floor", [1] * 6) + body))
    assert drawn(load_map(file, blocked_layers=["g"])) == ["#..", "..#"]
    assert drawn(load_map(file, blocked_layers="a")) == ["#..", "..."]


def test_the_top_tile_sets_the_cost_but_nothing_opens_a_wall(write):
    below, above = [MUD, MUD, MUD, WATER, ROCK, WATER], [PLAIN, FLOWER, BRIDGE, BRIDGE, WATER, 0]
    grid = load_map(write("a.tmx", tmx(layer("a", below) + layer("b", above))))
    assert drawn(grid) == ["33.", "###"]
    terrains = [grid.terrain_at((x, y)) for y in range(2) for x in range(3)]
    assert terrains == ["mud", "flower", None, "water", None, "water"]


def test_a_profile_crosses_its_terrain_but_not_a_wall_on_it(write):
    body = layer("sea", [WATER] * 6) + layer("Walls", [0, PLAIN, 0, 0, 0, 0])
    grid = load_map(write("a.tmx", tmx(body)), blocked_layers=["Walls"])
    assert find_path(grid, (0, 0), (2, 0), profile=Profile(terrain_costs={"water": 2})).cost == 8


def test_a_legend_and_other_property_names_change_what_tiles_mean(write):
    file = write("a.tmx", tmx(layer("a", [MUD, WATER, FLOWER, ROCK, 0, 0])))
    assert drawn(load_map(file, legend={"mud": 0, "water": 5})) == ["#5.", "#.."]
    assert drawn(load_map(file, blocked_property="solid", cost_property="x")) == ["..#", "..."]
    with pytest.raises(ValueError, match="Did you mean 'water'"):
        load_map(file, legend={"watr": 1})


def test_it_says_so_when_nothing_says_what_blocks(write):
    file = write("a.tmx", tmx(layer("Walls", [1] * 6), tileset=""))
    with pytest.raises(ValueError, match=r"nothing says what blocks.*'Walls'"):
        load_map(file)
    with pytest.raises(ValueError, match=r"layer 'walls'.*The choices are: 'Walls'"):
        load_map(file, blocked_layers=["walls"])
    assert drawn(load_map(file, blocked_layers=[])) == ["...", "..."]


@pytest.mark.parametrize(
    ("shape", "expected"),
    [
        ('x="10" y="10" width="20" height="10">', ".... .##. .... ...."),
        ('x="10" y="10" width="20" height="10" rotation="90">', ".... #... #... ...."),
        ('x="-50" y="35" width="65" height="99">', ".... .... .... ##.."),
        ('x="7" y="7" width="26" height="26"><ellipse/>', ".##. #### #### .##."),
        ('x="0" y="0"><polygon points="0,0 30,0 0,30"/>', "###. ##.. #... ...."),
        ('x="5" y="5"><polyline points="0,0 20,0 20,20"/>', "###. ..#. ..#. ...."),
        ('x="15" y="25"><point/>', ".... .... .#.. ...."),
        ('x="10" y="20" gid="1" width="10" height="20">', ".#.. .#.. .... ...."),
        ('x="10" y="20" gid="1">', ".... .#.. .... ...."),
        ('x="0" y="0" width="40" height="40"><text>note</text>', ".... .... .... ...."),
    ],
)
def test_an_object_blocks_the_cells_under_it(write, shape, expected):
    file = write("a.tmx", tmx(objects(f"<object {shape}</object>"), width=4, height=4))
    assert drawn(load_map(file, blocked_layers=["Walls"])) == expected.split()


def test_objects_move_with_their_layer_and_its_groups(write):
    inner = objects('<object width="10" height="10"/>', 'offsetx="10" offsety="10"')
    file = write("a.tmx", tmx(f'<group name="g" offsetx="10">{inner}</group>'))
    assert drawn(load_map(file, blocked_layers=["Walls"])) == ["...", "..#"]


def test_an_instance_overrides_its_template(write):
    write("wall.tj", json.dumps({"type": "template", "object": {"width": 10, "height": 10}}))
    body = '<object template="wall.tj"/><object template="wall.tj" x="10" y="10" width="20"/>'
    file = write("a.tmx", tmx(objects(body)))
    assert drawn(load_map(file, blocked_layers=["Walls"])) == ["#..", ".##"]


def test_a_tile_object_blocks_by_its_tiles_property(write):
    write("t.tsx", f"<tileset {TILESET}")
    write("r.tx", '<template><tileset firstgid="9" source="t.tsx"/><object gid="12"/></template>')
    body = f'<object gid="{ROCK}" y="10"/><object gid="1" y="20"/>'
    body += '<object template="r.tx" x="20" y="20"/>'
    assert drawn(load_map(write("a.tmx", tmx(objects(body))))) == ["#..", "..#"]


def test_an_infinite_map_grows_to_its_tiles_and_keeps_world_coordinates(write):
    body = layer("a", chunk(-2, -2, "0,0,0,4") + chunk(2, 2))
    grid = load_map(write("a.tmx", tmx(body, infinite=1)))
    assert drawn(grid) == ["#...", "....", "....", "...#"]
    assert grid.to_world((1, 1)) == (5, 15)  # Tiled's (0, 0), as on a finite map


def test_an_isometric_map_measures_objects_in_tile_heights(write):
    body = objects(
        '<object x="20" y="0" width="10" height="10"/>'
        '<object gid="1" x="10" y="20" width="20" height="40"/>'
    )
    file = write("a.tmx", tmx(body, orientation="isometric", tilewidth=20))
    assert drawn(load_map(file, blocked_layers=["Walls"])) == ["..#", "#.."]


@pytest.mark.parametrize(
    ("axis", "index", "layout", "centre"),
    [
        ("y", "odd", "odd_r", (20, 12)),
        ("y", "even", "even_r", (15, 12)),
        ("x", "odd", "odd_q", (12, 20)),
        ("x", "even", "even_q", (12, 15)),
    ],
)
def test_hexagons_lie_where_tiled_draws_them(write, axis, index, layout, centre):
    shape = {"orientation": "hexagonal", "staggeraxis": axis, "staggerindex": index}
    dot = objects(f'<object x="{centre[0] - 4}" y="{centre[1] - 1}" width="8" height="2"/>')
    if axis == "x":
        dot = objects(f'<object x="{centre[0] - 1}" y="{centre[1] - 4}" width="2" height="8"/>')
    for extra, cell in ("", (1, 1)), (layer("a", chunk(-1, -1, "1,0,0,0")), (2, 2)):
        file = write("a.tmx", tmx(dot + extra, hexsidelength=4, infinite=1, **shape))
        grid = load_map(file, blocked_layers=["Walls"], flip_y=False)
        assert isinstance(grid, HexGrid)
        assert (grid.layout == layout) == (not extra)
        assert grid.to_world(cell) == pytest.approx(centre)
        assert np.argwhere(np.isinf(grid.costs)).tolist() == [[*cell]]


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("a.tmx", tmx("", orientation="staggered"), "staggered .* not supported"),
        ("a.tmx", "<map width='1' height='1'>\n<layer>\n</map>", "line 3"),
        ("a.tmx", "<map/>", "'tilewidth' is missing"),
        ("a.tmx", tmx(layer("a", [1] * 5)), "layer 'a': it should hold 3 × 2 tiles, but holds 5"),
        ("a.tmx", tmx(layer("a", "1,1,1,x,1,1")), "layer 'a': its tile data is damaged"),
        ("a.tmx", tmx(layer("a", "AAAA", 'encoding="base64" compression="zlib"')), "damaged"),
        ("a.tmx", tmx("", '<tileset firstgid="1" source="gone.tsx"/>'), "its tileset .*gone.tsx"),
        ("a.tmx", tmx("").replace('"3"/>', '"slow"/>'), "tile 1 .*cost must be a number"),
        ("a.tsx", f"<tileset {TILESET}", "a Tiled tileset, not a map"),
        ("a.json", '{\n"width": }', "line 2: this is not JSON"),
        ("a.json", "[[1, 0]]", "not a Tiled map"),
        ("a.json", tmj(7), "not as Tiled saves a map"),
    ],
    ids=range(12),
)
def test_a_bad_map_gets_its_name_and_the_cause(write, name, text, message):
    with pytest.raises(ValueError, match=f"{name}: .*{message}"):
        load_map(write(name, text))


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.tmx", tmx("", width=90_000, height=90_000)),
        ("a.tmj", tmj(width=90_000, height=90_000)),
        ("a.tmx", tmx(layer("a", [1]).replace('"3"', '"90000"'))),
        ("a.tmx", tmx(layer("a", chunk(-90_000, 0) + chunk(0, 90_000)), infinite=1)),
    ],
    ids=["tmx", "json", "layer", "chunks"],
)
def test_an_oversized_map_is_refused_before_memory_is_taken(write, refused_cheaply, name, text):
    with refused_cheaply():
        load_map(write(name, text), blocked_layers=[])


@pytest.mark.parametrize("compression", ["zlib", "gzip", "zstd"])
def test_tile_data_is_inflated_no_further_than_the_map(write, refused_cheaply, compression):
    bomb = packed(np.zeros(10_000_000), compression)
    file = write("a.tmx", tmx(layer("a", bomb, f'encoding="base64" compression="{compression}"')))
    with refused_cheaply("holds more"):
        load_map(file)


@pytest.mark.parametrize("scaling", [1, 0.5, 2.5])
def test_walls_lie_under_arcades_sprites(scaling):
    arcade = pytest.importorskip("arcade")
    tilemap = arcade.TileMap(RIVER, scaling=scaling, offset=arcade.Vec2(7, -9), lazy=True)
    grid = load_map(
        RIVER, blocked_layers=["Walls"], legend={"water": 1}, scaling=scaling, origin=(7, -9)
    )
    centres = grid.to_world(np.argwhere(np.isinf(grid.costs))[:, ::-1])
    assert centres.tolist() == [[*wall.position] for wall in tilemap.sprite_lists["Walls"]]


def test_every_map_saved_by_tiled_loads_and_tilesets_are_explained(data):
    files = [file for file in data.glob("tiled/**/*") if file.suffix in (".json", ".tmx", ".tsx")]
    assert files
    for file in files:
        if "tilesets" in file.read_text() or file.suffix == ".tmx":
            assert np.isfinite(load_map(file, blocked_layers=[]).costs).all()
        else:
            with pytest.raises(ValueError, match="tileset, not a map"):
                load_map(file)


def test_tileds_own_encodings_give_the_same_walls(data):
    folder = data / "tiled" / "pytiled_parser" / "layer_tests"
    files = [*folder.glob("b64*/map.*"), *folder.glob("all_layer_types/map.*")]
    walls = {tuple(drawn(load_map(file, blocked_layers=["Group 1"]))) for file in files}
    assert walls == {("........", ".###....", ".###....", *["........"] * 3)}
    for file in [*files, *folder.glob("infinite*/map.*")]:
        assert np.isinf(load_map(file, blocked_layers=["Tile Layer 1"]).costs).sum() == 48

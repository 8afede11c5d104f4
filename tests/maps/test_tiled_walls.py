"""The ways in which a Tiled map says what blocks."""

import pytest

from pathplugin import Profile, find_path, load_map
from tests.maps.drawing import drawn
from tests.maps.tiled import FLOWER, MUD, PLAIN, ROCK, WATER, layer, objects, tmj, tmx


def props(**values):
    items = "".join(f'<property name="{name}" value="{value}"/>' for name, value in values.items())
    return f"<properties>{items}</properties>"


def box(x, attributes="", inner=""):
    """An object on one cell of the top row."""
    place = f'x="{10 * x}" y="{10 if "gid" in attributes else 0}" width="10" height="10"'
    return f"<object {place} {attributes}>{inner}</object>"


def tileset(*tiles, first=1):
    body = "".join(f'<tile id="{index}">{tile}</tile>' for index, tile in enumerate(tiles))
    return f'<tileset firstgid="{first}" tilewidth="10" tileheight="10">{body}</tileset>'


@pytest.fixture
def load(write):
    def load(body, *tilesets, **options):
        return load_map(write("a.tmx", tmx(body, *tilesets)), **options)

    return load


def test_objects_are_picked_by_name_by_class_or_by_their_tiles_class(load):
    body = objects(box(0, 'name="gate"') + box(1, 'class="pit"') + box(2, f'gid="{FLOWER}"'))
    for name, row in ("gate", "#.."), ("pit", ".#."), ("flower", "..#"):
        assert drawn(load(body, blocked_objects=[name]))[0] == row
    with pytest.raises(ValueError, match="Did you mean 'gate'"):
        load(body, blocked_objects=["gates"])


def test_an_objects_properties_override_its_tiles(load):
    body = box(0, f'gid="{ROCK}"', props(blocked="false"))
    body += box(1, f'gid="{PLAIN}"', props(blocked="true")) + box(2, f'gid="{MUD}"', props(cost=5))
    assert drawn(load(objects(body)))[0] == ".#5"


def test_an_objects_properties_override_its_template_and_its_layer(load, write):
    write("door.tx", f'<template><object type="door">{props(blocked="true")}</object></template>')
    body = box(0, 'template="door.tx"') + box(1, 'template="door.tx"', props(blocked="false"))
    assert drawn(load(objects(body + box(2)), ""))[0] == "#.."
    assert drawn(load(objects(body + box(2)), "", blocked_layers=["Walls"]))[0] == "#.#"
    assert drawn(load(objects(body + box(2)), "", blocked_objects=["door"]))[0] == "#.."


def test_an_object_can_be_ground_of_a_cost_or_a_terrain(load):
    body = objects(box(0, "", props(cost=4)) + box(1, 'type="lake"') + box(2, "", props(cost=4)))
    grid = load(layer("a", [0, 0, ROCK, ROCK, ROCK, 0]) + body, legend={"lake": 0})
    assert drawn(grid)[0] == "4##"
    assert find_path(grid, (0, 0), (1, 0), profile=Profile(terrain_costs={"lake": 2})).cost == 2


def test_the_passable_property_blocks_only_where_it_is_false(load):
    tiles = tileset(props(walk="true"), props(walk="false"))
    body = layer("a", [1, 2, 3, 2, 0, 0]) + layer("b", [0, 0, 0, 1, 0, 0])
    body += objects(box(2, "", props(walk="false")))
    assert drawn(load(body, tiles, passable_property="walk")) == [".##", "#.."]
    with pytest.raises(ValueError, match=r"nothing says what blocks.*from \['walk'\]"):
        load(body, tiles, passable_property="walks")


def test_a_property_makes_a_whole_layer_a_wall(load):
    marked = f'<group name="g">{props(blocked="true")}{layer("a", [1, 0, 0, 0, 0, 1])}</group>'
    assert drawn(load(layer("floor", [1] * 6) + marked, "")) == ["#..", "..#"]


def test_the_default_cost_is_for_cells_that_nothing_gives_a_cost(load):
    body = layer("a", [MUD, WATER, FLOWER, PLAIN, 0, MUD]) + layer("b", [0] * 5 + [FLOWER])
    assert drawn(load(body, legend={"water": 2}, default_cost=0)) == ["32#", "##3"]


def test_tile_shapes_make_walls_only_on_request_and_unless_a_property_says_otherwise(load):
    shape = '<objectgroup><object x="2" y="2" width="5" height="5"/></objectgroup>'
    marker = '<objectgroup><object x="2" y="2"><point/></object></objectgroup>'
    tiles = tileset(shape, marker, shape + props(blocked="false"))
    body = layer("a", [0, 0, 0, 1, 2, 3]) + objects(box(1, 'gid="1"'))
    assert drawn(load(body, tiles, tile_shapes=True)) == [".#.", "#.."]
    assert drawn(load(body, tiles)) == ["...", "..."]
    with pytest.raises(ValueError, match="tile_shapes=True"):
        load(body, tileset(shape))


def test_a_tileset_that_has_grown_does_not_reach_into_the_next(load):
    tiles = tileset(props(blocked="true"), props(cost=9)) + tileset("", props(cost=2), first=2)
    assert drawn(load(layer("a", [1, 2, 3, 0, 0, 0]), tiles))[0] == "#.2"


def test_json_marks_walls_in_the_same_ways(write):
    shapes = {"objects": [{"x": 11, "y": 1, "width": 8, "height": 8}]}
    tile = {"id": 0, "imagewidth": 20, "imageheight": 10, "objectgroup": shapes}
    art = {"firstgid": 1, "tilewidth": 50, "tileheight": 50, "tiles": [tile]}
    things = [
        {"gid": 1, "x": 0, "y": 10, "type": ""},
        {"x": 5, "y": 15, "point": True, "properties": [{"name": "blocked", "value": True}]},
    ]
    text = tmj(
        {"type": "objectgroup", "objects": things}, tilesets=[art | {"tileoffset": {"x": 10}}]
    )
    assert drawn(load_map(write("a.tmj", text), tile_shapes=True)) == ["..#", "#.."]


def fenced(write, points, attributes="", wrap=None, **changes):
    line = objects(f'<object><polyline points="{points}"/></object>', attributes)
    grid = load_map(write("a.tmx", tmx(line, **changes)), blocked_layers=["Walls"], wrap=wrap)
    steps = {tuple(map(tuple, step)) for step in grid.closed_edges.tolist()}
    assert steps == {step[::-1] for step in steps}
    return drawn(grid), {step for step in steps if step[0] < step[1]}


@pytest.mark.parametrize(
    ("points", "cells", "walls"),
    [
        ("10,0 10,10 30,10", "... ...", {(0, 0, 1, 0), (1, 0, 1, 1), (2, 0, 2, 1)}),
        ("10.4,-1e9 9.7,10.5", "... ...", {(0, 0, 1, 0)}),
        ("10,0 10,10 10,10 20,20", "... .#.", {(0, 0, 1, 0)}),
        ("11,0 11,10", ".#. ...", set()),
        ("0,0 30,0 30,20", "... ...", set()),
    ],
)
def test_a_line_along_the_edges_of_cells_is_a_thin_wall(write, points, cells, walls):
    assert fenced(write, points) == (cells.split(), {(wall[:2], wall[2:]) for wall in walls})


def test_thin_walls_follow_offsets_seams_and_the_shape_of_cells(write):
    assert fenced(write, "0,0 0,10", 'offsetx="20" offsety="10"')[1] == {((1, 1), (2, 1))}
    assert fenced(write, "30,0 30,10", wrap="x")[1] == {((0, 0), (2, 0))}
    assert fenced(write, "10,0 10,10", orientation="isometric", tilewidth=20)[1] == {
        ((0, 0), (1, 0))
    }
    hexes = {"orientation": "hexagonal", "tilewidth": 20, "tileheight": 20, "hexsidelength": 10}
    cells, walls = fenced(write, "20,5 20,15 10,20", staggeraxis="y", **hexes)
    assert (cells, walls) == (["...", "..."], {((0, 0), (1, 0)), ((0, 0), (0, 1))})
    walls = fenced(write, "5,20 15,20 20,10", staggeraxis="x", **hexes)[1]
    assert walls == {((0, 0), (0, 1)), ((0, 0), (1, 0))}

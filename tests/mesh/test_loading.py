import json
import math

import arcade
import numpy as np
import pytest
import shapely
from PIL import Image

from pathplugin import find_path, load_map, load_navmesh
from pathplugin.arcade import navmesh_from_sprites
from pathplugin.cli import main
from tests.maps import ldtk
from tests.maps.tiled import BRIDGE, PLAIN, WATER, layer, objects, tmx


@pytest.fixture
def file(tmp_path):
    def write(text, name="a.tmx"):
        (tmp_path / name).write_text(text)
        return tmp_path / name

    return write


def blocked(mesh):
    return mesh.outline.difference(shapely.union_all(shapely.polygons(mesh.triangles())))


def is_alike(shape, other):
    return shape.symmetric_difference(other).area < 1e-6


def test_tiled_objects_keep_their_shapes_in_arcades_coordinates(file):
    body = '<object x="10" y="2" width="10" height="2" rotation="90"/>'
    body += '<object x="20" y="20"><polyline points="0,0 0,-5 3,-15"/></object>'
    mesh = load_navmesh(file(tmx(objects(body))), blocked_layers=["Walls"], scaling=2)
    assert is_alike(blocked(mesh), shapely.box(16, 16, 20, 36))
    assert find_path(mesh, (46, 0), (46, 40)).cost == 40
    assert find_path(mesh, (39, 0), (41, 0)).cost == pytest.approx(
        math.hypot(1, 10) + math.hypot(6, 20) + math.hypot(5, 30)
    )


def test_tiles_block_their_collision_shapes_and_neighbouring_lines_join(file):
    def tile(number, kind, points):
        shape = f'<object x="0" y="0"><{kind} points="{points}"/></object>'
        return f'<tile id="{number}"><objectgroup>{shape}</objectgroup></tile>'

    tiles = tile(0, "polygon", "0,0 10,0 0,10") + tile(1, "polyline", "5,0 5,10")
    tiles += tile(2, "polygon", "0,0 10,0 10,10 0,10")
    tileset = f'<tileset firstgid="1" tilewidth="10" tileheight="10">{tiles}</tileset>'
    text = tmx(layer("A", [1, 2, 3, 1 + (1 << 31), 2, 0]), tileset)
    mesh = load_navmesh(file(text), tile_shapes=True, flip_y=False)
    ramps = [[(0, 0), (10, 0), (0, 10)], [(0, 10), (10, 10), (10, 20)]]
    assert is_alike(
        blocked(mesh), shapely.union_all([*shapely.polygons(ramps), shapely.box(20, 0, 30, 10)])
    )
    assert find_path(mesh, (14, 10), (16, 10)).reason == "unreachable"


def test_a_bridge_opens_the_water_under_it_but_not_that_over_it(file):
    cost = '<properties><property name="cost" value="2"/></properties>'
    body = layer("River", [PLAIN, WATER, PLAIN] * 2)
    body += objects(f'<object x="8" y="7" width="14" height="6">{cost}</object>')
    body += layer("Top", [0, WATER, 0, BRIDGE, 0, 0])
    mesh = load_navmesh(file(tmx(body)), legend={"water": 0}, flip_y=False)
    assert is_alike(blocked(mesh), shapely.box(10, 0, 20, 20) - shapely.box(10, 10, 20, 13))


@pytest.mark.parametrize(
    "shape",
    [
        {"orientation": "isometric", "tilewidth": 20},
        {
            "orientation": "hexagonal",
            "hexsidelength": 4,
            "staggeraxis": "x",
            "staggerindex": "even",
        },
        {"orientation": "hexagonal", "hexsidelength": 4, "staggeraxis": "y", "staggerindex": "odd"},
    ],
)
def test_a_small_object_lies_in_the_cell_that_it_would_block(file, shape):
    for x, y in np.random.default_rng(0).uniform(6, 15, (12, 2)):
        body = objects(f'<object x="{x}" y="{y}" width="0.001" height="0.001"/>')
        path = file(tmx(body, **shape))
        grid = load_map(path, blocked_layers=["Walls"], origin=(3, 4))
        mesh = load_navmesh(path, blocked_layers=["Walls"], origin=(3, 4))
        speck = mesh.obstacles[max(mesh.obstacles)].centroid
        assert grid.cost_at(grid.to_cell((speck.x, speck.y))) == math.inf


def test_ldtk_entities_keep_their_size(file):
    crate = {"__identifier": "Crate", "px": [13, 3], "__pivot": [0, 0], "width": 5, "height": 2}
    things = ldtk.layer("Things", "Entities", 3, 2, entityInstances=[crate])
    text = ldtk.project(ldtk.level("Hall", things, ldtk.int_grid("A", "100 000")))
    mesh = load_navmesh(file(text, "a.ldtk"), blocked_layers=["A"], blocked_objects=["Crate"])
    assert is_alike(blocked(mesh), shapely.box(0, 8, 8, 16) | shapely.box(13, 11, 18, 13))


def test_sprites_block_their_hit_boxes_at_any_angle():
    mesh = navmesh_from_sprites([arcade.SpriteSolidColor(20, 20, 50, 50, angle=45)], (100, 80))
    assert mesh.outline.bounds == (0, 0, 100, 80)
    assert find_path(mesh, (30, 50), (70, 50)).cost == pytest.approx(2 * math.sqrt(600))


def test_route_prints_and_draws_a_path_on_a_mesh(file, capsys, tmp_path):
    route = ["route", str(file("...\n.#.\n.#.\n", "a.txt")), "0.5,2.5", "2.5,2.5"]
    assert main([*route, "--mesh"]) == 0
    assert capsys.readouterr().out.splitlines()[1] == "0.5,2.5 1,1 2,1 2.5,2.5"
    assert main([*route, "--radius", "0.25", "--json", "--png", str(tmp_path / "a.png")]) == 0
    assert min(y for _, y in json.loads(capsys.readouterr().out)["nodes"]) == pytest.approx(0.75)
    with Image.open(tmp_path / "a.png") as picture:
        assert picture.getpixel((512, 256))[2] > 200 > picture.getpixel((512, 256))[0]
        assert max(picture.getpixel((512, 700))) < 70
    assert main(route) == 2
    assert "add --mesh" in capsys.readouterr().err

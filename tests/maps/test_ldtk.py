import json

import pytest

from pathplugin import Profile, find_path, load_map
from tests.maps.drawing import drawn
from tests.maps.ldtk import int_grid, layer, level, project, two_levels

LABELS = {"Solid": ["rock", "water", "lava"], "Ground": ["mud", None]}
ONE = project(level("Hall", int_grid("Solid", "020 100")), labels=LABELS)
TWO = project(level("Hall", int_grid("Solid", "100"), int_grid("Ground", "112")), labels=LABELS)


def test_values_are_terrain_that_a_profile_may_cross(write):
    grid = load_map(write("a.ldtk", ONE), blocked_layers=["Solid"])
    assert drawn(grid) == [".#.", "#.."]
    assert [grid.terrain_at((x, 0)) for x in range(2)] == [0, 2]
    swimmer = Profile(terrain_costs={2: 3, 3: 9})  # this level has no 3
    assert find_path(grid, (0, 0), (2, 0), profile=swimmer).cost == 4


@pytest.mark.parametrize(
    ("options", "expected", "water"),
    [
        ({"legend": {1: 0, 2: 5}}, ".5. #..", 2),
        ({"legend": {"rock": 0, "water": 5, "lava": 0}}, ".5. #..", "water"),
        ({"legend": {"water": 5}, "blocked_layers": ["Solid"]}, ".5. #..", "water"),
        ({"legend": {0: 3}, "default_cost": 0}, "3#3 #33", 2),
        ({"legend": {2: 1}, "default_cost": 0}, "#.# ###", 2),
        ({"blocked_layers": []}, "... ...", 2),
    ],
)
def test_a_legend_gives_costs_by_value_or_by_name(write, options, expected, water):
    grid = load_map(write("a.ldtk", ONE), **options)
    assert (drawn(grid), grid.terrain_at((1, 0))) == (expected.split(), water)


def test_a_number_that_two_layers_use_never_opens_a_wall(write):
    file = write("a.ldtk", TWO)
    grid = load_map(file, blocked_layers=["Solid"], legend={1: 4})
    assert (drawn(grid), grid.terrain_at((0, 0))) == (["#4."], None)
    with pytest.raises(ValueError, match=r"\['Ground', 'Solid'\] each have a value 1.*'Ground/1'"):
        load_map(file, legend={1: 0})
    assert drawn(load_map(file, legend={"rock": 0, "Ground/2": 6})) == ["#.6"]


def test_the_top_layer_sets_the_cost_if_the_legend_lists_its_value(write):
    file = write("a.ldtk", TWO)
    assert drawn(load_map(file, legend={"rock": 2, "mud": 0})) == ["2#."]
    assert drawn(load_map(file, legend={"mud": 0}, default_cost=3)) == ["##3"]


@pytest.mark.parametrize("which", ["Yard", "id-Yard", 1])
def test_a_level_is_picked_by_name_iid_or_index(write, which):
    assert drawn(load_map(write("a.ldtk", two_levels()), level=which, legend={1: 0}))[0] == ".#."


def test_levels_load_from_several_worlds_and_from_files_of_their_own(write):
    own = write("a/Hall.ldtkl", json.dumps(level("Hall", int_grid("A", "01"))))
    worlds = [
        {"identifier": "Day", "levels": [level("Hall", int_grid("A", "10"))]},
        {
            "identifier": "Night",
            "levels": [level("Hall") | {"layerInstances": None, "externalRelPath": "a/Hall.ldtkl"}],
        },
    ]
    file = write("a.ldtk", "\ufeff" + project(worlds=worlds))
    assert drawn(load_map(file, level="Night/Hall", blocked_layers=["A"])) == [".#"]
    assert drawn(load_map(own, blocked_layers=["A"])) == [".#"]
    with pytest.raises(ValueError, match="'Day/Hall', 'Night/Hall'"):
        load_map(file, level="Hall", blocked_layers=["A"])
    own.unlink()
    with pytest.raises(ValueError, match=r"its level .*Hall.ldtkl: No such file"):
        load_map(file, level="Night/Hall", blocked_layers=["A"])


def test_cells_lie_in_the_levels_pixels_even_if_it_ends_within_a_row(write):
    file = write("a.ldtk", project(level("Hall", int_grid("A", "00 00", offset=(3, 1)), height=12)))
    assert load_map(file, blocked_layers=[], flip_y=False).to_world((1, 0)) == (15, 5)
    assert load_map(file, blocked_layers=[], scaling=2, origin=(100, 0)).to_world((1, 0)) == (
        130,
        14,
    )


def test_the_finest_layer_that_counts_gives_the_cells(write):
    fine, coarse = int_grid("Fine", "0000 0001"), int_grid("Coarse", "10", size=16)
    file = write("a.ldtk", project(level("Hall", coarse, fine)))
    assert drawn(load_map(file, blocked_layers=["Fine", "Coarse"])) == ["##..", "##.#"]
    assert drawn(load_map(file, blocked_layers=["Coarse"])) == ["#."]


def test_entities_and_tiles_can_be_walls(write):
    door = {"__identifier": "Door", "__tags": ["solid"], "__pivot": [0.5, 1], "px": [12, 16]}
    hero = {"__identifier": "Hero", "__pivot": [0, 0], "px": [0, 0]}
    entities = [each | {"width": 8, "height": 16} for each in (door, hero)]
    layers = [
        layer("Things", "Entities", 3, 2, entityInstances=entities),
        layer("Trees", "Tiles", 3, 2, offset=(8, 0), gridTiles=[{"px": [8, 8]}]),
        int_grid("A", "000 000", autoLayerTiles=[{"px": [0, 0]}]),
    ]
    file = write("a.ldtk", project(level("Hall", *layers)))
    for name in "Door", "solid":
        assert drawn(load_map(file, blocked_objects=[name])) == [".#.", ".#."]
    assert drawn(load_map(file, blocked_layers=["Things"])) == ["##.", "##."]
    assert drawn(load_map(file, blocked_layers=["Trees", "A"])) == ["...", "..#"]


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        (ONE, {}, r"nothing says what blocks.*'Solid'.*2: 'water'"),
        (ONE, {"blocked_layers": ["solid"]}, "Did you mean 'Solid'"),
        (ONE, {"legend": {"watr": 1}}, "Did you mean 'water'"),
        (ONE, {"blocked_objects": ["Door"]}, "unknown entity or tag 'Door'"),
        (two_levels(), {}, r"several levels.*'Hall', 'Yard'"),
        (two_levels(), {"level": "yard"}, "Did you mean 'Yard'"),
        (
            ONE.replace("[0, 2,", "[2,"),
            {},
            "layer 'Solid': it should hold 3 × 2 values, but holds 5",
        ),
        (ONE.replace("intGridCsv", "intGrid"), {}, "the field 'intGridCsv' is missing"),
        (ONE.replace('"__cWid": 3', '"__cWid": 9000'), {}, "too large"),
        (project(7), {}, "not as LDtk saves"),
        (project(level("Hall")), {}, "no layers"),
        ("{\n]", {}, "line 2: this is not JSON"),
        ("[]", {}, "neither an LDtk project"),
    ],
    ids=range(13),
)
def test_a_bad_project_or_option_gets_the_file_and_the_cause(write, text, options, message):
    with pytest.raises(ValueError, match=f"a.ldtk: .*{message}"):
        load_map(write("a.ldtk", text), **options)


def test_a_project_saved_as_json_is_recognised(write):
    file = write("a.json", ONE)
    with pytest.raises(ValueError, match="give the format 'ldtk'"):
        load_map(file)
    assert drawn(load_map(file, format="ldtk", legend={1: 0})) == ["...", "#.."]

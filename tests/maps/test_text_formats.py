import subprocess
import sys
from pathlib import Path

import pytest

from pathplugin import Grid, HexGrid, Profile, find_path, load_map
from tests.maps.drawing import drawn

CLEAN = {
    "a.txt": ".#.\n.#3\n",
    "a.csv": "1,0,1\n1,0,3\n",
    "a.map": "type octile\nheight 2\nwidth 3\nmap\n.@G\nST3\n",
}
SAVED = {
    "clean": lambda text: text,
    "crlf": lambda text: text.replace("\n", "\r\n"),
    "cr": lambda text: text.replace("\n", "\r"),
    "bom": lambda text: "\ufeff" + text,
    "blank lines around": lambda text: f"\n{text}\n  \n",
    "no last newline": str.rstrip,
    "trailing spaces": lambda text: text.replace("\n", "  \n"),
}


@pytest.mark.parametrize("name", CLEAN)
@pytest.mark.parametrize("form", SAVED)
def test_files_as_people_save_them_read_like_clean_ones(write, name, form):
    file = write(name.upper(), SAVED[form](CLEAN[name]))
    assert drawn(load_map(str(file))) == [".#.", ".#3"]


@pytest.mark.parametrize(
    "text",
    [
        "1;0;1\n1;0;2,5\n",
        "1\t0\t1\n1\t0\t2.5\n",
        "1  0 1\n 1 0 2.5e0\n",
        '"1","0","1"\n"1", "0", "2,5"\n',
        "sep=;\n1;0;1\n1;0;2.5\n",
        "1,-1,1,\n1,inf,2.5\n,,,\n",
        "TRUE,FALSE,TRUE\r\r\n1,0,2.5\r\r\n",
    ],
)
def test_csv_dialects_read_alike(write, text):
    assert drawn(load_map(write("a.csv", text))) == [".#.", ".#2.5"]


@pytest.mark.parametrize(
    ("name", "contents", "message"),
    [
        ("a.txt", "...\n..\n", "line 2 has 2 cells"),
        ("a.txt", "...\n.x.\n", "line 2, column 2: unknown character 'x'"),
        ("a.txt", "...\n".encode("utf-16"), "line 1 is not UTF-8"),
        ("a.txt", "\n", "empty"),
        ("a.csv", "", "empty"),
        ("a.csv", "1,1\n1\n", "line 2: it has 1 cells, but line 1 has 2"),
        ("a.csv", "x,y\n1,1\n", "line 1: column 1: 'x' is not a cost"),
        ("a.csv", "1,1,1\n1,,1\n", "line 2: column 2: '' is not a cost"),
        ("a.csv", "1,1\n,\n1,1\n", "line 2: its cells are empty"),
        ("a.csv", "1,1\n1,nan\n", "line 2: column 2: 'nan'"),
        ("a.csv", "1;1,234\n", "line 1: '1,234' is ambiguous"),
        ("a.csv", "1;2,5\n1.200;1\n", "line 2: '1.200' is ambiguous"),
        ("a.csv", "0,1,2,3,4,5,6,7\n1,1,1,1,1,1,1,1\n", "line 1: .* looks like a header"),
        ("a.map", "...\n", "line 1: a Moving AI header"),
        ("a.map", "height 1\nwidth 2\nmap\n.?\n", "line 4, column 2"),
        ("a.map", "height 2\nwidth 2\nmap\n..\n", "header says 2 × 2 cells.* there are 2 × 1"),
        ("a.lvl", "..\n", "extension '.lvl'"),
    ],
)
def test_a_bad_file_gets_its_name_line_and_cause(write, name, contents, message):
    with pytest.raises(ValueError, match=f"{name}: .*{message}"):
        load_map(write(name, contents))


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.map", "type octile\nheight 90000\nwidth 90000\nmap\n"),
        ("a.txt", "." * 8193),
        ("a.txt", ".\n" * 8193),
        ("a.csv", "1," * 8193),
        ("a.csv", "1\n" * 8193),
    ],
    ids=range(5),
)
def test_an_oversized_map_is_refused_early(write, refused_cheaply, name, text):
    with refused_cheaply():
        load_map(write(name, text))


@pytest.mark.parametrize(
    ("name", "text", "legend", "water"),
    [
        ("a.txt", ".~.", {"~": 0}, "~"),
        ("a.csv", "-1,7.0,-1", {-1: 1, 7: 0}, 7),
        ("a.csv", "land, sea ,land", {"land": 1, "sea": 0}, "sea"),
        ("a.map", "height 1\nwidth 3\nmap\n.W.", None, "W"),
    ],
)
def test_a_legends_keys_are_terrains_for_profiles(write, name, text, legend, water):
    grid = load_map(write(name, text), legend=legend)
    assert drawn(grid) == [".#."]
    assert find_path(grid, (0, 0), (2, 0), profile=Profile(terrain_costs={water: 4})).cost == 5


def test_a_csv_value_outside_the_legend_is_named(write):
    with pytest.raises(ValueError, match="line 2: column 1: unknown value '9'"):
        load_map(write("a.csv", "1\n9\n"), legend={1: 1})


@pytest.mark.parametrize(
    ("text", "sign"),
    [
        ("4,4,4\n4,-1,4\n", "line 2 holds -1"),
        ("4;4;4\r\n4; -1 ;4\r\n", "line 2 holds -1"),
        ("4,4,4,\n4,0,4", "every row but the last ends in a comma"),
        ("\ufeff4,4,4, \r\n4,0,4\r\n\r\n", "every row but the last ends in a comma"),
    ],
)
def test_a_csv_that_may_be_an_editors_layer_needs_a_word_from_the_user(write, text, sign):
    file = write("a.csv", text)
    with pytest.raises(ValueError, match=f"a.csv: .*{sign}.*legend.*default_cost.*as_costs"):
        load_map(file)
    assert drawn(load_map(file, as_costs=True)) == ["444", "4#4"]
    assert drawn(load_map(file, legend={-1: 1, 0: 1}, default_cost=0)) == ["###", "#.#"]


@pytest.mark.parametrize("text", ["2,0,\n2,2,\n", "2,-10\n2,2\n", "2.0,-1\n2,2\n", "2,0,\n2,2.0"])
def test_a_csv_that_no_editor_would_export_is_costs(write, text):
    assert drawn(load_map(write("a.csv", text))) == ["2#", "22"]


def test_a_flipped_tile_in_an_exported_layer_is_the_same_tile(write):
    file = write("a.csv", f"-1,7,{7 - 2**31},{7 + 2**30},{7 - 2**28},-7\n")
    assert drawn(load_map(file, legend={-1: 1, "7": 3}, default_cost=0)) == [".3333#"]


@pytest.mark.parametrize(
    ("name", "text", "legend", "other"),
    [
        ("a.txt", ".m#é\n", {"m": 3}, "é"),
        ("a.csv", "1,2,0,99\n", {1: 1, 2: 3, 0: 0}, 99),
        ("a.csv", "a,b,c,lava\n", {"a": 1, "b": 3, "c": 0}, "lava"),
        ("a.map", "height 1\nwidth 4\nmap\n.m@? \n", {"m": 3}, "?"),
    ],
)
def test_the_default_cost_is_for_the_rest_which_keep_their_ids(write, name, text, legend, other):
    grid = load_map(write(name, text), legend=legend, default_cost=7)
    assert (drawn(grid), grid.terrain_at((3, 0))) == ([".3#7"], other)


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        ("1", {"legend": {1: 1}, "as_costs": True}, "not both"),
        ("1", {"default_cost": 0}, "with no legend"),
        ("1", {"legend": {}, "default_cost": "high"}, "default_cost must be a number"),
        ("x,y\n1,2", {"legend": {1: 1}, "default_cost": 0}, "line 1: column 1: 'x' is no number"),
        ("1,,1", {"legend": {}, "default_cost": 1}, "column 2: the cell is empty"),
    ],
)
def test_options_that_leave_a_csv_in_doubt_are_refused(write, text, options, message):
    with pytest.raises(ValueError, match=message):
        load_map(write("a.csv", text), **options)


@pytest.mark.parametrize("options", [{"legend": {" ": 2}}, {"default_cost": 2}])
@pytest.mark.parametrize("text", [" # \n   \n###\n#  \n", " #\n\n###\n#\n\n"])
def test_spaces_with_a_cost_are_cells_and_fill_short_lines(write, text, options):
    assert drawn(load_map(write("a.txt", text), **options)) == ["2#2", "222", "###", "#22"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (" ##\n## \n", "line 2 has 2 cells.*give ' ' a cost in the legend"),
        ("  ###\n   ##\n", "line 2, column 3: unknown character ' '"),
    ],
)
def test_spaces_with_no_cost_never_shift_a_row(write, text, message):
    with pytest.raises(ValueError, match=message):
        load_map(write("a.txt", text))


def test_a_path_may_start_with_one_of_arcades_resource_handles(write, monkeypatch):
    arcade = pytest.importorskip("arcade")
    monkeypatch.setitem(arcade.resources.handles, "game", [write("a.txt", ".#").parent])
    assert drawn(load_map(":game:a.txt")) == drawn(load_map(Path(":game:/a.txt"))) == [".#"]
    for missing in ":game:b.txt", ":gmae:a.txt":
        with pytest.raises(FileNotFoundError):
            load_map(missing)
    monkeypatch.setitem(sys.modules, "arcade.resources", None)
    with pytest.raises(ValueError, match="needs Arcade"):
        load_map(":game:a.txt")


def test_world_options_reach_the_world(write):
    file = write("a.lvl", "..\n..\n")
    grid = load_map(file, format="text", diagonal="never", cell_size=10, flip_y=True)
    assert isinstance(grid, Grid)
    assert (grid.diagonal, grid.to_world((0, 0))) == ("never", (5, 15))
    assert isinstance(load_map(file, format="text", layout="even_q"), HexGrid)


def test_a_wrong_option_is_named(write):
    file = write("a.txt", ".")
    with pytest.raises(TypeError, match="Did you mean 'cell_size'"):
        load_map(file, cellsize=2)
    with pytest.raises(TypeError, match="blocked_layers does not apply"):
        load_map(file, blocked_layers=[])


def test_a_missing_file_is_not_found(tmp_path):
    with pytest.raises(FileNotFoundError):
        load_map(tmp_path / "nowhere.tmx")


def test_importing_the_loader_imports_no_file_library():
    heavy = "{'PIL', 'arcade', 'zstandard'}"
    code = f"import sys, pathplugin.maps; print({heavy} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"


def test_moving_ai_maps_give_their_published_lengths(data):
    files = sorted(data.glob("movingai/*/*.map"))
    assert files
    for file in files:
        grid = load_map(file)
        for line in file.with_suffix(".map.scen").read_text().strip().splitlines()[1::400]:
            *ends, length = line.split()[-5:]
            x, y, goal_x, goal_y = map(int, ends)
            cost = find_path(grid, (x, y), (goal_x, goal_y)).cost
            assert cost == pytest.approx(float(length), abs=0.006)

import itertools
import os
from pathlib import Path

import pytest
from arcade import key

from demo_game.lab.maps import Map
from demo_game.lab.model import ALGORITHMS, Lab

SMALL = "start 0 0\ngoal 2 1\n.f~\n#^.\n"


@pytest.fixture
def player(play):
    return play("lab")


def test_step_play_and_finish_the_race_of_three_tunnels(player):
    lab = player.scene.lab
    assert lab.tunnel_costs == {"Zig-zag road": 34, "Water": 123, "Forest and mountain": 66}
    player.press(key.N)
    player.push("Step")
    player.wait(1)
    assert (len(lab.runs[0].snapshot.closed), lab.runs[0].status) == (2, "in progress")
    player.slide("Nodes a second", 0)
    player.press(key.SPACE)
    player.wait(3.5)
    assert lab.runs[0].result.expanded == 5
    player.push("Finish")
    assert (lab.runs[0].status, lab.runs[0].result.cost) == ("complete", 34)


def test_painting_and_dragging_change_a_finished_path(player):
    lab = player.scene.lab
    player.press(key.ENTER)
    player.click(lab.grid.to_world((10, 1)))
    assert lab.runs[0].result.cost == 66
    player.push("Road")
    player.drag(*lab.grid.to_world([(3, 5), (17, 5)]))
    assert lab.runs[0].result.cost == 18
    player.drag(*lab.grid.to_world([(19, 5), (9, 5)]))
    player.drag(*lab.grid.to_world([(1, 5), (4, 5)]))
    assert (lab.map.start, lab.map.goal, lab.runs[0].result.cost) == ((4, 5), (9, 5), 5)
    player.drag(*lab.grid.to_world([(9, 5), (9, 6)]))
    assert lab.runs[0].status == "partial: goal blocked"


def test_thin_walls_and_danger_are_drawn_saved_and_erased(player):
    lab = player.scene.lab
    lab.open(Map.from_text("start 0 1\ngoal 4 1\n" + ".....\n" * 3))
    player.push("Never")
    player.press(key.ENTER)
    player.push("Thin wall")
    player.drag((2, 2.9), (2.1, 1.1))
    player.click((3.5, 1.1))
    assert lab.runs[0].result.cost == 6
    player.push("Danger")
    player.click(lab.grid.to_world((2, 2)))
    player.push("Sight line")
    player.push("Flee field")
    player.window.send("on_draw")
    assert lab.flight.path_from((3, 1)).nodes[-1].tolist() == [0, 0]
    player.push("Save")
    marks = "wall-east 1 0\nwall-east 1 1\nwall-south 3 1\ndanger 2 2\n"
    assert player.scene.file.read_text().endswith(f".....\n{marks}")
    player.push("Erase")
    player.drag((2.4, 0.5), (2, 1.5))
    assert lab.runs[0].result.cost == 4
    player.push("Load")
    player.press(key.ENTER)
    assert lab.runs[0].result.cost == 16


def test_the_other_presets_and_the_options(player):
    lab = player.scene.lab
    player.push("No solution")
    player.press(key.ENTER)
    assert lab.runs[0].status == "partial: unreachable"
    player.push("Flood fill beside")
    player.press(key.ENTER)
    player.window.send("on_draw")
    astar, flood = (run.result for run in lab.runs)
    assert astar.expanded < flood.expanded
    assert astar.cost <= flood.cost
    player.push("Accelerate")
    assert lab.runs[0].result.expanded < astar.expanded
    assert lab.runs[0].result.cost == pytest.approx(astar.cost)
    player.push("Never")
    assert lab.runs[0].result.cost > astar.cost
    player.push("Manhattan")
    player.push("Greedy")
    assert (lab.runs[0].name, lab.settings.heuristic_in_use) == ("Greedy", "manhattan")


def test_every_combination_of_options_steps_one_node_and_finds_the_goal():
    lab = Lab()
    heuristics = "auto", "octile", "manhattan", "euclidean", "zero"
    for algorithm, heuristic, diagonal, accelerate in itertools.product(
        ALGORITHMS, heuristics, ("never", "always"), (False, True)
    ):
        lab.restart()
        lab.choose(
            algorithm=algorithm, heuristic=heuristic, diagonal=diagonal, accelerate=accelerate
        )
        lab.step()
        assert lab.runs[0].result.expanded == 1
        lab.finish()
        assert lab.runs[0].status == "complete"


def test_shrinking_and_growing_the_map_loses_no_cells(player):
    lab = player.scene.lab
    before = lab.map.tiles.copy()
    player.slide("Width", 0)
    assert (lab.grid.width, lab.map.goal) == (2, (1, 5))
    player.slide("Width", 1)
    player.slide("Height", 1)
    player.window.send("on_draw")
    assert lab.map.tiles.shape == (200, 200)
    assert (lab.map.tiles[:10, :21] == before).all()


def test_save_and_load_lose_nothing_when_they_fail(player, monkeypatch):
    scene, lab = player.scene, player.scene.lab
    saved = lab.map.to_text()
    player.push("Load")
    assert "Could not load" in scene.note[0]
    player.push("Save")
    player.push("No solution")

    def full_disk(descriptor):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(os, "fsync", full_disk)
    player.push("Save")
    assert "No space left" in scene.note[0]
    assert {file.name for file in scene.file.parent.iterdir()} == {"map.txt", "pathplugin.toml"}
    player.push("Load")
    assert lab.map.to_text() == saved
    scene.file.write_text("nonsense")
    player.push("Load")
    assert "map.txt" in scene.note[0]
    assert lab.map.to_text() == saved


def test_a_bad_config_keeps_the_lab_open(play, tmp_path):
    player = play("lab", config=tmp_path / "missing.toml")
    player.press(key.TAB)
    assert "missing.toml" in player.scene.note[0]


def test_a_bom_crlf_and_blank_last_lines_read_as_a_clean_file(tmp_path):
    file = tmp_path / "map.txt"
    file.write_bytes(f"\ufeff{SMALL}\n \n".replace("\n", "\r\n").encode())
    assert Map.load(file).to_text() == SMALL


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "needs the lines"),
        (b"\xff\xfe", "not UTF-8"),
        (SMALL.replace("~", "?").encode(), "line 3 has '.'"),
        (SMALL.replace("#", "").encode(), "line 4 has 2 cells"),
        (SMALL.replace("goal 2", "goal 3").encode(), "outside the 3 × 2 map"),
        (SMALL.replace("start 0", "start -1").encode(), "must read 'start X Y'"),
        (f"{SMALL}danger 1 2".encode(), "line 5: the danger is outside"),
        (b"start 0 0\ngoal 0 0\n.", "from 2 to 200"),
    ],
)
def test_a_bad_map_names_the_file_and_the_fault(tmp_path, content, message):
    file = tmp_path / "map.txt"
    file.write_bytes(content)
    with pytest.raises(ValueError, match=f"map.txt: .*{message}"):
        Map.load(file)


def test_a_map_file_of_the_first_release_opens_whole(play):
    file = Path(__file__).parents[1] / "worlds" / "format_1" / "lab_map.txt"
    player = play("lab", map=file)
    player.push("Load")
    opened = player.scene.lab.map
    assert (opened.start, opened.goal) == ((1, 1), (8, 2))
    assert [*map("".join, opened.tiles)] == ["..........", "..ff#^^...", "..~~#.....", "....#....."]
    assert opened.to_text() == file.read_text()

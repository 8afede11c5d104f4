import itertools
import os
import subprocess
import sys
from pathlib import Path

import pytest
from PIL import Image

import demo_game
from demo_game.__main__ import main
from demo_game.options import Options
from demo_game.window import SMALLEST, DemoWindow
from pathplugin import SchedulerConfig


def run(folder, *arguments, without=()):
    environment = os.environ | {"PYTHONPATH": str(Path(demo_game.__file__).parent.parent)}
    return subprocess.run(
        [sys.executable, "-m", "demo_game", *arguments],
        cwd=folder,
        env={name: value for name, value in environment.items() if name not in without},
        capture_output=True,
        text=True,
    )


@pytest.mark.parametrize("scene", ["ocean", "lab"])
def test_each_scene_saves_a_screenshot_from_any_folder(tmp_path, scene):
    done = run(tmp_path, scene, "--frames", "3", "--screenshot", "out.png")
    assert done.returncode == 0, done.stderr
    assert "Warning" not in done.stderr
    with Image.open(tmp_path / "out.png") as picture:
        assert picture.size == (1280, 720)
        assert picture.getcolors(500) is None


@pytest.mark.parametrize(
    "arguments",
    ["--boats -1", "--boats 9000", "--size 5", "--frames 0", "--seed x", "--screenshot no/a.png"],
)
def test_a_bad_option_is_named(arguments, capsys):
    with pytest.raises(SystemExit):
        main(arguments.split())
    assert arguments.split()[0] in capsys.readouterr().err.splitlines()[-1]


def test_a_large_sea_comes_with_a_larger_budget():
    small, large = (SchedulerConfig.load(Options(size=size).config_file) for size in (192, 1024))
    assert small.node_budget < large.node_budget


def test_a_bad_config_is_named(tmp_path):
    file = tmp_path / "mine.toml"
    arguments = ["--config", str(file), "--frames", "1", "--size", "96"]
    with pytest.raises(SystemExit, match=r"mine\.toml"):
        main(arguments)
    file.write_text("[scheduler]\nnode_budget = 0")
    with pytest.raises(SystemExit, match=r"mine\.toml: node_budget"):
        main(arguments)


def test_no_display_gives_one_line_of_advice(tmp_path):
    done = run(tmp_path, "lab", "--frames", "1", without=("ARCADE_HEADLESS", "DISPLAY"))
    needs_x = sys.platform == "linux"
    assert done.returncode == needs_x
    assert ["no display" in line for line in done.stderr.splitlines()] == [True] * needs_x


def test_no_arcade_gives_one_line_of_advice(monkeypatch):
    monkeypatch.setitem(sys.modules, "arcade", None)
    with pytest.raises(SystemExit, match=r"^The demo needs Arcade: run pip install .*$"):
        main([])


def test_old_opengl_gives_one_line_of_advice(monkeypatch):
    def refuse(window, options):
        raise RuntimeError("Unable to create\na context")

    monkeypatch.setattr(DemoWindow, "__init__", refuse)
    with pytest.raises(SystemExit, match=r"^The demo needs OpenGL 3\.3: update .*$"):
        main(["--frames", "1"])


@pytest.mark.parametrize("name", ["ocean", "lab"])
def test_controls_fit_the_smallest_window(play, name):
    player = play(name)
    player.wait(0.1)  # the window announces its first size
    player.window.send("on_resize", *SMALLEST)
    for panel in player.scene.panels:
        assert panel.rect.right <= SMALLEST[0]
        assert panel.rect.top <= SMALLEST[1]
        for above, below in itertools.pairwise(panel):
            assert above.rect.right <= below.rect.left or above.rect.bottom >= below.rect.top
        for widget in panel:
            assert widget.rect.height >= 16
            assert widget.rect.bottom >= panel.rect.bottom
            assert player.window.canvas.text_width(widget.label, 12, bold=True) < widget.rect.width

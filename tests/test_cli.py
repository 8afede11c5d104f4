import errno
import json
import os
import subprocess
import sys

import pytest
from PIL import Image

from pathplugin import SchedulerConfig
from pathplugin.cli import main, tune
from pathplugin.cli.config_edit import write_settings
from pathplugin.cli.trials import Trial, recommended
from tests.maps import ldtk
from tests.maps.tiled import tmx


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "a.txt").write_text("..#.\n#.#.\n")
    return tmp_path


@pytest.fixture
def run(capsys):
    def run(line):
        code = main(line.split(" ") if line else [])
        return code, *capsys.readouterr()

    return run


@pytest.fixture
def steady_machine(monkeypatch):
    """On which a node takes exactly a microsecond."""
    monkeypatch.setattr(tune.Bench, "_tick_times", lambda self, budget: [budget / 1000])


def test_route_prints_the_path(run):
    assert run("route a.txt 0,0 1,1") == (0, "complete: cost 2, steps 2\n0,0 1,0 1,1\n", "")


def test_a_partial_route_is_not_success():
    command = [sys.executable, "-m", "pathplugin", "route", "a.txt", "0,0", "3,0", "--json"]
    library = {"PYTHONPATH": os.pathsep.join(sys.path)}
    done = subprocess.run(command, capture_output=True, env=os.environ | library)
    path = json.loads(done.stdout)
    assert (done.returncode, path["status"], path["reason"]) == (1, "partial", "unreachable")
    assert path["nodes"] == [[0, 0], [1, 0]]


def test_map_options_reach_the_loader(run):
    code, out, _ = run("route a.txt 0,0 3,1 --legend #=5 --diagonal never --json")
    assert (code, json.loads(out)["cost"]) == (0, 8)


MARKED = """<map width="3" height="2" tilewidth="8" tileheight="8">
<tileset firstgid="1" tilewidth="8" tileheight="8"><tile id="0">
<properties><property name="walk" value="false"/></properties>
<objectgroup><object width="8" height="8"/></objectgroup></tile></tileset>
<objectgroup><object name="crate" gid="1" x="8" y="8"/></objectgroup></map>"""


@pytest.mark.parametrize(
    ("name", "text", "flags"),
    [
        ("a.csv", "-1,5,-1\n-1,-1,-1", "--legend -1=1 --default-cost 0"),
        ("a.csv", "1,-1,1\n1,1,1", "--as-costs"),
        ("a.txt", "-x-\n---", "--legend -=1 --default-cost -1"),
        ("a.tmx", MARKED, "--blocked-object crate"),
        ("a.tmx", MARKED, "--passable-property walk"),
        ("a.tmx", MARKED, "--tile-shapes"),
        ("a.ldtk", ldtk.two_levels(), "--level Yard --legend 1=0"),
        ("a.ldtk", ldtk.two_levels(), "--level 1 --legend 1=0"),
    ],
    ids=range(8),
)
def test_each_way_to_mark_walls_has_a_flag_that_the_advice_names(run, folder, name, text, flags):
    (folder / name).write_text(text)
    code, _, advice = run(f"route {name} 0,0 2,0")
    assert (code, flags.split()[0] in advice) == (2, True)
    assert run(f"route {name} 0,0 2,0 {flags}")[1].startswith("complete: cost 4,")


@pytest.mark.parametrize("options", ["", " --layout odd_r"])
def test_the_picture_shows_walls_and_the_path_with_row_0_on_top(run, options):
    assert run("route a.txt 0,0 1,0 --png out.png" + options)[0] == 0
    with Image.open("out.png") as image:
        assert max(image.getpixel((22, 46))) < 80
        assert min(image.getpixel((118, 22))) > 200
        red, _, blue = image.getpixel((32, 18 if options else 16))
    assert blue > 2 * red


def test_the_picture_shows_thin_walls_and_a_path_over_a_seam(run, folder):
    wall = (
        '<objectgroup name="w"><object x="20"><polyline points="0,0 0,10"/></object></objectgroup>'
    )
    (folder / "a.tmx").write_text(tmx(wall, width=4, height=1))
    assert run("route a.tmx 1,0 2,0 --blocked-layer w --wrap x --png out.png")[0] == 0
    with Image.open("out.png") as image:
        assert max(image.getpixel((64, 16))) < 80
        assert image.getpixel((1, 16)) == image.getpixel((126, 16)) == (0x1F, 0x6F, 0xD0)


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("", "required"),
        ("route gone.txt 0,0 1,1", "gone.txt: No such file"),
        ("route a\x1b[2J\n.txt 0,0 1,1", r"a\x1b[2J\n.txt"),
        ("route a.txt 0,0 9,9", "outside the 4 × 2 grid"),
        ("route a.txt -1,0 0,0", "outside the 4 × 2 grid"),
        ("route a.txt 0,0 1.5,1", "two whole numbers"),
        ("route a.txt 0,0 1,1 --legend w", "KEY=COST"),
        ("route a.txt 0,0 1,1 --blocked-layer Walls", "does not apply"),
        ("route a.txt 0,0 1,1 --png a.txt", "would be overwritten"),
        ("route a.txt 0,0 1,1 --png no/a.png --json", "folder does not exist"),
        ("tune a.txt --frame-ms nan", "--frame-ms must be"),
        ("tune a.txt --workers -1", "workers must be"),
        ("tune a.txt --fps 0", "--fps must be"),
        ("tune a.txt --agents 0", "--agents must be"),
        ("tune a.txt --legend .=0", "every cell of the map is blocked"),
        ("tune a.txt --plot a.svg", "end its name in .png"),
        ("tune a.txt --write .", "not a file"),
    ],
)
def test_bad_input_gets_one_line_and_exit_code_2(run, line, message):
    code, out, error = run(line)
    assert (code, out, error.count("\n")) == (2, "", 1)
    assert message in error


def test_advice_names_flags_and_not_keywords(run, folder):
    (folder / "a.tmx").write_text('<map width="1" height="1" tilewidth="8" tileheight="8"/>')
    assert "--no-blocked-layers" in run("route a.tmx 0,0 0,0")[2]
    assert run("route a.tmx 0,0 0,0 --no-blocked-layers")[0] == 0


@pytest.mark.parametrize("command", ["route", "tune"])
def test_each_command_has_help(command, capsys):
    with pytest.raises(SystemExit, match="0"):
        main([command, "--help"])
    assert "--json" in capsys.readouterr().out


def test_tune_measures_rising_budgets_and_keeps_progress_off_stdout(run):
    code, out, progress = run("tune a.txt --frame-ms 0.3 --agents 50 --json")
    report = json.loads(out)
    trials = [Trial(**trial) for trial in report["trials"]]
    best = recommended(trials, 0.3)
    assert (code, report["node_budget"]) == ((0, best.node_budget) if best else (1, None))
    assert trials == sorted(trials)
    assert trials[0].mean_wait_ticks >= trials[-1].mean_wait_ticks >= 1
    assert "trying" in progress


@pytest.mark.usefixtures("steady_machine")
def test_tune_recommends_writes_and_plots_the_largest_budget_that_fits(run):
    code, out, _ = run("tune a.txt --frame-ms 2 --write game.toml --plot plot.png")
    assert (code, SchedulerConfig.load("game.toml").node_budget) == (0, 2000)
    assert [line.split()[0] for line in out.splitlines() if "<-" in line] == ["2,000"]
    with Image.open("plot.png") as image:
        assert (0x1A, 0x98, 0x50) in {colour for _, colour in image.getcolors(1 << 20)}


@pytest.mark.usefixtures("steady_machine")
def test_tune_with_workers_writes_them_too(run):
    assert (
        run("tune a.txt --workers 1 --fps 1000 --agents 5 --write game.toml --frame-ms 5")[0] == 0
    )
    assert SchedulerConfig.load("game.toml").workers == 1


@pytest.mark.usefixtures("steady_machine")
def test_when_no_budget_fits_tune_fails_and_writes_nothing(run, folder):
    code, out, _ = run("tune a.txt --frame-ms 0.0001 --agents 1 --write game.toml")
    assert (code, (folder / "game.toml").exists()) == (1, False)
    assert "No budget" in out


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
@pytest.mark.parametrize(
    ("before", "after"),
    [
        (
            "\ufeff# é\n[scheduler]\nnode_budget  = 5  # why\n\n[game]\nnode_budget = 1\n",
            "\ufeff# é\n[scheduler]\nnode_budget  = 70  # why\n\n[game]\nnode_budget = 1\n",
        ),
        ("[game]\nlives = 3\n", "[game]\nlives = 3\n\n[scheduler]\nnode_budget = 70\n"),
        (
            "[scheduler]\npolicy = 'fifo'\n\n[game]\n",
            "[scheduler]\npolicy = 'fifo'\nnode_budget = 70\n\n[game]\n",
        ),
        (
            "[scheduler]\nmax_results = 9  # a\n\n# Sound\n# effects\n[fx]\n",
            "[scheduler]\nmax_results = 9  # a\nnode_budget = 70\n\n# Sound\n# effects\n[fx]\n",
        ),
        ("[scheduler]\n# Units\n[[unit]]\n", "[scheduler]\nnode_budget = 70\n# Units\n[[unit]]\n"),
        (
            "scheduler.policy = 'fifo'\n\n# Sound\n[audio]\n",
            "scheduler.policy = 'fifo'\nscheduler.node_budget = 70\n\n# Sound\n[audio]\n",
        ),
        ("[scheduler]\npolicy = 'fifo'", "[scheduler]\npolicy = 'fifo'\nnode_budget = 70\n"),
        ("scheduler = { node_budget = 5 }\n", "scheduler = { node_budget = 70 }\n"),
    ],
)
def test_writing_keeps_the_rest_of_the_file(folder, before, after, newline):
    file = folder / "game.toml"
    file.write_bytes(before.replace("\n", newline).encode())
    write_settings(file, {"node_budget": 70})
    assert file.read_bytes() == after.replace("\n", newline).encode()


@pytest.mark.skipif(os.name == "nt", reason="links and modes differ")
def test_writing_keeps_links_and_permissions(folder):
    (folder / "real.toml").touch(0o600)
    (folder / "link.toml").symlink_to("real.toml")
    write_settings(folder / "link.toml", {"node_budget": 70})
    assert SchedulerConfig.load("real.toml").node_budget == 70
    assert (folder / "real.toml").stat().st_mode & 0o777 == 0o600


@pytest.mark.parametrize(
    "contents", [b"[scheduler", b"scheduler = 3", b"[scheduler]\npolcy = 'fifo'", b"# \xe9"]
)
def test_a_broken_config_is_reported_and_left_alone(run, folder, contents):
    (folder / "game.toml").write_bytes(contents)
    code, _, error = run("tune a.txt --write game.toml")
    assert (code, (folder / "game.toml").read_bytes()) == (2, contents)
    assert error.startswith("pathplugin: error: game.toml: ")


@pytest.mark.usefixtures("steady_machine")
def test_a_failed_write_loses_nothing(run, folder, monkeypatch):
    def fill_up(descriptor):
        raise OSError(errno.ENOSPC, "No space left on device")

    (folder / "game.toml").write_text("# mine\n")
    monkeypatch.setattr(os, "fsync", fill_up)
    code, _, error = run("tune a.txt --write game.toml")
    assert (code, (folder / "game.toml").read_text()) == (2, "# mine\n")
    assert "game.toml: No space left" in error
    assert sorted(os.listdir()) == ["a.txt", "game.toml"]

import json
import os
import re
import socket
import subprocess
import sys
from pathlib import Path

import pytest
from PIL import Image

ROOT = Path(__file__).parents[1]


@pytest.fixture
def start(tmp_path):
    """Starts an example, with no screen, away from the checkout."""
    started = []

    def start(name, *arguments):
        headless = {"ARCADE_HEADLESS": "1", "SDL_VIDEODRIVER": "dummy", "SDL_AUDIODRIVER": "dummy"}
        command = [sys.executable, ROOT / "examples" / name, *arguments]
        environment = os.environ | headless | {"PYTHONPATH": str(ROOT)}
        started.append(
            subprocess.Popen(
                command, cwd=tmp_path, env=environment, stdout=subprocess.PIPE, text=True
            )
        )
        return started[-1]

    yield start
    for process in started:
        with process:
            process.kill()


def output_of(process):
    output, _ = process.communicate(timeout=300)
    assert process.returncode == 0
    return output


def test_in_arcade_the_duck_swims_and_arrives_before_the_knight(start, tmp_path):
    output = output_of(start("arcade_tiled.py", "--frames", "400", "--screenshot", "out.png"))
    assert output.splitlines() == ["duck: arrived", "knight: arrived"]
    with Image.open(tmp_path / "out.png") as image:
        around_goal = image.crop((560, 240, 680, 360))
        assert (255, 255, 0) in {colour for _, colour in around_goal.getcolors(1 << 16)}


@pytest.mark.parametrize("fps", [10, 60])
def test_in_the_strategy_game_soldiers_form_up_hold_and_hunt_the_enemy_down(start, fps):
    output = output_of(start("arcade_strategy.py", "--frames", str(40 * fps), "--fps", str(fps)))
    assert output.splitlines() == [
        "selected: 9",
        "in formation: 60 by 60",
        "holding: 9",
        "Victory!",
    ]


def test_among_turned_walls_the_hero_goes_round_a_new_crate(start):
    assert output_of(start("arcade_navmesh.py", "--frames", "360")) == "hero: arrived\n"


def test_in_pygame_every_guard_reaches_the_next_post(start):
    output = output_of(start("pygame_frame_loop.py", "--frames", "250"))
    for guard, post in enumerate([(18, 1), (18, 10), (1, 10), (1, 1)]):
        assert f"guard {guard}, post {post}: arrived" in output


def test_polling_gets_every_answer_over_several_frames(start):
    answers = re.findall(r"frame (\d+): (\w+): (\w+)", output_of(start("polling_loop.py")))
    outcomes = {name: outcome for _, name, outcome in answers}
    assert outcomes == {"rat": "complete", "bat": "complete", "ghost": "unreachable"}
    assert int(answers[-1][0]) > 1


def test_the_server_answers_paths_and_mistakes(start):
    port = int(start("asyncio_server.py").stdout.readline().split()[-1])
    with socket.create_connection(("127.0.0.1", port), 60) as client, client.makefile() as replies:
        client.sendall(b"hello\n1 1 99 99\n1 1 23 14\n")
        nonsense, outside, path = (json.loads(replies.readline()) for _ in range(3))
    assert "four whole numbers" in nonsense["error"]
    assert "outside" in outside["error"]
    assert (path["status"], path["nodes"][0], path["nodes"][-1]) == ("complete", [1, 1], [23, 14])

import asyncio
import inspect
import subprocess
import sys

import arcade
import numpy as np
import pytest

from pathplugin import Grid, PathScheduler, Profile
from pathplugin.arcade import ArcadePlugin

GAME = """
import arcade, asyncio, pyglet
from pathplugin import Grid, PathScheduler
from pathplugin.arcade import ArcadePlugin

window = arcade.Window(64, 64)
plugin = ArcadePlugin(window, PathScheduler(Grid([[1] * 9], cell_size=8)))

async def sail():
    print(await plugin.add(arcade.Sprite(center_x=4, center_y=4), speed=900).go_to((60, 4)))
    plugin.scheduler.register().request_path((0, 0), (8, 0))
    {stop}

plugin.spawn(sail())
plugin.spawn(asyncio.sleep(3600))
{run}
"""


@pytest.fixture
def plugin():
    window = arcade.Window(64, 64, antialiasing=False)
    yield ArcadePlugin(window, PathScheduler(Grid(np.ones((8, 8)), cell_size=8)))
    window.close()


def frames(window, count):
    for _ in range(count):
        window.dispatch_event("on_update", 1 / 60)
        window.dispatch_events()


def test_a_sprite_follows_its_unit_even_if_a_view_swallows_updates(plugin):
    class Greedy(arcade.View):
        def on_update(self, delta_time):
            return True

    plugin.window.show_view(Greedy())
    sprite = arcade.Sprite(center_x=4, center_y=4)
    order = plugin.add(sprite, speed=60).go_to((4, 60))
    frames(plugin.window, 10)
    assert (*sprite.position, sprite.angle) == pytest.approx((4, 14, -90))
    assert plugin.scheduler.statistics().ticks == 10
    frames(plugin.window, 50)
    assert (order.result(), sprite.position) == ("arrived", (4, 60))


def test_a_killed_sprite_drops_its_unit(plugin):
    sprite = arcade.Sprite(center_x=4, center_y=4)
    order = plugin.add(sprite, speed=60).go_to((60, 60))
    frames(plugin.window, 2)
    sprite.kill()
    frames(plugin.window, 2)
    assert (order.result(), len(plugin.crowd)) == ("stopped", 0)


def test_closing_the_window_cancels_tasks_and_requests(plugin):
    future = plugin.scheduler.register().request_path((0, 0), (7, 7))
    order = plugin.add(arcade.Sprite(), speed=1).go_to((60, 60))
    plugin.window.close()
    assert (plugin.closed, future.cancelled(), order.result()) == (True, True, "stopped")


@pytest.mark.parametrize(
    ("run", "stop"),
    [("arcade.run()", "window.close()"), ("pyglet.app.run(None)", "arcade.exit()")],
)
def test_a_real_loop_runs_it_and_ends_without_a_warning(plugin, run, stop):
    command = [sys.executable, "-W", "error::RuntimeWarning", "-c", GAME.format(run=run, stop=stop)]
    game = subprocess.run(command, capture_output=True, text=True, timeout=120)
    assert (game.returncode, game.stdout, game.stderr) == (0, "arrived\n", "")


def test_a_sprite_is_in_place_when_its_order_calls_back(plugin):
    sprite = arcade.Sprite(center_x=4, center_y=4)
    unit = plugin.add(sprite, speed=500)
    unit.go_to((60, 4)).add_done_callback(lambda order: unit.remove())
    frames(plugin.window, 20)
    assert (unit.removed, sprite.position) == (True, (60, 4))


@pytest.mark.parametrize("whole_window", [False, True])
def test_a_coroutine_closes_another_plugin_or_the_window(plugin, whole_window):
    cave = ArcadePlugin(plugin.window, PathScheduler(Grid([[1, 1]])))
    sleeper = cave.spawn(asyncio.sleep(3600))

    async def leave():
        await plugin.next_frame()
        (plugin.window if whole_window else cave).close()
        return sleeper.cancelled()

    task = plugin.spawn(leave())
    for _ in range(2):
        plugin.window.dispatch_event("on_update", 1 / 60)
    assert (task.result(), cave.closed, plugin.closed) == (True, True, whole_window)


def test_a_plugin_that_raises_as_it_closes_keeps_no_other_open(plugin):
    async def untidy():
        try:
            await asyncio.sleep(3600)
        finally:
            raise KeyError("lost")

    cave = ArcadePlugin(plugin.window, PathScheduler(Grid([[1, 1]])))
    plugin.spawn(untidy())
    frames(plugin.window, 1)
    with pytest.raises(KeyError, match="lost"):
        plugin.window.close()
    assert cave.closed


def test_add_takes_every_setting_of_a_crowds_unit(plugin):
    settings = {"speed": 9, "radius": 2, "clearance": 1, "acceleration": 5, "turn_rate": 3}
    settings |= {"mass": 7, "team": "red", "layer": "air", "driven": True, "priority": 4}
    settings["profile"] = Profile(2)
    assert {*settings, "position"} == {*inspect.signature(plugin.crowd.add).parameters}
    unit = plugin.add(arcade.Sprite(center_x=20, center_y=20), **settings)
    assert {name: getattr(unit, name) for name in settings} == settings

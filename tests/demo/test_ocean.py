import math

import arcade
import numpy as np
import pytest
from arcade import key
from scipy.spatial.distance import pdist

from demo_game import theme
from demo_game.ocean import hud
from demo_game.ocean.boats import DINGHY, GALLEON
from demo_game.ocean.formation import ranks
from demo_game.ocean.islands import Terrain
from demo_game.ocean.mission import Stage


@pytest.fixture
def player(play):
    player = play("ocean")
    player.window.send("on_mouse_scroll", 400, 400, 0, -20)  # all of the sea is in view
    return player


def near(value):
    return pytest.approx(value, abs=0.5)


def terrain_under(game, points):
    x, y = np.asarray(points, int).reshape(-1, 2).T
    return game.sea.terrain[y, x]


def test_boats_trade_and_keep_to_water_that_is_deep_enough(player):
    game = player.scene.game
    galleons, dinghies = ([b.kind is kind for b in game.boats] for kind in (GALLEON, DINGHY))
    dinghy_in_shallows = False
    for _ in range(60):
        player.wait(0.5)
        under = terrain_under(game, game.crowd.positions)
        assert Terrain.LAND not in under
        assert not {Terrain.SHALLOWS, Terrain.SURF} & {*under[galleons]}
        dinghy_in_shallows |= Terrain.SHALLOWS in under[dinghies]
    assert dinghy_in_shallows
    assert sum(boat.voyages for boat in game.boats) > 30
    assert game.sea.waves.foam.max() > 0.1
    assert abs(game.sea.waves.height.mean()) < 0.05


def test_clicking_the_port_delivers_the_cargo(player):
    mission = player.scene.game.mission
    port = mission.port
    player.click(port.berth)
    player.wait_until(lambda: mission.delivered)
    assert (mission.missed, mission.gold > 0) == (0, True)
    assert mission.port is not port


def test_the_cargo_clock_starts_at_the_first_order(player):
    game, mission = player.scene.game, player.scene.game.mission
    player.wait(3)
    assert mission.seconds_left == mission.seconds_allowed
    player.click(game.flagship.unit.position)
    player.wait(3)
    assert mission.seconds_left == pytest.approx(mission.seconds_allowed - 3)


def test_a_voyage_is_lost_and_the_next_is_won(play):
    player = play("ocean", boats=0)
    game = player.scene.game
    lost = game.mission
    game.order([0], game.flagship.unit.position)
    player.wait_until(lambda: lost.is_over, seconds=90)
    game.order([0], lost.port.berth)
    player.wait(8)
    assert (lost.stage, lost.delivered, lost.missed, lost.gold) == (Stage.LOST, 0, 3, 0)
    pixels = np.asarray(player.window.picture())[100:300, :990]
    assert (pixels == theme.ALARM).all(axis=2).sum() > 100

    player.press(key.N)
    won = game.mission
    assert (won.stage, won.missed) == (Stage.WAITING, 0)
    for cargo in range(5):
        game.order([0], won.port.berth)
        player.wait_until(lambda cargo=cargo: won.delivered > cargo)
    assert (won.stage, won.delivered, won.missed) == (Stage.WON, 5, 0)


def test_no_name_lies_under_the_panel_or_the_contract(play, monkeypatch):
    player = play("ocean", boats=0)
    scene, tags = player.scene, {}
    view, port = scene.camera.rect, scene.game.mission.port
    monkeypatch.setattr(hud, "_draw_tag", lambda _, text, at, *style: tags.update({text: at}))
    scene.camera.zoom, half = 20, scene.canvas.text_width(port.name, 11, bold=True) / 2
    for pixel in [(view.right - 3, 300), (view.right + 200, 300), (150, view.top - 50), (2, 40)]:
        scene.camera.centre = port.berth - np.subtract(pixel, view.center) / 20
        tags.clear()
        hud.draw_ports(scene.canvas, scene.game, view)
        x, y = tags[port.name]
        assert view.left < x - half < x + half < scene.panels[0].rect.left
        assert view.bottom < y < view.top - (100 if x - half < 357 else 0)


def test_a_fleet_sails_at_one_speed_and_forms_ranks(play):
    player = play("ocean", boats=4, size=192)
    game, fleet = player.scene.game, [1, 2, 3, 4]
    for index in fleet:
        game.boats[index].unit.position = 4 + 5 * index, 4
    game.order(fleet, (70, 6))
    (order,) = {game.boats[index].unit.order for index in fleet}
    player.wait(3)
    assert np.hypot(*game.crowd.velocities[fleet].T).max() <= GALLEON.speed * 1.05
    player.wait_until(order.done)
    positions = game.crowd.positions[fleet]
    assert (order.result(), *positions.mean(axis=0)) == ("arrived", *map(near, (70, 6)))
    side = 1.1 * GALLEON.length
    assert sorted(pdist(positions)) == near([side] * 4 + [side * math.sqrt(2)] * 2)


def test_the_camera_follows_the_flagship_until_it_is_panned(play):
    player = play("ocean", boats=0, size=192)
    camera, unit = player.scene.camera, player.scene.game.flagship.unit
    before = camera.centre
    player.click(np.add(unit.position, (0, -38)))
    player.wait(4)
    assert camera.centre[1] < before[1] - 5
    player.drag_pixels((500, 380), (500, 100), arcade.MOUSE_BUTTON_RIGHT)
    panned = camera.centre.tolist()
    player.wait(1)
    assert camera.centre.tolist() == panned


def test_a_click_on_land_or_in_a_lagoon_gives_a_partial_path(play):
    player = play("ocean", size=192)  # whose lagoon has room for the flagship
    player.window.send("on_mouse_scroll", 400, 400, 0, -20)
    game = player.scene.game
    islands, unit = game.sea.islands, game.flagship.unit
    summit = np.unravel_index(islands.elevation.argmax(), islands.elevation.shape)[::-1]
    for target, reason in ((summit, "goal_blocked"), (islands.lagoons[0], "unreachable")):
        player.click(target)
        player.wait(1)
        assert (unit.path.status, unit.path.reason) == ("partial", reason)
        assert math.dist(unit.path.waypoints[-1], target) < 15
        cross = player.scene.camera.project(game.flagship.target)
        red, green, _ = player.window.picture().getpixel((cross[0], 720 - cross[1]))
        assert red > 240 > 140 > green


def test_a_selected_fleet_obeys_and_then_trades_again(player):
    scene, game = player.scene, player.scene.game
    inside = np.flatnonzero(game.crowd.positions[:, 1] < 20).tolist()
    player.drag((0.3, 20), (95.7, 0.3))
    assert scene.fleet == inside != []
    fleet, target = [game.boats[index] for index in inside], (48, 3)
    player.click(target)
    target, hull = fleet[0].target, game.lengths[inside].max()
    places = target + ranks(game.crowd.positions[inside], target, hull, game.sea.islands)
    player.wait_until(fleet[0].unit.order.done)
    assert np.linalg.norm(game.crowd.positions[inside] - places, axis=1).max() < hull
    player.wait_until(lambda: all(boat.target is None for boat in fleet))
    assert game.flagship.target is None
    player.press(key.ESCAPE)
    assert [game.boats[index] for index in scene.fleet] == [game.flagship]


def test_the_brush_raises_and_sinks_land(player):
    sea = player.scene.game.sea
    stroke, nodes = np.s_[3, 20:40], np.s_[7, 40:80]
    player.press(key.KEY_2)
    player.drag((20, 3), (40, 3))
    assert np.isinf(sea.grid.costs[stroke]).all()
    assert not sea.waves.water[nodes].any()
    player.push("Sink land")
    player.drag((20, 3), (40, 3))
    assert (sea.grid.costs[stroke] == 1).all()
    assert sea.waves.water[nodes].all()


def test_the_storm_drifts_and_paths_go_round_it(play):
    player = play("ocean", boats=0, size=192)
    game = player.scene.game
    sea, unit, before = game.sea, game.flagship.unit, game.sea.storm
    player.wait(4)
    assert math.dist(before, sea.storm) > 4
    stormy = sea.terrain == Terrain.STORM
    assert stormy[tuple(sea.storm.astype(int)[::-1])]
    assert (sea.grid.costs[stormy] > 1).all()
    beside = np.array([sea.storm_radius + 12, 0])
    unit.position = sea.storm - beside
    game.order([0], sea.storm + beside)
    player.wait(0.3)
    assert Terrain.STORM not in terrain_under(game, unit.path.nodes)


def test_pause_pan_and_zoom(player):
    scene, game = player.scene, player.scene.game
    player.wait(1)
    player.press(key.SPACE)
    positions, now = game.crowd.positions, game.clock.now
    player.wait(0.5)
    assert game.crowd.positions.tolist() == positions.tolist()
    assert game.clock.now == now
    player.press(key.SPACE)
    player.wait(0.2)
    assert game.crowd.positions.tolist() != positions.tolist()

    player.window.send("on_mouse_scroll", 500, 380, 0, 6)
    under, zoom = scene.camera.unproject((500, 380)), scene.camera.zoom
    player.window.send("on_mouse_scroll", 500, 380, 0, 2)
    assert scene.camera.zoom > zoom
    player.drag_pixels((500, 380), (540, 350), arcade.MOUSE_BUTTON_RIGHT)
    assert scene.camera.project(under) == pytest.approx((540, 350))


def test_the_budget_spreads_a_reroute_that_no_budget_does_at_once(player):
    scene, scheduler = player.scene, player.scene.plugin.scheduler
    _, nodes, queue, _ = scene.graphs.history
    player.wait(1)
    player.push("Textbook A*")
    player.push("FIFO")
    player.slide("Node budget", 0)
    assert (scheduler.config.node_budget, scheduler.config.policy) == (100, "fifo")
    player.push("Reroute all")
    assert scene.game.crowd.waiting.sum() > 20
    player.wait(0.5)
    assert nodes[-15:].max() == 100
    assert queue[-1] > 0
    player.push("No budget")
    player.wait(0.1)
    assert nodes[-3:].max() > 5000
    assert queue[-1] == 0
    player.press(key.B)
    assert scheduler.config.node_budget == 100


def test_workers_can_be_switched_on_and_off_under_way(player):
    crowd, scheduler = player.scene.game.crowd, player.scene.plugin.scheduler
    for button, workers in [("2 workers", 2), ("No threads", 0)]:
        before = scheduler.statistics().completed
        crowd.replan()
        player.push(button)
        player.wait(1)
        assert (scheduler.config.workers, crowd.waiting.sum() < 5) == (workers, True)
        assert scheduler.statistics().completed > before + 20


def test_the_graph_shows_the_storms_repairs_as_upkeep(play):
    player = play("ocean", boats=0)
    graphs = player.scene.graphs
    player.wait(3)
    assert graphs.upkeep.max() > 0
    assert graphs.upkeep.tolist() == graphs.history[1].tolist()


def test_saving_the_config_applies_it_and_a_broken_one_is_shown(player):
    scene = player.scene
    scene.config_file.path.write_text("[scheduler]\nnode_budget = 777\n")
    player.wait(0.1)
    assert scene.tuning.budget() == 777
    scene.config_file.path.write_text("[scheduler]\nnode_budgte = 5\n")
    player.wait(0.1)
    assert scene.tuning.budget() == 777
    assert "node_budgte" in scene.config_file.error
    pixels = np.asarray(player.window.picture())[400:, :990]
    assert (pixels == theme.ALARM).all(axis=2).sum() > 1000


def test_tab_changes_scene_and_the_ocean_waits(player):
    ocean = player.scene
    player.wait(1)
    player.press(key.TAB)
    positions = ocean.game.crowd.positions
    player.wait(1)
    assert player.scene.lab.runs[0].result.expanded > 0
    player.press(key.TAB)
    assert player.scene is ocean
    assert ocean.game.crowd.positions.tolist() == positions.tolist()
    player.wait(0.2)
    assert ocean.game.crowd.positions.tolist() != positions.tolist()


def test_draw_calls_do_not_grow_with_the_fleet(play, monkeypatch):
    calls, render = [], arcade.gl.Geometry.render
    monkeypatch.setattr(
        arcade.gl.Geometry, "render", lambda *a, **k: (calls.append(1), render(*a, **k))
    )
    player = play("ocean", boats=400)
    player.wait(0.5)
    calls.clear()
    player.window.send("on_draw")
    assert len(calls) == 4

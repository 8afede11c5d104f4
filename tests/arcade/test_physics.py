import math

import arcade
import pytest

from pathplugin import Grid, PathScheduler
from pathplugin.arcade import ArcadePlugin

ROOMS = """
..........
....#.....
....#.....
....#.....
....#.....
....#.....
"""
START, GOAL = (48, 144), (272, 144)
Engine = arcade.PymunkPhysicsEngine


class Game(arcade.Window):
    def __init__(self):
        super().__init__(320, 192, antialiasing=False)
        self.plugin = ArcadePlugin(self, PathScheduler(Grid.from_text(ROOMS, cell_size=32)))
        self.engine = Engine()
        for row in range(1, 6):
            self.box(32, self.plugin.scheduler.world.to_world((4, row)), body_type=Engine.STATIC)

    def box(self, side, position, **body):
        sprite = arcade.SpriteSolidColor(side, side, *position)
        self.engine.add_sprite(sprite, **body)
        return sprite

    def driven(self, position=START, body_type=Engine.DYNAMIC, **settings):
        sprite = self.box(16, position, body_type=body_type)
        settings = {"speed": 120, "radius": 12, "physics_engine": self.engine} | settings
        return sprite, self.plugin.add(sprite, **settings)

    def on_update(self, delta_time):
        self.engine.step(delta_time)

    def play(self, seconds, fps=60):
        for _ in range(round(seconds * fps)):
            self.dispatch_event("on_update", 1 / fps)
            self.dispatch_events()


@pytest.fixture
def game():
    game = Game()
    yield game
    game.close()


@pytest.mark.parametrize("fps", [10, 60, 144])
@pytest.mark.parametrize("body_type", [Engine.DYNAMIC, Engine.KINEMATIC])
@pytest.mark.parametrize("settings", [{}, {"acceleration": 400, "turn_rate": 6}])
def test_the_sprite_goes_round_the_wall_and_stops_at_its_goal(game, fps, body_type, settings):
    sprite, unit = game.driven(body_type=body_type, **settings)
    order, grid, arrivals = unit.go_to(GOAL), game.plugin.scheduler.world, []
    order.add_done_callback(lambda _: arrivals.append(math.dist(sprite.position, GOAL)))
    for _ in range(7 * fps):
        game.play(1 / fps, fps)
        x, y = grid.to_cell(sprite.position)
        assert grid.costs[y, x] == 1
    assert (order.result(), unit.driven) == ("arrived", True)
    assert max(*arrivals, math.dist(sprite.position, GOAL)) < 8
    assert game.engine.get_physics_object(sprite).body.velocity == (0, 0)


def test_an_order_waits_for_a_sprite_that_physics_holds_back(game):
    sprite, unit = game.driven()
    crate = game.box(60, (144, 10), body_type=Engine.STATIC)  # not on the grid
    order = unit.go_to(GOAL)
    game.play(10)
    assert (order.done(), sprite.center_x < 144) == (False, True)
    crate.kill()
    game.play(5)
    assert (order.result(), sprite.position) == ("arrived", pytest.approx(GOAL, abs=8))


@pytest.mark.parametrize(("facing", "angle"), [(0, 90), (90, 180), (None, 0)])
def test_the_sprite_faces_the_way_that_it_goes(game, facing, angle):
    sprite, unit = game.driven(facing=facing)
    unit.go_to((48, 20))
    game.play(0.5)
    assert sprite.angle == pytest.approx(angle)


@pytest.mark.parametrize("how", ["pause", "stop", "remove", "close"])
def test_the_body_does_not_coast(game, how):
    sprite, unit = game.driven()
    unit.go_to((48, 20))
    game.play(0.3)
    before = sprite.position
    halts = {"stop": unit.stop, "remove": unit.remove, "close": game.plugin.close}
    halts.get(how, lambda: setattr(game.plugin, "paused", True))()
    game.play(1)
    assert sprite.position == before != START


def test_a_killed_sprite_leaves_both_the_engine_and_the_crowd(game):
    sprite, unit = game.driven()
    order = unit.go_to(GOAL)
    game.play(0.2)
    sprite.kill()
    game.play(0.2)
    assert (order.result(), sprite in game.engine.sprites) == ("stopped", False)


def test_assigning_the_units_position_moves_the_body(game):
    sprite, unit = game.driven()
    unit.position = GOAL
    game.play(0.1)
    assert sprite.position == unit.position == GOAL


def test_a_unit_that_is_driven_no_more_carries_the_body(game):
    sprite, unit = game.driven()
    unit.driven = False
    order = unit.go_to(GOAL)
    game.play(5)
    assert (order.result(), sprite.position) == ("arrived", pytest.approx(GOAL))


def test_a_body_that_is_knocked_off_the_map_comes_back(game):
    sprite, unit = game.driven()
    order = unit.go_to(GOAL)
    game.engine.set_position(sprite, (-80, 144))
    game.play(7)
    assert (order.result(), sprite.position) == ("arrived", pytest.approx(GOAL, abs=8))


def test_mistakes_are_explained_and_add_no_unit(game):
    add, sprite = game.plugin.add, arcade.Sprite(center_x=48, center_y=48)
    with pytest.raises(TypeError, match=r"must be an arcade\.PymunkPhysicsEngine"):
        add(sprite, speed=1, physics_engine=arcade.PhysicsEngineSimple(sprite))
    with pytest.raises(ValueError, match="add_sprite"):
        add(sprite, speed=1, physics_engine=game.engine)
    with pytest.raises(ValueError, match="static body"):
        game.driven(body_type=Engine.STATIC)
    assert len(game.plugin.crowd) == 0


def test_forgetting_the_engine_gives_a_warning(game):
    with pytest.warns(RuntimeWarning, match="physics_engine="):
        game.driven(physics_engine=None)


def test_other_physics_can_drive_a_sprite(game):
    sprite = arcade.SpriteSolidColor(16, 16, *START)
    engine = arcade.PhysicsEngineSimple(sprite)
    unit = game.plugin.add(sprite, speed=120, radius=12, driven=True)
    order = unit.go_to(GOAL)
    for _ in range(300):
        game.play(1 / 60)
        sprite.change_x, sprite.change_y = (speed / 60 for speed in unit.desired_velocity)
        engine.update()
        unit.position = sprite.position
    assert (order.result(), sprite.position) == ("arrived", pytest.approx(GOAL, abs=8))

"""Sprites on floors and across seams, moved by the plugin or by Pymunk."""

import arcade
import numpy as np
import pytest

from pathplugin import Floors, Grid, HexGrid, PathScheduler
from pathplugin.arcade import ArcadePlugin

either_way = pytest.mark.parametrize("by_pymunk", [False, True])


class Game(arcade.Window):
    def start(self, world, by_pymunk):
        self.plugin = ArcadePlugin(self, PathScheduler(world))
        self.engine = arcade.PymunkPhysicsEngine() if by_pymunk else None

    def add(self, position, **settings):
        sprite = arcade.SpriteSolidColor(12, 12, *position)
        if self.engine:
            self.engine.add_sprite(sprite)
        settings |= {"speed": 120, "radius": 10, "physics_engine": self.engine}
        return sprite, self.plugin.add(sprite, **settings)

    def on_update(self, delta_time):
        if self.engine:
            self.engine.step(delta_time)

    def play(self, sprite, seconds, fps=60):
        track = []
        for _ in range(round(seconds * fps)):
            self.dispatch_event("on_update", 1 / fps)
            self.dispatch_events()
            track.append(sprite.position)
        return np.array(track)


@pytest.fixture(scope="module")
def window():
    window = Game(64, 64, antialiasing=False)
    yield window
    window.close()


@pytest.fixture
def game(window):
    yield window
    window.plugin.close()


def house(duration=0):
    world = Floors(np.ones((2, 4, 8)), cell_size=32)
    world.add_link((7, 0, 1), (5, 3, 0), 1, duration=duration)
    return world


@either_way
@pytest.mark.parametrize("kind", [Grid, HexGrid])
@pytest.mark.parametrize("fps", [10, 60, 144])
@pytest.mark.parametrize("ends", [((50, 40), (600, 400)), ((600, 400), (50, 40))])
def test_a_sprite_takes_the_short_way_across_seams(game, by_pymunk, kind, fps, ends):
    game.start(kind(np.ones((16, 20)), cell_size=32, wrap="xy"), by_pymunk)
    sprite, unit = game.add(ends[0])
    order, track = unit.go_to(ends[1]), game.play(sprite, 2, fps)
    assert (order.result(), sprite.position) == ("arrived", pytest.approx(ends[1], abs=4))
    assert (abs(np.diff(track, axis=0)) > 121 / fps).sum(axis=0).tolist() == [1, 1]


@either_way
@pytest.mark.parametrize("duration", [0, 0.5])
@pytest.mark.parametrize("fps", [10, 60, 144])
def test_a_sprite_starts_on_its_floor_and_takes_the_stairs(game, by_pymunk, duration, fps):
    game.start(house(duration), by_pymunk)
    (sprite, unit), links = game.add((48, 48), floor=1), []
    unit.on_link = lambda _, *ends: links.append(ends)
    assert unit.position == (48, 48, 1)
    order = unit.go_to((48, 80, 0))
    track = game.play(sprite, 4.5, fps)
    assert np.linalg.norm(track - (176, 112), axis=1).min() < 15  # the foot of the stairs
    assert (order.result(), links) == ("arrived", [((7, 0, 1), (5, 3, 0))])
    assert unit.position == pytest.approx((*sprite.position, 0))
    assert sprite.position == pytest.approx((48, 80), abs=4)


@either_way
def test_assigning_a_position_moves_a_sprite_to_another_floor(game, by_pymunk):
    game.start(house(), by_pymunk)
    sprite, unit = game.add((48, 48), floor=0)
    unit.position = 80, 48, 1
    game.play(sprite, 0.1)
    assert (unit.position, sprite.position) == ((80, 48, 1), (80, 48))


@pytest.mark.parametrize(
    ("world", "floor", "message"),
    [
        (house, None, "floor="),
        (house, 2, "no floor 2"),
        (house, 0.5, "floor"),
        (lambda: Grid(np.ones((4, 4)), cell_size=32), 0, "has no floors"),
    ],
)
def test_a_wrong_floor_is_explained_and_adds_no_unit(game, world, floor, message):
    game.start(world(), False)
    with pytest.raises(ValueError, match=message):
        game.add((48, 48), floor=floor)
    assert len(game.plugin.crowd) == 0

"""What ties a sprite to its unit."""

import math
from typing import Any

import arcade

from pathplugin.crowd.unit import Unit

_STILL = 0.0, 0.0


class Rider:
    """Poses as a physics engine, as those are what a sprite tells when it is killed."""

    __slots__ = ("facing", "sprite", "unit")

    def __init__(self, sprite: arcade.Sprite, unit: Unit, facing: float | None) -> None:
        self.sprite, self.unit, self.facing = sprite, unit, facing

    def pose(self, x: float, y: float, heading: float) -> None:
        self.sprite.position = x, y
        if self.facing is not None:
            self.sprite.angle = self.facing - heading  # Arcade's angles run clockwise

    def remove_sprite(self, sprite: arcade.Sprite) -> None:
        self.unit.remove()


class PymunkRider(Rider):
    """Steers a body. The game steps the engine, and that is what moves the sprite."""

    __slots__ = ("_body", "_is_outside", "_reported")

    def __init__(self, sprite: arcade.Sprite, unit: Unit, facing: float | None, body: Any) -> None:
        super().__init__(sprite, unit, facing)
        self._body, self._reported, self._is_outside = body, unit.position, False

    def report(self) -> None:
        """Tell the unit where the body is, unless the game has put the unit somewhere else."""
        unit, body = self.unit, self._body
        if unit.position != self._reported:
            body.position = unit.position[:2]
        elif unit.link:
            return
        try:
            unit.position, self._is_outside = (*body.position, *unit.position[2:]), False
        except ValueError:  # physics knows nothing of the world's edge
            self._is_outside = True
        if unit.position[:2] != body.position and not self._is_outside:  # nor of its seams
            body.position = unit.position[:2]
        self._reported = unit.position

    def steer(self, dt: float) -> None:
        """Give the body its velocity for a frame. In one of no time, it stands still."""
        unit, body = self.unit, self._body
        is_carried, self._reported = unit.position != self._reported, unit.position
        if is_carried or unit.link or not unit.driven:  # physics knows nothing of links
            body.position, body.velocity = unit.position[:2], _STILL
        elif dt == 0:
            body.velocity = _STILL
        elif self._is_outside:
            way_back = unit.position[:2] - body.position
            body.velocity = way_back / max(way_back.length / unit.speed, dt)
        else:
            body.velocity = unit.desired_velocity
        if self.facing is not None:
            body.angle, body.angular_velocity = unit.heading - math.radians(self.facing), 0

    def pose(self, x: float, y: float, heading: float) -> None:
        """The engine poses the sprite, and tells it how far it has moved."""

    def let_go(self) -> None:
        self._body.velocity = _STILL


def body_of(sprite: arcade.Sprite, engine: arcade.PymunkPhysicsEngine) -> Any:
    if not isinstance(engine, arcade.PymunkPhysicsEngine):
        raise TypeError(
            f"physics_engine must be an arcade.PymunkPhysicsEngine, not {engine!r}: "
            "for other physics, see driven=True"
        )
    if sprite not in engine.sprites:
        raise ValueError(f"{sprite!r} is not in the physics engine: call its add_sprite() first")
    if sprite not in engine.non_static_sprite_list:
        raise ValueError(f"{sprite!r} has a static body, which cannot move")
    return engine.get_physics_object(sprite).body


def is_moved_by_pymunk(sprite: arcade.Sprite) -> bool:
    return any(
        isinstance(engine, arcade.PymunkPhysicsEngine) and sprite in engine.non_static_sprite_list
        for engine in sprite.physics_engines
    )

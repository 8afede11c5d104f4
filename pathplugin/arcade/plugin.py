"""A frame loop and a crowd, tied to a window's updates and lifetime."""

import atexit
import math
from dataclasses import dataclass
from typing import Unpack

import arcade
import numpy as np

from pathplugin.arcade.window_hooks import hooks_of
from pathplugin.crowd.crowd import Crowd
from pathplugin.crowd.unit import Unit
from pathplugin.runtime import checks
from pathplugin.scheduling.frame_loop import FrameLoop
from pathplugin.scheduling.scheduler import PathScheduler, TickReport
from pathplugin.search.options import SearchOptions
from pathplugin.worlds.profile import Profile


class ArcadePlugin(FrameLoop):
    """Once a frame, before the game's own `on_update`: ticks, moves sprites and runs coroutines.

    Closing the window closes it. `options` are passed to the searches of its crowd.
    """

    def __init__(
        self, window: arcade.Window, scheduler: PathScheduler, **options: Unpack[SearchOptions]
    ) -> None:
        if not isinstance(window, arcade.Window):
            raise TypeError(f"window must be an arcade.Window, not {window!r}; a View has .window")
        self.crowd = Crowd(scheduler, **options)
        self.crowd.before_callbacks = self._show
        super().__init__(scheduler)
        self.window = window
        self.paused = False
        """Whether units stand still. Ticks and coroutines go on."""
        self._riders: dict[Unit, _Rider] = {}
        self._units: list[Unit] = []
        self._poses = np.empty((0, 3))  # of those units, as their sprites last got them
        self._hooks = hooks_of(window)
        self._hooks.listeners.append(self)
        atexit.register(self.close)  # arcade.exit() leaves the window open

    def add(
        self,
        sprite: arcade.Sprite,
        *,
        speed: float,
        radius: float = 0,
        turn_rate: float | None = None,
        profile: Profile | None = None,
        priority: float = 1.0,
        facing: float | None = 0,
    ) -> Unit:
        """A unit that moves a sprite, until the sprite is killed. See `Crowd.add`.

        `facing` is where the sprite's picture points, in degrees anticlockwise from the right:
        90 if it points up. With None, the sprite's angle is left alone.
        """
        self.check_open()
        if not isinstance(sprite, arcade.Sprite):
            raise TypeError(f"sprite must be an arcade.Sprite, not {sprite!r}")
        if any(
            isinstance(rider, _Rider) and not rider.unit.removed for rider in sprite.physics_engines
        ):
            raise ValueError(f"{sprite!r} has a unit already: remove() that one first")
        facing = None if facing is None else checks.finite("facing", facing)
        unit = self.crowd.add(
            sprite.position,
            speed=speed,
            radius=radius,
            turn_rate=turn_rate,
            profile=profile,
            priority=priority,
        )
        unit.heading = math.radians((facing or 0) - sprite.angle)
        self._riders[unit] = _Rider(sprite, unit, facing)
        sprite.register_physics_engine(self._riders[unit])
        return unit

    def update(self, dt: float) -> TickReport:
        """One frame. The window calls this."""
        self._hooks.updated = True
        return self.step(lambda: self._move(dt))

    def close(self) -> None:
        """Cancel every task and request, drop every unit, and let go of the window."""
        if self in self._hooks.listeners:
            self._hooks.listeners.remove(self)
            atexit.unregister(self.close)
        super().close()

    def on_closed(self) -> None:
        self.crowd.close()
        self._riders.clear()

    def _move(self, dt: float) -> None:
        crowd = self.crowd
        crowd.update(0.0 if self.paused else dt)
        units = crowd.units
        poses = np.column_stack([crowd.positions[:, :2], np.degrees(crowd.headings)])
        if units == self._units:
            moved = np.flatnonzero((poses != self._poses).any(axis=1))
        else:
            moved = np.arange(len(units))
            self._riders = {unit: rider for unit, rider in self._riders.items() if not unit.removed}
        self._units, self._poses = units, poses
        for index, x, y, heading in zip(moved.tolist(), *poses[moved].T.tolist(), strict=True):
            if rider := self._riders.get(units[index]):
                rider.pose(x, y, heading)

    def _show(self, unit: Unit) -> None:
        if (rider := self._riders.get(unit)) and not unit.removed:
            x, y = unit.position[:2]
            rider.pose(x, y, math.degrees(unit.heading))


@dataclass(slots=True)
class _Rider:
    """Poses as a physics engine, as those are what a sprite tells when it is killed."""

    sprite: arcade.Sprite
    unit: Unit
    facing: float | None

    def pose(self, x: float, y: float, heading: float) -> None:
        self.sprite.position = x, y
        if self.facing is not None:
            self.sprite.angle = self.facing - heading  # Arcade's angles run clockwise

    def remove_sprite(self, sprite: arcade.Sprite) -> None:
        self.unit.remove()

"""A frame loop and a crowd, tied to a window's updates and lifetime."""

import atexit
import math
import warnings
from typing import Unpack

import arcade
import numpy as np

from pathplugin.arcade.riders import PymunkRider, Rider, body_of, is_moved_by_pymunk
from pathplugin.arcade.window_hooks import hooks_of
from pathplugin.crowd.crowd import Crowd
from pathplugin.crowd.settings import Label
from pathplugin.crowd.unit import Unit
from pathplugin.runtime import checks
from pathplugin.scheduling.frame_loop import FrameLoop
from pathplugin.scheduling.scheduler import PathScheduler, TickReport
from pathplugin.search.options import SearchOptions
from pathplugin.worlds.floors import Floors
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
        self._riders: dict[Unit, Rider] = {}
        self._steered: dict[Unit, PymunkRider] = {}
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
        clearance: float | None = None,
        acceleration: float | None = None,
        turn_rate: float | None = None,
        mass: float | None = None,
        team: Label = 0,
        layer: Label = 0,
        driven: bool = False,
        profile: Profile | None = None,
        priority: float = 1.0,
        facing: float | None = 0,
        physics_engine: arcade.PymunkPhysicsEngine | None = None,
        floor: int | None = None,
    ) -> Unit:
        """A unit that moves a sprite, until the sprite is killed. See `Crowd.add`.

        Args:
            facing: Where the sprite's picture points, in degrees anticlockwise from the right:
                90 if it points up. With None, the sprite's angle is left alone.
            physics_engine: One that has the sprite already, and that the game steps. The unit is
                then driven: it sets the body's velocity, and is wherever the body gets to.
            floor: The one that it starts on, in a world of `Floors`.
        """
        self.check_open()
        if not isinstance(sprite, arcade.Sprite):
            raise TypeError(f"sprite must be an arcade.Sprite, not {sprite!r}")
        if any(
            isinstance(rider, Rider) and not rider.unit.removed for rider in sprite.physics_engines
        ):
            raise ValueError(f"{sprite!r} has a unit already: remove() that one first")
        if floor is None and isinstance(self.scheduler.world, Floors):
            raise ValueError("this world has floors: say which the sprite is on, with floor=")
        if floor is not None and not isinstance(self.scheduler.world, Floors):
            raise ValueError(f"floor is {floor!r}, but this world has no floors")
        facing = None if facing is None else checks.finite("facing", facing)
        body = None if physics_engine is None else body_of(sprite, physics_engine)
        driven = checks.flag("driven", driven) or body is not None
        if not driven and is_moved_by_pymunk(sprite):
            advice = "Pymunk will undo this sprite's moves: pass physics_engine= to add()"
            warnings.warn(advice, RuntimeWarning, stacklevel=2)
        x, y = sprite.position if body is None else body.position
        unit = self.crowd.add(
            (x, y) if floor is None else (x, y, floor),
            speed=speed,
            radius=radius,
            clearance=clearance,
            acceleration=acceleration,
            turn_rate=turn_rate,
            mass=mass,
            team=team,
            layer=layer,
            driven=driven,
            profile=profile,
            priority=priority,
        )
        unit.heading = math.radians((facing or 0) - sprite.angle)
        if body is None:
            self._riders[unit] = Rider(sprite, unit, facing)
        else:
            self._riders[unit] = self._steered[unit] = PymunkRider(sprite, unit, facing, body)
        sprite.register_physics_engine(self._riders[unit])
        return unit

    def update(self, dt: float) -> TickReport:
        """One frame. The window calls this."""
        self._hooks.updated = True
        return self.step(lambda: self._move(0.0 if self.paused else dt))

    def close(self) -> None:
        """Cancel every task and request, drop every unit, and let go of the window."""
        if self in self._hooks.listeners:
            self._hooks.listeners.remove(self)
            atexit.unregister(self.close)
        super().close()

    def on_closed(self) -> None:
        self.crowd.close()
        self._riders.clear()
        self._drop_removed_bodies()

    def _move(self, dt: float) -> None:
        self._drop_removed_bodies()
        for rider in self._steered.values():
            rider.report()
        self.crowd.update(dt)
        self._drop_removed_bodies()  # callbacks may have removed more
        for rider in self._steered.values():
            rider.steer(dt)
        self._pose_sprites()

    def _drop_removed_bodies(self) -> None:
        for unit in [unit for unit in self._steered if unit.removed]:
            self._steered.pop(unit).let_go()

    def _pose_sprites(self) -> None:
        crowd = self.crowd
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

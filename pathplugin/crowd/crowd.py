"""A crowd: units that ask a scheduler for their ways, and move together."""

import functools
from collections import deque
from collections.abc import Callable, Iterable
from typing import Any, Literal, Self, Unpack

import numpy as np
from numpy.typing import ArrayLike, NDArray

from pathplugin.crowd import commands, readings, saving
from pathplugin.crowd.book import OrderBook
from pathplugin.crowd.formations import check_formation, find_places
from pathplugin.crowd.orders import Order
from pathplugin.crowd.planning import Planner
from pathplugin.crowd.records import NO_QUARRY, STALE
from pathplugin.crowd.roster import Roster, Slots
from pathplugin.crowd.settings import Label, Settings, check_settings
from pathplugin.crowd.unit import Unit, check_options, read_goal, slot_of
from pathplugin.crowd.watching import Watcher
from pathplugin.jit import load_entries
from pathplugin.runtime import checks
from pathplugin.scheduling.ctrl_c import finish_despite_ctrl_c
from pathplugin.scheduling.futures import log
from pathplugin.scheduling.scheduler import PathScheduler
from pathplugin.search.options import SearchOptions
from pathplugin.worlds.profile import Profile
from pathplugin.worlds.stored import Stored
from pathplugin.worlds.world import World


def _equip(world: World) -> tuple[Roster, type[Planner]]:
    if world.is_graph or world.views.plain.topology.HAS_CELLS:
        return Roster(world), Planner
    from pathplugin.crowd.meshes.planning import MeshPlanner, MeshRoster

    return MeshRoster(world), MeshPlanner  # type: ignore[arg-type]


class Crowd(Stored):
    """Moves units, for any engine. It does not tick the scheduler.

    `options` are passed to every search. Making a crowd compiles or loads its kernels.
    """

    def __init__(self, scheduler: PathScheduler, **options: Unpack[SearchOptions]) -> None:
        if not isinstance(scheduler, PathScheduler):
            raise TypeError(f"scheduler must be a PathScheduler, not {scheduler!r}")
        self.scheduler, world = scheduler, scheduler.world
        self.before_callbacks: Callable[[Unit], object] | None = None
        """For an engine: it is told of each unit that the game's callbacks are about to hear of."""
        self._roster, planner = _equip(world)
        check_options(self._roster, options)
        self._book = OrderBook(self, scheduler, self._roster, planner)
        self._watcher = Watcher(self._roster)
        is_any_angle = not world.is_graph and getattr(world, "diagonal", None) != "never"
        self.options = {"smooth": is_any_angle} | options
        self._news: deque[tuple[Unit, Any]] = deque()  # with the ends of a link, or None
        self._is_updating = False
        load_entries(type(self._roster.topology), "crowd", without=planner.UNUSED)

    @property
    def options(self) -> Any:
        """A dict of search options. A change holds for the searches that follow it."""
        return self._book.planner.options

    @options.setter
    def options(self, options: Any) -> None:
        self._book.planner.options = options

    def add(
        self,
        position: ArrayLike,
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
    ) -> Unit:
        """A new unit, standing still. Each setting can be assigned to it later.

        Args:
            speed: World units a second, on cells that cost 1.
            radius: Units with one keep out of each other's way, except on graphs.
            clearance: How far its centre stays from walls. By default, its radius.
            acceleration: World units a second, each second. With None it has no limit.
            turn_rate: Radians a second. With None it turns on the spot.
            mass: The lighter of two is nudged more. By default, its area in cells.
            team: It nudges only its own team aside. To others it is solid.
            layer: Units on different layers ignore each other.
            driven: The game moves it: it assigns `position`, and reads `desired_velocity`.
            priority: Its share of the scheduler's budget, and its right of way.
        """
        given = Settings(
            speed, radius, clearance, acceleration, turn_rate, mass, team, layer, driven, profile,
            priority,
        )  # fmt: skip
        return self._enrol([position], [check_settings(given._asdict())])[0]

    def add_many(self, positions: ArrayLike, *, speed: ArrayLike, **settings: Any) -> list[Unit]:
        """Like `add`, for an array of positions. A setting is one value for all, or one each."""
        points = checks.points("positions", positions, self._roster.axes)
        if points.ndim != 2:
            raise ValueError(
                f"positions must be an array of points, not of the shape {points.shape}"
            )
        settings["speed"] = speed
        columns = {name: value for name, value in settings.items() if np.ndim(value)}
        for name, values in columns.items():
            if np.shape(values) != (len(points),):
                raise ValueError(
                    f"{name} must be one value, or one for each of the {len(points)} units, "
                    f"not of the shape {np.shape(values)}"
                )
        if not columns:
            rows = [check_settings(settings)] * len(points)
        else:
            varying = (
                dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)
            )
            rows = [check_settings(settings | row) for row in varying]
        return self._enrol([*map(tuple, points.tolist())], rows)

    def move(
        self,
        units: Iterable[Unit],
        point: ArrayLike | Unit,
        *,
        formation: Literal["keep"] | ArrayLike | None = None,
        within: float = 0.0,
        in_sight: bool = False,
        queue: bool = False,
        **options: Unpack[SearchOptions],
    ) -> Order:
        """One order for a group, whose units share a search. The rest is as for `Unit.go_to`.

        Args:
            formation: None packs them round the point, and `"keep"` keeps their arrangement. An
                array gives each unit's offset from the point. A formation keeps to the speed of
                its slowest unit.
        """
        slots = self._slots_of(units)
        goal = read_goal(self, slots, point, within, in_sight, options)
        shape = check_formation(formation, len(slots), self._roster.free_axes)
        if shape is not None and goal.quarry != NO_QUARRY:
            raise ValueError("a formation stands round a point, not round a unit")
        places = (
            None
            if shape is None
            else functools.partial(find_places, self._roster, slots, goal.point, shape)
        )
        return self._book.give(
            slots, goal._replace(formation=shape), checks.flag("queue", queue), places
        )

    def near(self, point: ArrayLike, distance: float) -> list[Unit]:
        """The units whose centres are within a distance of a point, nearest first."""
        roster = self._roster
        place, slots = roster.read_point(point), roster.slots
        distance = checks.at_least("distance", distance, 0)
        found, squares = np.empty_like(slots), np.empty(len(slots))
        count = readings.list_near(roster.units, slots, *place, distance, found, squares)
        return [
            roster.handles[slot] for slot in found[squares[:count].argsort(kind="stable")].tolist()
        ]

    def update(self, dt: float) -> None:
        """Move every unit on by `dt` seconds, and settle the orders that this ends."""
        dt = checks.at_least("dt", dt, 0)
        if self._is_updating:
            raise RuntimeError("update() is running already: do not call it from a callback")
        try:
            self._is_updating = True
            self._watcher.look()
            self._book.planner.take_answers()
            eventful = self._roster.advance(dt)
            if len(eventful) or self._roster.links.count:
                finish_despite_ctrl_c(functools.partial(self._hear, eventful))
            while self._news:
                self._tell(*self._news[0])
                self._news.popleft()
            self._book.settle_all()
        finally:
            self._is_updating = False

    def replan(self) -> None:
        """Have every unit with an order ask for its path again, as fast as ticks can answer."""
        commands.ask_again(self._roster.units, self._roster.slots, STALE)

    def close(self) -> None:
        """Remove every unit."""
        for unit in self.units:
            unit.remove()

    @property
    def units(self) -> list[Unit]:
        """In the order in which they were added, which is that of the arrays too."""
        return list(self._roster.handles.values())

    @property
    def positions(self) -> NDArray[np.float64]:
        """A new array with a row for each unit."""
        return self._roster.positions(self._roster.slots)

    @property
    def headings(self) -> NDArray[np.float64]:
        angles = np.empty(len(self))
        readings.list_headings(self._roster.units, self._roster.slots, angles)
        return angles

    @property
    def velocities(self) -> NDArray[np.float64]:
        return self._velocities(is_desired=False)

    @property
    def desired_velocities(self) -> NDArray[np.float64]:
        return self._velocities(is_desired=True)

    @property
    def waiting(self) -> NDArray[np.bool_]:
        """For each unit, whether it waits for a path."""
        return self._roster.column("tasks", "asking")[self._roster.slots]

    def routes(self) -> NDArray[np.float64]:
        """Every leg that any unit has yet to go, as an array `[leg, end, axis]`, for drawing."""
        points, walked = self._roster.ways(self._roster.slots)
        ends, points = np.flatnonzero(walked), points[:, : 2 + self._roster.has_floors]
        return np.stack([points[ends - 1], points[ends]], axis=1)

    def __len__(self) -> int:
        return len(self._roster.handles)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def to_data(self) -> dict[str, Any]:
        """A copy has a scheduler of its own."""
        setting = {"world": self.scheduler.world, "config": self.scheduler.config}
        return setting | {"options": self.options, "crowd": saving.save(self._roster, self._book)}

    def from_data(self, **data: Any) -> None:
        Crowd.__init__(self, PathScheduler(data["world"], data["config"]), **data["options"])
        saving.restore(self._roster, self._book, data["crowd"])

    def _enrol(self, positions: list[Any], rows: list[Settings]) -> list[Unit]:
        """All is checked before any unit is added."""
        if self.scheduler.closed:
            raise RuntimeError("the scheduler is closed: make a new PathScheduler")
        roster, units = self._roster, []
        points = [*map(roster.locate, positions)]
        habitat_for = functools.cache(roster.habitat_for) if len(rows) > 1 else roster.habitat_for
        habitats = [*map(habitat_for, rows)]
        roster.reserve(len(self) + len(rows))
        for point, settings, habitat in zip(points, rows, habitats, strict=True):
            slot = roster.free_slot()
            units.append(Unit(self, slot))
            roster.add(slot, units[-1], point, settings, habitat)
        return units

    def _slots_of(self, units: Iterable[Unit]) -> list[int]:
        if not isinstance(units, Iterable):
            raise TypeError(f"units must be a list of units, not {units!r}")
        slots = [
            unit._slot if type(unit) is Unit and unit._crowd is self and not unit._remains
            else slot_of(self, unit)
            for unit in units
        ]  # fmt: skip
        if len(set(slots)) < len(slots):
            raise ValueError("the same unit is in the group twice")
        return slots

    def _velocities(self, is_desired: bool) -> NDArray[np.float64]:
        rows = np.empty((len(self), 2))
        readings.list_velocities(self._roster.units, self._roster.slots, is_desired, rows)
        return rows

    def _hear(self, eventful: Slots) -> None:
        roster, links = self._roster, self._roster.links
        cell, handles = roster.describe, roster.handles
        taken = links.array("taken")[: links.count].tolist()
        self._news += [
            (handles[slot], (cell(a), cell(b))) for slot, a, b in taken if slot in handles
        ]
        links.count = 0
        self._news += [(handles[slot], None) for slot in self._book.hear(eventful)]

    def _tell(self, unit: Unit, link: Any) -> None:
        if self.before_callbacks and not unit.removed:
            self.before_callbacks(unit)
        try:
            if link and unit.on_link:
                unit.on_link(unit, *link)
        except MemoryError:
            raise
        except Exception:
            log.exception("the callback %r raised", unit.on_link)

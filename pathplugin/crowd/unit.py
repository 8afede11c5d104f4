"""One unit of a crowd, as the game sees it."""

import math
from collections.abc import Callable
from typing import Any, Generic, NamedTuple, Protocol, TypeVar, Unpack

import numpy as np
from numpy.typing import ArrayLike, NDArray

from pathplugin.crowd import commands, readings
from pathplugin.crowd.book import OrderBook
from pathplugin.crowd.ground import NO_NODE
from pathplugin.crowd.orders import Goal, Order
from pathplugin.crowd.records import HOLDING, NO_QUARRY
from pathplugin.crowd.roster import Roster, as_slots
from pathplugin.crowd.settings import Label, Settings, check_setting
from pathplugin.runtime import checks
from pathplugin.search.options import SearchOptions
from pathplugin.search.results import PathResult
from pathplugin.worlds.cells import pair
from pathplugin.worlds.overlays import check_overlay
from pathplugin.worlds.profile import Profile
from pathplugin.worlds.stored import Stored

T = TypeVar("T")


class Link(NamedTuple):
    """A link that a unit is crossing. On a mesh, its ends are points."""

    kind: Any
    from_cell: tuple[int, int]
    to_cell: tuple[int, int]
    progress: float
    """From 0 to 1."""

    @property
    def ends(self) -> tuple[tuple[int, int], tuple[int, int]]:
        return self.from_cell, self.to_cell


class _Owner(Protocol):
    _roster: Roster
    _book: OrderBook


class _Setting(Generic[T]):
    """One of the arguments of `Crowd.add`. Assigning it takes effect."""

    def __set_name__(self, owner: type, name: str) -> None:
        self._name = name

    def __get__(self, unit: "Unit", owner: type) -> T:
        if unit is None:
            return self
        value: T = getattr(unit._settings(), self._name)
        return value

    def __set__(self, unit: "Unit", value: T | None) -> None:
        unit._configure(self._name, check_setting(self._name, value))


class _Clearance(_Setting[float]):
    def __get__(self, unit: "Unit", owner: type) -> float:
        return self if unit is None else unit._settings().kept_clearance()


class _Mass(_Setting[float]):
    def __get__(self, unit: "Unit", owner: type) -> float:
        return (
            self if unit is None else unit._settings().kept_mass(unit._crowd._roster.habitats.side)
        )


class Unit(Stored):
    """Made by `Crowd.add`. Everything is in world units and seconds."""

    # Ours are slots, so that `vars(unit)` holds only a game's attributes, which are stored too.
    __slots__ = ("__dict__", "__weakref__", "_crowd", "_remains", "_slot")

    on_link: Callable[["Unit", Any, Any], object] | None = None
    """Set this to be told `(unit, from_cell, to_cell)` each time the unit takes a link."""

    speed = _Setting[float]()
    radius = _Setting[float]()
    clearance = _Clearance()
    acceleration = _Setting[float | None]()
    turn_rate = _Setting[float | None]()
    mass = _Mass()
    team = _Setting[Label]()
    layer = _Setting[Label]()
    driven = _Setting[bool]()
    profile = _Setting[Profile | None]()
    priority = _Setting[float]()

    def __init__(self, crowd: _Owner, slot: int, remains: dict[str, Any] | None = None) -> None:
        self._crowd, self._slot = crowd, slot
        self._remains = remains  # what can still be read once it is removed

    def go_to(
        self, target: "ArrayLike | Unit", *, within: float = 0.0, in_sight: bool = False,
        queue: bool = False, **options: Unpack[SearchOptions],
    ) -> Order:  # fmt: skip
        """Set off for a point or another unit. Repeating an order gives the same `Order`.

        Args:
            within: It only has to get this near to the target, which may be in a wall.
            in_sight: There must also be no wall between it and the target.
            queue: Do this after its earlier orders, and not instead of them.
            options: For this order's searches.
        """
        self._check_present()
        book, slots = self._crowd._book, [self._slot]
        is_fixed = type(target) in (tuple, Unit) and "avoid" not in options
        words = (target, within, in_sight, queue, options) if is_fixed else None
        if words and (order := book.said_again(self._slot, words)):
            return order
        goal = read_goal(self._crowd, slots, target, within, in_sight, options)
        return book.give(slots, goal, checks.flag("queue", queue), words=words)

    def follow(
        self, other: "Unit", *, within: float, in_sight: bool = False, queue: bool = False,
        **options: Unpack[SearchOptions],
    ) -> Order:  # fmt: skip
        """Keep near another unit, until this is replaced or stopped, or the other is removed."""
        self._check_present()
        if not isinstance(other, Unit):
            raise TypeError(f"only a Unit can be followed, not {other!r}: for a point, use go_to")
        goal = read_goal(self._crowd, [self._slot], other, within, in_sight, options)
        return self._crowd._book.give(
            [self._slot], goal._replace(endless=True), checks.flag("queue", queue)
        )

    def stop(self) -> None:
        """Halt where it is. Its orders end as `"stopped"`."""
        self._check_present()
        self._crowd._book.stop([self._slot])

    def hold(self) -> None:
        """Stop, and let nothing move it until its next order."""
        self._check_present()
        self._crowd._book.stop([self._slot], holds=True)

    def push(self, velocity: ArrayLike) -> None:
        """A knock that fades. In the open, it carries the unit a quarter of `velocity`."""
        self._check_present()
        roster = self._crowd._roster
        if roster.world.is_graph:
            raise ValueError("a unit on a graph keeps to its edges, and cannot be pushed")
        x, y = pair("velocity", velocity)
        commands.knock(roster.units, self._slot, x, y)
        self._crowd._book.disturb(self._slot)

    def remove(self) -> None:
        """Stop, and leave the crowd for good. Removing it again does nothing."""
        if self._remains is None:
            settings = self._settings()._asdict()
            remains = {"position": self.position, "heading": self.heading, "settings": settings}
            self._crowd._book.remove(self._slot, lambda: setattr(self, "_remains", remains))

    @property
    def removed(self) -> bool:
        return self._remains is not None

    @property
    def position(self) -> Any:
        """`(x, y)`, with a third number on floors or a 3-D graph. Assigning it keeps the order."""
        if self._remains:
            return self._remains["position"]
        roster = self._crowd._roster
        return readings.position_of(roster.units, self._slot)[: roster.axes]

    @position.setter
    def position(self, point: ArrayLike) -> None:
        self._check_present()
        roster, book = self._crowd._roster, self._crowd._book
        place = roster.locate(point)
        if commands.place(
            roster.topology, roster.units, self._slot, *place, roster.node_near(place)
        ):
            book.planner.withdraw(self._slot)
            book.disturb(self._slot)

    @property
    def heading(self) -> float:
        """The way it faces, in radians from +x towards +y."""
        if self._remains:
            return float(self._remains["heading"])
        return readings.heading_of(self._crowd._roster.units, self._slot)

    @heading.setter
    def heading(self, angle: float) -> None:
        self._check_present()
        angle = checks.finite("heading", angle)
        commands.face(self._crowd._roster.units, self._slot, math.cos(angle), math.sin(angle))

    @property
    def velocity(self) -> tuple[float, float]:
        units = self._crowd._roster.units
        return (0.0, 0.0) if self._remains else readings.velocity_of(units, self._slot, False)

    @property
    def desired_velocity(self) -> tuple[float, float]:
        """The velocity that it is trying for. The game's physics gives this to a driven unit."""
        units = self._crowd._roster.units
        return (0.0, 0.0) if self._remains else readings.velocity_of(units, self._slot, True)

    @property
    def order(self) -> Order | None:
        """The one that it is carrying out."""
        errand = None if self._remains else self._crowd._book.current.get(self._slot)
        return errand.order if errand else None

    @property
    def holding(self) -> bool:
        return not self._remains and self._read("bodies", "state") == HOLDING

    @property
    def waiting(self) -> bool:
        """Whether it needs a path that has not come yet."""
        return not self._remains and self._read("tasks", "asking")

    @property
    def path(self) -> PathResult | None:
        """The last path that it was given for its order; in a group, the farthest member's."""
        return None if self._remains else self._crowd._book.planner.paths.get(self._slot)

    @property
    def waypoints(self) -> NDArray[np.float64]:
        """The points that it has yet to pass."""
        roster = self._crowd._roster
        return roster.ways(as_slots([] if self._remains else [self._slot]))[0][1:, : roster.axes]

    @property
    def link(self) -> Link | None:
        """The link that it is crossing."""
        if self._remains or not self._read("bodies", "aloft"):
            return None
        roster = self._crowd._roster
        crossing, cell = roster.units.crossings[self._slot], roster.describe
        if crossing.from_node == NO_NODE:
            return None
        details = roster.habitats.plain.view.link_details()[0].get(
            (crossing.from_node, crossing.to_node)
        )
        progress = max(crossing.elapsed - roster.units.ahead, 0) / crossing.duration
        return Link(
            details and details.kind, cell(crossing.from_node), cell(crossing.to_node), progress
        )

    def __repr__(self) -> str:
        return f"<Unit at {self.position}>"

    def to_data(self) -> dict[str, Any]:
        attributes = {name: value for name, value in vars(self).items() if name != "on_link"}
        ours = {"crowd": self._crowd, "slot": self._slot, "remains": self._remains}
        return ours | {"attributes": attributes}

    def from_data(self, **data: Any) -> None:
        vars(self).update(data.pop("attributes"))
        Unit.__init__(self, **data)

    def _read(self, record: str, field: str) -> Any:
        return self._crowd._roster.column(record, field).item(self._slot)

    def _settings(self) -> Settings:
        if self._remains:
            return Settings(**self._remains["settings"])
        return self._crowd._roster.settings[self._slot]

    def _configure(self, name: str, value: Any) -> None:
        self._check_present()
        roster, book, slot = self._crowd._roster, self._crowd._book, self._slot
        settings, habitat = roster.settings[slot]._replace(**{name: value}), roster.habitat_of[slot]
        if settings == roster.settings[slot]:
            return
        roster.configure(
            slot, settings, roster.habitat_for(settings) if name in _SHAPING else habitat
        )
        book.planner.reprioritise(slot)
        if roster.habitat_of[slot] is not habitat:
            book.planner.withdraw(slot)
            book.disturb(slot)

    def _check_present(self) -> None:
        if self._remains:
            raise RuntimeError("this unit has been removed from its crowd: add a new one")


_SHAPING = "radius", "clearance", "profile"


def slot_of(crowd: _Owner, unit: Unit) -> int:
    if not isinstance(unit, Unit):
        raise TypeError(f"expected a Unit, not {unit!r}")
    if unit._crowd is not crowd:
        raise ValueError(f"{unit!r} belongs to another crowd")
    unit._check_present()
    return unit._slot


def check_options(roster: Roster, options: Any) -> None:
    if "profile" in options:
        raise TypeError("a profile belongs to a unit: give it to add()")
    roster.check_plan({**options})
    numbering = roster.world.numbering
    avoided = check_overlay(numbering, options.get("avoid"), options.get("extra_costs"))
    if options.get("avoid") is not None:  # a copy, which can be compared and kept
        nodes = numbering.nodes(avoided).tolist()
        options["avoid"] = tuple(nodes if roster.world.is_graph else map(tuple, nodes))


def read_goal(
    crowd: _Owner, slots: list[int], target: Any, within: float, in_sight: bool, options: Any
) -> Goal:
    within, in_sight = checks.at_least("within", within, 0), checks.flag("in_sight", in_sight)
    if options:
        check_options(crowd._roster, merged := crowd._book.planner.options | options)
        options = {name: merged[name] for name in options}
    if not isinstance(target, Unit):
        return Goal(
            crowd._roster.locate(target), NO_QUARRY, within, in_sight, options=options or None
        )
    if (quarry := slot_of(crowd, target)) in slots:
        raise ValueError("a unit cannot go after itself")
    return Goal((0.0, 0.0, 0.0), quarry, within, in_sight, options=options or None)

"""A crowd: units that ask a scheduler for their paths, and move together."""

import contextlib
import functools
import itertools
import math
from collections import OrderedDict
from collections.abc import Callable
from typing import Any, Self, Unpack
from weakref import WeakValueDictionary

import numpy as np
from numpy.typing import ArrayLike, NDArray

from pathplugin import checks
from pathplugin.crowd.unit import Unit
from pathplugin.kernels import crowd as motion
from pathplugin.kernels import routes
from pathplugin.kernels.avoidance import MOST_CONTACTS, MOST_NEIGHBOURS, Body, Contact, Surroundings
from pathplugin.kernels.compiler import load_entries
from pathplugin.kernels.walkers import Berth, Walker
from pathplugin.scheduling.scheduler import PathScheduler, QueueFullError
from pathplugin.search.options import SearchOptions, make_plan
from pathplugin.worlds.chart import Chart
from pathplugin.worlds.profile import Profile

_REQUEST_WORK = 150  # in nodes: an update asks for no more new paths than a tick could deliver
_WAITERS_POLLED, _EARLY_STARTS = 256, 8  # in one update


class Crowd:
    """Moves units along smoothed paths, for any engine. It does not tick the scheduler.

    An edit replans just the units whose remaining way it blocks or makes dearer. `options` are
    passed to every search. Making a crowd compiles or loads its kernels.
    """

    def __init__(self, scheduler: PathScheduler, **options: Unpack[SearchOptions]) -> None:
        if not isinstance(scheduler, PathScheduler):
            raise TypeError(f"scheduler must be a PathScheduler, not {scheduler!r}")
        if "profile" in options:
            raise TypeError("a profile belongs to a unit: give it to add()")
        make_plan(scheduler.world._chart.kind, {**options})
        self.scheduler = scheduler
        self.options: Any = {"smooth": not scheduler.world.is_graph} | options
        self._units: dict[Unit, int] = {}  # and their walkers' addresses
        self._by_chart: dict[Chart, dict[Unit, int]] = {}
        self._roster: _Roster | None = None
        self._versions: dict[Chart, int] = {}  # of each chart, when its edits were last looked at
        self._waiting: OrderedDict[Unit, None] = OrderedDict()
        self._answered: OrderedDict[Unit, None] = OrderedDict()
        self._to_replan: OrderedDict[Unit, None] = OrderedDict()
        self._berths: WeakValueDictionary[Any, Berth] = WeakValueDictionary()
        # Side by side in memory, a large crowd's walkers take fewer cache misses.
        self._new_walkers = (walker for _ in itertools.count() for walker in (Walker * 128)())
        self._show: Callable[[Unit], None] = lambda unit: None  # before callbacks hear of it
        self._updating = False
        load_entries(motion, routes)

    def add(
        self,
        position: ArrayLike,
        *,
        speed: float,
        radius: float = 0,
        turn_rate: float | None = None,
        profile: Profile | None = None,
        priority: float = 1.0,
    ) -> Unit:
        """A new unit, standing still.

        Args:
            speed: World units a second, on cells that cost 1.
            radius: Units with one keep out of each other's way, except on graphs.
            turn_rate: Radians a second. With None it turns on the spot.
            priority: Its share of the scheduler's budget, and its right of way.
        """
        walker = next(self._new_walkers)
        walker.speed, walker.facing_x = checks.positive("speed", speed), 1
        walker.radius = checks.at_least("radius", radius, 0) * (not self.scheduler.world.is_graph)
        walker.turn_rate = (
            math.inf if turn_rate is None else checks.positive("turn_rate", turn_rate)
        )
        agent = self.scheduler.register(priority=priority, profile=profile)
        unit = Unit(self, agent, walker, position)
        walker.priority = agent.priority
        self._units[unit] = self._by_chart.setdefault(unit._chart, {})[unit] = unit._address
        self._versions.setdefault(unit._chart, unit._chart.version)
        self._roster = None
        return unit

    def update(self, dt: float) -> None:
        """Move every unit on by `dt` seconds, and settle the orders that this ends."""
        dt = checks.at_least("dt", dt, 0)
        if self._updating:
            raise RuntimeError("update() is running already: do not call it from a callback")
        self._updating = True
        try:
            while self._answered:
                next(iter(self._answered))._take_answer()
            self._start_some_early()
            self._flag_edited_routes()
            roster = self._current_roster()
            count = motion.move_all(roster.around, roster.addresses, dt, roster.eventful)
            for index in sorted(roster.eventful[:count].tolist()):
                self._show(roster.units[index])
                roster.units[index]._handle_events()
            self._ask_again()
        finally:
            self._updating = False

    def replan(self) -> None:
        """Have every unit with an order ask for its path again, as fast as ticks can answer."""
        for unit in self._units:
            self._replan_soon(unit)

    def close(self) -> None:
        """Remove every unit."""
        for unit in self.units:
            unit.remove()

    @property
    def units(self) -> list[Unit]:
        """In the order in which they were added, which is that of the arrays too."""
        return list(self._units)

    @property
    def positions(self) -> NDArray[np.float64]:
        """A new array with a row for each unit."""
        return self._export()[:, : self.scheduler.world._axes].copy()

    @property
    def headings(self) -> NDArray[np.float64]:
        table = self._export()
        return np.arctan2(table[:, 4], table[:, 3])

    @property
    def velocities(self) -> NDArray[np.float64]:
        return self._export()[:, 5:].copy()

    @property
    def waiting(self) -> NDArray[np.bool_]:
        """For each unit, whether it waits for a path."""
        places, waiting = self._current_roster().places, np.zeros(len(self._units), np.bool_)
        waiting[[places[unit] for unit in (*self._waiting, *self._to_replan)]] = True
        return waiting

    def routes(self) -> NDArray[np.float64]:
        """Every leg that any unit has yet to go, as an array `[leg, end, axis]`, for drawing."""
        addresses = self._current_roster().addresses
        ends = np.empty((routes.export_legs(addresses, np.empty(0)), 2, 2))
        routes.export_legs(addresses, ends)
        return ends

    def __len__(self) -> int:
        return len(self._units)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def _export(self) -> NDArray[np.float64]:
        table = np.empty((len(self._units), motion.EXPORTED))
        motion.export_all(self._current_roster().addresses, table)
        return table

    def _current_roster(self) -> "_Roster":
        if self._roster is None:
            self._roster = _Roster(self._units)
        return self._roster

    def _flag_edited_routes(self) -> None:
        for chart, version in self._versions.items():
            if version == chart.version:
                continue
            edits, self._versions[chart] = chart.edits_since(version), chart.version
            if edits is None:
                self.replan()
                continue
            worsened = np.concatenate([edit.worsened for edit in edits])
            if len(worsened):
                walkers = _addresses(self._by_chart[chart])
                routes.flag_worsened(walkers, chart.layer, chart.version, worsened, chart.marks)
            if any(edit.opened for edit in edits):
                for unit in self._by_chart[chart]:
                    if unit._falls_short():
                        self._replan_soon(unit, stopgap=True)

    def _start_some_early(self) -> None:
        started = 0
        for _ in range(min(len(self._waiting), _WAITERS_POLLED)):
            unit = next(iter(self._waiting))
            self._waiting.move_to_end(unit)
            started += unit._set_off_early()
            if started == _EARLY_STARTS:
                return

    def _ask_again(self) -> None:
        allowed = self.scheduler.config.node_budget // _REQUEST_WORK + 1
        with contextlib.suppress(QueueFullError):  # the rest can wait for room
            while self._to_replan and allowed:
                next(iter(self._to_replan))._ask_again()
                allowed -= 1

    def _replan_soon(self, unit: Unit, *, stopgap: bool = False) -> None:
        if unit._order and unit._request is None:
            self._to_replan[unit] = None
            unit._walker.ends_order &= not stopgap

    def _note_request(self, unit: Unit) -> None:
        """A unit has made a request, or has none any more."""
        self._to_replan.pop(unit, None)
        self._answered.pop(unit, None)
        if unit._request:
            self._waiting[unit] = None
        else:
            self._waiting.pop(unit, None)

    def _forget(self, unit: Unit) -> None:
        del self._units[unit], self._by_chart[unit._chart][unit]
        if not self._by_chart[unit._chart]:
            del self._by_chart[unit._chart], self._versions[unit._chart]
        self._roster = None


class _Roster:
    """The units as the kernels need them. It is made anew when one comes or goes."""

    def __init__(self, units: dict[Unit, int]) -> None:
        self.units, self.addresses, count = list(units), _addresses(units), len(units)
        self.eventful = np.empty(count, np.int32)
        self.around = around = Surroundings()
        around.unsorted, around.bodies = Body.zeros(count), Body.zeros(count)
        around.contacts = Contact.zeros(MOST_CONTACTS)
        around.neighbours = np.empty(MOST_NEIGHBOURS, np.int32)
        around.starts = np.empty((1 << max(2 * count, 64).bit_length()) + 1, np.int32)

    @functools.cached_property
    def places(self) -> dict[Unit, int]:
        return dict(zip(self.units, itertools.count()))


def _addresses(units: dict[Unit, int]) -> NDArray[np.int64]:
    return np.fromiter(units.values(), np.int64, len(units))

"""One unit of a crowd: its order, its request and its route."""

import ctypes
import enum
import math
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from pathplugin import checks
from pathplugin.kernels import routes
from pathplugin.kernels.walkers import ARRIVED, LOST, TOOK_LINK, WORSENED, Berth, Walker, Waypoint
from pathplugin.scheduling.agent import Agent
from pathplugin.scheduling.futures import Future, log
from pathplugin.scheduling.requests import PathFuture
from pathplugin.search.goals import InRange
from pathplugin.search.results import PathResult, PathStatus

if TYPE_CHECKING:
    from pathplugin.crowd.crowd import Crowd

_NO_ROUTE = Waypoint.zeros(0)


class Outcome(enum.StrEnum):
    """How an order ended."""

    ARRIVED = "arrived"
    """At the point, or as near as the units already there allow."""
    CLOSEST = "closest"
    """The point cannot be reached, and the unit is as close as it can get."""
    REPLACED = "replaced"
    """By a later `go_to`."""
    STOPPED = "stopped"


class Order(Future[Outcome]):
    """What `go_to` returns. Cancelling it, or the task that awaits it, stops the unit."""

    __slots__ = ("_unit",)

    def __init__(self, unit: "Unit") -> None:
        Future.__init__(self)
        self._unit = unit

    def _withdraw(self) -> None:
        self._unit._halt()


class Unit:
    """Made by `Crowd.add`. Everything is in world units and seconds."""

    on_link: Callable[["Unit", Any, Any], object] | None = None
    """Set this to be told `(unit, from_cell, to_cell)` each time the unit takes a link."""

    def __init__(self, crowd: "Crowd", agent: Agent, walker: Walker, position: ArrayLike) -> None:
        self._crowd, self._agent, self._walker = crowd, agent, walker
        self._world = crowd.scheduler.world
        self._chart = self._world._chart_for(agent.profile)
        self._address = ctypes.addressof(walker)
        walker.layer, walker.route = self._chart.layer, _NO_ROUTE
        self._berth = walker.berth = Berth()
        self._order: Order | None = None
        self._request: PathFuture[PathResult] | None = None
        self._path: PathResult | None = None
        self._goal: Any = None
        self._asked_for: Any = None
        self._point: tuple[float, ...] = ()
        self._asked_point: tuple[float, ...] = ()
        self._asked_at = self._links_told = 0
        self._cell_of_point: Any = None  # if a unit can stand on that very point
        self._removed = self._holds = False
        self._place(position)

    def go_to(self, point: ArrayLike, *, within: float = 0.0) -> Order:
        """Set off for a point. The unit keeps moving while it waits for the path.

        With `within`, it only has to get that near to the point, which may be in a wall.
        """
        self._check_present()
        within = checks.at_least("within", within, 0)
        node, place, is_exact = self._world._locate(point, self._chart)
        goal = InRange(node, place, within, self._chart) if within else node
        if not self._awaits_path_to(goal, place):
            self._ask(goal, place)
        walker, replaced = self._walker, self._order
        self._goal, self._point, self._order = goal, place, Order(self)
        self._cell_of_point = node if is_exact else None
        walker.goal_x, walker.goal_y, walker.goal_z = (*place, 0.0)[:3]
        walker.near_enough = within
        walker.ends_order = walker.settled = False
        self._book_berth(self._crowd._berths.setdefault(node, Berth()))
        walker.events &= ~ARRIVED
        order = self._order
        if replaced:
            replaced._settle(Outcome.REPLACED)
        return order

    def stop(self) -> None:
        """Halt where it is. Its order ends as `"stopped"`."""
        self._check_present()
        self._end(Outcome.STOPPED)

    def remove(self) -> None:
        """Stop, and leave the crowd for good. Removing it again does nothing."""
        if not self._removed:
            self._removed = True
            self._crowd._forget(self)
            self._end(Outcome.STOPPED)
            self._book_berth(Berth())
            self._agent.close()
            self._goal = self._asked_for = None  # these, and the next two, hold its tables
            self._walker.layer = self._chart = None  # type: ignore[assignment]

    @property
    def removed(self) -> bool:
        return self._removed

    @property
    def position(self) -> Any:
        """`(x, y)`, or `(x, y, z)` on a 3-D graph.

        Assign it to teleport the unit; it then finds a new path for its order.
        """
        walker = self._walker
        return (walker.x, walker.y, walker.z)[: self._world._axes]

    @position.setter
    def position(self, point: ArrayLike) -> None:
        self._check_present()
        self._place(point)
        self._drop_request()
        self._walker.events &= ~ARRIVED
        self._crowd._replan_soon(self)

    @property
    def heading(self) -> float:
        """The way it faces, in radians from +x towards +y."""
        return math.atan2(self._walker.facing_y, self._walker.facing_x)

    @heading.setter
    def heading(self, angle: float) -> None:
        self._check_present()
        angle = checks.finite("heading", angle)
        self._walker.facing_x, self._walker.facing_y = math.cos(angle), math.sin(angle)

    @property
    def velocity(self) -> tuple[float, float]:
        return self._walker.velocity_x, self._walker.velocity_y

    @property
    def speed(self) -> float:
        """On cells that cost 1. On others it is this divided by their cost."""
        return self._walker.speed

    @speed.setter
    def speed(self, speed: float) -> None:
        self._check_present()
        self._walker.speed = checks.positive("speed", speed)

    @property
    def radius(self) -> float:
        return self._walker.radius

    @property
    def waiting(self) -> bool:
        """Whether it needs a path that has not come yet."""
        return self._request is not None or self in self._crowd._to_replan

    @property
    def path(self) -> PathResult | None:
        """The last path that it was given for its order."""
        return self._path

    @property
    def waypoints(self) -> NDArray[np.float64]:
        """The points that it has yet to pass."""
        ahead = self._walker.array("route")[self._walker.next : self._walker.length]
        return np.column_stack([ahead[axis] for axis in "xyz"[: self._world._axes]])

    def __repr__(self) -> str:
        return f"<Unit at {self.position}>"

    def _place(self, point: ArrayLike) -> None:
        self._node, place, _ = self._world._locate(point, self._chart)
        self._walker.x, self._walker.y, self._walker.z = (*place, 0.0)[:3]
        self._walker.route = _NO_ROUTE
        self._walker.next = self._walker.length = self._links_told = 0

    def _awaits_path_to(self, goal: Any, place: tuple[float, ...]) -> bool:
        """Whether the search under way will do for now.

        Dropping it at every order would starve a unit that chases something.
        """
        if self._request is None or goal == self._asked_for:
            return self._request is not None
        has_waited = self._asked_at != self._crowd.scheduler._queue.ticks
        return (
            has_waited and math.dist(place, self._asked_point) < math.dist(place, self.position) / 2
        )

    def _book_berth(self, berth: Berth) -> None:
        self._berth.squared_radii = max(self._berth.squared_radii - self.radius**2, 0)
        self._berth = self._walker.berth = berth
        berth.squared_radii += self.radius**2

    def _start_node(self) -> Any:
        """On a graph, the node that it is at or heading for."""
        walker = self._walker
        if not self._world.is_graph:
            return self._world._locate((walker.x, walker.y), self._chart)[0]
        if walker.length:
            self._node = walker.route[min(walker.next, walker.length - 1)].node
        return self._node

    def _ask(self, goal: Any, place: tuple[float, ...]) -> None:
        crowd = self._crowd
        request = self._agent.request_path(self._start_node(), goal, **crowd.options)
        self._drop_request()
        self._request, self._asked_for, self._asked_point = request, goal, place
        self._asked_at = crowd.scheduler._queue.ticks
        request._call_when_done(self._answered)
        crowd._note_request(self)

    def _ask_again(self) -> None:
        if self._crowd.scheduler.closed:
            self._end(Outcome.STOPPED)
        else:
            self._ask(self._goal, self._point)

    def _answered(self, request: PathFuture[PathResult]) -> None:
        if request is not self._request:
            return
        if request.cancelled():  # by whoever closed the scheduler
            self._end(Outcome.STOPPED)
        else:
            self._crowd._answered[self] = None

    def _drop_request(self) -> None:
        request, self._request = self._request, None
        self._crowd._note_request(self)
        if request:
            request.cancel()

    def _take_answer(self) -> None:
        request, order = self._request, self._order
        assert request is not None
        assert order is not None
        self._drop_request()
        if error := request.exception():
            self._halt()
            order._fail(error)
            return
        path, is_current = request.result(), self._asked_for == self._goal
        self._holds = not self._follow(path, ends_order=is_current)
        if self._holds or not is_current:
            self._crowd._replan_soon(self)

    def _set_off_early(self) -> bool:
        """Follow the best path so far, if it has nothing else to do. Returns whether it looked."""
        walker, request = self._walker, self._request
        if self._holds or walker.next < walker.length or request is None or not request._started():
            return False
        self._follow(request.best_so_far(), ends_order=False)
        return True

    def _follow(self, path: PathResult, *, ends_order: bool) -> bool:
        """Returns False if the unit has strayed too far to get onto the path."""
        walker, kept = self._walker, path.waypoint_indices
        if self._world.is_graph:
            (passed,) = np.nonzero(path.nodes == self._start_node())
            if len(passed) == 0:
                walker.length, walker.ends_order = min(walker.next + 1, walker.length), False
                return False
            kept = kept[passed[0] :]
        walker.route = np.empty(len(kept) + 1, Waypoint.dtype)
        walker.ends_order, walker.version = ends_order, path._version
        walker.events &= ~(LOST | WORSENED)
        self._path, self._links_told = path, 0
        cell = self._cell_of_point
        to_goal = ends_order and cell is not None and cell == tuple(path.nodes[-1].tolist())
        return routes.lay_route(walker, path.nodes, kept, to_goal)

    def _handle_events(self) -> None:
        walker = self._walker
        if walker.events & TOOK_LINK:
            self._tell_of_links()
        events, walker.events = walker.events, 0
        if events & ARRIVED and (outcome := self._outcome()):
            self._end(outcome)
        elif events & (ARRIVED | LOST | WORSENED):
            walker.settled = False
            self._crowd._replan_soon(self)

    def _outcome(self) -> Outcome | None:
        """How its order ends where it stands; None if an edit has left that in doubt."""
        if math.dist(self.position, self._point) <= self._walker.near_enough * (1 + 1e-9):
            return Outcome.ARRIVED
        path = self._path
        if path is None or (not path.is_valid() and path.cost_from(0) == math.inf):
            return None
        return Outcome.ARRIVED if path.status is PathStatus.COMPLETE else Outcome.CLOSEST

    def _tell_of_links(self) -> None:
        route, passed = self._walker.array("route"), min(self._walker.next + 1, self._walker.length)
        told, self._links_told = self._links_told, passed
        for index in np.flatnonzero(route["by_link"][told:passed]) + told:
            ends = self._world._nodes(route["node"][index - 1 : index + 1]).tolist()
            try:
                if self.on_link:
                    self.on_link(self, *map(tuple, ends))
            except Exception:
                log.exception("the callback %r raised", self.on_link)

    def _falls_short(self) -> bool:
        return self._path is not None and self._path.status is PathStatus.PARTIAL

    def _halt(self) -> None:
        walker = self._walker
        if self._world.is_graph:
            self._start_node()
        self._order, self._path, self._holds = None, None, False
        self._drop_request()
        walker.next = walker.length = walker.events = 0
        walker.velocity_x = walker.velocity_y = walker.stalled = walker.hemmed = 0.0

    def _end(self, outcome: Outcome) -> None:
        order = self._order
        self._halt()
        if order:
            order._settle(outcome)

    def _check_present(self) -> None:
        if self._removed:
            raise RuntimeError("this unit has been removed from its crowd: add a new one")

"""Getting ways for units: the requests that they make, and the answers that they are put on.

A unit's need for a way is an event in its record, which is cleared only once a request for it has
been made. So an exception loses none.
"""

import functools
import math
from collections import defaultdict
from collections.abc import Hashable, Iterable
from itertools import filterfalse, groupby
from typing import Any

import numpy as np

from pathplugin.crowd import commands, detours, flows, plotting, readings, watching
from pathplugin.crowd.ground import Ground
from pathplugin.crowd.group_search import GroupJob, SharedWay, Target
from pathplugin.crowd.habitats import Habitat
from pathplugin.crowd.orders import HOMING, Errand
from pathplugin.crowd.records import (
    ARRIVED,
    BARRED,
    BEELINE,
    CLOSEST,
    LOST,
    NO_QUARRY,
    RETURNING,
    STALE,
    UNDECIDED,
    WAIT,
    Waypoint,
)
from pathplugin.crowd.requests import Abandon, Request, Requests
from pathplugin.crowd.roster import Point, Roster, as_slots
from pathplugin.scheduling.agent import Agent
from pathplugin.scheduling.scheduler import PathScheduler
from pathplugin.search.goals import InRange
from pathplugin.search.results import PartialReason, PathResult

ASKS = STALE | LOST | BARRED
_EARLY_STARTS, _WAITERS_POLLED = 8, 64  # in one update
_FINAL = {
    None: ARRIVED,
    PartialReason.UNREACHABLE: CLOSEST,
    PartialReason.GOAL_BLOCKED: CLOSEST,
    PartialReason.START_BLOCKED: CLOSEST,
}


class Planner:
    UNUSED: tuple[str, ...] = ()  # the modules whose entries it never calls

    def __init__(
        self, scheduler: PathScheduler, roster: Roster, errands: dict[int, Errand],
        abandon: Abandon,
    ) -> None:  # fmt: skip
        self._scheduler, self._roster, self._errands = scheduler, roster, errands
        self._requests = Requests(abandon)
        self.options: dict[str, Any] = {}
        self.paths: dict[int, PathResult] = {}
        self.updates = 0
        self._agents: dict[int, Agent] = {}
        self._ways: dict[int, object] = {}  # kernels hold only their addresses

    def options_of(self, errand: Errand) -> dict[str, Any]:
        limit = {"max_nodes": errand.max_nodes} if errand.max_nodes else {}
        return self.options | (errand.goal.options or {}) | limit

    def restrain(self, errand: Errand, slots: list[int]) -> None:
        """Keep those who set off before they have a way out of what their order avoids."""
        roster, options = self._roster, self.options_of(errand)
        if options.get("avoid") is None and options.get("extra_costs") is None:
            return
        guides, ground_of = roster.column("courses", "guide"), dict[Habitat, Ground]()
        for slot in [slot for slot in slots if guides[slot] == BEELINE]:
            habitat = roster.habitat_of[slot]
            if habitat not in ground_of:
                ground_of[habitat] = habitat.for_order(roster.world, options).ground
            self._ways[slot] = self._ways.get(slot), ground_of[habitat]
            commands.set_ground(roster.units, slot, ground_of[habitat])
            self._ways[slot] = ground_of[habitat]

    def ask(self, errand: Errand, slots: list[int], event: int, most: int) -> int:
        """Request ways for some of an errand's units, unless they wait for one already.

        Returns how many requests that took. Units that would take it past `most` keep their events.
        """
        roster, requests, made = self._roster, self._requests.of, 0
        groups, kind_of = defaultdict[Hashable, list[int]](list), roster.habitat_of.__getitem__
        fellows = functools.partial(self._fellows, errand) if event == BARRED else kind_of
        for kind, run in groupby(filterfalse(requests.__contains__, slots), fellows):
            groups[kind] += run
        for kind, members in groups.items():
            key = kind if event == BARRED else (errand, kind)
            shared = self._requests.shared.get(key)
            is_group = (len(members) > 1 or shared) and self._can_share(errand)
            if event == BARRED or (event == STALE and is_group):
                shared = shared or self._ask_together(errand, members, event == BARRED)
                self._requests.join(shared, members, key)
                made += 1
            else:
                for slot in members[: max(most - made, 0)]:
                    self._ask_alone(errand, slot)
                    made += 1
        asked = slots if made < most else [slot for slot in slots if slot in requests]
        commands.note_asking(roster.units, as_slots(asked), True, ASKS)
        return made

    def redirect(self, slots: list[int], point: Point) -> None:
        """Drop the requests that will not do for a new goal.

        To drop all of them would starve a unit that is sent after something in every frame.
        """
        requests, is_alone = self._requests.of, len(slots) == 1
        slots = [*filter(requests.__contains__, slots)]
        waiters = {  # a group would rather share one request than keep one each
            request: slot
            for slot in slots
            if (request := requests[slot]).made_at < self.updates
            and (is_alone or len(request.errand.slots) > 1)
        }
        kept = {request for request, slot in waiters.items() if self._will_do(request, slot, point)}
        self._requests.leave([s for s in slots if requests.get(s) not in kept] if kept else slots)

    def withdraw(self, slot: int) -> None:
        """Stop waiting for a unit's request."""
        if slot in self._requests.of:
            self._requests.leave([slot])

    def forget(self, slot: int) -> None:
        """For a unit that the kernels have taken off its way."""
        self.withdraw(slot)
        self.paths.pop(slot, None)
        self._ways.pop(slot, None)

    def dismiss(self, slot: int) -> None:
        self._agents.pop(slot, None)

    def reprioritise(self, slot: int) -> None:
        if slot in self._agents:
            self._agents[slot].priority = self._roster.settings[slot].priority

    def take_answers(self) -> None:
        self.updates += 1
        self._requests.deliver(self._take)
        if self._requests.alone:
            self._start_some_early()

    def _will_do(self, request: Request, slot: int, point: Point) -> bool:
        if request.errand is HOMING:
            return False
        away = math.dist(point, readings.find_place(self._roster.units, slot))
        return math.dist(point, request.point) < away / 2

    def _agent(self, slot: int) -> Agent:
        if slot not in self._agents:
            self._agents[slot] = self._scheduler.register(
                priority=self._roster.settings[slot].priority
            )
        return self._agents[slot]

    def _can_share(self, errand: Errand) -> bool:
        goal = errand.goal
        return not self._roster.world.is_graph or (goal.quarry == NO_QUARRY and not goal.formation)

    def _fellows(self, errand: Errand, slot: int) -> Hashable:
        """Equal for the units that one detour will do for."""
        settings, party = self._roster.settings[slot], self._roster.column("bodies", "party")[slot]
        body = settings.team, settings.layer, settings.radius, self._roster.habitat_of[slot]
        own = errand.goal.options or {}
        return party, errand.goal.in_sight, body, own.get("avoid"), own.get("extra_costs")

    def _target(self, errand: Errand, habitat: Habitat, point: Point) -> Target:
        roster, goal = self._roster, errand.goal
        world, ways = roster.world, habitat.view.topology
        if world.is_graph:
            node = roster.node_near(point)
        else:
            node = world.numbering.describe(
                commands.find_node(roster.topology, habitat.ground, *point[:2])
            )
        if goal.within == 0 or (
            goal.in_sight and not world.is_graph
        ):  # the goal's own node has sight
            return Target(node, point, goal.within, goal.in_sight)
        in_range = InRange(node, point[: roster.free_axes], goal.within, ways)
        return Target(in_range, point, goal.within, goal.in_sight)

    def _ask_alone(self, errand: Errand, slot: int) -> None:
        roster, options = self._roster, self.options_of(errand)
        habitat = roster.habitat_of[slot].for_order(roster.world, options)
        start, beyond, x, y, z = commands.find_ends(roster.topology, roster.units, slot)
        request = Request(errand, habitat, (x, y, z), self.updates, start)
        future = self._agent(slot).request_path(
            *self._ends(request, slot, beyond), **options, profile=habitat.profile
        )
        self._requests.join(self._requests.watch(request, future), [slot])

    def _ends(self, request: Request, slot: int, beyond: int) -> tuple[Any, Any]:
        """A unit's start and goal, as a search takes them."""
        start = (
            request.start if self._roster.world.is_graph else self._roster.describe(request.start)
        )
        if beyond >= 0:
            return start, beyond
        return start, self._target(request.errand, request.habitat, request.point).goal

    def _ask_together(self, errand: Errand, slots: list[int], is_detour: bool) -> Request:
        roster, first, options = self._roster, slots[0], self.options_of(errand)
        habitat = roster.habitat_of[first].for_order(roster.world, options)
        point = commands.find_ends(roster.topology, roster.units, first)[2:]
        ground = habitat.ground
        if is_detour:
            ground = habitat.with_barriers(roster.barriers(first))
        elif errand.goal.formation:
            point = errand.goal.point
        target = self._target(errand, habitat, point)
        job = GroupJob(roster, as_slots(slots), habitat, ground, target, options)
        request = Request(errand, habitat, point, self.updates)
        return self._requests.watch(request, self._agent(first).submit(job))

    def _take(self, request: Request, slots: list[int]) -> None:
        take = self._take_path if request.key is None else self._take_flow
        (self._take_way_back if request.errand is HOMING else take)(request, slots)

    def _take_way_back(self, request: Request, slots: list[int]) -> None:
        (slot,), path = slots, request.future.result()
        if self._roster.column("bodies", "state")[slot] == RETURNING and path.reason is None:
            self._follow(slot, path, ARRIVED)
            self.paths.pop(slot)

    def _take_path(self, request: Request, slots: list[int]) -> None:
        roster, (slot,), errand = self._roster, slots, request.errand
        path: PathResult = request.future.result()
        is_current = self._errands[slot] is errand and not path.provisional and path.is_valid()
        if (
            path.reason is PartialReason.START_BLOCKED
        ):  # as it may be while its view is being filled
            is_current &= (
                request.start == commands.find_ends(roster.topology, roster.units, slot)[0]
            )
        if path.reason is PartialReason.NODE_LIMIT and len(path.nodes) == 1:
            errand.max_nodes = 2 * self.options_of(errand)["max_nodes"]
        ending = _FINAL.get(path.reason, UNDECIDED) if is_current else UNDECIDED
        is_on_it, members = (
            self._follow(slot, path, ending, self._ground(request, slot)),
            as_slots(slots),
        )
        commands.note_asking(roster.units, members, False, ASKS)
        if not (is_on_it and is_current):
            commands.ask_again(roster.units, members, LOST)
        elif path.reason and watching.has_opened(request.habitat.view, request.version):
            commands.doubt_shortfalls(roster.units, members)

    def _follow(
        self, slot: int, path: PathResult, ending: int, ground: Ground | None = None
    ) -> bool:
        ground = self._roster.habitat_of[slot].ground if ground is None else ground
        before = self._ways.get(slot)
        self._ways[slot] = before, ground
        way, result = self._put_on(slot, path, ending, ground)
        if result == plotting.KEPT:
            self._ways[slot] = before[0], ground  # type: ignore[index]
        else:
            self._ways[slot], self.paths[slot] = (way, ground), path
        return result != plotting.MISSED

    def _ground(self, request: Request, slot: int) -> Ground:
        """That of a request, unless the unit has changed its habitat since."""
        asked, own = request.habitat.ground, self._roster.habitat_of[slot].ground
        return asked if asked.habitat == own.habitat else own

    def _put_on(self, slot: int, path: PathResult, ending: int, ground: Ground) -> tuple[Any, int]:
        """Returns what the unit now holds the address of, and what `follow_route` does."""
        kept, roster = path.waypoint_indices, self._roster
        route = Waypoint.zeros(len(kept) + 1)
        self._ways[slot] = self._ways.get(slot), route
        return route, plotting.follow_route(
            roster.topology, roster.units, slot, ground, path.nodes, kept, route, ending
        )

    def _take_flow(self, request: Request, slots: list[int]) -> None:
        way: SharedWay = request.future.result()
        world, units = self._roster.topology, self._roster.units
        members, is_taken = as_slots(slots), np.empty(len(slots), np.bool_)
        self._ways.update({slot: (self._ways.get(slot), way) for slot in slots})
        flows.follow_flow(world, units, members, way.ground, way.flow, is_taken)
        for slot, is_on_it in zip(slots, is_taken.tolist(), strict=True):
            self._ways[slot] = way if is_on_it else self._ways[slot][0]  # type: ignore[index]
        self.paths.update(dict.fromkeys(members[is_taken].tolist(), way.path))
        commands.note_asking(units, members, False, ASKS)
        watching.check_ways(self._roster, request.habitat, way.version, members[is_taken], False)
        if watching.has_opened(request.habitat.view, way.version):
            commands.doubt_shortfalls(units, members[is_taken])
        if len(way.ground.barriers):
            detours.give_up(units, members[~is_taken])
        else:
            commands.ask_again(units, members[~is_taken], STALE if is_taken.any() else LOST)
        commands.ask_again(units, as_slots(self._redirected(request, slots)), STALE)

    def _redirected(self, request: Request, slots: Iterable[int]) -> list[int]:
        goal, goals = request.errand.goal, {slot: self._errands[slot].goal for slot in slots}
        return [s for s, now in goals.items() if now[:4] != goal[:4] or now.options != goal.options]

    def _start_some_early(self) -> None:
        """Put a few of the units that have nothing to do on their best path so far."""
        thens, looked = self._roster.column("courses", "then"), 0
        for _ in range(min(len(self._requests.alone), _WAITERS_POLLED)):
            request, slot = next(iter(self._requests.alone.items()))
            self._requests.alone.move_to_end(request)
            is_idle = slot in request.slots and slot in self._errands and thens[slot] == WAIT
            if is_idle and request.made_at < self.updates - 1:
                path, looked = request.future.best_so_far(), looked + 1
                if len(path.nodes) > 1:
                    self._follow(slot, path, UNDECIDED, self._ground(request, slot))
                if looked == _EARLY_STARTS:
                    return

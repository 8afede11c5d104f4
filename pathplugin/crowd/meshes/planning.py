"""What differs on a mesh, outside the kernels. It has no fields, so each unit gets its own path."""

import ctypes
from typing import Any, cast

from numpy.typing import ArrayLike

from pathplugin.crowd import commands, detours, plotting, watching
from pathplugin.crowd.ground import Ground
from pathplugin.crowd.habitats import Habitat, Habitats
from pathplugin.crowd.meshes.detours import DetourJob, Way, keep_enclosed
from pathplugin.crowd.meshes.ground import Floor, find_start, plot_points
from pathplugin.crowd.orders import Errand
from pathplugin.crowd.planning import ASKS, Planner
from pathplugin.crowd.records import STALE, Waypoint
from pathplugin.crowd.requests import Request
from pathplugin.crowd.roster import Point, Roster, as_slots
from pathplugin.mesh.navmesh import NavMesh
from pathplugin.mesh.options import plan_for
from pathplugin.mesh.records import FIRST_LINK_END
from pathplugin.mesh.surface import BARE
from pathplugin.mesh.view import MeshView
from pathplugin.search.goals import Within
from pathplugin.search.results import PathResult
from pathplugin.worlds.profile import Profile

_NO_NODES = as_slots([])
_CLEARANCES_A_CELL, _CELLS_A_MESH, _FINEST = 2.25, 64, 1 / 16


class MeshHabitats(Habitats):
    def __init__(self, world: NavMesh) -> None:
        left, bottom, right, top = world.outline.bounds
        self._cell = max(right - left, top - bottom) / _CELLS_A_MESH
        super().__init__(world)
        self.side = 1.0  # so a mass is an area in world units
        self._bare = Profile(clearance=BARE if world.radius else 0.0)
        self.walls = cast("MeshView", world.views.casual(self._bare)).filled()  # it needs no tables

    def make(self, view: Any, profile: Profile) -> Habitat:
        """Kernels measure in cells, so a mesh is given some: each just fits the body."""
        cell = min(self._cell, self._world.views.plain.topology.spacing())
        side = max(_CLEARANCES_A_CELL * view.clearance, _FINEST * cell) if view.clearance else cell
        habitat = Habitat(view, profile, side)
        habitat.clearance = view.clearance
        return habitat

    def mend(self) -> None:
        self.walls.filled()  # an exception may have interrupted it
        for habitat in self.in_use.values():
            cast("MeshView", habitat.view).stand_in()


class MeshRoster(Roster):
    def __init__(self, world: NavMesh) -> None:
        super().__init__(world, habitats := MeshHabitats(world))
        self.topology = Floor.from_address(ctypes.addressof(habitats.walls.topology))

    def locate(self, point: ArrayLike) -> Point:
        x, y, z = self.read_point(point)
        self.world.numbering.point((x, y))
        return x, y, z

    def describe(self, node: int) -> Any:
        end = self.topology.mesh.link_ends[node - FIRST_LINK_END]
        return end.x, end.y

    def check_plan(self, options: dict[str, Any]) -> None:
        plan_for(options)


class MeshPlanner(Planner):
    UNUSED = "flows", "group_search"

    def _can_share(self, errand: Errand) -> bool:
        return False

    def _ends(self, request: Request, slot: int, beyond: int) -> tuple[Any, Any]:
        roster, goal, point = self._roster, request.errand.goal, request.point[:2]
        # A path may end a hair outside its range, where a wall bars the last step straight in.
        reach = goal.within - 4 * roster.topology.mesh.hair
        is_range = reach > 0 and not goal.in_sight  # the point itself has sight
        start = find_start(roster.topology, roster.units, slot)
        return start, Within(point, reach) if is_range else point

    def _put_on(self, slot: int, path: PathResult, ending: int, ground: Ground) -> tuple[Any, int]:
        roster, route = self._roster, Waypoint.zeros(len(path.nodes) + 1)
        plot_points(roster.topology, ground, path.nodes, path.links, route)
        self._ways[slot] = self._ways.get(slot), route, ground
        return (route, ground), plotting.follow_route(
            roster.topology, roster.units, slot, ground, _NO_NODES, _NO_NODES, route, ending
        )

    def _ask_together(self, errand: Errand, slots: list[int], is_detour: bool) -> Request:
        """For a detour. One unit searches, and the others join its way if they can."""
        roster, first = self._roster, slots[0]
        habitat = roster.habitat_of[first]
        point = commands.find_ends(roster.topology, roster.units, first)[2:]
        job = DetourJob(roster, first, habitat, habitat.with_barriers(roster.barriers(first)))
        request = Request(errand, habitat, point, self.updates)
        request.start = first, find_start(roster.topology, roster.units, first)
        return self._requests.watch(request, self._agent(first).submit(job))

    def _take_flow(self, request: Request, slots: list[int]) -> None:
        way: Way = request.future.result()
        roster, members, (first, start) = self._roster, as_slots(slots), request.start
        commands.note_asking(roster.units, members, False, ASKS)
        near = members.copy()
        near = near[: keep_enclosed(roster.topology, roster.units, way.ground, *start, near)]
        joiners = sorted({*near.tolist(), first} & request.slots)
        if way.path is None:
            detours.give_up(roster.units, as_slots(joiners))
        else:
            lost = [s for s in joiners if not self._follow(s, way.path, way.ending, way.ground)]
            watching.check_ways(roster, request.habitat, way.version, as_slots(joiners), False)
            commands.ask_again(roster.units, as_slots(lost), STALE)
        commands.ask_again(roster.units, as_slots(self._redirected(request, slots)), STALE)

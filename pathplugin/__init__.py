"""Exact, fast pathfinding for Python games, spread over frames on one node budget."""

from typing import TYPE_CHECKING

from pathplugin.crowd.crowd import Crowd
from pathplugin.crowd.orders import Order, Outcome
from pathplugin.crowd.unit import Link, Unit
from pathplugin.maps import MapOptions, load_map
from pathplugin.scheduling.agent import Agent
from pathplugin.scheduling.config import ConfigFile, SchedulerConfig
from pathplugin.scheduling.frame_loop import FrameLoop
from pathplugin.scheduling.queue import QueueFullError
from pathplugin.scheduling.requests import PathFuture
from pathplugin.scheduling.scheduler import PathScheduler, Statistics, TickReport
from pathplugin.search.batch_job import find_paths
from pathplugin.search.fields import DistanceField, Reachable, distance_field, reachable
from pathplugin.search.goals import AnyOf, Within
from pathplugin.search.options import SearchOptions
from pathplugin.search.paths import Paths
from pathplugin.search.questions.lines import Hit, Hits, line_of_sight, raycast
from pathplugin.search.questions.places import nearest_open, neighbors, random_nodes
from pathplugin.search.questions.reach import connected
from pathplugin.search.results import PartialReason, PathResult, PathStatus
from pathplugin.search.search import NodeSet, Search, Snapshot, find_path
from pathplugin.traffic.traffic import Traffic
from pathplugin.worlds.floors import Floors
from pathplugin.worlds.graph import Graph
from pathplugin.worlds.grid import Grid
from pathplugin.worlds.hex_grid import HexGrid
from pathplugin.worlds.overlays import ExtraCosts
from pathplugin.worlds.profile import Profile
from pathplugin.worlds.world import World

if TYPE_CHECKING:
    from pathplugin.maps.navmeshes import load_navmesh
    from pathplugin.mesh.navmesh import NavMesh
else:

    def __getattr__(name: str) -> object:
        """Only a game that names a mesh imports it, and Shapely with it."""
        if name not in ("NavMesh", "load_navmesh"):
            raise AttributeError(f"module 'pathplugin' has no attribute {name!r}")
        from pathplugin.maps import navmeshes

        return getattr(navmeshes, name)


__all__ = [
    "Agent",
    "AnyOf",
    "ConfigFile",
    "Crowd",
    "DistanceField",
    "ExtraCosts",
    "Floors",
    "FrameLoop",
    "Graph",
    "Grid",
    "HexGrid",
    "Hit",
    "Hits",
    "Link",
    "MapOptions",
    "NavMesh",
    "NodeSet",
    "Order",
    "Outcome",
    "PartialReason",
    "PathFuture",
    "PathResult",
    "PathScheduler",
    "PathStatus",
    "Paths",
    "Profile",
    "QueueFullError",
    "Reachable",
    "SchedulerConfig",
    "Search",
    "SearchOptions",
    "Snapshot",
    "Statistics",
    "TickReport",
    "Traffic",
    "Unit",
    "Within",
    "World",
    "connected",
    "distance_field",
    "find_path",
    "find_paths",
    "line_of_sight",
    "load_map",
    "load_navmesh",
    "nearest_open",
    "neighbors",
    "random_nodes",
    "raycast",
    "reachable",
]

# Pickles name stored classes by this package, so that their files are free to move.
for _exported in map(globals().get, __all__):
    if hasattr(_exported, "to_data"):
        _exported.__module__ = __name__

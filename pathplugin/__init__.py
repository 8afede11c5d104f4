"""Exact, fast pathfinding for Python games, spread over frames on one node budget."""

# CROWD
from pathplugin.scheduling.frame_loop import FrameLoop
from pathplugin.maps import MapOptions, load_map
from pathplugin.scheduling.agent import Agent
from pathplugin.scheduling.config import ConfigFile, SchedulerConfig
from pathplugin.scheduling.requests import PathFuture
from pathplugin.scheduling.dispatcher import QueueFullError
from pathplugin.scheduling.scheduler import PathScheduler, Statistics, TickReport
from pathplugin.search.batch_job import find_paths
from pathplugin.search.paths import Paths
from pathplugin.search.fields import DistanceField, Reachable, distance_field, reachable
from pathplugin.search.goals import AnyOf, Within
from pathplugin.search.options import SearchOptions
from pathplugin.search.results import PartialReason, PathResult, PathStatus
from pathplugin.search.search import NodeSet, Search, Snapshot, find_path
from pathplugin.worlds.graph import Graph
from pathplugin.worlds.grid import Grid
from pathplugin.worlds.hex_grid import HexGrid
from pathplugin.worlds.profile import Profile
from pathplugin.worlds.world import World

__all__ = [
    "Agent",
    "AnyOf",
    "ConfigFile",
    # CROWD    "Crowd",
    "DistanceField",
    "FrameLoop",
    "Graph",
    "Grid",
    "HexGrid",
    "MapOptions",
    "NodeSet",
    # CROWD    "Order",
    # CROWD    "Outcome",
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
    # CROWD    "Unit",
    "Within",
    "World",
    "distance_field",
    "find_path",
    "find_paths",
    "load_map",
    "reachable",
]

# Pickles name these classes by this package, so that their files are free to move.
for _stored in (AnyOf, Graph, Grid, HexGrid, PathResult, Profile, SchedulerConfig, Within):
    _stored.__module__ = __name__

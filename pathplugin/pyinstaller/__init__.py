"""Puts machine code into a game that PyInstaller builds, so that players never wait for it."""

import contextlib
import os
import subprocess
import sys
from collections.abc import Callable, Mapping
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from pathplugin.crowd.crowd import Crowd
from pathplugin.jit import bundle
from pathplugin.scheduling.scheduler import PathScheduler
from pathplugin.traffic.traffic import Traffic
from pathplugin.worlds.floors import Floors
from pathplugin.worlds.graph import Graph
from pathplugin.worlds.grid import Grid
from pathplugin.worlds.hex_grid import HexGrid
from pathplugin.worlds.world import World


def hook_dirs() -> list[str]:
    """PyInstaller finds this through the package's entry points."""
    return [str(Path(__file__).parent)]


def build(folder: Path) -> Path:
    """Compile for any processor of this platform, and return the folder to ship."""
    settings = {"NUMBA_CPU_NAME": "generic", "NUMBA_CACHE_DIR": str(folder / "cache")}
    others = {name: value for name, value in os.environ.items() if not name.startswith("NUMBA_")}
    compile_all(others | settings)
    _run("pack(sys.argv[1])", str(folder / "bundled"), others | settings)
    return folder / "bundled"


def compile_all(environment: Mapping[str, str]) -> None:
    """Fill the cache, with a process for each kind of world."""
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        list(pool.map(lambda kind: _run("compile_for(sys.argv[1])", kind, environment), _WORLDS))


def compile_for(kind: str) -> None:
    if kind != "mesh":
        Crowd(PathScheduler(world := _WORLDS[kind]()))
        Traffic(world)
    else:
        with contextlib.suppress(ImportError):  # without its extra, a game has no mesh
            Crowd(PathScheduler(_mesh()))


def pack(folder: str) -> None:
    bundle(Path(folder))


def _run(call: str, argument: str, environment: Mapping[str, str]) -> None:
    source = f"import sys, {__name__} as hook; hook.{call}"
    subprocess.run([sys.executable, "-c", source, argument], env=environment, check=True)


def _mesh() -> World:
    from pathplugin.mesh.navmesh import NavMesh

    return NavMesh([(0, 0), (1, 0), (0, 1)])


_WORLDS: dict[str, Callable[[], World]] = {
    "grid": lambda: Grid([[1]]),
    "mesh": _mesh,
    "floors": lambda: Floors([[[1]]]),
    "hexes": lambda: HexGrid([[1]]),
    "graph": lambda: Graph([(0, 0), (1, 0)], [(0, 1)]),
}

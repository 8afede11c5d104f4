"""Puts machine code into a game that PyInstaller builds, so that players never wait for it."""

import contextlib
import os
import subprocess
import sys
from pathlib import Path

from pathplugin.crowd.crowd import Crowd
from pathplugin.jit import bundle
from pathplugin.scheduling.scheduler import PathScheduler
from pathplugin.traffic.traffic import Traffic
from pathplugin.worlds.floors import Floors
from pathplugin.worlds.graph import Graph
from pathplugin.worlds.grid import Grid
from pathplugin.worlds.hex_grid import HexGrid


def hook_dirs() -> list[str]:
    """PyInstaller finds this through the package's entry points."""
    return [str(Path(__file__).parent)]


def build(folder: Path) -> Path:
    """Compile for any processor of this platform, and return the folder to ship."""
    settings = {"NUMBA_CPU_NAME": "generic", "NUMBA_CACHE_DIR": str(folder / "cache")}
    others = {name: value for name, value in os.environ.items() if not name.startswith("NUMBA_")}
    source = f"import sys, {__name__} as hook; hook.compile_all(sys.argv[1])"
    command = [sys.executable, "-c", source, str(folder / "bundled")]
    subprocess.run(command, env=others | settings, check=True)
    return folder / "bundled"


def compile_all(folder: str) -> None:
    graph = Graph([(0, 0), (1, 0)], [(0, 1)])
    for world in (Grid([[1]]), HexGrid([[1]]), Floors([[[1]]]), graph):
        Crowd(PathScheduler(world))
        Traffic(world)
    with contextlib.suppress(ImportError):  # without its extra, a game has no mesh
        from pathplugin.mesh.navmesh import NavMesh

        Crowd(PathScheduler(NavMesh([(0, 0), (1, 0), (0, 1)])))
    bundle(Path(folder))

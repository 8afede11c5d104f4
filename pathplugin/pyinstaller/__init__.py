"""Puts machine code into a game that PyInstaller builds, so that players never wait for it."""

import contextlib
import os
import subprocess
import sys
from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import numpy as np

import pathplugin
from pathplugin.crowd.crowd import Crowd
from pathplugin.jit import bundle
from pathplugin.scheduling.scheduler import PathScheduler
from pathplugin.traffic.traffic import Traffic
from pathplugin.worlds.cell_world import CellWorld

_GRIDS: dict[str, Any] = {
    name: kind
    for name, kind in vars(pathplugin).items()
    if isinstance(kind, type) and issubclass(kind, CellWorld)
}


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
    kinds = "NavMesh", *_GRIDS, "Graph"  # the slowest first
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        list(pool.map(lambda kind: _run("compile_for(sys.argv[1])", kind, environment), kinds))


def compile_for(kind: str) -> None:
    if kind == "NavMesh":
        with contextlib.suppress(ImportError):  # without its extra, a game has no mesh
            Crowd(PathScheduler(pathplugin.NavMesh([(0, 0), (1, 0), (0, 1)])))
        return
    grid = _GRIDS.get(kind)
    world = grid(np.ones([1] * grid.AXES)) if grid else pathplugin.Graph(np.eye(2), [(0, 1)])
    Crowd(PathScheduler(world))
    Traffic(world)


def pack(folder: str) -> None:
    bundle(Path(folder))


def _run(call: str, argument: str, environment: Mapping[str, str]) -> None:
    source = f"import sys, {__name__} as hook; hook.{call}"
    subprocess.run([sys.executable, "-c", source, argument], env=environment, check=True)

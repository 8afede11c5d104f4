import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import pathplugin

A_GRID = "from pathplugin import Grid; print(Grid([[0, 1]]).costs.tolist())"
WATCHED = "import signal; hasattr(signal, 'alarm') and signal.alarm(120); "  # ends a hang
A_GAME = """
from pathplugin import *
grid = Grid.from_text("..#.\\n....")
grid.prepare()
crowd = Crowd(PathScheduler(grid))
order = crowd.add((0.5, 0.5), speed=1, radius=0.2).go_to((3.5, 0.5))
while not order.done():
    crowd.scheduler.tick(), crowd.update(0.1)
print(order.result(), distance_field(grid, (0, 0)).cost_at((1, 0)))
"""


def run(source, folder=None, **environment):
    environment = (
        os.environ
        | {"PYTHONPATH": str(folder or Path(pathplugin.__file__).parents[1])}
        | environment
    )
    done = subprocess.run(
        [sys.executable, "-c", source], cwd=folder, env=environment, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
    return done.stdout.strip(), done.stderr


@pytest.fixture
def library(tmp_path):
    """A folder with an uncompiled copy of the package."""
    source = Path(pathplugin.__file__).parent
    shutil.copytree(source, tmp_path / "pathplugin", ignore=shutil.ignore_patterns("__pycache__"))
    return tmp_path


def test_importing_compiles_nothing_and_leaves_arcade_alone(library):
    assert run("import sys, pathplugin; print('arcade' in sys.modules)", library) == ("False", "")


def test_the_wait_is_explained_and_comes_again_only_when_any_kernel_changes(library):
    assert "compiling" in run(A_GRID, library)[1]
    assert run(A_GRID, library) == ("[[inf, 1.0]]", "")
    with (library / "pathplugin/topology/base.py").open("a") as callee:
        callee.write("# changed\n")
    assert "compiling" in run(A_GRID, library)[1]


def test_it_runs_where_nothing_is_writable(library):
    # Permissions do not stop root, but a file in the place of each folder does.
    blocker = library / "pathplugin/__pycache__"
    blocker.touch()
    nowhere = dict.fromkeys(["HOME", "XDG_CACHE_HOME", "NUMBA_CACHE_DIR"], str(blocker / "cache"))
    assert run(A_GRID, library, **nowhere)[0] == "[[inf, 1.0]]"
    assert not [*library.rglob("*.nbc")]


@pytest.mark.parametrize(
    "damage", [lambda data: b"", lambda data: data[:-9], lambda data: data[::-1]]
)
def test_a_damaged_cache_is_replaced(library, damage):
    cache = {"NUMBA_CACHE_DIR": str(library / "cache")}
    run(A_GRID, library, **cache)
    for file in library.rglob("*.nbc"):
        file.write_bytes(damage(file.read_bytes()))
    printed, warned = run(A_GRID, library, **cache)
    assert (printed, "compiling" in warned) == ("[[inf, 1.0]]", True)
    assert run(A_GRID, library, **cache) == (printed, "")


def test_it_runs_on_a_full_disk(library):
    pytest.importorskip("resource")
    limit = """
import resource, signal
signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
resource.setrlimit(resource.RLIMIT_FSIZE, (512, 512))
"""
    cache = library / "cache"
    assert run(limit + A_GRID, library, NUMBA_CACHE_DIR=str(cache))[0] == "[[inf, 1.0]]"
    assert [file for file in cache.rglob("*") if file.is_file()] == []


def test_a_frozen_game_keeps_its_cache_where_it_is_told(library):
    frozen, cache = "import sys; sys.frozen = True; " + A_GRID, str(library / "cache")
    assert "compiling" in run(frozen, library, NUMBA_CACHE_DIR=cache)[1]
    assert run(frozen, library, NUMBA_CACHE_DIR=cache)[1] == ""
    assert {file.parent.parent.name for file in library.rglob("*.nbc")} == {"cache"}


def test_it_compiles_while_the_program_is_ending(library):
    assert run(f"import atexit, pathplugin; atexit.register(exec, {A_GRID!r}, {{}})", library)[
        0
    ] == ("[[inf, 1.0]]")


def test_ctrl_c_while_compiling_leaves_nothing_behind(library):
    source = """
import signal, sys
from pathplugin import Grid
from pathplugin.jit import machine
interval, optimise = sys.getswitchinterval(), machine.object_code
machine.object_code = lambda text: signal.raise_signal(signal.SIGINT) or optimise(text)
try:
    Grid([[0, 1]])
except KeyboardInterrupt:
    machine.object_code = optimise
    print(Grid([[0, 1]]).costs.tolist(), sys.getswitchinterval() == interval)
"""
    assert run(source, library)[0] == "[[inf, 1.0]] True"


def test_with_the_jit_off_it_works_and_says_so_once():
    printed, warned = run(A_GAME, NUMBA_DISABLE_JIT="1")
    assert (printed, warned.count("JIT is off")) == ("arrived 1.0", 1)


def test_a_tick_never_compiles():
    source = """
from numba.core import event
from pathplugin import *
grid = Grid.from_text("....\\n..#.\\n....")
scheduler = PathScheduler(grid, SchedulerConfig(node_budget=2))
with event.install_recorder("numba:compiler_lock") as recorder:
    agent = scheduler.register(profile=Profile(2))
    agent.request_path((0, 0), AnyOf([(3, 0)]), smooth=True, heuristic=lambda a, b: 0)
    agent.request_field(Within((1, 1), 1)), agent.request_reachable((0, 0), 3)
    agent.request_field((0, 0)), scheduler.register().request_path((0, 0), (2, 1))
    for tick in range(3000):
        grid.set_cost((1, 2), tick % 2)
        scheduler.tick()
print(agent.pending, len(recorder.buffer))
"""
    assert run(source)[0] == "0 0"


def test_a_frozen_game_runs_on_bundled_code_for_a_generic_processor(library):
    bundling = A_GRID + "; from pathplugin.jit import bundle; import pathlib; "
    bundling += "bundle(pathlib.Path('pathplugin/jit/bundled'))"
    run(bundling, library, NUMBA_CPU_NAME="generic", NUMBA_CACHE_DIR=str(library / "build"))
    frozen, empty = "import sys; sys.frozen = True; " + A_GRID, str(library / "home")
    assert run(frozen, library, NUMBA_CACHE_DIR=empty) == ("[[inf, 1.0]]", "")


def test_compiling_goes_on_after_ctrl_c_has_left_llvms_lock_held(library):
    held = "from llvmlite.binding import ffi; ffi.lib._lock.__enter__(); "
    assert run(WATCHED + held + A_GRID, library)[0] == "[[inf, 1.0]]"


@pytest.mark.skipif(not hasattr(os, "fork"), reason="there is no fork")
def test_a_child_can_compile_though_a_thread_of_its_parent_was_at_it(library):
    source = """
import logging, os, threading
from pathplugin import Grid
began = threading.Event()
logging.getLogger("pathplugin").addFilter(lambda record: began.set())
threading.Thread(target=Grid, args=([[0, 1]],)).start()
began.wait()
if os.fork() == 0:
    signal.alarm(120)
    print(Grid([[0, 1]]).costs.tolist(), flush=True)
    os._exit(0)
os.wait()
"""
    assert run(WATCHED + source, library)[0] == "[[inf, 1.0]]"

"""Each scene runs in a process of its own, which is asked how much memory it really holds."""

import subprocess
import sys
from pathlib import Path

import pytest

pytestmark = pytest.mark.skipif(not Path("/proc/self/statm").exists(), reason="needs Linux")

PRELUDE = """
import gc, mmap
import numpy as np
from pathplugin import *

def held():
    gc.collect()
    return int(open("/proc/self/statm").read().split()[1]) * mmap.PAGESIZE / 1e6

PathScheduler(Grid([[1]]))
"""


def megabytes(scene):
    done = subprocess.run([sys.executable, "-c", PRELUDE + scene], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return [*map(float, done.stdout.split())]


def test_results_keep_no_profiles_tables_but_profiles_do():
    results_kept, profiles_kept = megabytes("""
grid = Grid.from_terrain(np.zeros((200, 200), int), {0: 1, 1: 2})
scheduler, kept = PathScheduler(grid), []
def grow(costs, keep):
    before = held()
    for cost in costs:
        profile = Profile(terrain_costs={1: cost})
        grid.prepare(profile)
        kept.append(keep(profile))
    return held() - before
def results(profile):
    path = find_path(grid, (0, 0), (5, 5), profile=profile)
    return path, reachable(grid, (0, 0), 3, profile=profile)
grow(range(1, 6), results)
print(grow(range(10, 22), results), grow(range(30, 42), lambda profile: profile))
""")
    assert results_kept < 6 < 20 < profiles_kept


def test_small_questions_on_a_huge_map_take_little_memory():
    small, whole = megabytes("""
grid = Grid(np.ones((2048, 2048), bool))
before = held()
search = Search(grid, (1000, 1000), (1020, 1030), accelerate=False)
moves = reachable(grid, (9, 9), 3)
search.step()
print(held() - before)
field = distance_field(grid, (0, 0))
print(held() - before)
""")
    assert small < 2 < 50 < whole


def test_large_searches_give_their_memory_back():
    during, after = megabytes("""
config = SchedulerConfig(200_000, policy="round_robin")
scheduler = PathScheduler(Grid(np.ones((1100, 1100))), config)
scheduler.world.prepare()
before = held()
for _ in range(14):
    scheduler.register().request_path((0, 0), (1099, 1099), algorithm="dijkstra")
during = 0
while scheduler.tick().pending:
    during = held() - before if scheduler.statistics().ticks == 70 else during
for _ in range(15):
    scheduler.tick()
print(during, held() - before)
""")
    assert during > 200
    assert after < 120  # the pool keeps 96 MB of labels, and the frontiers

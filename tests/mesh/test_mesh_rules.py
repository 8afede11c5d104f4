"""What a scheduler promises on any world."""

import copy
import itertools
import subprocess
import sys
import threading
import time

import numpy as np
import pytest
import shapely

from pathplugin import (
    AnyOf,
    NavMesh,
    PathScheduler,
    Profile,
    SchedulerConfig,
    Search,
    Within,
    find_path,
    find_paths,
    line_of_sight,
)
from pathplugin.mesh import patches
from pathplugin.mesh.space import MeshLane
from pathplugin.mesh.view import MeshView
from tests.interrupting import interrupt
from tests.mesh.polygons import OUTLINE, SIDE, Scene, box, seeds, turned


def crates(count, seed=0):
    rng, side = np.random.default_rng(seed), 5 * count**0.5
    shapes = [
        turned(box(0, 0, 2, 1), rng.uniform(0, 3)) + rng.uniform(0, side, 2) for _ in range(count)
    ]
    return NavMesh(box(0, 0, side, side), shapes), side


@pytest.mark.parametrize("seed", seeds(8))
def test_a_result_is_right_for_the_mesh_in_which_it_is_delivered(seed):
    scene = Scene(seed, links=2 * (seed % 3 == 2))
    config = SchedulerConfig(
        node_budget=[15, 60, 200][seed % 3], workers=seed % 2 * (1 + seed % 4 // 2)
    )
    scheduler = PathScheduler(scene.mesh, config)
    agent, waiting = scheduler.register(), {}
    for _ in range(4):
        ends = scene.point(), scene.point()
        waiting[agent.request_path(*ends)] = [ends]
    ends = scene.rng.uniform(0, SIDE, (3, 2, 2))
    waiting[agent.request_paths(ends[:, 0], ends[:, 1])] = ends
    while waiting:
        if scene.rng.random() < 0.5:
            scene.link() if scene.rng.random() < 0.03 else scene.edit()
        scheduler.tick()
        for future in [future for future in waiting if future.done()]:
            oracle, ends = scene.oracle(), waiting.pop(future)
            paths = future.result() if len(ends) > 1 else [future.result()]
            for path, (start, goal) in zip(paths, ends, strict=True):
                oracle.check_walkable(path, start)
                if not path.provisional:
                    oracle.check(path, start, goal)


@pytest.mark.parametrize("seed", seeds(3))
def test_searches_among_many_edits_end_as_a_new_mesh_would_have_them(seed):
    (mesh, side), rng = crates(150, seed), np.random.default_rng(seed)
    mesh.prepare()
    outrun = 0
    for _ in range(8):
        start = rng.uniform(10, side - 10, 2)
        goal = start + rng.uniform(-10, 10, 2)
        search = Search(mesh, start, goal)
        while search.step(20) == "in_progress":
            mesh.remove_obstacle(rng.choice([*mesh.obstacles]))
            mesh.add_obstacle(turned(box(0, 0, 2, 1), rng.uniform(0, 3)) + rng.uniform(0, side, 2))
        fresh = find_path(NavMesh(mesh.outline, mesh.obstacles.values()), start, goal)
        assert search.result.is_valid()
        assert search.result.provisional or search.result.cost == pytest.approx(fresh.cost)
        outrun += search.result.provisional
    assert outrun < 2


def test_an_edit_leaves_far_triangles_alone_and_tells_paths_that_it_breaks():
    mesh, side = crates(400)
    near, far = find_path(mesh, (0, 0), (9, 9)), find_path(mesh, (side, side), (side - 9, side))
    before = {triangle.tobytes() for triangle in mesh.triangles()}
    handle = mesh.add_obstacle([(0, 4), (4, 0), (4, 4)])
    assert len(before - {triangle.tobytes() for triangle in mesh.triangles()}) < 25
    assert (near.is_valid(), far.is_valid()) == (False, True)
    mesh.remove_obstacle(handle)
    assert near.is_valid()


def test_a_path_can_be_checked_after_its_profile_has_gone():
    mesh = NavMesh(OUTLINE)
    path = find_path(mesh, (2, 2), (18, 2), profile=Profile(clearance=1))
    for clearance in (2, 3, 4):
        find_path(mesh, (9, 9), (9, 10), profile=Profile(clearance=clearance))
    mesh.add_obstacle(box(9, 3.5, 10, 5))
    assert path.is_valid()
    mesh.add_obstacle(box(9, 2.5, 10, 5))
    assert not path.is_valid()


@pytest.mark.parametrize("workers", [0, 2])
def test_direct_searches_and_timing_leave_no_trace_in_a_replay(workers):
    def play(meddles):
        (mesh, side), rng, log = crates(100), np.random.default_rng(1), []
        scheduler = PathScheduler(mesh, SchedulerConfig(workers=workers))
        agents = [scheduler.register(), scheduler.register(profile=Profile(clearance=0.2))]
        for tick in range(60):
            start, goal = rng.uniform(0, side, (2, 2))
            future = agents[tick % 2].request_path(start, goal)
            future.add_done_callback(lambda done: log.append(done.result().nodes.tolist()))
            if tick == 45:
                assert agents[1].pending < 10  # its inset has been built
                scheduler.config = scheduler.config.replace(node_budget=700)
            if meddles and tick % 2:
                time.sleep(0.001)  # so that workers have finished by the edit
            if tick % 3 == 0:
                mesh.add_obstacle(np.add(box(0, 0, 1, 3), goal))
            if meddles:
                find_path(mesh, goal, start, profile=agents[tick % 2].profile)
                find_paths(mesh, [start, goal], goal)
            log.append(scheduler.tick()[:3])
        return log

    assert play(meddles=False) == play(meddles=True)


def test_ticks_keep_to_the_budget_and_a_short_request_passes_long_ones():
    mesh, side = crates(900)
    scheduler = PathScheduler(mesh, SchedulerConfig(node_budget=2000))
    long = [scheduler.register().request_path((0, y), (side, side - y)) for y in range(8)]
    short = scheduler.register().request_path((0, 0), (3, 3))
    far = AnyOf(np.random.default_rng(0).uniform(side - 9, side, (300, 2)))
    limited = scheduler.register().request_path((0, 0), far, max_nodes=50)
    reports = [scheduler.tick()]
    assert short.done()
    assert not any(future.done() for future in long)
    while reports[-1].work:
        reports.append(scheduler.tick())
    assert all(future.result().status == "complete" for future in long)
    assert limited.result().reason == "node_limit"
    assert limited.result().waypoints[-1].sum() > 20
    assert max(report.work for report in reports) < 2600


def test_ticks_keep_to_the_budget_while_a_wide_range_is_sought():
    mesh, side = crates(2500)
    scheduler = PathScheduler(mesh, SchedulerConfig(node_budget=8000))
    agent, works = scheduler.register(), []
    for y in range(4):
        agent.request_path((0, y), Within((side / 2, side / 2), side / 3, in_sight=y > 1))
    while agent.pending:
        works.append(scheduler.tick().work)
    assert 8000 <= max(works) <= 9500


def test_workers_search_a_copy_and_an_edit_does_not_wait_for_them(monkeypatch):
    (mesh, side), profile = crates(300), Profile(clearance=0.3)
    mesh.prepare(profile)
    may_run, threads, run = threading.Event(), set(), MeshLane.run

    def held(*args):
        threads.add(threading.get_ident())
        assert may_run.wait(20)
        return run(*args)

    monkeypatch.setattr(MeshLane, "run", held)
    with PathScheduler(mesh, SchedulerConfig(node_budget=200_000, workers=2)) as scheduler:
        agent, starts = scheduler.register(profile=profile), [(1, y) for y in range(1, 30)]
        futures = [
            agent.request_path(start, (side, side), algorithm="dijkstra") for start in starts
        ]
        batch = agent.request_paths(starts, (side, side))
        with pytest.raises(TypeError, match="only a request for one path"):
            batch.best_so_far()
        while not threads:
            scheduler.tick()
        mesh.add_obstacle(box(side / 2, 0, side / 2 + 1, side - 3))
        assert not line_of_sight(mesh, (side / 2, 5), (side / 2, 5), profile=profile)
        early = [future.done() for future in futures]
        may_run.set()
        while agent.pending:
            scheduler.tick()
    costs = find_paths(mesh, starts, (side, side), profile=profile, workers=2).costs
    assert threading.get_ident() not in threads
    assert sum(early) < 20
    assert batch.result().costs == pytest.approx(costs)
    for future, cost, is_early in zip(futures, costs, early, strict=True):
        assert is_early or future.result().cost == pytest.approx(cost)


@pytest.mark.parametrize("seed", seeds(3))
def test_a_new_clearance_is_built_within_the_budget_and_through_edits(seed, monkeypatch):
    (mesh, side), rng = crates(80, seed), np.random.default_rng(seed)
    mesh.add_obstacle(shapely.Point(side / 2, 9).buffer(7, quad_segs=40))
    scheduler, profile = (
        PathScheduler(mesh, SchedulerConfig(workers=seed % 2)),
        Profile(clearance=0.4),
    )
    with monkeypatch.context() as patched:
        patched.delattr(MeshView, "_build")
        future, works = scheduler.register().request_path((1, 1), (side, side), profile=profile), []
        while not future.done():
            assert len(future.best_so_far().nodes)
            mesh.remove_obstacle(rng.choice([*mesh.obstacles]))
            mesh.add_obstacle(turned(box(0, 0, 2, 1), rng.uniform(0, 3)) + rng.uniform(0, side, 2))
            if len(works) == 3:
                mesh.add_link((2, 2), (side / 2, side - 2), 1)
            works.append(scheduler.tick().work)
    assert len(works) > 5
    assert max(works) < 45_000
    fresh, (starts, goals) = copy.deepcopy(mesh), rng.uniform(0, side, (2, 50, 2))
    costs = [find_paths(each, starts, goals, profile=profile).costs for each in (mesh, fresh)]
    assert costs[0] == pytest.approx(costs[1])


@pytest.mark.parametrize("is_room", [True, False])
def test_no_piece_of_an_inset_takes_in_much_of_a_round_wall(is_room, monkeypatch):
    circle, profile = shapely.Point(0, 0).buffer(100, quad_segs=150), Profile(clearance=0.5)
    mesh = NavMesh(circle) if is_room else NavMesh(box(-200, -200, 200, 200), [circle])
    sizes, ground_of = [], patches.ground_of
    monkeypatch.setattr(patches, "ground_of", lambda old: sizes.append(len(old)) or ground_of(old))
    scheduler = PathScheduler(mesh)
    future = scheduler.register(profile=profile).request_path((-99, 0), (99, 0))
    while not future.done():
        scheduler.tick()
    triangles = shapely.polygons(mesh.triangles(profile))
    area = np.pi * 99.5**2 if is_room else 399**2 - np.pi * 100.5**2
    assert shapely.area(triangles).sum() == pytest.approx(area, rel=1e-4)
    assert shapely.is_ccw(shapely.get_exterior_ring(triangles)).all()
    assert max(sizes) / 3 < len(triangles) / 3


def test_requests_that_wait_for_an_inset_do_not_hold_up_others():
    (mesh, _), profile = crates(200), Profile(clearance=0.4)
    mesh.prepare()
    scheduler = PathScheduler(mesh, SchedulerConfig(node_budget=8000))
    large = [scheduler.register(profile=profile).request_path((1, 1), (9, 9)) for _ in range(20)]
    small = scheduler.register().request_path((1, 1), (5, 5))
    works = [scheduler.tick().work for _ in range(4)]
    assert (small.done(), large[0].done()) == (True, False)
    assert max(works) < 8500


@pytest.mark.parametrize("seed", seeds(4))
def test_the_tables_outlast_edits_and_never_mislead(seed):
    scene, rng = Scene(seed, links=seed % 3), np.random.default_rng(seed)
    mesh, side = crates(120, seed)
    mesh.prepare()
    with PathScheduler(mesh):  # so that nothing but the edits mends them
        for turn in range(30):
            if turn % 10 == 9 and seed % 2:
                mesh.add_link(*rng.uniform(0, side, (2, 2)), rng.uniform(0, 30))
            mesh.remove_obstacle(rng.choice([*mesh.obstacles]))
            mesh.add_obstacle(scene.obstacle() + rng.integers(0, side - SIDE, 2))
            starts, goals = rng.uniform(0, side, (2, 60, 2))
            quick, plain = (find_paths(mesh, starts, goals, accelerate=on) for on in (True, False))
            assert quick.costs == pytest.approx(plain.costs, rel=1e-9)


def test_a_crate_costs_a_maze_none_of_its_tables():
    walls = [box(x, x % 8 // 2, x + 1, 38 + x % 8 // 2) for x in range(4, 200, 4)]
    mesh = NavMesh(box(0, 0, 200, 40), walls)
    ends = (101.5, 20), (150, 20)
    mesh.prepare()
    before = find_path(mesh, *ends).expanded
    mesh.remove_obstacle(mesh.add_obstacle(box(122, 9, 123, 10)))
    mesh.add_obstacle(box(2, 9, 3, 10))
    assert find_path(mesh, *ends).expanded == before
    assert before < 0.7 * find_path(mesh, *ends, accelerate=False).expanded


@pytest.mark.filterwarnings("ignore::pytest.PytestUnraisableExceptionWarning")  # in a finalizer
@pytest.mark.parametrize(("workers", "clearance", "stride"), [(0, 0, 23), (1, 0.5, 131)])
def test_ctrl_c_at_any_point_of_an_edit_or_a_tick_leaves_all_usable_and_right(
    workers, clearance, stride
):
    ends, profile = ((1, 1), (19, 1)), Profile(clearance=clearance)
    for call in itertools.count(1, stride):
        mesh = NavMesh(OUTLINE, [box(5, 0, 6, 15)])
        config = SchedulerConfig(node_budget=12 + 9000 * workers, workers=workers)
        with PathScheduler(mesh, config) as scheduler:
            future = scheduler.register().request_path(*ends, profile=profile)

            def act(mesh=mesh, scheduler=scheduler, future=future):
                scheduler.tick()
                assert not future.done()
                mesh.add_obstacle(box(10, 5, 11, 20))
                mesh.remove_obstacle(0)
                for _ in range(1 + 4 * workers):
                    scheduler.tick()

            if not interrupt(act, call, KeyboardInterrupt):
                break
            while not future.done():
                scheduler.tick()
        cost = find_path(NavMesh(OUTLINE, mesh.obstacles.values()), *ends, profile=profile).cost
        assert find_path(mesh, *ends, profile=profile).cost == pytest.approx(cost)
        assert future.result().cost == pytest.approx(cost)
    assert call > 200


def test_only_a_game_that_makes_a_mesh_imports_it_and_the_error_names_the_extra():
    program = """
import sys, pathplugin, pathplugin.cli
assert not [name for name in sys.modules if name.startswith(("pathplugin.mesh", "shapely"))]
sys.modules["shapely"] = None
pathplugin.NavMesh([(0, 0), (1, 0), (0, 1)])
"""
    error = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True).stderr
    assert error.strip().endswith('pip install "pathplugin[navmesh]"')

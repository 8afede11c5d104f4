import gc
import itertools
import math
import os
import subprocess
import sys
import threading
import time
import traceback

import numpy as np
import pytest
from hypothesis import given, settings

from pathplugin import AnyOf, Graph, Grid, Profile, SchedulerConfig, find_path
from pathplugin.jit import Struct
from pathplugin.scheduling import errands
from pathplugin.scheduling.errands import Route
from pathplugin.search import job
from pathplugin.worlds.mirror import mirror_of
from tests.interrupting import interrupt
from tests.oracle import GridModel
from tests.scenes import SCENES, drawn, finish, scheduler_on, seeds
from tests.worlds.shapes import shaped_or_growing


def rocky(side=120):
    random = np.random.default_rng(0)
    costs = np.kron(random.choice([0, 1, 1, 1, 2, 4], (side // 4,) * 2), np.ones((4, 4)))
    return Grid(costs), random.choice(np.argwhere(costs)[:, ::-1], (300, 2)), random


def threads():
    """Ours alone. Earlier tests may have left some idle, which a scheduler takes over."""
    stacks = map(traceback.extract_stack, sys._current_frames().values())
    return sum(stack[0].name == "_serve" for stack in stacks if stack)


def threads_fall_to(count):
    for _ in range(500):  # one that has been dismissed only has to return
        if threads() <= count:
            return True
        time.sleep(0.01)
    return False


@pytest.fixture(autouse=True)
def even_short_searches_travel(monkeypatch):
    monkeypatch.setattr("pathplugin.scheduling.workers.SHORT", 0)


@pytest.fixture
def gate(monkeypatch):
    """Holds the workers back while it is clear."""
    gate, run = threading.Event(), Route.run
    monkeypatch.setattr(Route, "run", lambda route: gate.wait(20) and run(route))
    yield gate
    gate.set()


def contents(record):
    found = {name: array.tobytes() for name, array in record.arrays().items()}
    for name, field in record.fields.items():
        if field.stored == name:
            found[name] = getattr(record, name)
        elif isinstance(vars(record).get(name), Struct) and name != "edges":
            found[name] = contents(getattr(record, name))
    return found


@pytest.mark.parametrize(
    "make_scene", [*SCENES.values(), shaped_or_growing], ids=[*SCENES, "shaped"]
)
@settings(max_examples=25)
@given(seed=seeds)
def test_a_mirror_follows_every_edit(make_scene, seed):
    scene = make_scene(seed)
    profile = Profile(2) if type(scene.world) is Grid and seed % 2 else None
    with scheduler_on(scene.world, workers=1, node_budget=scene.pick([50, 5000])) as scheduler:
        agent, view = scheduler.register(profile=profile), scene.world.views.kept(profile)
        for _ in range(20):
            agent.request_path(scene.node(), scene.node())
            scheduler.tick()
            scene.edit()
        scene.world.prepare(profile)
        copy = mirror_of(view).topology
        assert contents(copy) == contents(view.topology)
        if copy.has_edges:
            np.testing.assert_equal(copy.edges.ways(), view.topology.edges.ways())


def test_the_game_goes_on_while_the_workers_are_held_up(gate):
    grid = drawn("...../...../.....")
    grid.prepare()
    with scheduler_on(grid, workers=2) as scheduler:
        agent = scheduler.register()
        path, field = agent.request_path((0, 0), (4, 0)), agent.request_field((4, 0))
        dropped = agent.request_path((0, 0), (4, 2))
        assert (scheduler.tick().pending, agent.pending) == (3, 3)
        assert find_path(grid, (0, 0), (4, 0)).cost == 4
        grid.set_cost([(2, 0), (2, 1)], 0)
        dropped.cancel()
        later = agent.request_path((0, 1), (4, 1))
        assert (grid.cost_at((2, 0)), agent.pending, gate.is_set()) == (math.inf, 3, False)
        gate.set()
        assert find_path(grid, (0, 0), (4, 0)).cost == 8
        finish(scheduler, path, field, later)
        assert (path.result().cost, later.result().cost) == (8, 6)
        assert (field.result().cost_at((0, 0)), field.result().outdated) == (8, False)


def test_a_graph_grows_while_they_are_held_up(gate):
    graph = Graph([(0, 0), (10, 0)], [(0, 1)], costs=50)
    with scheduler_on(graph, workers=1) as scheduler:
        future = scheduler.register().request_path(0, 1)
        scheduler.tick()
        *_, last = graph.add_node([(5, 0)] * 100)
        graph.add_edge(0, last), graph.add_edge(last, 1)
        assert not mirror_of(graph.views.plain)._shift.is_over
        gate.set()
        finish(scheduler, future)
        assert future.result().cost == 10


@pytest.mark.parametrize("workers", [0, 1])
def test_two_schedulers_share_a_world(workers):
    grid, trips, random = rocky(40)
    schedulers, futures = [], []
    for count in (2, workers):
        schedulers.append(scheduler_on(grid, workers=count, node_budget=300))
        futures += [schedulers[-1].register().request_path(*trip) for trip in trips[:9]]
        schedulers[0].tick()
    for tick in range(2000):
        for scheduler in schedulers:
            scheduler.tick()
        if tick < 3:
            grid.set_cost(random.integers(40, size=2), 3)
    assert all(future.result().is_valid() for future in futures[8::9])
    for scheduler in schedulers:
        scheduler.close()
    assert mirror_of(grid.views.plain) is None


def test_a_tick_with_a_time_budget_does_not_wait_for_them(gate):
    with scheduler_on(drawn("....."), workers=1, time_budget_ms=1) as scheduler:
        future = scheduler.register().request_path((0, 0), (4, 0))
        assert [scheduler.tick().pending for _ in range(5)] == [1] * 5
        gate.set()
        finish(scheduler, future)


@pytest.mark.parametrize("policy", ["balanced", "round_robin", "fifo"])
def test_they_do_nearly_all_the_work_while_walls_are_dug(policy, monkeypatch):
    (grid, trips, random), done, run = rocky(), [], Route.run
    grid.prepare()

    def count(route):
        before = route.left
        run(route)
        done.append(before - route.left)

    monkeypatch.setattr(Route, "run", count)
    with scheduler_on(grid, workers=2, node_budget=30_000, policy=policy) as scheduler:
        agents = [scheduler.register() for _ in range(40)]
        waiting = [(agents[n % 40].request_path(*trip), trip) for n, trip in enumerate(trips)]
        while waiting:
            scheduler.tick()
            for future, trip in [each for each in waiting if each[0].done()]:
                assert future.result().cost == pytest.approx(find_path(grid, *trip).cost)
            waiting = [each for each in waiting if not each[0].done()]
            grid.set_cost(random.choice(np.argwhere(np.isinf(grid.costs))[:, ::-1]), 1)
        assert sum(done) > 0.5 * scheduler.statistics().nodes


@pytest.mark.parametrize("seed", range(3))
def test_a_long_search_that_comes_back_behind_an_edit_is_repaired(seed, monkeypatch):
    random, taken_back = np.random.default_rng(seed), []
    costs = np.kron(random.choice([1.0, 2, 4, 8], (24, 24)), np.ones((3, 3)))
    costs[11::12] = np.where(random.random((6, 72)) < 0.1, 1, 0)
    grid, model = Grid(costs), GridModel(costs)
    grid.prepare()
    take_back = job.take_answer_back
    monkeypatch.setattr(errands, "WORTH_REPAIRING", 0)
    monkeypatch.setattr(
        job, "take_answer_back", lambda *args: take_back(*args) and not taken_back.append(1)
    )
    with scheduler_on(grid, workers=1) as scheduler:
        agent, asked = scheduler.register(), {}
        for _ in range(50):
            x, y = int(random.integers(72)), int(random.choice([11, 23, 35, 47, 59]))
            model.costs[y, x] = random.choice([1, 1, math.inf])
            grid.set_cost((x, y), model.costs[y, x])
            trip = (int(random.integers(72)), 0), (int(random.integers(72)), 70)
            asked[agent.request_path(*trip)] = trip
            scheduler.tick()
            for future in [future for future in asked if future.done()]:
                assert not future.result().provisional
                model.check(future.result(), *asked.pop(future))
        assert len(asked) < 4
    assert len(taken_back) > 5


def test_a_blocked_start_steps_into_a_dead_end_that_is_dug_meanwhile():
    costs = np.ones((200, 200))
    costs[:-1, 100:102] = 0
    with scheduler_on(grid := Grid(costs), workers=1, node_budget=10**6) as scheduler:
        future = scheduler.register().request_path((100, 5), (110, 5), accelerate=False)
        scheduler.tick()
        grid.set_cost((101, 5), 1)
        finish(scheduler, future)
    assert future.result().cost == 10


def test_few_searches_get_labels_of_their_own_for_the_sake_of_repairs(monkeypatch):
    grid, cells, _ = rocky()
    grid.prepare()
    monkeypatch.setattr(errands, "WORTH_REPAIRING", 0)
    with scheduler_on(grid, workers=1, node_budget=10**7, max_searches=8) as scheduler:
        agent = scheduler.register()
        futures = [agent.request_path(a, AnyOf([b, c])) for a, b, c in cells.reshape(-1, 3, 2)]
        grid.set_cost((0, 0), 3)
        scheduler.tick()
        assert 0 < sum(bool(future.job and future.job.space) for future in futures) <= 8


@pytest.mark.parametrize("policy", ["balanced", "round_robin", "fifo"])
@pytest.mark.parametrize("workers", [1, 2])
def test_searches_that_come_back_unfinished_do_not_pile_up_in_memory(policy, workers):
    random = np.random.default_rng(0)
    grid, trips = Grid(random.integers(1, 5, (128, 128))), random.integers(128, size=(400, 2, 2))
    config = {"workers": workers, "policy": policy, "max_searches": 8, "node_budget": 20_000}
    with scheduler_on(grid, **config) as scheduler:
        futures = [scheduler.register().request_path(*trip, accelerate=False) for trip in trips]
        most = 0
        while scheduler.tick().pending:
            spaces = [future.job.space for future in futures if future.job and future.job.space]
            most = max(most, sum(space.HAS_OWN_LABELS for space in spaces))
    assert 0 < most <= 8 + 4 * workers


@pytest.mark.parametrize("policy", ["balanced", "round_robin"])
def test_a_stream_of_short_requests_and_a_long_one_hold_each_other_up_little(policy):
    grid = Grid(np.ones((150, 150)))
    with scheduler_on(grid, workers=1, node_budget=2000, policy=policy) as scheduler:
        long = scheduler.register().request_path((0, 0), (149, 149), algorithm="dijkstra")
        agent, reached = scheduler.register(), set()
        for _ in range(400):
            short = [agent.request_path((5, 5), (9, 9), accelerate=False) for _ in range(5)]
            assert finish(scheduler, *short) <= 4
            reached.add(len(long.best_so_far().nodes))
            if long.done():
                break
        assert (len(long.result().nodes), len(reached) > 5) == (150, True)


def test_a_short_search_is_not_worth_handing_out(monkeypatch):
    monkeypatch.undo()
    with scheduler_on(Grid(np.ones((200, 200))), workers=1) as scheduler:
        ask = scheduler.register().request_path
        futures = [ask((0, 0), goal, accelerate=False) for goal in [(3, 3), (199, 150)]]
        scheduler.tick()
        assert [future.done() for future in futures] == [True, False]


def test_a_heuristic_and_callbacks_stay_on_the_games_thread():
    (grid, trips, _), seen = rocky(24), set()

    def heuristic(node, goal):
        seen.add(threading.get_ident())
        return math.dist(node, goal)

    with scheduler_on(grid, workers=2, max_results=3) as scheduler:
        agent = scheduler.register()
        futures = [agent.request_path(*trip) for trip in trips[:30]]
        futures += [agent.request_path(*trip, heuristic=heuristic) for trip in trips[:30]]
        for future in futures:
            future.add_done_callback(lambda _: seen.add(threading.get_ident()))
        while (report := scheduler.tick()).pending:
            assert report.finished <= 3
    costs = [future.result().cost for future in futures]
    assert (costs[:30], seen) == (pytest.approx(costs[30:]), {threading.get_ident()})


@pytest.mark.parametrize("ending", ["close", "configure", "drop"])
def test_no_thread_is_left(ending):
    grid, trips, _ = rocky()
    scheduler = scheduler_on(grid, workers=3)
    futures = [scheduler.register().request_path(*trip) for trip in trips]
    scheduler.tick()
    assert threads() > 0
    if ending == "close":
        scheduler.close()
        assert all(future.done() for future in futures)
    elif ending == "configure":
        scheduler.config = SchedulerConfig()
        finish(scheduler, *futures)
    else:
        del scheduler
        grid.set_cost((0, 0), 3)
        gc.collect()
    assert threads_fall_to(0)
    GridModel(grid.costs).check(find_path(grid, *trips[0]), *map(tuple, trips[0]))


@pytest.mark.parametrize("error", [KeyboardInterrupt, MemoryError])
@pytest.mark.parametrize("ticks_before", [0, 1])
def test_an_interruption_at_any_call_loses_nothing(error, ticks_before):
    before = threads()
    for call in itertools.count(1):
        grid = drawn("...../.###./.....")
        with scheduler_on(grid, workers=2, max_searches=2) as scheduler:
            agent = scheduler.register()
            futures = [agent.request_path((0, 0), (4, 1)), agent.request_field((4, 1))]
            for _ in range(ticks_before):
                scheduler.tick()

            def frame(grid=grid, scheduler=scheduler):
                grid.set_cost((2, 0), 0)
                scheduler.tick()

            was_raised = interrupt(frame, call, error)
            finish(scheduler, *futures)
            cost = 5 if grid.cost_at((2, 0)) == 1 else 7
            assert futures[0].exception() or futures[0].result().cost == cost
            assert futures[1].exception() or futures[1].result().cost_at((0, 0)) == cost
            assert (agent.pending, find_path(grid, (0, 0), (4, 1)).cost) == (0, cost)
        if not was_raised:
            break
    assert threads_fall_to(before)


@pytest.mark.skipif(not hasattr(os, "fork"), reason="there is no fork")
def test_a_fork_and_an_exit_with_work_under_way():
    program = """
import os, numpy as np, pathplugin as p
config = p.SchedulerConfig(workers=2, node_budget=200_000)
scheduler = p.PathScheduler(p.Grid(np.ones((500, 500)), diagonal="never"), config)
ask = lambda: scheduler.register().request_path((0, 0), (499, 499), algorithm="dijkstra")
future = ask()
scheduler.tick()
child = os.fork()
while not future.done():
    scheduler.tick()
print(future.result().cost, child and os.wait()[1], flush=True)
ask(), scheduler.tick()
"""
    command = [sys.executable, "-W", "error", "-c", program]
    done = subprocess.run(command, capture_output=True, text=True, timeout=200, check=True)
    assert done.stdout.split() == ["998.0", "0"] * 2


@pytest.mark.parametrize("workers", [-1, 1.5, True, 65])
def test_a_bad_number_of_workers(workers):
    with pytest.raises((TypeError, ValueError), match="workers"):
        SchedulerConfig(workers=workers)

"""Runs of requests that one kernel call answers."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pathplugin import Grid
from pathplugin.scheduling import rows
from pathplugin.search import stages
from tests.scenes import GridScene, checked_tick, finish, scheduler_on

POLICIES = ["balanced", "round_robin", "fifo"]


def open_scheduler(**config):
    grid = Grid(np.ones((40, 40)), diagonal="never")
    grid.prepare()
    scheduler = scheduler_on(grid, **config)
    finish(scheduler, scheduler.register().request_path((0, 0), (1, 1)))
    return scheduler


@pytest.mark.parametrize("policy", POLICIES)
@pytest.mark.parametrize("agents", [1, 200])
def test_many_requests_share_a_kernel_call(monkeypatch, policy, agents):
    scheduler, calls = open_scheduler(policy=policy), []
    for by_class in stages.advance.by_class, rows.search_rows.by_class:
        for kind, entry in [*by_class.items()]:
            monkeypatch.setitem(by_class, kind, lambda *args, f=entry: calls.append(1) or f(*args))
    askers = [scheduler.register() for _ in range(agents)]
    futures = [askers[i % agents].request_path((0, 0), divmod(i, 40)) for i in range(200)]
    finish(scheduler, *futures)
    assert [future.result().cost for future in futures] == [sum(divmod(i, 40)) for i in range(200)]
    assert 0 < len(calls) < 25


@settings(max_examples=60)
@given(seed=st.integers(0, 2**32))
def test_each_answer_is_right_whatever_earlier_callbacks_have_done(seed):
    scene = GridScene(seed, links=True)
    scene.build_some_tables()
    budget, meddling = scene.pick([150, 1000, 20_000]), scene.pick([2, 6, 100])
    config = {"policy": scene.pick(POLICIES), "workers": scene.pick([0, 1, 2])}
    scheduler = scheduler_on(scene.world, node_budget=budget, **config)
    agents, trips, wrong = [scheduler.register() for _ in range(9)], {}, []

    def hear(future):
        try:
            if not (future.cancelled() or future.result().provisional):
                scene.model.check(future.result(), *trips[future])
        except AssertionError as error:
            wrong.append(error)
        if (choice := scene.random.integers(meddling)) == 0:
            scene.edit()
        elif choice == 1:
            scene.pick([*trips]).cancel()

    for _ in range(3):
        for _ in range(12):
            trip = scene.node(), scene.node()
            future = scene.pick(agents).request_path(*trip)
            trips[future] = trip
            future.add_done_callback(hear)
        for _ in range(3):
            checked_tick(scheduler)
            scene.edit()
        finish(scheduler, *trips)
    scheduler.close()
    assert not wrong


def test_callbacks_that_always_edit_waste_few_searches():
    def work(edits):
        scheduler = open_scheduler(policy="fifo", node_budget=10**6)
        agent, grid = scheduler.register(), scheduler.world
        for index in range(600):
            future = agent.request_path((0, 0), (index % 30, 5), accelerate=False)
            if edits:
                future.add_done_callback(
                    lambda _, cost=2 + index % 2: grid.set_cost((39, 39), cost)
                )
        report = scheduler.tick()
        assert report.finished == 600
        return report.work - report.upkeep

    assert work(edits=True) < 2 * work(edits=False)


@pytest.mark.parametrize("workers", [0, 1])
def test_a_run_stops_at_the_cap_on_results(workers):
    with open_scheduler(max_results=7, workers=workers) as scheduler:
        for index in range(20):
            scheduler.register().request_path((0, 0), (index, 3))
        finished = [checked_tick(scheduler).finished for _ in range(3 + workers)]
    assert finished[workers:] == [7, 7, 6]


@pytest.mark.parametrize("workers", [0, 1])
def test_turns_leave_a_short_request_some_of_the_results(workers):
    with open_scheduler(max_results=2, workers=workers) as scheduler:
        long = [scheduler.register().request_path((0, 0), (39, 39)) for _ in range(60)]
        short = scheduler.register().request_path((0, 0), (1, 1))
        for _ in range(1 + workers):
            scheduler.tick()
        assert short.done()
        assert sum(future.done() for future in long) == 1


def test_closing_gives_back_the_room_of_a_long_queue():
    scheduler = open_scheduler()
    for index in range(1000):
        scheduler.register().request_path((0, 0), divmod(index, 40))
    scheduler.close()
    assert len(scheduler._queue.policy.books.array("tickets")) == 1


@pytest.mark.parametrize(
    ("policy", "in_flight"),
    [("round_robin", 1), ("round_robin", 3), ("balanced", 3), ("balanced", 20)],
)
def test_priorities_hold_for_agents_that_ask_again_at_once(policy, in_flight):
    scheduler, served = open_scheduler(policy=policy), {4: 0, 1: 0}

    def ask(agent, future=None):
        served[agent.priority] += future is not None
        if not (future and future.cancelled()):
            agent.request_path((0, 0), (30, 9)).add_done_callback(lambda done: ask(agent, done))

    for agent in [scheduler.register(priority=priority) for priority in served] * in_flight:
        ask(agent)
    for _ in range(20):
        checked_tick(scheduler)
    assert served[4] / served[1] == pytest.approx(4, rel=0.2)

import gc
import threading
import weakref

import numpy as np
import pytest

from pathplugin import Grid, QueueFullError, SchedulerConfig, distance_field
from pathplugin.engine import workspace
from tests.scenes import drawn, finish, scheduler_on

POLICIES = ["balanced", "round_robin", "fifo"]
TEXTBOOK = {"accelerate": False}


def walled_in(side):
    """An open grid, and a goal in it that takes a flood to give up on."""
    costs, x = np.ones((side, side)), side - 3
    costs[x - 1 : x + 2, x - 1 : x + 2], costs[x, x] = 0, 1
    return Grid(costs), (x, x)


@pytest.mark.parametrize("accelerate", [False, True])
@pytest.mark.parametrize("policy", POLICIES)
def test_an_unreachable_goal_stalls_no_tick(policy, accelerate):
    grid, goal = walled_in(200)
    scheduler = scheduler_on(grid, node_budget=100, policy=policy)
    future = scheduler.register().request_path((0, 0), goal, accelerate=accelerate)
    assert finish(scheduler, future) > 100
    assert future.result().reason == "unreachable"


@pytest.mark.parametrize("policy", POLICIES)
def test_a_budget_of_one_gets_everything_done(policy):
    scheduler = scheduler_on(drawn(".#../...."), node_budget=1, policy=policy)
    agents = [scheduler.register(priority=priority) for priority in (1e-9, 1, 1e9)]
    paths = [agent.request_path((0, 0), (2, 0), smooth=True) for agent in agents]
    field, within = agents[0].request_field((2, 0)), agents[1].request_reachable((0, 0), 2)
    finish(scheduler, field, within, *paths)
    assert [path.result().cost for path in paths] == [4, 4, 4]
    assert field.result().costs.tolist() == distance_field(scheduler.world, (2, 0)).costs.tolist()
    assert len(within.result().nodes) == 3


def test_a_request_does_no_work_until_a_tick():
    future = scheduler_on(drawn("..")).register().request_path((0, 0), (1, 0))
    assert (future.done(), future.best_so_far().expanded) == (False, 0)


@pytest.mark.parametrize("agents", [1, 1000])
@pytest.mark.parametrize("budget", [10, 20_000])
def test_a_short_request_does_not_wait_behind_long_ones(budget, agents):
    grid, goal = walled_in(30 if budget == 10 else 300)
    scheduler = scheduler_on(grid, node_budget=budget)
    askers = [scheduler.register() for _ in range(agents)]
    for index in range(1000):
        askers[index % agents].request_path((index % 20, 0), goal, **TEXTBOOK)
    for ticks_first in (0, 1, 150):
        for _ in range(ticks_first):
            scheduler.tick()
        assert finish(scheduler, askers[0].request_path((5, 5), (6, 5))) <= 2


@pytest.mark.parametrize("accelerate", [False, True])
def test_a_short_request_does_not_wait_behind_long_ones_that_look_shorter(accelerate):
    costs = np.ones((300, 300))
    costs[150, :299] = 0
    scheduler = scheduler_on(Grid(costs))
    for index in range(1000):
        scheduler.register().request_path((index % 50, 145), (0, 155), accelerate=accelerate)
    short = scheduler.register().request_path((5, 5), (65, 5), accelerate=accelerate)
    assert finish(scheduler, short) <= 2


def test_round_robin_splits_a_tick_by_priority():
    grid, goal = walled_in(200)
    scheduler = scheduler_on(grid, node_budget=1200, policy="round_robin")
    agents = [scheduler.register(priority=priority) for priority in (1, 2, 3)]
    futures = [agent.request_path((0, 0), goal, **TEXTBOOK) for agent in agents]
    for _ in range(50):
        agents[0].request_path((0, 0), goal, **TEXTBOOK)
    for ticks in range(1, 6):
        scheduler.tick()
        expanded = [future.best_so_far().expanded / ticks for future in futures]
        assert expanded == pytest.approx([200, 400, 600], rel=0.02)


def test_fifo_serves_one_search_after_another():
    grid, goal = walled_in(30)
    scheduler, order = scheduler_on(grid, node_budget=100, policy="fifo"), []
    for index, end in enumerate([goal, (1, 0), goal, (0, 1)]):
        future = scheduler.register().request_path((0, 0), end, **TEXTBOOK)
        future.add_done_callback(lambda _, index=index: order.append(index))
    finish(scheduler, future)
    assert order == [0, 1, 2, 3]


@pytest.mark.parametrize("policy", ["balanced", "round_robin"])
def test_a_high_priority_is_served_ahead_of_a_long_queue(policy):
    grid, goal = walled_in(60)
    scheduler = scheduler_on(grid, policy=policy)
    crowd = [scheduler.register().request_path((0, 0), goal, **TEXTBOOK) for _ in range(1000)]
    scheduler.tick()
    finish(scheduler, scheduler.register(priority=50).request_path((0, 0), goal, **TEXTBOOK))
    assert sum(future.done() for future in crowd) < 150


@pytest.mark.parametrize("flood_goal", [(1, 0), (57, 57)])
def test_a_flood_delays_mainly_its_sender(flood_goal):
    grid, goal = walled_in(60)
    scheduler = scheduler_on(grid, node_budget=1000)
    flooder = scheduler.register()
    for _ in range(5000):
        flooder.request_path((0, 0), flood_goal, **TEXTBOOK)
    alone = 60 * 60 / 1000
    assert (
        finish(scheduler, scheduler.register().request_path((0, 0), goal, **TEXTBOOK)) < 4 * alone
    )


def test_a_stream_of_short_requests_starves_no_long_one():
    grid, goal = walled_in(40)
    scheduler = scheduler_on(grid, node_budget=500)
    long = scheduler.register(priority=0.5).request_path((0, 0), goal, **TEXTBOOK)
    for _ in range(2000):
        while scheduler.statistics().pending < 30:
            scheduler.register().request_path((0, 0), (1, 0), **TEXTBOOK)
        if scheduler.tick() and long.done():
            return
    pytest.fail("the long request starved")


def test_endless_requests_and_edits_starve_neither_each_other_nor_the_tables():
    grid, goal = walled_in(100)
    scheduler, expanded = scheduler_on(grid, node_budget=3000), []
    agent = scheduler.register()
    for tick in range(150):
        grid.set_cost((50, 20), tick % 2)
        while agent.pending < 5:
            future = agent.request_path((0, 0), goal)
            future.add_done_callback(lambda done: expanded.append(done.result().expanded))
        scheduler.tick()
    assert len(expanded) > 200
    assert max(expanded[-20:]) < 50


@pytest.mark.parametrize("accelerate", [False, True])
def test_walls_aimed_at_the_path_every_tick_do_not_starve_it(accelerate):
    grid = Grid(np.random.default_rng(2).random((150, 150)) > 0.1)
    grid.paste(np.ones((3, 3)), at=(147, 147))
    scheduler, random = scheduler_on(grid, node_budget=200), np.random.default_rng(3)
    future = scheduler.register().request_path((1, 1), (148, 148), accelerate=accelerate)
    for _ in range(2000):
        scheduler.tick()
        if future.done():
            break
        if len(so_far := future.best_so_far().nodes) > 20:
            grid.set_cost(random.choice(so_far[10:-10]), 0)
    assert future.result().status == "complete"
    assert future.result().cost_from(0) == pytest.approx(future.result().cost)


@pytest.mark.parametrize("policy", POLICIES)
def test_cancelled_requests_keep_no_time_or_memory(policy):
    grid, goal = walled_in(100)
    grid.prepare()
    scheduler = scheduler_on(grid, policy=policy)
    idle = len(workspace._idle)
    futures = [scheduler.register().request_path((0, 0), goal, **TEXTBOOK) for _ in range(1000)]
    scheduler.tick()
    assert len(workspace._idle) < idle
    for future in futures:
        future.cancel()
    assert all(future.done() for future in futures)
    assert len(workspace._idle) == idle
    assert scheduler.tick()[:3] == (0, 0, 0)


@pytest.mark.parametrize("policy", POLICIES)
def test_finished_work_is_freed_without_the_collector(policy):
    grid = Grid(np.ones((20, 20)))
    scheduler = scheduler_on(grid, policy=policy)
    gc.disable()
    try:
        future = scheduler.register().request_path((0, 0), (19, 7), smooth=True)
        finish(scheduler, future)
        references = [weakref.ref(item) for item in (future, scheduler, grid)]
        del future, scheduler, grid
        assert [reference() for reference in references] == [None] * 3
    finally:
        gc.enable()


def test_the_config_can_change_while_searches_run():
    grid, goal = walled_in(60)
    scheduler = scheduler_on(grid, node_budget=50)
    futures = [scheduler.register().request_path((0, 0), goal, **TEXTBOOK) for _ in range(4)]
    for policy, budget in zip(POLICIES, (70, 900, 30), strict=True):
        scheduler.config = SchedulerConfig(budget, policy=policy)
        assert scheduler.tick().nodes == budget
    finish(scheduler, *futures)
    assert {future.result().reason for future in futures} == {"unreachable"}


def test_a_time_budget_ends_a_tick_early_but_never_before_progress():
    grid, goal = walled_in(300)
    scheduler = scheduler_on(grid, node_budget=10**9, time_budget_ms=1e-6)
    future = scheduler.register().request_path((0, 0), goal, **TEXTBOOK)
    assert 0 < scheduler.tick().nodes < 1000
    finish(scheduler, future)


def test_statistics_count_what_happened():
    scheduler = scheduler_on(drawn("...."), max_results=2, policy="fifo")
    futures = [scheduler.register().request_path((0, 0), (3, 0), **TEXTBOOK) for _ in range(6)]
    futures[0].cancel()
    reports = [scheduler.tick(), scheduler.tick()]
    assert [(report.finished, report.pending) for report in reports] == [(2, 3), (2, 1)]
    figures = scheduler.statistics()
    assert (figures.pending, figures.ticks, figures.completed, figures.cancelled) == (1, 2, 4, 1)
    assert (figures.mean_wait_ticks, figures.max_wait_ticks) == (1.5, 2)
    assert (figures.nodes, figures.last_tick) == (sum(r.nodes for r in reports), reports[1])


def test_a_refused_request_leaves_the_scheduler_as_it_was():
    scheduler = scheduler_on(drawn("..."), max_pending=1)
    agent = scheduler.register("scout")
    with pytest.raises(ValueError, match="to_cell"):
        agent.request_path((0.5, 0), (1, 0))
    future = agent.request_path((0, 0), (2, 0))
    with pytest.raises(QueueFullError, match="max_pending"):
        agent.request_path((0, 0), (1, 0))
    for priority in (0, -1, float("nan")):
        with pytest.raises(ValueError, match="priority"):
            scheduler.register(priority=priority)
    assert scheduler.tick()[1:3] == (1, 0)
    assert future.result().cost == 2


def test_closing_cancels_requests_and_refuses_more():
    scheduler = scheduler_on(drawn("..."))
    scout, other = scheduler.register("scout"), scheduler.register()
    futures = [agent.request_path((0, 0), (2, 0)) for agent in (scout, other)]
    scout.close()
    assert [future.cancelled() for future in futures] == [True, False]
    with pytest.raises(RuntimeError, match="'scout'> is closed"):
        scout.request_path((0, 0), (2, 0))
    scheduler.close()
    assert futures[1].cancelled()
    for call in (scheduler.tick, scheduler.register, lambda: other.request_field((0, 0))):
        with pytest.raises(RuntimeError, match="scheduler is closed"):
            call()


@pytest.mark.parametrize("from_thread", [False, True])
def test_a_tick_within_a_tick_raises(from_thread):
    scheduler, errors = scheduler_on(drawn("..")), []

    def tick_again():
        with pytest.raises(RuntimeError) as caught:
            scheduler.tick()
        errors.append(str(caught.value))

    def callback(_):
        thread = threading.Thread(target=tick_again)
        (thread.start() or thread.join()) if from_thread else tick_again()

    scheduler.register().request_path((0, 0), (1, 0)).add_done_callback(callback)
    assert scheduler.tick().finished == 1
    assert "running already" in errors[0]


def test_errors_reach_their_owner_or_the_log_and_stop_no_one_else(caplog):
    scheduler = scheduler_on(drawn("..."))
    agent = scheduler.register()
    failing = agent.request_path((0, 0), (2, 0), heuristic=lambda here, goal: 1 / 0)
    noisy, quiet = agent.request_path((0, 0), (1, 0)), agent.request_path((0, 0), (2, 0))
    noisy.add_done_callback(lambda _: {}["missing"])
    assert scheduler.tick().finished == 3
    assert quiet.result().cost == 2
    with pytest.raises(ZeroDivisionError):
        failing.result()
    assert "KeyError" in caplog.text


def test_a_heuristic_that_reads_a_cancelled_future_fails_only_its_own_request():
    scheduler = scheduler_on(drawn("..."))
    cancelled = scheduler.register().request_path((0, 0), (2, 0))
    cancelled.cancel()
    scheduler.register().request_path((0, 0), (2, 0), heuristic=lambda *_: cancelled.result())
    other = scheduler.register().request_path((0, 0), (2, 0))
    assert (scheduler.tick().pending, other.result().cost) == (0, 2)


def test_a_heuristic_may_cancel_its_own_request():
    scheduler = scheduler_on(drawn("....."))
    agent = scheduler.register()
    future = agent.request_path((0, 0), (4, 0), heuristic=lambda *_: future.cancel() * 0)
    other = agent.request_path((0, 0), (4, 0))
    scheduler.tick()
    assert (future.cancelled(), other.result().cost) == (True, 4)


@pytest.mark.parametrize("policy", POLICIES)
def test_a_scheduler_keeps_no_result(policy):
    scheduler = scheduler_on(Grid(np.ones((40, 40))), node_budget=300, policy=policy)
    future = scheduler.register().request_field((0, 0))
    finish(scheduler, future)
    field = weakref.ref(future.result())
    del future
    assert field() is None


def test_a_short_request_does_not_wait_behind_long_ones_after_quiet_ticks():
    grid, goal = walled_in(300)
    scheduler = scheduler_on(grid)
    for _ in range(3):
        finish(scheduler, scheduler.register().request_path((5, 5), (6, 5), **TEXTBOOK))
    for _ in range(10):
        scheduler.register().request_path((0, 0), goal, **TEXTBOOK)
    assert finish(scheduler, scheduler.register().request_path((5, 5), (6, 5), **TEXTBOOK)) == 1

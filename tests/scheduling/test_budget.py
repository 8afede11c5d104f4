"""`checked_tick` holds every tick's real work to the budget and the stated overshoot."""

import numpy as np
import pytest

from pathplugin import AnyOf, Grid, HexGrid, Profile, Within
from tests.scenes import checked_tick, drawn, finish, scheduler_on

SIDE = 400
FAR_SIDE = AnyOf(np.argwhere(np.ones((SIDE, 150)))[:, ::-1] + (250, 0))
QUESTIONS = {
    "a wide range": lambda agent: agent.request_path((0, 0), Within((300, 200), 90)),
    "a wide range of walls": lambda agent: agent.request_path((0, 0), Within((50, 350), 45)),
    "a field of a wide range": lambda agent: agent.request_field(Within((200, 200), 150)),
    "many goals": lambda agent: agent.request_path((0, 0), FAR_SIDE),
    "a field of many goals": lambda agent: agent.request_field(FAR_SIDE),
    "a smooth path": lambda agent: agent.request_path((0, 0), (190, 290), smooth=True),
    "a new profile": lambda agent: agent.request_reachable((0, 0), 9, profile=Profile(3)),
}


@pytest.fixture(scope="module", params=["unprepared", "prepared"])
def grid(request):
    costs = np.ones((SIDE, SIDE))
    costs[:, 200] = costs[200, 300] = costs[300:, :100] = 0
    grid = Grid(costs)
    if request.param == "prepared":
        grid.prepare()
    return grid


@pytest.mark.parametrize("ask", QUESTIONS.values(), ids=QUESTIONS)
def test_large_questions_are_cut_into_slices(grid, ask):
    with scheduler_on(grid, node_budget=200) as scheduler:
        future = ask(scheduler.register())
        finish(scheduler, future)
        assert future.exception() is None


def test_the_work_of_a_wide_range_is_counted():
    def work(goal):
        scheduler = scheduler_on(HexGrid(np.ones((300, 300))), node_budget=10**6)
        scheduler.world.prepare()
        scheduler.register().request_path((150, 150), goal)
        return scheduler.tick().work

    assert work(Within((150, 150), 140)) > 10 * work((150, 150))


def test_work_shows_what_nodes_hides():
    scheduler = scheduler_on(Grid(np.ones((1, 4000))), node_budget=10)
    scheduler.world.prepare()
    future, reports = scheduler.register().request_path((0, 0), (3999, 0)), []
    while not future.done():
        reports.append(checked_tick(scheduler))
    assert max(report.nodes for report in reports) == 10
    assert reports[-1].work >= 4000 / 16


def test_the_memory_of_a_large_search_is_given_back_within_the_budget():
    scheduler = scheduler_on(Grid(np.ones((600, 600))), node_budget=4000)
    scheduler.world.prepare()
    finish(scheduler, scheduler.register().request_field((0, 0)))
    work = [checked_tick(scheduler).work for _ in range(20)]
    assert (work[0], work[-1]) == (1000, 0)


@pytest.mark.parametrize("policy", ["balanced", "round_robin", "fifo"])
@pytest.mark.parametrize("budget", [2**63, 10**400])
def test_no_budget_is_too_large(budget, policy):
    scheduler = scheduler_on(drawn(".#./..."), node_budget=budget, policy=policy)
    future = scheduler.register(profile=Profile(1, {"#": 9})).request_path((0, 0), (2, 0))
    assert 0 < scheduler.tick().nodes < 100_000
    assert future.result().cost == 4


def test_a_report_tells_upkeep_from_searches():
    scheduler = scheduler_on(Grid(np.ones((100, 100))), node_budget=500)
    agent = scheduler.register(profile=Profile(2))
    finish(scheduler, agent.request_path((5, 5), (90, 60)))
    idle = checked_tick(scheduler)
    assert idle.upkeep == idle.nodes > 0
    while checked_tick(scheduler).nodes:
        pass
    agent.request_path((5, 5), (90, 90))
    busy = checked_tick(scheduler)
    assert busy.upkeep == 0 < busy.nodes


@pytest.mark.parametrize("policy", ["balanced", "round_robin", "fifo"])
def test_callbacks_that_keep_asking_do_not_prolong_a_tick(policy):
    costs = np.ones((60, 60))
    costs[1:, 30] = 0
    scheduler, asked = scheduler_on(Grid(costs), node_budget=1000, policy=policy), []

    def ask(_=None):
        if len(asked) < 2000:
            asked.append(agent.request_path((0, 0), (1, 1), accelerate=False))
            asked[-1].add_done_callback(ask)

    agent = scheduler.register()
    scheduler.register().request_path((29, 59), (31, 59), accelerate=False)  # looks short
    checked_tick(scheduler)
    ask()
    assert max(checked_tick(scheduler).finished for _ in range(10)) > 3

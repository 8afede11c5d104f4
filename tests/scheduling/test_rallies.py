import numpy as np
import pytest

from pathplugin import AnyOf, Grid, Profile
from tests.oracle import GridModel
from tests.scenes import checked_tick, finish, scheduler_on

SIDE, GOAL = 90, (80, 80)


def marsh():
    random = np.random.default_rng(0)
    costs = random.choice([0, 1, 1, 2, 4, 8], (SIDE, SIDE))
    costs[GOAL] = 1
    grid = Grid(costs)
    grid.prepare()
    return grid, random.integers(SIDE, size=(400, 2)).tolist()


@pytest.mark.parametrize("policy", ["balanced", "round_robin", "fifo"])
@pytest.mark.parametrize("goal", [GOAL, AnyOf([GOAL, (88, 70)])])
def test_requests_for_one_goal_share_their_work_and_cost_the_same(policy, goal):
    def serve(**options):
        grid, starts = marsh()
        scheduler = scheduler_on(grid, policy=policy)
        futures = [scheduler.register().request_path(start, goal, **options) for start in starts]
        finish(scheduler, *futures)
        return scheduler.statistics().nodes, [future.result() for future in futures]

    (shared_work, shared), (own_work, own) = serve(), serve(algorithm="astar")
    assert shared_work < 0.8 * own_work
    assert [path.cost for path in shared] == pytest.approx([path.cost for path in own])
    assert [path.reason for path in shared] == [path.reason for path in own]


@pytest.mark.parametrize("every", [1, 4])
def test_shared_paths_are_right_under_edits_and_cancels(every):
    (grid, starts), random = marsh(), np.random.default_rng(1)
    scheduler, model = scheduler_on(grid), GridModel(grid.costs)
    asked = {scheduler.register().request_path(start, GOAL): start for start in starts}
    while asked:
        checked_tick(scheduler)
        for future in [future for future in asked if future.done()]:
            start = asked.pop(future)
            if not future.cancelled() and random.random() < 0.1:
                model.check(future.result(), start, GOAL)
        if asked and scheduler.statistics().ticks % every == 0:
            next(iter(asked)).cancel()
            (x, y), cost = random.integers(70, 90, 2), random.choice([0.5, 9])
            model.costs[y, x] = cost
            grid.set_cost((x, y), cost)


def test_profiles_do_not_share_a_flood():
    grid, starts = marsh()
    scheduler, big = scheduler_on(grid), Profile(2)
    for start in starts:
        scheduler.register().request_path(start, GOAL)
    futures = [scheduler.register(profile=big).request_path(start, GOAL) for start in starts[:5]]
    finish(scheduler, *futures)
    assert {future.result().waypoints[0, 0] % 1 for future in futures} == {0}

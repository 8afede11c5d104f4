import time

import numpy as np
import pytest

from pathplugin import AnyOf, Graph, Grid, Profile, Search, distance_field, find_path
from tests.scenes import finish, scheduler_on


def play(kind, prepares, workers, looks):
    """The same game each time, but for the direct searches that it makes if it `looks`."""
    random, curious, log = np.random.default_rng(1), np.random.default_rng(2), []
    if kind == "graph":
        edges = [(node, (node + step) % 400) for node in range(400) for step in (1, 20)]
        world, profiles = Graph(random.random((400, 2)), edges), [None]
    else:
        world, profiles = Grid(random.choice([0, *[1] * 8, 3], (80, 80))), [None, Profile(2)]

    def node(random):
        return random.integers(400) if kind == "graph" else random.integers(80, size=2)

    def edit(tick):
        if kind == "graph":
            world.set_edge_cost(tick, tick + 1, [np.inf, 0.01, 3][tick % 3])
        else:
            world.set_cost(node(random), [0, 0.5, 3][tick % 3])

    def look(times):
        for profile in profiles * times * looks:
            find_path(world, node(curious), node(curious), profile=profile).is_valid()
            Search(world, node(curious), AnyOf([node(curious)]), profile=profile).step(50)
            distance_field(world, node(curious), max_cost=5, profile=profile)

    look(20)
    for profile in profiles * prepares:
        world.prepare(profile)
    edit(1)
    look(20)
    scheduler = scheduler_on(world, node_budget=1500, workers=workers)
    agents = [
        scheduler.register(priority=1 + n % 3, profile=profiles[n % 2 - 1]) for n in range(20)
    ]
    for tick in range(200):
        future = agents[tick % 20].request_path(node(random), node(random))
        future.add_done_callback(lambda done: log.append(done.result().nodes.tobytes()))
        if tick % 25 == 0:
            agents[0].request_field(node(random)).add_done_callback(
                lambda done: log.append(done.result().costs.tobytes())
            )
        if tick % 4 == 0:
            edit(tick)
        look(1)
        report = scheduler.tick()
        log.append((*report[:3], report.work))
        if looks and tick % 3 == 0:
            time.sleep(0.001)  # so that the next edit finds the workers at rest
    return log


@pytest.mark.parametrize("workers", [0, 2])
@pytest.mark.parametrize("prepares", [False, True])
@pytest.mark.parametrize("kind", ["grid", "graph"])
def test_the_same_calls_give_the_same_results_on_the_same_ticks(kind, prepares, workers):
    first, *others = (play(kind, prepares, workers, looks) for looks in (False, False, True))
    assert others == [first, first]


@pytest.mark.parametrize("closes", [False, True])
def test_direct_searches_build_tables_again_once_the_scheduler_has_gone(closes):
    grid = Grid(np.random.default_rng(0).random((60, 60)) > 0.1)
    schedulers = [scheduler_on(grid)]

    def effort():
        return [find_path(grid, (1, 1), (58, 57)).expanded for _ in range(100)]

    before = effort()
    schedulers[0].close() if closes else schedulers.clear()
    assert before[0] == before[-1] > 2 * effort()[-1]


def test_a_search_that_is_held_keeps_no_tables_for_the_scheduler():
    def waits(previews):
        scheduler, held = scheduler_on(Grid(np.ones((60, 60))), node_budget=500), []
        for size in (2, 3, 4, 2):
            future = scheduler.register().request_path((0, 0), (9, 9), profile=Profile(size))
            yield finish(scheduler, future)
            if previews:
                held.append(Search(scheduler.world, (0, 0), (9, 9), profile=Profile(size)))

    assert [*waits(False)] == [*waits(True)]


def test_it_does_not_matter_whether_an_old_scheduler_has_been_collected():
    def wait(is_collected):
        old = [scheduler_on(Grid(np.random.default_rng(0).random((60, 60)) > 0.1))]
        world = old[0].world
        old[0].tick()
        if is_collected:
            old.clear()
        scheduler = scheduler_on(world, node_budget=100)
        return finish(scheduler, scheduler.register().request_path((1, 1), (58, 57)))

    assert wait(False) == wait(True)


def test_the_work_of_a_long_path_does_not_depend_on_the_memory_that_is_pooled():
    snake = np.ones((41, 4000))  # longer than any other test's path
    snake[1::4, :-1] = snake[3::4, 1:] = 0

    def work():
        scheduler = scheduler_on(Grid(snake), node_budget=10**7)
        scheduler.register().request_path((0, 0), (3999, 40), accelerate=False)
        report = scheduler.tick()
        return report.work - report.upkeep

    assert work() == work()

"""Raise at each Python call of an action in turn, and check that all is well afterwards."""

import functools
import itertools
import math

import numpy as np
import pytest

from pathplugin import AnyOf, Graph, Grid, Profile, Search, distance_field, find_path
from tests.interrupting import interrupt
from tests.oracle import GraphModel, GridModel
from tests.scenes import finish, scheduler_on

ROWS = "......./.####../.#...#./.~.#.../......."
SWIMMER = Profile(1, {"~": 1})
START, GOAL = (0, 0), (2, 2)


def lake():
    return Grid.from_text(ROWS.replace("/", "\n"), {"~": 0})


def model_of(grid, profile=None):
    cells = [[(x, y) for x in range(grid.width)] for y in range(grid.height)]
    swims = [[bool(profile) and grid.terrain_at(cell) == "~" for cell in row] for row in cells]
    return GridModel(np.where(swims, 1, grid.costs))


def at_every_call(scenario, error):
    """A scenario is a generator, which yields its action and then checks the outcome."""
    for call in itertools.count(1):
        steps = scenario()
        was_raised = interrupt(next(steps), call, error)
        next(steps, None)
        if not was_raised:
            assert call > 5
            return


@pytest.fixture(params=[KeyboardInterrupt, MemoryError])
def torture(request):
    return functools.partial(at_every_call, error=request.param)


@pytest.mark.parametrize("policy", ["balanced", "round_robin"])
@pytest.mark.parametrize("ticks_before", [0, 3])
def test_a_tick(torture, policy, ticks_before):
    model, swimming = model_of(lake()), model_of(lake(), SWIMMER)

    @torture
    def scenario():
        scheduler, called = scheduler_on(lake(), node_budget=200, policy=policy, max_searches=4), []
        walker, swimmer = scheduler.register(), scheduler.register(profile=SWIMMER)
        for _ in range(ticks_before):
            scheduler.tick()
        futures = [
            walker.request_path(START, GOAL, smooth=True),
            swimmer.request_path(START, GOAL),
            walker.request_field(GOAL),
        ]
        for future in futures:
            future.add_done_callback(called.append)
        yield scheduler.tick
        finish(scheduler, *futures)
        assert sorted(map(id, called)) == sorted(map(id, futures))
        assert (scheduler.tick().pending, walker.pending, swimmer.pending) == (0, 0, 0)
        for future, oracle in zip(futures[:2], (model, swimming), strict=True):
            if not isinstance(future.exception(), MemoryError):
                oracle.check(future.result(), START, GOAL)
        again = swimmer.request_path(START, GOAL)
        finish(scheduler, again)
        swimming.check(again.result(), START, GOAL)


def test_a_tick_that_an_edit_follows(torture):
    @torture
    def scenario():
        scheduler = scheduler_on(lake(), policy="fifo", max_searches=1)
        future = scheduler.register().request_path(START, (6, 0), accelerate=False)
        yield scheduler.tick
        if not future.done():
            scheduler.world.set_cost((3, 0), 0)
            finish(scheduler, future)
            model_of(scheduler.world).check(future.result(), START, (6, 0))


@pytest.mark.parametrize("action", ["request", "cancel", "configure"])
def test_a_change_to_the_queue(torture, action):
    @torture
    def scenario():
        scheduler = scheduler_on(lake(), node_budget=5, max_searches=2)
        agent = scheduler.register()
        futures = [agent.request_path(START, GOAL, accelerate=False) for _ in range(3)]
        scheduler.tick()
        fifo = scheduler.config.replace(policy="fifo")
        yield {
            "request": lambda: agent.request_path(START, GOAL),
            "cancel": scheduler.cancel_all,
            "configure": lambda: setattr(scheduler, "config", fifo),
        }[action]
        scheduler.config = scheduler.config.replace(node_budget=10_000)
        assert (scheduler.tick().pending, agent.pending) == (0, 0)
        assert all(future.cancelled() or future.result().cost > 0 for future in futures)


@pytest.mark.parametrize("action", ["find_path", "step", "field", "prepare"])
def test_a_search_or_a_preparation(torture, action):
    model = model_of(lake(), SWIMMER)

    @torture
    def scenario():
        grid = lake()
        search = Search(grid, START, AnyOf([GOAL]), profile=SWIMMER)
        yield {
            "find_path": lambda: [find_path(grid, START, GOAL, profile=SWIMMER) for _ in range(2)],
            "step": search.step,
            "field": lambda: distance_field(grid, GOAL, profile=SWIMMER),
            "prepare": lambda: grid.prepare(SWIMMER),
        }[action]
        search.step()
        model.check(search.result, START, GOAL)
        grid.prepare(SWIMMER)
        model.check(find_path(grid, START, GOAL, profile=SWIMMER), START, GOAL)


@pytest.mark.parametrize("action", ["open", "flood", "link", "unlink"])
def test_an_edit_of_a_grid(torture, action):
    @torture
    def scenario():
        grid, link = lake(), ((0, 1), (4, 2))
        if action == "unlink":
            grid.add_link(*link, 0)
        for profile in (None, SWIMMER):
            grid.prepare(profile)
        search = Search(grid, START, GOAL, profile=SWIMMER, accelerate=False)
        search.step(4)
        yield {
            "open": lambda: grid.set_cost([(1, 1), (2, 1)], 0.5),
            "flood": lambda: grid.set_terrain([(1, 2), (4, 3)], "~"),
            "link": lambda: grid.add_link(*link, 0),
            "unlink": lambda: grid.remove_link(*link),
        }[action]
        is_linked = find_path(grid, *link, accelerate=False).cost == 0
        for profile in (None, SWIMMER):
            model = model_of(grid, profile)
            model.links = dict.fromkeys([link, link[::-1]], 0) if is_linked else {}
            model.check(find_path(grid, START, GOAL, profile=profile), START, GOAL)
            model.check(find_path(grid, GOAL, START, profile=profile), GOAL, START)
        search.step()
        model.check(search.result, START, GOAL)


@pytest.mark.parametrize("cost", [0.1, math.inf])
def test_an_edit_of_a_graph(torture, cost):
    positions, edges = [(0, 0), (1, 0), (1, 5), (2, 0)], [(0, 1), (1, 3), (0, 2), (2, 3)]

    @torture
    def scenario():
        graph = Graph(positions, edges, costs=[2, 2, 1, 9])
        graph.prepare()
        yield lambda: graph.set_edge_cost(*((2, 3) if cost < 1 else (1, 3)), cost)
        costs = {way: graph.edge_cost(*way) for a, b in edges for way in [(a, b), (b, a)]}
        assert all(costs[a, b] == costs[b, a] for a, b in edges)
        GraphModel(positions, costs).check(find_path(graph, 0, 3), 0, 3)

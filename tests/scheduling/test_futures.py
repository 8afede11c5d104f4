import asyncio

import pytest

from tests.scenes import drawn, scheduler_on


@pytest.fixture
def scheduler():
    return scheduler_on(drawn("....."), node_budget=3)


@pytest.fixture
def ask(scheduler):
    agent = scheduler.register()
    return lambda x=4, **options: agent.request_path((0, 0), (x, 0), accelerate=False, **options)


async def wait_for_it(future):
    return await future


def test_a_future_works_with_no_event_loop(scheduler, ask):
    future, told = ask(), []
    future.add_done_callback(told.append)
    with pytest.raises(asyncio.InvalidStateError):
        future.result()
    scheduler.tick()
    assert (future.done(), told) == (False, [])
    assert future.best_so_far().nodes.tolist() == [[0, 0], [1, 0], [2, 0]]
    scheduler.tick()
    future.add_done_callback(told.append)
    assert (told, future.result().cost, future.cancel()) == ([future, future], 4, False)
    assert future.best_so_far() is future.result()


def test_a_cancelled_future_says_so(ask):
    future, told = ask(), []
    future.add_done_callback(told.append)
    assert (future.cancel(), future.cancelled(), told) == (True, True, [future])
    with pytest.raises(asyncio.CancelledError):
        future.result()


async def test_futures_work_with_every_way_of_waiting(scheduler, ask):
    async with scheduler.ticking(fps=2000):
        assert [path.cost for path in await asyncio.gather(ask(4), ask(1))] == [4, 1]
        futures = {ask(2), ask(3)}
        assert await asyncio.wait(futures) == (futures, set())
        assert (await asyncio.wait_for(ask(), 60)).cost == 4
        assert (await asyncio.shield(ask())).cost == 4
        assert [(await next).cost for next in asyncio.as_completed([ask(4), ask(1)])] == [1, 4]
        async with asyncio.timeout(60), asyncio.TaskGroup() as group:
            task = group.create_task(wait_for_it(ask()))
        assert task.result().cost == 4
    assert len(asyncio.all_tasks()) == 1


async def test_cancelling_the_task_frees_the_search_at_once(scheduler, ask):
    future = ask()
    task = asyncio.create_task(wait_for_it(future))
    await asyncio.sleep(0)
    task.cancel()
    assert (future.cancelled(), scheduler.statistics().pending) == (True, 0)
    with pytest.raises(asyncio.CancelledError):
        await task


async def test_a_timeout_frees_the_search(scheduler, ask):
    with pytest.raises(TimeoutError):
        await asyncio.wait_for(ask(), 0.001)
    with pytest.raises(TimeoutError):
        async with asyncio.timeout(0.001):
            await asyncio.gather(ask(), ask())
    assert scheduler.statistics().pending == 0


async def test_gather_collects_failures_and_cancellations(scheduler, ask):
    futures = ask(heuristic=lambda here, goal: 1 / 0), ask(), ask(1)
    gathered = asyncio.gather(*futures, return_exceptions=True)
    futures[1].cancel()
    async with scheduler.ticking(fps=2000):
        kinds = [type(outcome).__name__ for outcome in await gathered]
    assert kinds == ["ZeroDivisionError", "CancelledError", "PathResult"]


async def test_a_tick_in_another_thread_wakes_the_loop(scheduler, ask):
    task = asyncio.create_task(wait_for_it(ask(1)))
    await asyncio.sleep(0)
    await asyncio.to_thread(scheduler.tick)
    assert (await task).cost == 1

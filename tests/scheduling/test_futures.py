import asyncio
import contextvars
import itertools
from functools import partial

import pytest

from pathplugin.scheduling.futures import Future
from tests.interrupting import interrupt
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


PLAYER = contextvars.ContextVar("player", default="nobody")


def add_as(name, future, seen, **options):
    token = PLAYER.set(name)
    future.add_done_callback(lambda _: seen.append(PLAYER.get()), **options)
    PLAYER.reset(token)


def test_a_callback_sees_the_context_in_which_it_was_added_or_the_one_given(scheduler, ask):
    future, seen = ask(1), []
    add_as("alice", future, seen)
    add_as("bob", future, seen, context=contextvars.Context())
    token = PLAYER.set("the ticker")
    scheduler.tick()
    PLAYER.reset(token)
    assert seen == ["alice", "nobody"]


async def test_a_callback_on_a_loop_sees_the_context_in_which_it_was_added(scheduler, ask):
    future, seen = ask(), []
    add_as("alice", future, seen)
    async with scheduler.ticking(fps=2000):
        await future
    assert seen == ["alice"]


async def test_a_failure_behind_a_cancelled_shield_is_reported_as_for_asyncios_own(scheduler, ask):
    loop, reported, error = asyncio.get_running_loop(), [], KeyError()
    loop.set_exception_handler(lambda _, report: reported.append(report["exception"]))

    async def reports(future, fail):
        reported.clear()
        asyncio.shield(future).cancel()
        await asyncio.sleep(0)
        fail()
        await asyncio.sleep(0)
        return list(reported)

    def heuristic(here, goal):
        raise error

    theirs = loop.create_future()
    expected = await reports(theirs, lambda: theirs.set_exception(error))
    assert await reports(ask(heuristic=heuristic), scheduler.tick) == expected


def test_settling_again_keeps_the_outcome_and_calls_nothing_twice():
    future, told = Future(), []
    future.add_done_callback(told.append)
    future.settle(1)
    future.settle(2)
    future.fail(KeyError())
    assert (future.result(), told) == (1, [future])


@pytest.mark.parametrize("error", [KeyboardInterrupt, MemoryError])
@pytest.mark.parametrize("cancelling", [False, True])
@pytest.mark.parametrize("in_a_thread", [False, True])
async def test_an_interruption_at_any_call_loses_no_callback(error, cancelling, in_a_thread):
    def end(future, call):
        act = future.cancel if cancelling else partial(future.settle, 7)
        interrupted = interrupt(act, call, error)
        if not future.done():  # it never began
            act()
        return interrupted

    for call in itertools.count(1):
        future, told = Future(), []
        for name in "ab":
            future.call_when_done(lambda done, n=name, told=told: told.append((n, done.done())))
        future.add_done_callback(lambda done, told=told: told.append(("c", done.done())))
        task = asyncio.create_task(wait_for_it(future))
        await asyncio.sleep(0)
        ending = partial(end, future, call)
        interrupted = await asyncio.to_thread(ending) if in_a_thread else ending()
        await asyncio.sleep(0)
        assert told == [("a", True), ("b", True), ("c", True)]
        assert task.cancelled() if cancelling else task.result() == 7
        if not interrupted:
            break
    assert call > 10


def test_a_cancellation_that_is_interrupted_at_any_call_can_be_finished(scheduler, ask):
    for call in itertools.count(1):
        future, told = ask(), []
        future.add_done_callback(told.append)
        if not interrupt(future.cancel, call, KeyboardInterrupt):
            break
        future.cancel()
        assert (future.cancelled(), told) == (True, [future])
    assert call > 3


@pytest.mark.parametrize("error", [KeyboardInterrupt, MemoryError, SystemExit])
def test_a_callback_that_always_interrupts_holds_up_no_other(error):
    def stop(_):
        raise error

    future, told = Future(), []
    future.add_done_callback(stop)
    future.add_done_callback(told.append)
    with pytest.raises(error):
        future.settle(1)
    future.settle(1)
    assert told == [future]

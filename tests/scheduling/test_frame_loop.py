import asyncio
import gc
import itertools
import signal
import sys

import pytest

from pathplugin import FrameLoop
from tests.interrupting import interrupt
from tests.scenes import drawn, scheduler_on


@pytest.fixture
def loop():
    with FrameLoop(scheduler_on(drawn("....."))) as loop:
        yield loop


def test_a_coroutine_resumes_in_the_frame_that_its_path_is_ready(loop):
    agent = loop.scheduler.register()

    async def both():
        return await asyncio.gather(*(agent.request_path((0, 0), (x, 0)) for x in (1, 2)))

    async def nested():
        async with asyncio.TaskGroup() as group:
            task = group.create_task(asyncio.wait_for(both(), 60))
        return [path.cost for path in task.result()]

    task = loop.spawn(nested())
    assert loop.step().finished == 2
    assert task.result() == [1, 2]


def test_neither_a_sleeper_nor_a_spinner_holds_up_a_frame(loop):
    frames = []

    async def spin():
        while True:
            await asyncio.sleep(0)

    async def count():
        while True:
            await loop.next_frame()
            frames.append(len(frames))

    for coroutine in (spin(), count(), asyncio.sleep(3600)):
        loop.spawn(coroutine)
    for _ in range(4):
        loop.step()
    assert frames == [0, 1, 2]


def test_an_exception_in_a_task_surfaces_after_the_others_have_run(loop):
    async def fail():
        raise KeyError("lost")

    async def ask():
        return await loop.scheduler.register().request_path((0, 0), (4, 0))

    loop.spawn(fail())
    task = loop.spawn(ask())
    with pytest.raises(KeyError, match="lost"):
        loop.step()
    assert task.result().cost == 4
    assert loop.step().pending == 0


def test_an_exception_that_its_owner_handles_goes_no_further(loop):
    async def fail():
        raise KeyError("lost")

    async def handle():
        with pytest.raises(KeyError):
            await loop.spawn(fail())
        return "handled"

    task = loop.spawn(handle())
    loop.step()
    assert task.result() == "handled"


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("from_a_task", [False, True])
def test_closing_cancels_everything_quietly(from_a_task, caplog):
    loop, tidied = FrameLoop(scheduler_on(drawn("....."), node_budget=1)), []
    agent = loop.scheduler.register()

    async def sail():
        try:
            await agent.request_path((0, 0), (4, 0))
        finally:
            tidied.append(True)

    async def quit_game():
        loop.close()

    task, polled = loop.spawn(sail()), agent.request_path((0, 0), (4, 0))
    loop.step()
    if from_a_task:
        loop.spawn(quit_game())
        loop.step()
    else:
        loop.spawn(sail())  # which never gets to start
        loop.close()
    gc.collect()
    assert (task.cancelled(), polled.cancelled(), tidied, caplog.text) == (True, True, [True], "")
    with pytest.raises(RuntimeError, match="closed"):
        loop.spawn(sail())


def test_a_saved_config_applies_and_a_broken_one_keeps_the_last(loop, tmp_path):
    file = tmp_path / "game.toml"
    file.write_text("[scheduler]\nnode_budget = 7")
    watched = loop.watch_config(file)
    for text, budget, error in [
        ("7", 7, False),
        ("800", 800, False),
        ("-1", 800, True),
        ("9", 9, False),
    ]:
        file.write_text(f"[scheduler]\nnode_budget = {text}")
        loop.step()
        assert (loop.scheduler.config.node_budget, bool(watched.error)) == (budget, error)


@pytest.mark.parametrize("way", ["later", "gather", "wait"])
def test_an_exception_counts_as_handled_however_its_owner_gets_it(loop, way):
    async def fail():
        raise KeyError("lost")

    async def handle():
        task = loop.spawn(fail())
        if way == "gather":
            return (await asyncio.gather(task, return_exceptions=True))[0]
        await asyncio.wait([task])
        try:
            return await task if way == "later" else task.exception()
        except KeyError as error:
            return error

    task = loop.spawn(handle())
    loop.step()
    assert isinstance(task.result(), KeyError)


def test_an_exit_from_a_task_is_raised_once(loop):
    async def leave():
        sys.exit()

    loop.spawn(leave())
    with pytest.raises(SystemExit):
        loop.step()
    loop.step()


async def test_it_steps_and_closes_inside_a_running_loop():
    host = asyncio.get_running_loop(), asyncio.current_task(), sys.get_asyncgen_hooks()
    with FrameLoop(scheduler_on(drawn("....."))) as loop:
        agent = loop.scheduler.register()

        async def ask():
            async with asyncio.timeout(60):
                return (await agent.request_path((0, 0), (4, 0))).cost

        guest, sleeper = loop.spawn(ask()), loop.spawn(asyncio.sleep(3600))
        neighbour = asyncio.create_task(ask())
        await asyncio.sleep(0)
        loop.step()
        assert (guest.result(), await neighbour) == (4, 4)
    assert sleeper.cancelled()
    assert (asyncio.get_running_loop(), asyncio.current_task(), sys.get_asyncgen_hooks()) == host


def test_a_coroutine_steps_and_closes_another_loop(loop):
    async def visit():
        with FrameLoop(scheduler_on(drawn("..."))) as other:
            done, sleeper = other.spawn(asyncio.sleep(0, "done")), other.spawn(asyncio.sleep(3600))
            other.step()
        await asyncio.sleep(0)
        return done.result(), sleeper.cancelled()

    task = loop.spawn(visit())
    loop.step()
    assert task.result() == ("done", True)


def idle_loop():
    """Its scheduler never ticks, so that every call of a step is the loop's own."""
    scheduler = scheduler_on(drawn("."))
    scheduler.close()
    loop = FrameLoop(scheduler)
    loop.spawn(asyncio.sleep(3600))  # with nothing to wait for, a step would skip asyncio
    loop.step()
    return loop


@pytest.mark.parametrize("error", [KeyboardInterrupt, MemoryError])
def test_an_interruption_at_any_call_of_a_step_loses_no_waiter(error):
    for call in itertools.count(1):
        with idle_loop() as loop:
            waiters, told, hooks = [loop.next_frame() for _ in "abc"], [], sys.get_asyncgen_hooks()
            for waiter in waiters:
                waiter.add_done_callback(lambda done, told=told: told.append(done))
            handler = signal.getsignal(signal.SIGINT)
            interrupted = interrupt(loop.step, call, error)
            task = loop.spawn(asyncio.sleep(0, "ran"))
            loop.step()
            assert (told, task.result(), sys.get_asyncgen_hooks()) == (waiters, "ran", hooks)
            with pytest.raises(KeyboardInterrupt):
                signal.raise_signal(signal.SIGINT)
            signal.signal(signal.SIGINT, handler)
        if not interrupted:
            break
    assert call > 30


def test_ctrl_c_at_any_call_of_a_step_loses_no_coroutine():
    async def wait(loop):
        await asyncio.gather(loop.next_frame(), asyncio.sleep(0))
        await loop.next_frame()
        return "ran"

    for call in itertools.count(1):
        calls, pressed, raised = itertools.count(1), [], []

        def press(frame, event, argument, call=call, calls=calls, pressed=pressed):
            if event == "call" and next(calls) == call:
                pressed.append(True)
                signal.raise_signal(signal.SIGINT)

        with idle_loop() as loop:
            tasks = [loop.spawn(wait(loop)) for _ in range(2)]
            loop.step()
            gc.disable()  # a finalizer would swallow the exception
            try:
                sys.setprofile(press)
                loop.step()
            except KeyboardInterrupt:
                raised.append(True)
            finally:
                sys.setprofile(None)
                gc.enable()
            assert signal.getsignal(signal.SIGINT) is signal.default_int_handler
            loop.step()
            loop.step()
            assert ([task.result() for task in tasks], raised) == (["ran", "ran"], pressed)
        if not pressed:
            break
    assert call > 50


def test_a_second_ctrl_c_stops_a_coroutine_that_is_stuck(loop):
    presses = []

    async def stuck():
        for press in range(5):
            presses.append(press)
            signal.raise_signal(signal.SIGINT)

    loop.spawn(stuck())
    with pytest.raises(KeyboardInterrupt):
        loop.step()
    assert presses == [0, 1]
    assert signal.getsignal(signal.SIGINT) is signal.default_int_handler
    loop.step()


async def test_it_steps_in_any_thread(loop):
    task = loop.spawn(asyncio.sleep(0, "ran"))
    await asyncio.to_thread(loop.step)
    assert task.result() == "ran"

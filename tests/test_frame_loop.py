import asyncio
import gc

import pytest

from pathplugin import FrameLoop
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

"""Where a frame of the ocean demo goes. With no screen, set ARCADE_HEADLESS=1."""

import time

import numpy as np

from benchmarks.timing import show

WARM_UP, FRAMES, FRAME = 60, 300, 1 / 60


def demo(maps):
    """The parts of an ocean frame, in steady sailing and while every boat reroutes."""
    from demo_game.options import Options  # the other sections need no arcade
    from demo_game.window import DemoWindow

    rows = []
    for boats, size in ((300, 192), (1000, 192), (1000, 512), (5000, 1024)):
        window = DemoWindow(Options(boats=boats, size=size))
        scene = window.show("ocean")
        _play(scene, WARM_UP, reroute=False)
        name = f"{boats:,} on {size} × {size}"
        rows.append([name, "sailing", *_play(scene, FRAMES, reroute=False)])
        rows.append([name, "all rerouting", *_play(scene, FRAMES, reroute=True)])
        scene.tuning.toggle_limit()
        rows.append([name, "the same, no budget", *_play(scene, 10, reroute=True)])
        window.close()
    parts = ["tick", "crowd and coroutines", "waves and storm", "sum", "its 99th percentile"]
    header = ["boats", "while", *parts, "drawing"]
    show("An ocean frame: mean ms of the main thread's CPU time", header, rows)


def _play(scene, frames, reroute):
    crowd, times, drawing = scene.game.crowd, [], []
    for frame in range(frames):
        again = reroute and not crowd.waiting.any()
        started = time.thread_time()
        if again:
            crowd.replan()
        tick = scene.plugin.update(FRAME).elapsed_ms
        stepped = time.thread_time()
        scene.on_update(FRAME)
        plugin, sea = 1000 * (stepped - started), 1000 * (time.thread_time() - stepped)
        tick = min(tick, plugin)  # a tick reports wall time
        times.append([tick, plugin - tick, sea, plugin + sea])
        if frame % 30 == 0:  # a software renderer is slow
            started = time.thread_time()
            scene.on_draw()
            drawing.append(1000 * (time.thread_time() - started))
            scene.window.ctx.finish()
    return [*np.mean(times, axis=0), np.percentile(times, 99, axis=0)[-1], np.mean(drawing)]

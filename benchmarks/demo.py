"""The ocean demo: where a frame goes, and how its boats sail.

With no screen, set ARCADE_HEADLESS=1.
"""

import time

import numpy as np
from scipy.spatial import KDTree

from benchmarks.timing import show
from demo_game.ocean.game import Game
from demo_game.ocean.islands import Terrain
from demo_game.ocean.seascape import Seascape
from demo_game.options import Options
from pathplugin import Crowd, FrameLoop, PathScheduler, SchedulerConfig

WARM_UP, FRAMES, FRAME = 60, 300, 1 / 60
STUCK_SECONDS, SAMPLES_A_SECOND, SECONDS_BETWEEN_FLEETS, FLEET_REACH = 10, 10, 15, 16


def demo(maps):
    """The parts of an ocean frame, in steady sailing and while every boat reroutes."""
    from demo_game.window import DemoWindow  # the other sections need no arcade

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


def sailing(maps):
    """Five game minutes of the ocean at three frame rates: boats that stick, or touch land."""
    rows = [[fps, *sail(Options(), fps, 300).values()] for fps in (10, 20, 60)]
    header = ["frames a second", "voyages", "fleets sent", "boats stuck", "hulls touching land"]
    header.append("deepest overlap of two boats, %")
    show("300 boats and the flagship, for five game minutes", header, rows)


def sail(options, fps, seconds):
    """Play with no window. Now and then a player sends the boats round one of them to a port."""
    random, player = np.random.default_rng(options.seed), np.random.default_rng(0)
    sea = Seascape(options.size, random)
    scheduler = PathScheduler(sea.grid, SchedulerConfig.load(options.config_file))
    loop, crowd = FrameLoop(scheduler), Crowd(scheduler)
    game = Game(sea, loop, crowd, options.boats, random)
    tracks, ordered, fleets = [], [], 0
    touched = np.zeros(len(crowd), bool)
    for frame in range(1, seconds * fps + 1):
        loop.step(lambda: crowd.update(1 / fps))
        game.update(1 / fps)
        touched |= touching(sea.terrain == Terrain.LAND, crowd.positions, game.lengths / 2)
        if frame % (fps // SAMPLES_A_SECOND) == 0:
            tracks.append(crowd.positions)
            ordered.append([unit.order is not None for unit in crowd.units])
        if frame % (SECONDS_BETWEEN_FLEETS * fps) == 0:
            middle, port = player.choice(crowd.positions), player.choice(sea.islands.ports)
            game.order(game.boats_within(middle - FLEET_REACH, middle + FLEET_REACH), port.berth)
            fleets += 1
    loop.close()
    return {
        "voyages": sum(boat.voyages for boat in game.boats),
        "fleets": fleets,
        "stuck": int(stuck(np.array(tracks), np.array(ordered), game.lengths).sum()),
        "touching": int(touched.sum()),
        "overlap": 100 * max(overlap(at, 0.4 * game.lengths) for at in tracks[10:]),
    }


def overlap(positions, radii):
    """The deepest, as a share of the distance at which two touch."""
    a, b = KDTree(positions).query_pairs(2 * radii.max(), output_type="ndarray").T
    gaps = np.linalg.norm(positions[a] - positions[b], axis=1)
    return (1 - gaps / (radii[a] + radii[b])).max(initial=0)


def stuck(tracks, ordered, lengths):
    """Which boats ever kept within their length of one spot for ten seconds, under orders.

    The spots tried are where the boat was at first, and the middle of its track since.
    """
    span, found = STUCK_SECONDS * SAMPLES_A_SECOND + 1, np.zeros(len(lengths), bool)
    for first in range(len(tracks) - span + 1):
        last = first + span - 1
        is_near = np.linalg.norm(tracks[last] - tracks[first], axis=1) <= 2 * lengths
        boats = np.flatnonzero(is_near & ordered[first : last + 1].all(axis=0))
        track = tracks[first : last + 1, boats]
        for spot in (track[0], (track.min(axis=0) + track.max(axis=0)) / 2):
            found[boats] |= np.linalg.norm(track - spot, axis=2).max(axis=0) <= lengths[boats]
    return found


def touching(land, positions, reaches):
    """Which hulls would touch a cell of land, if they pointed straight at it."""
    most = int(reaches.max()) + 1
    around = np.arange(-most, most + 1)
    cells = (positions.astype(int)[:, :, None] + around).clip(0, len(land) - 1)
    gaps = np.maximum(abs(cells + 0.5 - positions[:, :, None]) - 0.5, 0) ** 2
    is_near = gaps[:, 1, :, None] + gaps[:, 0, None, :] <= reaches[:, None, None] ** 2
    return (is_near & land[cells[:, 1, :, None], cells[:, 0, None, :]]).any(axis=(1, 2))

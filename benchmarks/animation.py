"""Draws the animation in the page on crowds: `python -m benchmarks.animation crowd.gif`."""

import sys

import numpy as np
from PIL import Image, ImageDraw

from pathplugin import Crowd, Grid, PathScheduler

SCALE, SMOOTHING, FPS = 12, 3, 12
GROUND, WALL, ARMIES = "#f4f1ea", "#4a5560", ("#d1495b", "#2e86ab")


def frames():
    costs = np.ones((20, 52))
    costs[:8, 24:28] = costs[13:, 24:28] = 0
    crowd, ranks = Crowd(PathScheduler(Grid(costs))), 1.3 * np.argwhere(np.ones((6, 8)))
    west, east = (
        crowd.add_many(ranks + corner, speed=4, radius=0.44) for corner in [(4, 6), (41, 6)]
    )
    orders = crowd.move(west, (44, 10), formation="keep"), crowd.move(east, (8, 10))
    ground = Image.fromarray(np.uint8(255 * costs)).resize(
        (52 * SCALE * SMOOTHING, 20 * SCALE * SMOOTHING), Image.Resampling.NEAREST
    )
    ground = Image.composite(*(Image.new("RGB", ground.size, c) for c in (GROUND, WALL)), ground)
    still = 0
    while still < FPS:
        picture = ground.copy()
        pen = ImageDraw.Draw(picture)
        for index, centre in enumerate((SCALE * SMOOTHING * crowd.positions).tolist()):
            pen.circle(centre, 0.44 * SCALE * SMOOTHING, ARMIES[index >= len(west)])
        yield picture.reduce(SMOOTHING)
        crowd.scheduler.tick()
        crowd.update(1 / FPS)
        still += all(order.done() for order in orders)


if __name__ == "__main__":
    pictures = list(frames())
    palette = pictures[0].quantize(8)
    first, *rest = (each.quantize(palette=palette, dither=Image.Dither.NONE) for each in pictures)
    first.save(sys.argv[1], save_all=True, append_images=rest, duration=1000 // FPS, loop=0)

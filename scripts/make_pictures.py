"""Makes docs/images/ocean.gif, lab.png and mesh.png by playing the demo.

With no screen: ARCADE_HEADLESS=1 python scripts/make_pictures.py
"""

import io
from pathlib import Path

import numpy as np
from PIL import Image

from demo_game.options import Options
from demo_game.window import FRAME, DemoWindow

IMAGES = Path(__file__).parent.parent / "docs" / "images"
GIF_SIZE, GIF_FRAMES, FRAMES_APART, MOST_BYTES = (896, 504), 36, 6, 2_400_000
FLEET_FROM, FLEET_REACH, FLEET_COURSE = (24, -24), 14, (14, -4)


def ocean():
    window = DemoWindow(Options())
    scene = window.show("ocean")
    game, pictures = scene.game, []
    advance(window, 200)
    middle = np.add(game.flagship.unit.position, FLEET_FROM)
    scene.fleet = game.boats_within(middle - FLEET_REACH, middle + FLEET_REACH)
    game.order(scene.fleet, middle + FLEET_COURSE)
    game.order([0], game.mission.port.berth)
    advance(window, 150)
    cues = {6: game.crowd.replan, 22: scene.toggle_budget}
    for index in range(GIF_FRAMES):
        if index in cues:
            cues[index]()
        advance(window, FRAMES_APART)
        pictures.append(window.picture().resize(GIF_SIZE, Image.Resampling.HAMMING))
    window.close()
    gifs = (encode(pictures, tolerance) for tolerance in range(8, 64, 2))
    (IMAGES / "ocean.gif").write_bytes(next(gif for gif in gifs if len(gif) < MOST_BYTES))


def encode(pictures, tolerance):
    """A pixel that is within `tolerance` of what is shown stays as it is, and so costs nothing."""
    samples = Image.fromarray(np.vstack(pictures[::6]))
    palette = samples.quantize(200, Image.Quantize.FASTOCTREE)
    frames, shown = [], np.full((*GIF_SIZE[::-1], 3), -255)
    for picture in pictures:
        changed = abs(np.asarray(picture) - shown).max(axis=2) > tolerance
        shown[changed] = np.asarray(picture)[changed]
        frame = Image.fromarray(shown.astype(np.uint8))
        frames.append(frame.quantize(palette=palette, dither=Image.Dither.NONE))
    gif, duration = io.BytesIO(), round(1000 * FRAME * FRAMES_APART)
    frames[0].save(gif, "GIF", save_all=True, append_images=frames[1:], duration=duration, loop=0)
    return gif.getvalue()


def lab():
    window = DemoWindow(Options(), size=(1580, 780))
    scene = window.show("lab")
    scene.lab.open_preset("No solution")
    for _ in range(64):
        scene.lab.step()
    window.picture().save(IMAGES / "lab.png", optimize=True)
    window.close()


def mesh():
    window = DemoWindow(Options())
    scene = window.show("mesh")
    for _ in range(24):
        scene.lab.step()
    window.picture().save(IMAGES / "mesh.png", optimize=True)
    window.close()


def advance(window, frames):
    for _ in range(frames):
        window.send("on_update", FRAME)


if __name__ == "__main__":
    IMAGES.mkdir(parents=True, exist_ok=True)
    ocean()
    lab()
    mesh()

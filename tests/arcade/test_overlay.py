import gc

import arcade
import numpy as np
import pytest
from pyglet import gl

from pathplugin import (
    Floors,
    Graph,
    Grid,
    HexGrid,
    NavMesh,
    PathScheduler,
    SchedulerConfig,
    Search,
    find_path,
)
from pathplugin.arcade import CLOSED, OPEN, PATH, WAITING, ArcadePlugin, Canvas, DebugOverlay

WIDTH, HEIGHT = 640, 400


@pytest.fixture
def screen():
    window = arcade.Window(WIDTH, HEIGHT, antialiasing=False)
    yield window
    window.close()


def attach(window, world=None, budget=20_000):
    world = world or Grid(np.ones((10, 10)), cell_size=32)
    return ArcadePlugin(window, PathScheduler(world, SchedulerConfig(budget)))


def send(window, *event):
    window.dispatch_event(*event)
    window.dispatch_events()


def frame(window):
    """The pixels of one frame, `[y, x]` from the bottom."""
    send(window, "on_update", 1 / 60)
    window.clear()
    send(window, "on_refresh", 1 / 60)
    return np.asarray(arcade.get_image().convert("RGB"))[::-1].astype(int)


def count(pixels, colour):
    """How many pixels have that hue, at any fair brightness."""
    brightness = pixels.max(axis=-1, keepdims=True)
    scaled = pixels * max(colour) / np.maximum(brightness, 1)
    return int(((abs(scaled - colour).max(axis=-1) < 8) & (brightness[..., 0] > 100)).sum())


def test_one_line_draws_routes_and_graphs_and_f3_hides_them(screen):
    plugin = attach(screen)
    DebugOverlay(plugin)
    gc.collect()
    plugin.crowd.add((16, 48), speed=1).go_to((304, 48))
    pixels = [frame(screen) for _ in range(3)][-1]
    assert pixels[47:49, 100:300].any(axis=(0, 2)).all()
    assert pixels[-280:, -270:].any(axis=2).mean() > 0.5
    send(screen, "on_key_press", arcade.key.F3, 0)
    assert not frame(screen).any()


def test_waiting_units_are_ringed_and_the_graphs_follow_the_scheduler(screen):
    plugin = attach(screen, budget=1)
    overlay = DebugOverlay(plugin)
    plugin.crowd.add((48, 48), speed=1).go_to((304, 304))
    assert count(frame(screen)[30:66, 30:66], WAITING) > 20
    overlay.draw()
    _, nodes, queue, _ = overlay.graphs.history
    assert (nodes.sum(), queue[-1]) == (1, 1)


def test_paths_follow_the_camera_until_the_overlay_is_closed(screen):
    plugin = attach(screen)
    overlay = DebugOverlay(plugin, arcade.Camera2D(position=(100, 16), zoom=2))
    overlay.paths.append(find_path(plugin.scheduler.world, (0, 0), (2, 0)))
    assert count(frame(screen)[HEIGHT // 2, 152:280], PATH) == 128
    overlay.close()
    assert not frame(screen).any()


@pytest.mark.parametrize(
    ("world", "start", "goal"),
    [
        (Grid(np.ones((5, 5)), cell_size=64), (0, 0), (4, 4)),
        (HexGrid(np.ones((8, 8)), cell_size=24), (0, 0), (7, 7)),
        (Graph([(50 * i + 30, 50, i) for i in range(6)], [(i, i + 1) for i in range(5)]), 0, 5),
    ],
)
def test_a_search_shows_its_open_and_closed_nodes_on_any_world(screen, world, start, goal):
    overlay = DebugOverlay(attach(screen, world))
    search = Search(world, start, goal, accelerate=False)
    overlay.searches.append(search)
    assert count(frame(screen)[:, :350], CLOSED) == 0
    search.step(2)
    pixels = frame(screen)[:, :350]
    assert count(pixels, CLOSED) > 0
    assert count(pixels, PATH) > 0
    assert count(pixels, OPEN) + count(pixels, (255, 255, 255)) > 0


def test_a_canvas_clips_aligns_text_and_takes_empty_arrays(screen):
    canvas = Canvas(screen)
    screen.clear()
    canvas.lines(np.empty((0, 2)), np.empty((0, 2)), PATH, 1)
    canvas.text([], [], PATH)
    canvas.boxes((0, 0), (100, 100), (255, 0, 0))
    canvas.draw(clip=arcade.LBWH(10, 20, 30, 40))
    canvas.text("right ✓", (300, 200), (0, 255, 0), align=1)
    canvas.draw()
    pixels = np.asarray(arcade.get_image())[::-1]
    assert pixels[..., 0].sum() == pixels[20:60, 10:40, 0].sum() == 30 * 40 * 255
    columns = np.flatnonzero(pixels[..., 1].any(axis=0))
    assert 300 - canvas.text_width("right ✓") - 1 <= columns[0] < columns[-1] <= 300


def test_the_overlay_refuses_anything_but_a_plugin(screen):
    with pytest.raises(TypeError, match="must be an ArcadePlugin"):
        DebugOverlay(screen)


def device_boxes():
    boxes = (gl.GLint * 4)(), (gl.GLint * 4)()
    for name, box in zip((gl.GL_VIEWPORT, gl.GL_SCISSOR_BOX), boxes, strict=True):
        gl.glGetIntegerv(name, box)
    return [list(box) for box in boxes]


@pytest.mark.parametrize("ratio", [1.25, 110 / 96, 1.33])
@pytest.mark.parametrize("scissor", [None, (7, 9, 203, 101)])
def test_a_canvas_leaves_the_viewport_and_scissor_at_any_display_scale(screen, ratio, scissor):
    screen.get_pixel_ratio = lambda: ratio
    target, canvas = screen.ctx.screen, Canvas(screen)
    target.viewport, target.scissor = (3, 5, 333, 257), scissor
    before = target.viewport, target.scissor, device_boxes()
    for clip in (None, arcade.LBWH(1, 2, 30, 40)):
        canvas.discs((5, 5), 2, PATH)
        canvas.draw(clip)
    assert (target.viewport, target.scissor, device_boxes()) == before


def test_clips_that_touch_leave_no_seam_at_a_fractional_scale(screen):
    screen.get_pixel_ratio = lambda: 1.25
    canvas = Canvas(screen)
    screen.clear()
    for left in range(0, 120, 3):
        canvas.boxes((-9, -9), (200, 200), (255, 0, 0))
        canvas.draw(arcade.LBWH(left, 0, 3, 8))
    row = screen.ctx.screen.read(viewport=(0, 0, 160, 1), components=4)[::4]
    assert list(row) == [255] * 150 + [0] * 10


def test_text_follows_the_window_to_a_display_of_another_scale(screen):
    def picture(canvas):
        screen.clear()
        canvas.text("sharp", (20, 20), PATH)
        canvas.draw()
        return screen.ctx.screen.read(viewport=(0, 0, 100, 60), components=4)

    moved = Canvas(screen)
    screen.get_pixel_ratio = lambda: 1.5
    picture(moved)
    assert picture(moved) == picture(Canvas(screen))


def test_it_shows_one_floor_with_its_thin_walls_and_paths_leave_by_seams(screen):
    floors = Floors(np.ones((2, 4, 10)), cell_size=32, wrap="x")
    floors.close_edge((4, 1, 1), (5, 1, 1), two_way=False)
    overlay = DebugOverlay(attach(screen, floors))
    overlay.paths.append(find_path(floors, (1, 0, 1), (8, 0, 1), smooth=True))
    overlay.searches.append(Search(floors, (0, 3, 1), (5, 3, 1)))
    overlay.searches[0].step(3)
    overlay.floor = 0
    assert not frame(screen)[:, :350].any()
    overlay.floor = 1
    pixels = frame(screen)
    assert count(pixels[16, :48], PATH) == count(pixels[16, 272:320], PATH) == 48
    assert not pixels[16, 60:260].any()
    assert count(pixels[32:64, 160], WAITING) == 32


def test_a_mesh_is_drawn_with_its_edits_and_searches(screen):
    mesh = NavMesh([(10, 10), (300, 10), (300, 300), (10, 300)])
    overlay = DebugOverlay(attach(screen, mesh))
    assert frame(screen)[100:200, 99:101].mean() < 60
    mesh.add_obstacle([(100, 50), (150, 50), (150, 250), (100, 250)])
    overlay.searches.append(Search(mesh, (50, 100), (250, 100)))
    overlay.searches[0].step()
    pixels = frame(screen)
    assert pixels[100:200, 99:101].mean() > 100
    assert count(pixels[45:55, 110:140], PATH) > 30

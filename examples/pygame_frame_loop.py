"""pygame with a FrameLoop: each guard's patrol is a coroutine. Click to build or clear a wall."""

import argparse
import itertools
import math

import pygame

from pathplugin import Crowd, FrameLoop, Grid, PathScheduler, Unit

LEVEL = """
    ....................
    ....#.........#.....
    ....#.........#.....
    ....#...####..#.....
    ....#......#..####..
    ....#......#........
    ....####...#........
    ...........#...444..
    ..444......#...444..
    ..444..#####...444..
    ....................
    ....................
"""
CELL = 40
FPS = 60
POSTS = [(1, 1), (18, 1), (18, 10), (1, 10)]
COLOURS = {1: "#e9e4d4", 4: "#c2a36b", math.inf: "#39414f"}


async def patrol(number: int, guard: Unit, grid: Grid) -> None:
    for post in itertools.islice(itertools.cycle(POSTS), number + 1, None):
        outcome = await guard.go_to(grid.to_world(post))
        print(f"guard {number}, post {post}: {outcome}")


def toggle_wall(grid: Grid, point: tuple[int, int]) -> None:
    x, y = grid.to_cell(point)
    if 0 <= x < grid.width and 0 <= y < grid.height:
        grid.set_terrain((x, y), "." if grid.terrain_at((x, y)) == "#" else "#")


def draw(screen: pygame.Surface, grid: Grid, crowd: Crowd) -> None:
    for y, row in enumerate(grid.costs):
        for x, cost in enumerate(row):
            screen.fill(COLOURS[cost], (x * CELL, y * CELL, CELL, CELL))
    for start, end in crowd.routes().tolist():
        pygame.draw.line(screen, "#7aa7d9", start, end, 2)
    for position in crowd.positions.tolist():
        pygame.draw.circle(screen, "#c8372d", position, 12)
    pygame.display.flip()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--frames", type=int, help="play this many frames at once, and quit")
    parser.add_argument("--screenshot", help="save the last frame")
    arguments = parser.parse_args()

    grid = Grid.from_text(LEVEL, cell_size=CELL)  # pygame's y points down, as rows do
    scheduler = PathScheduler(grid)
    crowd = Crowd(scheduler)
    pygame.init()
    screen = pygame.display.set_mode((grid.width * CELL, grid.height * CELL))
    pygame.display.set_caption("Click to build or clear a wall")
    clock = pygame.time.Clock()

    with FrameLoop(scheduler) as loop:
        for number, post in enumerate(POSTS):
            loop.spawn(patrol(number, crowd.add(grid.to_world(post), speed=240, radius=12), grid))
        for _ in itertools.islice(itertools.count(), arguments.frames):
            events = pygame.event.get()
            if any(event.type == pygame.QUIT for event in events):
                break
            for event in events:
                if event.type == pygame.MOUSEBUTTONDOWN and event.button == pygame.BUTTON_LEFT:
                    toggle_wall(grid, event.pos)
            loop.step()  # ticks the scheduler, and runs the coroutines
            crowd.update(1 / FPS if arguments.frames else clock.tick(FPS) / 1000)
            draw(screen, grid, crowd)

    if arguments.screenshot:
        pygame.image.save(screen, arguments.screenshot)
    pygame.quit()


if __name__ == "__main__":
    main()

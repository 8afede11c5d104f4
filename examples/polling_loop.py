"""A game loop with no asyncio: ask for paths, tick once a frame, and look at the futures."""

from pathplugin import Grid, PathScheduler, SchedulerConfig

DUNGEON = """
    ########################
    #......#.......#.......#
    #......#..###..#..###..#
    #..##.....#.#.....#.#..#
    #..##..#..###..#..#.#..#
    #......#.......#.......#
    ########################
"""
HERO = (22, 1)
MONSTERS = {"rat": (1, 1), "bat": (19, 3), "ghost": (11, 3)}  # the ghost is walled in


def main() -> None:
    grid = Grid.from_text(DUNGEON)
    rows = [[*row] for row in DUNGEON.split()]
    # A tiny budget, so that even these searches take several frames.
    with PathScheduler(grid, SchedulerConfig(node_budget=100)) as scheduler:
        waiting = {
            name: scheduler.register(name).request_path(cell, HERO)
            for name, cell in MONSTERS.items()
        }
        frame = 0
        while waiting:
            frame += 1
            scheduler.tick()
            for name in [name for name, future in waiting.items() if future.done()]:
                path = waiting.pop(name).result()
                print(f"frame {frame}: {name}: {path.reason or path.status}, cost {path.cost:.1f}")
                for x, y in path.nodes:
                    rows[y][x] = name[0]

    rows[HERO[1]][HERO[0]] = "@"
    print("\n".join(map("".join, rows)))


if __name__ == "__main__":
    main()

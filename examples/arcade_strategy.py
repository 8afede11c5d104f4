"""A small strategy game in Arcade: select blue soldiers, and defeat the red ones."""

import argparse
import itertools
import math

import arcade
import numpy as np

from pathplugin import Grid, PathScheduler, Unit
from pathplugin.arcade import ArcadePlugin

MAP = """
..............................
..............##..............
..............##..............
..............##.......###....
..............##.......###....
..............................
..............................
..............................
..............##..............
..............##..............
..............##..............
..............##..............
..............................
..............................
......###.....##..............
......###.....##..............
..............##..............
..............##..............
"""
HELP = "Click or drag: select      Right-click: move, or chase an enemy      H: hold"
CELL, RADIUS, SPACING = 32, 11, 30
REACH, SIGHT, SECONDS_TO_KILL = 40, 130, 4
COLOURS = {"blue": (80, 150, 255), "red": (235, 80, 70)}
PATROLS = [
    ((20, 2), (20, 15)),
    ((21, 2), (21, 15)),
    ((27, 15), (27, 6)),
    ((28, 15), (28, 6)),
    ((22, 8), (28, 1)),
    ((24, 16), (18, 10)),
]

Point = tuple[float, float]


class Soldier(arcade.SpriteCircle):
    def __init__(self, plugin: ArcadePlugin, team: str, position: Point) -> None:
        super().__init__(RADIUS, arcade.types.Color(*COLOURS[team]))
        self.position, self.health = position, 1.0
        self.victim: Soldier | None = None
        speed = 110 if team == "blue" else 70
        self.unit: Unit = plugin.add(self, speed=speed, radius=RADIUS, acceleration=600, team=team)

    def chase(self, enemy: "Soldier") -> None:
        """It is fine to call this every frame. The order ends when the enemy is killed."""
        self.unit.follow(enemy.unit, within=REACH * 0.8, in_sight=True)


class Game(arcade.Window):
    def __init__(self) -> None:
        self.grid = Grid.from_text(MAP, cell_size=CELL)
        size = self.grid.width * CELL, self.grid.height * CELL
        super().__init__(*size, "Defeat the red soldiers", antialiasing=False)
        self.background_color = 52, 84, 56
        self.plugin = ArcadePlugin(self, PathScheduler(self.grid))
        self.walls: arcade.SpriteList[arcade.Sprite] = arcade.SpriteList()
        for x, y in self.grid.to_world(np.argwhere(np.isinf(self.grid.costs))[:, ::-1]):
            self.walls.append(arcade.SpriteSolidColor(CELL, CELL, x, y, arcade.color.DIM_GRAY))
        self.soldiers: arcade.SpriteList[Soldier] = arcade.SpriteList()
        for cell in itertools.product((2, 3, 4), (7, 8, 9)):
            self.soldiers.append(Soldier(self.plugin, "blue", self.grid.to_world(cell)))
        for posts in PATROLS:
            self.soldiers.append(Soldier(self.plugin, "red", self.grid.to_world(posts[0])))
            self.plugin.spawn(self.guard(self.soldiers[-1], self.grid.to_world(posts).tolist()))
        self.selected: list[Soldier] = []
        self.box: tuple[Point, Point] | None = None
        self.message = arcade.Text(HELP, 10, self.height - 22, font_size=12)

    def team(self, name: str) -> list[Soldier]:
        return [soldier for soldier in self.soldiers if soldier.unit.team == name]

    def nearest_enemy(self, soldier: Soldier, distance: float) -> Soldier | None:
        near = self.plugin.crowd.near(soldier.position, distance)
        enemy = next((unit for unit in near if unit.team != soldier.unit.team), None)
        return next((other for other in self.soldiers if other.unit is enemy), None)

    async def guard(self, soldier: Soldier, posts: list[Point]) -> None:
        """A red soldier's life: it patrols, and goes for any enemy that comes near."""
        rounds = itertools.cycle(posts)
        while not soldier.unit.removed:
            if enemy := self.nearest_enemy(soldier, SIGHT):
                soldier.chase(enemy)
            elif soldier.unit.order is None:
                soldier.unit.go_to(next(rounds))
            await self.plugin.next_frame()

    def select(self, corner: Point, opposite: Point) -> None:
        low, high = np.minimum(corner, opposite) - RADIUS, np.maximum(corner, opposite) + RADIUS
        self.selected = [
            soldier
            for soldier in self.team("blue")
            if (low <= soldier.position).all() and (high >= soldier.position).all()
        ]

    def command(self, point: Point) -> None:
        for enemy in self.team("red"):
            if math.dist(enemy.position, point) < 2 * RADIUS:
                for soldier in self.selected:
                    soldier.chase(enemy)
                return
        # A square. The leftmost soldiers take its left file, so that few paths cross.
        side = math.ceil(math.sqrt(len(self.selected)))
        across = sorted((soldier.unit for soldier in self.selected), key=lambda u: u.position[0])
        files = [across[first : first + side] for first in range(0, len(across), side)]
        units = [unit for file in files for unit in sorted(file, key=lambda u: u.position[1])]
        places = np.array([divmod(index, side) for index in range(len(units))]) * SPACING
        self.plugin.crowd.move(units, point, formation=places - places.mean(axis=0))

    def on_mouse_press(self, x: int, y: int, button: int, modifiers: int) -> None:
        if button == arcade.MOUSE_BUTTON_LEFT:
            self.box = (x, y), (x, y)
        elif self.selected and self.grid.to_cell((x, y)) in self.grid:
            self.command((x, y))

    def on_mouse_drag(self, x: int, y: int, dx: int, dy: int, buttons: int, modifiers: int) -> None:
        if self.box:
            self.box = self.box[0], (x, y)

    def on_mouse_release(self, x: int, y: int, button: int, modifiers: int) -> None:
        if self.box and button == arcade.MOUSE_BUTTON_LEFT:
            self.select(self.box[0], (x, y))
            self.box = None

    def on_key_press(self, symbol: int, modifiers: int) -> None:
        if symbol == arcade.key.H:
            for soldier in self.selected:
                soldier.unit.hold()

    def on_update(self, delta_time: float) -> None:
        for soldier in self.soldiers:
            soldier.victim = self.nearest_enemy(soldier, REACH)
            if soldier.victim:
                soldier.victim.health -= delta_time / SECONDS_TO_KILL
        for soldier in [soldier for soldier in self.soldiers if soldier.health <= 0]:
            soldier.kill()  # which removes its unit too
        self.selected = [soldier for soldier in self.selected if soldier.health > 0]
        if not (self.team("blue") and self.team("red")):
            self.message.text = "Victory!" if self.team("blue") else "Defeat."

    def on_draw(self) -> None:
        self.clear()
        self.walls.draw()
        self.soldiers.draw()
        for soldier in self.soldiers:
            x, y = soldier.position
            if soldier in self.selected:
                arcade.draw_circle_outline(x, y, RADIUS + 3, arcade.color.WHITE, 2)
            if soldier.unit.holding:
                arcade.draw_point(x, y, arcade.color.WHITE, 8)
            if soldier.victim:
                arcade.draw_line(x, y, *soldier.victim.position, arcade.color.YELLOW, 2)
            if soldier.health < 1:
                left, width = x - RADIUS, 2 * RADIUS * soldier.health
                arcade.draw_lbwh_rectangle_filled(left, y + 15, width, 3, arcade.color.GREEN)
        if self.box:
            (left, bottom), (right, top) = np.sort(self.box, axis=0)
            arcade.draw_lrbt_rectangle_outline(left, right, bottom, top, arcade.color.WHITE)
        self.message.draw()


async def play_alone(game: Game) -> None:
    """Stand in for the player, with the same clicks and keys."""

    async def right_click(x: float, y: float) -> None:
        game.on_mouse_press(round(x), round(y), arcade.MOUSE_BUTTON_RIGHT, 0)
        orders = {order for soldier in game.selected if (order := soldier.unit.order)}
        for order in orders:
            await order

    game.on_mouse_press(0, 0, arcade.MOUSE_BUTTON_LEFT, 0)
    game.on_mouse_release(200, game.height, arcade.MOUSE_BUTTON_LEFT, 0)
    print(f"selected: {len(game.selected)}")
    await right_click(360, 360)
    width, height = np.ptp([soldier.position for soldier in game.selected], axis=0)
    print(f"in formation: {width:.0f} by {height:.0f}")
    game.on_key_press(arcade.key.H, 0)
    print(f"holding: {sum(soldier.unit.holding for soldier in game.soldiers)}")
    while game.selected and (enemies := game.team("red")):
        await right_click(*enemies[0].position)
    print(game.message.text)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--frames", type=int, help="let it play itself for this many, and quit")
    parser.add_argument("--fps", type=float, default=60, help="with --frames: the frame rate")
    parser.add_argument("--screenshot", help="with --frames: save the last one")
    arguments = parser.parse_args()
    game = Game()
    if arguments.frames is None:
        arcade.run()
        return
    game.plugin.spawn(play_alone(game))
    for _ in range(arguments.frames):
        game.dispatch_event("on_update", 1 / arguments.fps)
        game.dispatch_events()
    game.on_draw()
    if arguments.screenshot:
        arcade.get_image().convert("RGB").save(arguments.screenshot)
    game.close()


if __name__ == "__main__":
    main()

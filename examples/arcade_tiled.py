"""Arcade with a Tiled map. Click to send the knight and the duck; only the duck can swim."""

import argparse
from pathlib import Path

import arcade

from pathplugin import PathScheduler, Profile, Unit, load_map
from pathplugin.arcade import ArcadePlugin

MAP = Path(__file__).parent / "maps" / "river.tmx"
SCALING = 1.25


class Game(arcade.Window):
    def __init__(self) -> None:
        super().__init__(1000, 640, "Click to send the knight and the duck", antialiasing=False)
        self.scene = arcade.Scene.from_tilemap(arcade.load_tilemap(MAP, scaling=SCALING))
        # Walls are a layer. Mud and water get their costs from tile properties.
        self.grid = load_map(MAP, blocked_layers=["Walls"], scaling=SCALING)
        self.plugin = ArcadePlugin(self, PathScheduler(self.grid))
        swimmer = Profile(terrain_costs={"water": 1})
        self.units = {
            "knight": self.add_unit((5, 4), arcade.color.CRIMSON, None),
            "duck": self.add_unit((2, 7), arcade.color.YELLOW, swimmer),
        }
        self.send_all(self.grid.to_world((15, 7)))

    def add_unit(
        self, cell: tuple[int, int], colour: arcade.types.Color, profile: Profile | None
    ) -> Unit:
        sprite = arcade.SpriteCircle(13, colour)
        sprite.position = self.grid.to_world(cell)
        self.scene.add_sprite("Units", sprite)
        return self.plugin.add(sprite, speed=200, radius=13, profile=profile)

    def send_all(self, point: tuple[float, float]) -> None:
        for name in self.units:
            self.plugin.spawn(self.travel(name, point))

    async def travel(self, name: str, point: tuple[float, float]) -> None:
        outcome = await self.units[name].go_to(point)
        print(f"{name}: {outcome}")

    def on_mouse_press(self, x: int, y: int, button: int, modifiers: int) -> None:
        if 0 <= x < self.width and 0 <= y < self.height:
            self.send_all((x, y))

    def on_draw(self) -> None:
        self.clear()
        self.scene.draw(pixelated=True)
        for unit in self.units.values():
            points = [(x, y) for x, y in (unit.position, *unit.waypoints)]
            arcade.draw_line_strip(points, arcade.color.WHITE, 2)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--frames", type=int, help="play this many frames at once, and quit")
    parser.add_argument("--screenshot", help="with --frames: save the last one")
    arguments = parser.parse_args()
    game = Game()
    if arguments.frames is None:
        arcade.run()
        return
    for _ in range(arguments.frames):
        game.dispatch_event("on_update", 1 / 60)
    game.on_draw()
    if arguments.screenshot:
        arcade.get_image().convert("RGB").save(arguments.screenshot)
    game.close()


if __name__ == "__main__":
    main()

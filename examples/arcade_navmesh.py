"""Top-down Arcade with walls at any angle. Click to walk; right-click to drop or lift a crate."""

import argparse

import arcade

from pathplugin import PathScheduler, nearest_open
from pathplugin.arcade import ArcadePlugin, DebugOverlay, navmesh_from_sprites

RADIUS = 14
WALLS = [  # the centre, length and angle of each
    (200, 250, 460, 70), (420, 520, 330, -20), (470, 250, 260, 35), (680, 400, 380, 100),
    (850, 170, 220, -40),
]  # fmt: skip


class Game(arcade.Window):
    def __init__(self) -> None:
        super().__init__(1000, 640, "Click to walk, right-click for a crate, F3 for the mesh")
        self.background_color = arcade.color.DARK_JUNGLE_GREEN
        self.sprites = arcade.SpriteList[arcade.Sprite]()
        for x, y, length, angle in WALLS:
            self.sprites.append(arcade.SpriteSolidColor(length, 24, x, y, arcade.color.GRAY, angle))
        self.mesh = navmesh_from_sprites(self.sprites, self.size, radius=RADIUS)
        self.crates: dict[arcade.Sprite, int] = {}  # each one's handle in the mesh
        self.plugin = ArcadePlugin(self, PathScheduler(self.mesh))
        self.overlay = DebugOverlay(self.plugin)
        self.overlay.visible = False

        hero = arcade.SpriteCircle(RADIUS, arcade.color.YELLOW)
        hero.position = 60, 60
        self.sprites.append(hero)
        self.hero = self.plugin.add(hero, speed=260, radius=RADIUS)
        self.plugin.spawn(self.walk((920, 320)))

    async def walk(self, point: tuple[float, float]) -> None:
        goal = nearest_open(self.mesh, point, reachable_from=self.hero.position)
        print(f"hero: {await self.hero.go_to(goal)}")

    def toggle_crate(self, x: float, y: float) -> None:
        """The hero finds a new way by itself."""
        for crate in [crate for crate in self.crates if crate.collides_with_point((x, y))]:
            self.mesh.remove_obstacle(self.crates.pop(crate))
            crate.kill()
            return
        crate = arcade.SpriteSolidColor(60, 60, x, y, arcade.color.COPPER, angle=x + y)
        self.crates[crate] = self.mesh.add_obstacle(crate.hit_box.get_adjusted_points())
        self.sprites.append(crate)

    def on_mouse_press(self, x: int, y: int, button: int, modifiers: int) -> None:
        if button == arcade.MOUSE_BUTTON_RIGHT:
            self.toggle_crate(x, y)
        else:
            self.plugin.spawn(self.walk((x, y)))

    def on_draw(self) -> None:
        self.clear()
        self.sprites.draw()
        points = [(x, y) for x, y in (self.hero.position, *self.hero.waypoints)]
        arcade.draw_line_strip(points, arcade.color.WHITE, 2)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--frames", type=int, help="play this many frames at once, and quit")
    parser.add_argument("--screenshot", help="with --frames: save the last one, with the mesh")
    arguments = parser.parse_args()
    game = Game()
    if arguments.frames is None:
        arcade.run()
        return
    for frame in range(arguments.frames):
        game.dispatch_event("on_update", 1 / 60)
        if frame == 30:
            game.toggle_crate(*game.hero.waypoints[-2])
    game.on_draw()
    if arguments.screenshot:
        game.overlay.visible = True
        game.overlay.draw()
        arcade.get_image().convert("RGB").save(arguments.screenshot)
    game.close()


if __name__ == "__main__":
    main()

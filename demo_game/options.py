"""The command line."""

import argparse
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

_SCREENSHOT_FRAME = 120
_LARGE_SEA = 512


@dataclass
class Options:
    scene: str = "ocean"
    boats: int = 300
    size: int = 192
    seed: int = 1
    config: Path | None = None
    map: Path = Path("lab_map.txt")
    frames: int | None = None
    screenshot: Path | None = None

    @property
    def config_file(self) -> Path:
        own = "large_sea.toml" if self.size > _LARGE_SEA else "pathplugin.toml"
        return self.config or Path(__file__).with_name(own)


def parse(arguments: Sequence[str] | None) -> Options:
    parser = argparse.ArgumentParser(prog="python -m demo_game", description="pathplugin's demo.")
    add = parser.add_argument
    add(
        "scene",
        nargs="?",
        choices=("ocean", "lab", "mesh", "traffic"),
        default=Options.scene,
        help="default: ocean",
    )
    add("--boats", type=_whole(0, 20_000), metavar="N", help=f"default: {Options.boats}")
    add("--size", type=_whole(96, 2048), metavar="N", help=f"cells a side; default: {Options.size}")
    add("--seed", type=_whole(0, 2**32), metavar="N", help="chooses the islands")
    add("--config", type=Path, metavar="FILE", help="the scheduler's TOML file, applied on saving")
    add("--map", type=Path, metavar="FILE", help=f"the lab's map file; default: {Options.map}")
    add("--frames", type=_whole(1, 10**9), metavar="N", help="run N frames of 1/60 s, then quit")
    add("--screenshot", type=Path, metavar="FILE.png", help="save the last frame")
    options = parser.parse_args(arguments, Options())
    if options.boats > (room := options.size**2 // 16):
        parser.error(f"--size {options.size} has room for {room} boats: raise it, or lower --boats")
    if picture := options.screenshot:
        if picture.suffix.lower() != ".png" or not picture.parent.is_dir():
            parser.error(f"--screenshot takes a .png file in a folder that exists, not {picture}")
        options.frames = options.frames or _SCREENSHOT_FRAME
    return options


def _whole(least: int, most: int) -> Callable[[str], int]:
    def read(text: str) -> int:
        if not (text.isdecimal() and least <= int(text) <= most):
            raise argparse.ArgumentTypeError(
                f"give a whole number from {least} to {most}, not {text!r}"
            )
        return int(text)

    return read

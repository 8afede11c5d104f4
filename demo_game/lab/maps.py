"""The lab's maps, and their text files."""

import math
import os
import re
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

Cell = tuple[int, int]
SMALLEST, LARGEST = 2, 200


class Tile(NamedTuple):
    name: str
    cost: float
    colour: tuple[int, int, int]


ROAD, WALL = ".", "#"
TILES = {
    ROAD: Tile("Road", 1, (104, 100, 92)),
    "f": Tile("Forest", 3, (40, 104, 66)),
    "^": Tile("Mountain", 6, (112, 78, 118)),
    "~": Tile("Water", 8, (38, 92, 158)),
    WALL: Tile("Wall", math.inf, (206, 212, 222)),
}
# What a cell may have besides its tile, as bits; and their names in a file.
EAST_WALL, SOUTH_WALL, DANGER = 1, 2, 4
MARKS = {"wall-east": EAST_WALL, "wall-south": SOUTH_WALL, "danger": DANGER}
DANGER_COST = 10


@dataclass
class Map:
    """One character of `TILES` for each cell, `[y, x]`, with row 0 at the top."""

    tiles: NDArray[np.str_]
    start: Cell
    goal: Cell
    marks: NDArray[np.uint8]

    @classmethod
    def from_text(cls, text: str) -> Self:
        """Read the lines `start X Y` and `goal X Y`, the rows, and then any marks."""
        lines = [(n, line.strip()) for n, line in enumerate(text.splitlines(), 1) if line.strip()]
        marked = []
        while lines and lines[-1][1].split()[0] in MARKS:
            marked.append(lines.pop())
        if len(lines) < 3:
            raise ValueError("a map needs the lines 'start X Y' and 'goal X Y', then its rows")
        tiles = _read_rows(lines[2:])
        start, goal = _read_cell("start", *lines[0], tiles), _read_cell("goal", *lines[1], tiles)
        marks = np.zeros(tiles.shape, np.uint8)
        for number, line in marked:
            x, y = _read_cell(name := line.split()[0], number, line, tiles)
            marks[y, x] |= MARKS[name]
        return cls(tiles, start, goal, marks)

    def cells_with(self, mark: int) -> NDArray[np.intp]:
        return np.argwhere(self.marks & mark)[:, ::-1]

    def to_text(self) -> str:
        ends = ["start {} {}".format(*self.start), "goal {} {}".format(*self.goal)]
        marks = [
            f"{name} {x} {y}" for name, mark in MARKS.items() for x, y in self.cells_with(mark)
        ]
        return "\n".join([*ends, *map("".join, self.tiles), *marks, ""])

    @classmethod
    def load(cls, file: Path) -> Self:
        try:
            return cls.from_text(file.read_text("utf-8-sig"))
        except UnicodeDecodeError:
            raise ValueError(f"{file}: it is not UTF-8 text") from None
        except ValueError as error:
            raise ValueError(f"{file}: {error}") from None

    def save(self, file: Path) -> None:
        """Write beside the file and then rename, so that a failure leaves the old one whole."""
        file = file.resolve()
        draft = file.with_name(f".{file.name}.{os.getpid()}")
        try:
            with draft.open("w", encoding="utf-8") as stream:
                stream.write(self.to_text())
                stream.flush()
                os.fsync(stream.fileno())
            draft.replace(file)
        finally:
            draft.unlink(missing_ok=True)


def _read_rows(lines: list[tuple[int, str]]) -> NDArray[np.str_]:
    width = len(lines[0][1])
    for number, row in lines:
        if strangers := [letter for letter in row if letter not in TILES]:
            raise ValueError(f"line {number} has {strangers[0]!r}: use {' '.join(TILES)}")
        if len(row) != width:
            raise ValueError(f"line {number} has {len(row)} cells, but the first row has {width}")
    if not all(SMALLEST <= side <= LARGEST for side in (width, len(lines))):
        raise ValueError(f"it is {width} × {len(lines)}: a side is from {SMALLEST} to {LARGEST}")
    return np.array([list(row) for _, row in lines])


def _read_cell(name: str, number: int, line: str, tiles: NDArray[np.str_]) -> Cell:
    if not (match := re.fullmatch(rf"{name}\s+(\d+)\s+(\d+)", line)):
        raise ValueError(f"line {number} must read '{name} X Y'")
    (x, y), (height, width) = map(int, match.groups()), tiles.shape
    if x >= width or y >= height:
        raise ValueError(f"line {number}: the {name} is outside the {width} × {height} map")
    return x, y

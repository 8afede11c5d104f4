"""Maps with one character a cell: plain text, and the Moving AI benchmark format."""

import math
from collections.abc import Iterator
from pathlib import Path

from pathplugin.maps.sheet import Legend, Sheet, completed, located
from pathplugin.worlds.cells import check_size
from pathplugin.worlds.terrain import DEFAULT_LEGEND, read_text

_MOVINGAI_LEGEND = dict.fromkeys(".GS", 1.0) | dict.fromkeys("@OTW", math.inf)


def numbered_lines(path: Path) -> Iterator[tuple[int, str]]:
    """A text file's lines, one at a time, so that a reader can stop at the first that is wrong."""
    with path.open(encoding="utf-8-sig", errors="replace") as file:
        for number, line in enumerate(file, 1):
            if "\N{REPLACEMENT CHARACTER}" in line or "\0" in line:
                raise ValueError(f"line {number} is not UTF-8 text: save the file as UTF-8")
            yield number, line


def read_characters(
    path: Path, legend: Legend | None = None, default_cost: float | None = None
) -> Sheet:
    legend = DEFAULT_LEGEND | dict(legend or {})
    if default_cost is not None:
        legend.setdefault(" ", default_cost)  # which fills short lines
    return _read_rows(numbered_lines(path), 0, legend, default_cost)


def read_movingai(
    path: Path, legend: Legend | None = None, default_cost: float | None = None
) -> Sheet:
    lines = numbered_lines(path)
    width, height, header_lines = _read_header(lines)
    check_size(width, height)
    legend = DEFAULT_LEGEND | _MOVINGAI_LEGEND | dict(legend or {})
    sheet = _read_rows(lines, header_lines, legend, default_cost)
    rows, columns = sheet.costs.shape
    if (columns, rows) != (width, height):
        raise ValueError(
            f"the header says {width} × {height} cells, but from line {header_lines + 1} on "
            f"there are {columns} × {rows}"
        )
    return sheet


def _read_header(lines: Iterator[tuple[int, str]]) -> tuple[int, int, int]:
    """The width, the height, and the number of the header's last line."""
    sides: dict[str, int] = {}
    for number, line in lines:
        match line.lower().split():
            case [] | ["type", "octile"]:
                pass
            case ["width" | "height" as side, value] if value.isdecimal():
                sides[side] = int(value)
            case ["map"] if len(sides) == 2:
                return sides["width"], sides["height"], number
            case _:
                raise ValueError(
                    f"line {number}: a Moving AI header has the lines 'type octile', 'height N', "
                    f"'width N' and 'map', not {line.strip()[:40]!r}. For a map with no header, "
                    "give the format 'text'"
                )
    raise ValueError("the file ends before the line 'map' of a Moving AI header")


def _read_rows(
    lines: Iterator[tuple[int, str]], skipped: int, legend: Legend, default_cost: float | None
) -> Sheet:
    kept, height = ["\n" * skipped], 0  # blank lines keep the numbers in messages right
    for number, line in lines:
        kept.append(line)
        if width := len(line.strip()):
            height += 1
            with located(f"line {number}"):
                check_size(width, height)
    text = "".join(kept)
    if default_cost is not None:  # but not for tabs, which have no one width
        legend = completed(legend, sorted(set(text) - set(" \t\n")), default_cost)
    return Sheet.of_terrain(*read_text(text, legend))

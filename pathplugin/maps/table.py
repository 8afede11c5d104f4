"""CSV maps, as programs and spreadsheets save them: costs, or with a legend, terrain ids."""

import contextlib
import csv
import functools
import itertools
import re
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pathplugin.kernels.cells import HIGHEST_COST, LOWEST_COST
from pathplugin.maps.sheet import Legend, Sheet, checked_legend, located, not_in_legend
from pathplugin.maps.text import numbered_lines
from pathplugin.worlds.cells import check_size
from pathplugin.worlds.terrain import Terrain

_DELIMITERS = "\t;|,"  # the comma is last, because beside any other it is a decimal mark
_WORDS = {"true": 1.0, "false": 0.0}
_MAYBE_THOUSANDS = re.compile(r"\n([1-9]\d{0,2})([.,])(\d{3}) *\n")
_SHORTEST_NUMBERED_HEADER = 8  # fewer cells may well count up by chance


def read_csv(path: Path, legend: Legend | None = None) -> Sheet:
    if legend is None:
        return Sheet(_read_cells(path, _costs))
    legend = checked_legend(legend)
    terrain = Terrain(legend)
    code = functools.cache(functools.partial(_code, terrain, legend))
    codes = _read_cells(path, lambda row, _: _each(code, row, np.int16))
    return Sheet.of_terrain(terrain, codes)


def _read_cells(path: Path, convert: Callable[[list[str], int], NDArray[Any]]) -> NDArray[Any]:
    rows: list[NDArray[Any]] = []
    first = 0
    for number, row in _filled_rows(path):
        first = first or number
        with located(f"line {number}"):
            check_size(len(row), len(rows) + 1)
            rows.append(convert(row, len(rows)))
            if len(row) != len(rows[0]):
                raise ValueError(f"it has {len(row)} cells, but line {first} has {len(rows[0])}")
    if not rows:
        raise ValueError("the file is empty: give at least one cell")
    return np.stack(rows)


def _filled_rows(path: Path) -> Iterator[tuple[int, list[str]]]:
    """The rows, less the empty cells that spreadsheets leave after them, above and below."""
    started, gap = False, None
    for number, row in _rows(path):
        while row and not row[-1].strip():
            row.pop()
        if not row:
            gap = gap or (number if started else None)
        elif gap:
            raise ValueError(f"line {gap}: its cells are empty: fill them in, or remove the line")
        else:
            started = True
            yield number, row


def _rows(path: Path) -> Iterator[tuple[int, list[str]]]:
    lines = ((number, line) for number, line in numbered_lines(path) if line.strip())
    opening = list(itertools.islice(lines, 1))
    first = opening[0][1] if opening else ""
    if declared := re.fullmatch(r'"?sep=(.)"?\s*', first):  # Excel's way to name the delimiter
        delimiter, opening = declared[1], []
    else:
        delimiter = next((mark for mark in _DELIMITERS if mark in first.strip(" \t")), " ")
    for number, line in itertools.chain(opening, lines):
        cells = [line.strip() if delimiter == " " else line]
        with located(f"line {number}"):
            try:
                row = next(csv.reader(cells, delimiter=delimiter, skipinitialspace=True))
            except csv.Error as error:
                raise ValueError(error) from None
            _refuse_ambiguous(row, delimiter)
        yield number, row


def _refuse_ambiguous(row: list[str], delimiter: str) -> None:
    """Where commas may be decimal marks, points may group thousands, and the other way round."""
    cells = "\n".join(["", *row, ""])
    in_doubt = "," in cells or (delimiter == ";" and "." in cells)
    if in_doubt and (found := _MAYBE_THOUSANDS.search(cells)):
        whole, mark, rest = found.groups()
        raise ValueError(
            f"'{whole}{mark}{rest}' is ambiguous: write {whole}{mark}{rest}0 or {whole}{rest}"
        )


def _each(convert: Callable[[str], float], row: list[str], dtype: type) -> NDArray[Any]:
    try:
        return np.fromiter(map(convert, row), dtype, len(row))
    except ValueError:
        for column, cell in enumerate(row, 1):  # again, slowly, to say where
            with located(f"column {column}"):
                convert(cell)
        raise


def _costs(row: list[str], index: int) -> NDArray[np.float64]:
    if index == 0 and len(row) >= _SHORTEST_NUMBERED_HEADER and row == [*map(str, range(len(row)))]:
        raise ValueError(
            "0, 1, 2, ... looks like a header: remove it or, if these are costs, write 0 as 0.0"
        )
    with contextlib.suppress(ValueError):  # plain numbers need no look at each cell
        numbers = "\n".join(row).replace(",", ".").split("\n")
        costs = np.fromiter(map(float, numbers), np.float64, len(row))
        if _is_cost(costs).all():
            return costs
    return _each(_cost, row, np.float64)


def _is_cost(value: Any) -> Any:
    return (value <= 0) | (value == np.inf) | ((value >= LOWEST_COST) & (value <= HIGHEST_COST))


@functools.lru_cache(maxsize=64)
def _cost(cell: str) -> float:
    number = _number(cell)
    if number is None:
        raise ValueError(
            f"{cell[:40]!r} is not a cost: remove any title or header, fill in every cell, and "
            "give a legend if the cells are terrain ids"
        )
    if not _is_cost(number):
        raise ValueError(
            f"{cell!r} is not a cost: use a number from {LOWEST_COST:g} to {HIGHEST_COST:g}, "
            "or 0 to block the way"
        )
    return number


def _number(cell: str) -> float | None:
    cell = cell.strip().lower()
    try:
        return float(cell.replace(",", "."))
    except ValueError:
        return _WORDS.get(cell)


def _code(terrain: Terrain, legend: Legend, cell: str) -> int:
    if cell.strip() in legend:
        return terrain.code(cell.strip())
    if (number := _number(cell)) in legend and number is not None:
        return terrain.code(number)
    raise ValueError(not_in_legend("value", cell.strip()[:40], legend))

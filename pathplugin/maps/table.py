"""CSV maps, as programs and spreadsheets save them: costs, or with a legend, terrain ids."""

import contextlib
import csv
import functools
import itertools
import re
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from pathplugin.maps.sheet import Legend, Sheet, checked_cost, located, not_in_legend
from pathplugin.maps.text import numbered_lines
from pathplugin.runtime import checks
from pathplugin.runtime.costs import cell_costs
from pathplugin.worlds.cells import check_size
from pathplugin.worlds.terrain import Terrain

_DELIMITERS = "\t;|,"  # the comma is last, because beside any other it is a decimal mark
_WORDS = {"true": 1.0, "false": 0.0}
_MAYBE_THOUSANDS = re.compile(r"\n([1-9]\d{0,2})([.,])(\d{3}) *\n")
_WHOLE_NUMBERS = re.compile(r"[-0-9 ]*")
_SHORTEST_NUMBERED_HEADER = 8  # fewer cells may well count up by chance
_FIRST_FLIP_BIT, _MOST_TILES = 1 << 28, 1 << 20


class _Row(NamedTuple):
    line: int
    cells: list[str]
    ends_in_comma: bool


def read_csv(
    path: Path,
    legend: Legend | None = None,
    default_cost: float | None = None,
    as_costs: bool = False,
) -> Sheet:
    rows, as_costs = _filled_rows(path), checks.flag("as_costs", as_costs)
    if legend is None:
        return Sheet(_stacked(rows if as_costs else _unless_exported(rows), _costs))
    if as_costs:
        raise ValueError("give a legend or as_costs=True, not both")
    ids = _Ids(dict(legend), default_cost)
    code = functools.cache(ids.code)
    codes = _stacked(rows, lambda cells, _: _each(code, cells, np.int32))
    return Sheet.of_terrain(Terrain(ids.legend), codes.astype(np.int16))


def _stacked(rows: Iterable[_Row], convert: Callable[[list[str], int], Any]) -> NDArray[Any]:
    done: list[NDArray[Any]] = []
    first = 0
    for line, cells, _ in rows:
        first = first or line
        with located(f"line {line}"):
            check_size(len(cells), len(done) + 1)
            done.append(convert(cells, len(done)))
            if len(cells) != len(done[0]):
                raise ValueError(f"it has {len(cells)} cells, but line {first} has {len(done[0])}")
    if not done:
        raise ValueError("the file is empty: give at least one cell")
    return np.stack(done)


def _unless_exported(rows: Iterable[_Row]) -> Iterator[_Row]:
    """Refuse a layer from an editor: read as costs, its floor would block and its walls not."""
    whole, sign, commas = True, "", []
    for row in rows:
        yield row
        whole = whole and bool(_WHOLE_NUMBERS.fullmatch(digits := "".join(row.cells)))
        if whole and not sign and "-" in digits and "-1" in map(str.strip, row.cells):
            sign = f"line {row.line} holds -1, which is an empty cell in a layer from Tiled"
        commas.append(row.ends_in_comma)
    if len(commas) > 1 and all(commas[:-1]) and not commas[-1]:
        sign = sign or "every row but the last ends in a comma, as in a layer from LDtk"
    if whole and sign:
        raise ValueError(
            f"the numbers may be tile ids or costs: {sign}. If they are ids, give the open ones a "
            "cost in a legend, and default_cost=0 to block the rest. If they are costs, give "
            "as_costs=True"
        )


def _filled_rows(path: Path) -> Iterator[_Row]:
    """The rows, less the empty cells that spreadsheets leave after them, above and below."""
    started, gap = False, None
    for row in _rows(path):
        while row.cells and not row.cells[-1].strip():
            row.cells.pop()
        if not row.cells:
            gap = gap or (row.line if started else None)
        elif gap:
            raise ValueError(f"line {gap}: its cells are empty: fill them in, or remove the line")
        else:
            started = True
            yield row


def _rows(path: Path) -> Iterator[_Row]:
    lines = ((number, line) for number, line in numbered_lines(path) if line.strip())
    opening = list(itertools.islice(lines, 1))
    first = opening[0][1] if opening else ""
    if declared := re.fullmatch(r'"?sep=(.)"?\s*', first):  # Excel's way to name the delimiter
        delimiter, opening = declared[1], []
    else:
        delimiter = next((mark for mark in _DELIMITERS if mark in first.strip(" \t")), " ")
    for number, line in itertools.chain(opening, lines):
        text = [line.strip() if delimiter == " " else line]
        with located(f"line {number}"):
            try:
                cells = next(csv.reader(text, delimiter=delimiter, skipinitialspace=True))
            except csv.Error as error:
                raise ValueError(error) from None
            _refuse_ambiguous(cells, delimiter)
        yield _Row(number, cells, line.rstrip().endswith(","))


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
        return cell_costs("costs", np.fromiter(map(float, numbers), np.float64, len(row)))
    return _each(_cost, row, np.float64)


@functools.lru_cache(maxsize=64)
def _cost(cell: str) -> float:
    number = _number(cell)
    if number is None:
        raise ValueError(
            f"{cell[:40]!r} is not a cost: remove any title or header, fill in every cell, and "
            "give a legend if the cells are terrain ids"
        )
    return checked_cost(repr(cell), number)


def _number(cell: str) -> float | None:
    cell = cell.strip().lower()
    try:
        return float(cell.replace(",", "."))
    except ValueError:
        return _WORDS.get(cell)


def _value(cell: Any) -> Any:
    """A cell or a legend's key, as the number that it spells if it spells one."""
    if not isinstance(cell, str):
        return cell
    number = _number(cell)
    if number is None or number != number:
        return cell.strip()
    return int(number) if number.is_integer() else number


def _unflipped(value: int) -> int:
    """Tiled exports a flipped tile with the top bits of its id set."""
    tile = value % _FIRST_FLIP_BIT
    return tile if tile < _MOST_TILES and value.bit_length() <= 32 else value


class _Ids:
    """Numbers the cells' ids as `Terrain` will. With a default cost, new ones join the legend."""

    def __init__(self, legend: dict[Any, float], default_cost: float | None) -> None:
        self.legend, self._default_cost = legend, default_cost
        self._has_words = any(isinstance(_value(key), str) for key in legend)
        codes = {key: code for code, key in enumerate(legend, 1)}
        self._codes = {_value(key): code for key, code in codes.items()} | codes

    def code(self, cell: str) -> int:
        value = cell.strip() if cell.strip() in self._codes else _value(cell)
        if value not in self._codes and isinstance(value, int):
            value = _unflipped(value)
        if value not in self._codes:
            if value == "":
                raise ValueError("the cell is empty: fill it in, or give '' a cost in the legend")
            if self._default_cost is None:
                raise ValueError(not_in_legend("value", str(value)[:40], self.legend))
            if isinstance(value, str) and not self._has_words:  # a title, or a mangled number
                raise ValueError(
                    f"{value[:40]!r} is no number, unlike the legend's ids: remove any title or "
                    "header, or add it to the legend"
                )
            self.legend[value] = self._default_cost
            self._codes[value] = len(self.legend)
        return self._codes[value]
